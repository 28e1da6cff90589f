#include "stats/regression.h"

#include "base/kernels.h"
#include "base/text.h"

#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>

#define CACHE_BYTES ((size_t)4 << 20)
#define WAITING_BYTES ((size_t)2 << 20)
/* Added to the unit diagonal: far above rounding, far below anything that the data determine. */
#define RIDGE 1e-10

/* The sums are X'y, then the totals of X, then the lower triangle of X'X. The last two depend on shape alone.
 */
static size_t shape_width(const et_design *design)
{
    return design->size + design->size * (design->size + 1) / 2;
}

size_t et_design_width(const et_design *design)
{
    return design->size + shape_width(design);
}

bool et_design_add(et_design *design, et_part part, size_t order, int64_t start, double spacing)
{
    bool is_made = et_spline_make(&part.spline, order, start, part.most, spacing);
    part.first = design->size;
    design->size += part.spline.size;
    design->parts[design->part_count++] = part;
    return is_made;
}

void et_design_free(et_design *design)
{
    for (size_t i = 0; i < design->part_count; i++)
        et_spline_free(&design->parts[i].spline);
    *design = (et_design){0};
}

void et_shape_cache_free(et_shape_cache *cache)
{
    et_index_free(&cache->index);
    free(cache->sums.at);
    free(cache->times.at);
    free(cache->waiting.at);
    free(cache->pending[0].values.at);
    free(cache->pending[1].values.at);
    *cache = (et_shape_cache){0};
}

static bool applies(const et_part *part, int side, int64_t context)
{
    return part->sign[side] && context >= part->least && !(part->ends_at_zero && context > part->most);
}

/* A row of X. A column may appear twice. */
typedef struct sparse_row {
    size_t count;
    size_t columns[2 * ET_MOST_PARTS * ET_QUADRATIC];
    double values[2 * ET_MOST_PARTS * ET_QUADRATIC];
} sparse_row;

static void fill_row(const et_design *design, const int64_t contexts[2], sparse_row *row)
{
    row->count = 0;
    for (const et_part *part = design->parts; part < design->parts + design->part_count; part++)
        for (int side = 0; side < 2; side++) {
            if (!applies(part, side, contexts[side]))
                continue;
            et_basis basis = et_spline_at(&part->spline, ET_MIN(contexts[side], part->most));
            for (size_t k = 0; k < part->spline.order; k++) {
                row->columns[row->count] = part->first + basis.first + k;
                row->values[row->count++] = part->sign[side] * basis.weights[k];
            }
        }
}

static void add_row(const sparse_row *row, double times, size_t size, double *totals)
{
    double *triangle = totals + size;
    for (size_t i = 0; i < row->count; i++) {
        double *products = triangle + row->columns[i] * (row->columns[i] + 1) / 2,
               value = times * row->values[i];
        totals[row->columns[i]] += value;
        for (size_t j = 0; j < row->count; j++)
            if (row->columns[j] <= row->columns[i])
                products[row->columns[j]] += value * row->values[j];
    }
}

static void add_shape(const et_design *design, et_stretch_shape shape, double *sums)
{
    for (int64_t done = 0, same; done < shape.count; done += same) {
        int64_t contexts[2];
        same = shape.count - done;
        for (int side = 0; side < 2; side++) {
            contexts[side] = shape.context[side] + done * shape.step[side];
            int64_t room = shape.step[side] ? et_spline_cell_room(contexts[side]) : same;
            same = ET_MIN(same, room);
        }
        sparse_row row;
        fill_row(design, contexts, &row);
        add_row(&row, (double)same, design->size, sums);
    }
}

static uint64_t key_of(et_stretch_shape shape)
{
    uint64_t contexts = (uint64_t)shape.context[0] << 32 | shape.context[1];
    return et_mix(contexts) + ((uint64_t)shape.count << 2 | (uint64_t)shape.step[0] << 1 | shape.step[1]);
}

static void add_waiting_shapes(const et_design *design, et_shape_cache *cache, double *sums)
{
    size_t width = shape_width(design);
    for (size_t i = 0; i < cache->waiting.count; i++) {
        size_t index = cache->waiting.at[i];
        et_add_multiple(sums, cache->sums.at + index * width, (double)cache->times.at[index], width);
        cache->times.at[index] = 0;
    }
    cache->waiting.count = 0;
}

/* Has the sums of a shape's tokens from first up to end added by the next et_design_settle. */
static bool count_shape(const et_design *design, et_shape_cache *cache, et_stretch_shape shape,
                        uint32_t first, uint32_t end, double *sums)
{
    enum { WORTH_REMEMBERING = 4 };
    for (int side = 0; side < 2; side++)
        shape.context[side] += first * shape.step[side];
    shape.count = end - first;
    if (shape.count < WORTH_REMEMBERING) {
        add_shape(design, shape, sums);
        return true;
    }
    size_t width = shape_width(design), known = cache->index.keys.count;
    size_t index = et_index_add(&cache->index, key_of(shape));
    if (index == ET_NO_INDEX || !et_extend(&cache->sums, (index + 1) * width) ||
        !et_extend(&cache->times, index + 1))
        return false;
    if (index == known)
        add_shape(design, shape, cache->sums.at + index * width);
    return cache->times.at[index]++ || et_push(&cache->waiting, index);
}

