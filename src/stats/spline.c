#include "stats/spline.h"

#include "base/kernels.h"
#include "base/vector.h"

#include <gsl/gsl_bspline.h>
#include <gsl/gsl_version.h>
#include <math.h>
#include <stdlib.h>

enum { CELL_BITS = 13 };

static int cell_shift(int64_t context)
{
    return ET_MAX(0, 63 - __builtin_clzll((uint64_t)context) - CELL_BITS);
}

static size_t row_of(int64_t context)
{
    int shift = cell_shift(context);
    return ((size_t)shift << CELL_BITS) + (size_t)(context >> shift);
}

int64_t et_spline_cell_room(int64_t context)
{
    int shift = cell_shift(context);
    return (((context >> shift) + 1) << shift) - context;
}

void et_spline_free(et_spline *spline)
{
    free(spline->weights[0]);
    free(spline->rows);
    *spline = (et_spline){0};
}

/* Fills the weights that are not zero at x, and returns the index of the first. GSL 2.8 renamed this. */
static size_t nonzero_weights(double x, gsl_vector *weights, gsl_bspline_workspace *workspace)
{
    size_t first;
#if GSL_MAJOR_VERSION == 2 && GSL_MINOR_VERSION < 8
    size_t last;
    gsl_bspline_eval_nonzero(x, weights, &first, &last, workspace);
#else
    gsl_bspline_basis(x, weights, &first, workspace);
#endif
    return first;
}

static void tabulate(et_spline *spline, int64_t least, int64_t most, gsl_bspline_workspace *workspace,
                     double from, double to)
{
    double weights[ET_QUADRATIC];
    gsl_vector_view view = gsl_vector_view_array(weights, spline->order);
    size_t row = 0;
    for (int64_t context = least, room; context <= most; context += room, row++) {
        room = et_spline_cell_room(context);
        double middle = (double)(context + ET_MIN(context + room - 1, most)) / 2;
        size_t first = nonzero_weights(fmin(fmax(log2(middle), from), to), &view.vector, workspace);
        spline->rows[row] = (struct et_spline_row){(uint32_t)first, cell_shift(context) == 0};
        for (size_t k = 0; k < spline->order; k++)
            spline->weights[k][row] = weights[k];
    }
    while (row-- > 1)
        if (spline->rows[row - 1].alike && spline->rows[row - 1].first == spline->rows[row].first)
            spline->rows[row - 1].alike += spline->rows[row].alike;
}

bool et_spline_make(et_spline *spline, size_t order, int64_t least, int64_t most, double spacing)
{
    double from = log2((double)least), to = most > least ? log2((double)most) : from + 1;
    size_t intervals = (size_t)fmax(1, nearbyint((to - from) / spacing)),
           rows = row_of(most) - row_of(least) + 1;
    *spline = (et_spline){.order = order, .size = intervals + order - 1, .first_row = row_of(least)};
    spline->rows = calloc(rows, sizeof *spline->rows);
    spline->weights[0] = calloc(order * rows, sizeof(double));
    gsl_bspline_workspace *workspace =
        spline->rows && spline->weights[0] ? gsl_bspline_alloc(order, intervals + 1) : NULL;
    if (!workspace)
        return false;
    for (size_t k = 1; k < order; k++)
        spline->weights[k] = spline->weights[0] + k * rows;
    gsl_bspline_knots_uniform(from, to, workspace);
    tabulate(spline, least, most, workspace, from, to);
    gsl_bspline_free(workspace);
    return true;
}

et_basis et_spline_at(const et_spline *spline, int64_t context)
{
    size_t row = row_of(context) - spline->first_row;
    et_basis basis = {.first = spline->rows[row].first};
    for (size_t k = 0; k < spline->order; k++)
        basis.weights[k] = spline->weights[k][row];
    return basis;
}

void et_spline_project(const et_spline *spline, int64_t context, int step, const double *y, size_t count,
                       double sign, double *sums)
{
    for (size_t done = 0, length; done < count; done += length) {
        int64_t next = context + (int64_t)done * step;
        size_t row = row_of(next) - spline->first_row, alike = step ? spline->rows[row].alike : 0;
        length = !step ? count : ET_MIN(count - done, alike ? alike : (size_t)et_spline_cell_room(next));
        double sum = alike ? 0 : et_sum(y + done, length);
        for (size_t k = 0; k < spline->order; k++)
            sums[spline->rows[row].first + k] +=
                sign *
                (alike ? et_dot(spline->weights[k] + row, y + done, length) : sum * spline->weights[k][row]);
    }
}
