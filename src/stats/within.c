#include "stats/within.h"

#include "base/kernels.h"

#include <math.h>
#include <stdlib.h>

void et_within_free(et_within *within)
{
    free(within->bins.at);
    free(within->changes.at);
    free(within->steps.at);
    *within = (et_within){0};
}

bool et_within_add(et_within *within, const double *cells, size_t first, size_t end)
{
    if (!et_extend(&within->bins, end) || !et_extend(&within->changes, end * (end + 1) / 2) ||
        !et_reserve(&within->steps, end))
        return false;
    struct et_within_step *steps = within->steps.at;
    size_t step_count = 0;
    double count = 0, sum = 0;
    for (size_t bin = first ? first - 1 : 0; bin < end; bin++) {
        const double *cell = cells + bin * ET_CELL;
        double step = cell[ET_CELL_COUNT] - (bin + 1 < end ? cell[ET_CELL + ET_CELL_COUNT] : 0);
        count += cell[ET_CELL_COUNT];
        sum += cell[ET_CELL_SUM];
        if (step != 0)
            steps[step_count++] = (struct et_within_step){bin, step};
    }
    double weight = count ? 1 / count : 0;
    for (size_t i = 0; i < step_count; i++) {
        double *row = within->changes.at + steps[i].bin * (steps[i].bin + 1) / 2;
        for (size_t j = 0; j <= i; j++)
            row[steps[j].bin] += steps[i].size * weight * steps[j].size;
    }
    for (size_t bin = first; bin < end; bin++) {
        const double *cell = cells + bin * ET_CELL;
        struct et_within_bin *to = &within->bins.at[bin];
        to->count += cell[ET_CELL_COUNT];
        to->sum += cell[ET_CELL_SUM];
        to->expected += cell[ET_CELL_COUNT] * sum * weight;
        to->documents += cell[ET_CELL_COUNT] != 0;
    }
    return true;
}

/* out = (diag(n) - M) x. prefix has room for size numbers. */
static void apply(const et_within *within, size_t size, const double *x, double *prefix, double *out)
{
    for (size_t i = 0; i < size; i++) {
        prefix[i] = x[i] + (i ? prefix[i - 1] : 0);
        const double *row = within->changes.at + i * (i + 1) / 2;
        out[i] = et_dot(row, prefix, i + 1);
        for (size_t j = 0; j < i; j++)
            out[j] += row[j] * prefix[i];
    }
    double suffix = 0;
    for (size_t i = size; i-- > 0;) {
        suffix += out[i];
        out[i] = within->bins.at[i].count * x[i] - suffix;
    }
}

/* Conjugate gradients, from the raw means and preconditioned by the counts. Every step then keeps the
 * weighted mean of each set of linked bins, which is the centring that is wanted, and a singular system does
 * no harm. */
bool et_within_solve(const et_within *within, double *means)
{
    const struct et_within_bin *bins = within->bins.at;
    size_t size = within->bins.count;
    double *residual = calloc(4 * size + 1, sizeof *residual), tokens = 0, previous = 1;
    if (!residual)
        return false;
    double *direction = residual + size, *image = direction + size, *prefix = image + size;
    for (size_t i = 0; i < size; i++) {
        means[i] = bins[i].count ? bins[i].sum / bins[i].count : 0;
        tokens += bins[i].count;
    }
    apply(within, size, means, prefix, image);
    for (size_t i = 0; i < size; i++)
        residual[i] = bins[i].sum - bins[i].expected - image[i];
    for (size_t round = 0; round < 2 * size + 10; round++) {
        double error = 0, length = 0;
        for (size_t i = 0; i < size; i++)
            error += bins[i].count ? residual[i] * residual[i] / bins[i].count : 0;
        for (size_t i = 0; i < size; i++) {
            direction[i] = bins[i].count ? residual[i] / bins[i].count + error / previous * direction[i] : 0;
            length += bins[i].count * direction[i] * direction[i];
        }
        apply(within, size, direction, prefix, image);
        double curvature = et_dot(direction, image, size);
        if (error <= 1e-26 * tokens || curvature <= 1e-8 * length)
            break;
        for (size_t i = 0; i < size; i++) {
            means[i] += error / curvature * direction[i];
            residual[i] -= error / curvature * image[i];
        }
        previous = error;
    }
    for (size_t i = 0; i < size; i++)
        means[i] = bins[i].count ? means[i] : NAN;
    free(residual);
    return true;
}