/* Adds to X'y the values at contexts that rise from the first by step. */
static void project(const et_design *design, int side, int64_t first, int step, const double *y, size_t count,
                    double *sums)
{
    int64_t end = first + (int64_t)count;
    for (const et_part *part = design->parts; part < design->parts + design->part_count; part++) {
        int64_t from = step ? ET_MAX(first, part->least) : first;
        if (from >= end || !applies(part, side, from))
            continue;
        int64_t flat = step ? ET_MAX(from, ET_MIN(end, part->most + 1)) : first;
        double sign = part->sign[side], *own = sums + part->first;
        et_spline_project(&part->spline, from, 1, y + (from - first), (size_t)(flat - from), sign, own);
        if (!step || !part->ends_at_zero)
            et_spline_project(&part->spline, ET_MIN(flat, part->most), 0, y + (flat - first),
                              (size_t)(end - flat), sign, own);
    }
}

static bool defer(struct et_pending *pending, size_t context, const double *y, size_t count)
{
    pending->first = pending->values.count ? ET_MIN(pending->first, context) : context;
    if (!et_extend(&pending->values, context + count))
        return false;
    et_add_into(pending->values.at + context, y, count);
    return true;
}

void et_design_settle(const et_design *design, et_shape_cache *cache, double *sums)
{
    add_waiting_shapes(design, cache, sums + design->size);
    if (cache->sums.count * sizeof(double) > CACHE_BYTES) {
        et_index_free(&cache->index);
        cache->sums.count = 0;
    }
    for (int side = 0; side < 2; side++) {
        struct et_pending *pending = &cache->pending[side];
        if (pending->values.count)
            project(design, side, (int64_t)pending->first, 1, pending->values.at + pending->first,
                    pending->values.count - pending->first, sums);
        pending->values.count = 0;
    }
}

bool et_design_observe(const et_design *design, et_shape_cache *cache, et_stretch_shape shape,
                       const double *y, double *sums)
{
    enum { MOST_DEFERRED = 1 << 14, GRID = 32 };
    for (int side = 0; side < 2; side++) {
        uint32_t context = shape.context[side];
        if (!shape.step[side] || context + shape.count > MOST_DEFERRED)
            project(design, side, context, shape.step[side], y, shape.count, sums);
        else if (!defer(&cache->pending[side], context, y, shape.count))
            return false;
    }
    /* The order of the additions must not depend on what the cache held before, which varies with threads. */
    if (cache->waiting.count * shape_width(design) * sizeof(double) > WAITING_BYTES)
        et_design_settle(design, cache, sums);
    /* Documents and pieces end anywhere in a window. Cut at a grid, only their short ends are new shapes. */
    uint32_t before = (shape.context[!shape.step[0]] - 1) % GRID;
    uint32_t first = ET_MIN((GRID - before) % GRID, shape.count),
             end = shape.count - (shape.count - first) % GRID;
    const uint32_t cuts[] = {0, first, end, shape.count};
    for (size_t i = 1; i < ET_LENGTH(cuts); i++)
        if (cuts[i] > cuts[i - 1] &&
            !count_shape(design, cache, shape, cuts[i - 1], cuts[i], sums + design->size))
            return false;
    return true;
}

const double *et_fit_totals(const et_fit *fit)
{
    return fit->sums + fit->design->size;
}

/* In the scaled coordinates, in place. */
static void solve_scaled(const et_fit *fit, double *x)
{
    size_t size = fit->design->size;
    gsl_matrix_const_view factor = gsl_matrix_const_view_array(fit->factor, size, size);
    gsl_vector_view vector = gsl_vector_view_array(x, size);
    gsl_linalg_mcholesky_svx(&factor.matrix, &(gsl_permutation){size, (size_t *)fit->order}, &vector.vector);
}

void et_fit_solve(et_fit *fit, const et_design *design, const double *sums, const double *whole)
{
    size_t size = design->size;
    fit->design = design;
    fit->sums = sums;
    /* A column with no data, or one held to 0, gets a scale of 0 and so a coefficient of 0. */
    double largest = 0;
    for (size_t i = 0; i < size; i++)
        largest = fmax(largest, fit->scales[i] = whole[2 * size + i * (i + 3) / 2]);
    for (size_t i = 0; i < size; i++)
        fit->scales[i] = fit->scales[i] > 1e-13 * largest ? 1 / sqrt(fit->scales[i]) : 0;
    for (const et_part *part = design->parts; part < design->parts + design->part_count; part++)
        if (part->ends_at_zero)
            fit->scales[part->first + part->spline.size - 1] = 0;

    const double *product = sums + 2 * size;
    for (size_t i = 0; i < size; i++) {
        for (size_t j = 0; j <= i; j++)
            fit->factor[i * size + j] = fit->factor[j * size + i] =
                *product++ * fit->scales[i] * fit->scales[j];
        fit->factor[i * size + i] += fit->scales[i] ? RIDGE : 1;
        fit->coefficients[i] = sums[i] * fit->scales[i];
    }
    /* The modified factorisation cannot fail, so GSL's error handler, which aborts, is never called. */
    gsl_matrix_view factor = gsl_matrix_view_array(fit->factor, size, size);
    gsl_linalg_mcholesky_decomp(&factor.matrix, &(gsl_permutation){size, fit->order}, NULL);
    solve_scaled(fit, fit->coefficients);
    for (size_t i = 0; i < size; i++)
        fit->coefficients[i] *= fit->scales[i];
}

/* The ridge times the inverse keeps just the part of a vector that lies where the data say nothing. */
bool et_fit_determines(const et_fit *fit, const double *weights)
{
    size_t size = fit->design->size;
    double x[ET_MOST_COEFFICIENTS];
    for (size_t i = 0; i < size; i++)
        x[i] = weights[i] * fit->scales[i];
    double length = sqrt(et_dot(x, x, size));
    solve_scaled(fit, x);
    return RIDGE * sqrt(et_dot(x, x, size)) <= 1e-4 * length;
}
