/* A measure: a number that each score carries beside its loss, such as a KL divergence.
 *
 * It is read as a detail. So masks, padding and the selection of contexts reach it through its score, and no
 * rule for losses (zeros, sentinels, sign, unit) touches it.
 */
#ifndef ET_SCORES_MEASURE_H
#define ET_SCORES_MEASURE_H

#include "scores/dump.h"

/* Zeroed, it stands for the loss itself. */
typedef struct et_measure {
    et_field field;            /* one of the named measures, or ET_FIELD_ANY_MEASURE */
    char column[ET_NAME_SIZE]; /* as the user wrote it; empty if that is just the field's name */
} et_measure;

static inline const char *et_measure_name(const et_measure *measure)
{
    return measure->field == ET_FIELD_ANY_MEASURE ? measure->column : et_field_name(measure->field);
}

/* Whether it is 0 or 1, so that its mean is a share of the tokens. */
static inline bool et_is_yes_or_no(et_field field)
{
    return field == ET_FIELD_AGREE || field == ET_FIELD_CORRECT;
}

static inline bool et_is_in_nats(et_field field)
{
    return field == ET_FIELD_KL || field == ET_FIELD_ENTROPY;
}

/* What a name means in these dumps. "none" is the loss. */
et_measure et_find_measure(const char *name, et_dump *const *dumps, size_t count);

/* A described copy of the dump that reads the measure, even if it has no losses. The caller closes it. */
et_dump *et_dump_for_measure(const et_dump *dump, const et_measure *measure, et_error *error);

/* For a dump that has been described and lacks the measure. Returns -1. */
int et_refuse_missing_measure(const et_dump *dump, const et_measure *measure, et_error *error);

/* The scorer's option that records a named measure. */
const char *et_option_that_records(et_field field);

#endif
