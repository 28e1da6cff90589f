/* The ways of finding a field's column. The user's keys win over usual names. */
#ifndef ET_SCORES_CHOOSER_H
#define ET_SCORES_CHOOSER_H

#include "scores/column_names.h"

/* The columns of one file, as they are given to fields. */
typedef struct et_chooser {
    const et_keys *keys;
    const et_offer *offer;
    et_candidates columns;

    et_field sign;         /* ET_FIELD_NLL or ET_FIELD_LOGPROB, whichever the scores are */
    int chosen[ET_FIELDS]; /* each field's column, or ET_NO_COLUMN */
} et_chooser;

static inline const et_candidate *et_column_of(const et_chooser *chooser, et_field field)
{
    return &chooser->columns.at[chooser->chosen[field]];
}

static inline bool et_is_scalar(const et_candidate *column)
{
    return column->extents == ET_PER_FILE;
}

/* These set the field's chosen column, which may be none. */

/* The one that its key names. Refuses a name that no column has. */
int et_choose_named(et_chooser *chooser, et_field field, et_error *error);

typedef bool et_column_test(const et_chooser *chooser, const et_candidate *column, et_field field);

/* The eligible one with its most usual name. Refuses a tie. */
int et_choose_by_spelling(et_chooser *chooser, et_field field, et_column_test *is_eligible, et_error *error);

/* By the user's key or a usual name, before it is known how the columns fit. */
int et_choose_by_name(et_chooser *chooser, et_field field, et_error *error);

/* Appends the columns' names to an error's cause. Returns -1. */
int et_list_columns(const et_chooser *chooser, et_error *error);

#endif
