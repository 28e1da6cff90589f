#include "analysis/common/measure_checks.h"

#include "base/kernels.h"

#include <float.h>
#include <math.h>

/* How far below 0, in nats, rounding can put one divergence or entropy, and their mean. */
#define ROUNDING_OF_ONE 0.05
#define ROUNDING_OF_MEAN 1e-4

#define SIGNED_REMEDY                                                                                        \
    "correct it, or if the column means something else, add %s=none to read it as any number"

static inline bool is_between(double value, double least)
{
    return (value >= least) & (value <= FLT_MAX);
}

static inline bool is_0_or_1(double value)
{
    return (value == 0) | (value == 1);
}

/* It has no early exit, so that it vectorises. */
ET_VECTORISED
static size_t count_possible(et_field field, const double *values, size_t count)
{
    double least = et_is_in_nats(field) ? -ROUNDING_OF_ONE : -FLT_MAX;
    size_t possible = 0;
    if (et_is_yes_or_no(field))
        for (size_t i = 0; i < count; i++)
            possible += is_0_or_1(values[i]);
    else
        for (size_t i = 0; i < count; i++)
            possible += is_between(values[i], least);
    return possible;
}

static int refuse_value(const et_measure *measure, double value, et_error *error)
{
    const char *name = et_measure_name(measure);
    if (isnan(value)) {
        et_fail(error, "a scored token's %s is NaN or missing", name);
        return et_remedy(error, "give every scored token one, or hide those that have none with a loss_mask");
    }
    if (fabs(value) > FLT_MAX) {
        et_fail(error, "%s is %g, which is not finite in float32", name, value);
        return et_remedy(error, "compute it again in float32, or hide such tokens with a loss_mask");
    }
    et_fail(error, "%s is %g, and %s", name, value,
            et_is_yes_or_no(measure->field) ? "must be 0 or 1" : "cannot be negative");
    return et_remedy(error, SIGNED_REMEDY, name);
}

int et_check_measure(const et_measure *measure, const et_dump *dump, const et_frame *frame,
                     const et_scores *scores, et_error *error)
{
    et_segments selected = scores->selected;
    for (const et_segment *segment = selected.at; segment < selected.at + selected.count; segment++) {
        /* A later shard may lack the column altogether. */
        const double *values = et_segment_column(segment, measure->field);
        if (values && count_possible(measure->field, values, segment->count) == segment->count)
            continue;
        size_t first = 0;
        while (values && count_possible(measure->field, values + first, 1))
            first++;
        char doc[ET_NAME_SIZE];
        refuse_value(measure, values ? values[first] : NAN, error);
        et_place(error, "document %s, position %lld", et_frame_doc_name(frame, doc, sizeof doc),
                 (long long)(segment->pos - scores->shift) + (long long)first);
        return et_in_file(error, dump->path);
    }
    return 0;
}

int et_check_mean_measure(const et_measure *measure, const et_dump *dump, double mean, et_error *error)
{
    if (!et_is_in_nats(measure->field) || !(mean < -ROUNDING_OF_MEAN))
        return 0;
    const char *name = et_measure_name(measure);
    et_fail(error, "the mean of %s is %.3g, and it cannot be negative", name, mean);
    et_remedy(error, SIGNED_REMEDY, name);
    return et_in_file(error, dump->path);
}
