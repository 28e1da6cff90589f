#include "scores/chooser.h"

#include "base/text.h"

enum { MOST_LISTED = 24 };

int et_list_columns(const et_chooser *chooser, et_error *error)
{
    for (size_t i = 0, listed = 0; i < chooser->columns.count && listed < MOST_LISTED; i++)
        if (!et_is_scalar(&chooser->columns.at[i]))
            et_append(error->cause, sizeof error->cause, "%s'%.40s'", listed++ ? ", " : " among ",
                      chooser->columns.at[i].name);
    return -1;
}

/* A name that is exactly the key's wins over one that only folds to it. */
int et_choose_named(et_chooser *chooser, et_field field, et_error *error)
{
    const char *wanted = chooser->keys->field[field];
    int *chosen = &chooser->chosen[field];
    *chosen = ET_NO_COLUMN;
    for (int i = 0; i < (int)chooser->columns.count; i++) {
        const char *name = chooser->columns.at[i].name;
        if (strcmp(name, wanted) == 0) {
            *chosen = i;
            return 0;
        }
        if (*chosen == ET_NO_COLUMN && et_are_same_name(name, wanted))
            *chosen = i;
    }
    if (*chosen != ET_NO_COLUMN)
        return 0;
    et_fail(error, "%s=%s names nothing", et_field_name(field), wanted);
    return et_list_columns(chooser, error);
}

int et_choose_by_spelling(et_chooser *chooser, et_field field, et_column_test *is_eligible, et_error *error)
{
    const et_candidate *columns = chooser->columns.at;
    int best = ET_NO_COLUMN, best_rank = 0, tied = ET_NO_COLUMN;
    for (int i = 0; i < (int)chooser->columns.count; i++) {
        et_folded_name name = et_fold_name(et_meant_name(&columns[i]));
        int rank = et_spelling_rank(&name, field);
        if (!rank || !is_eligible(chooser, &columns[i], field))
            continue;
        if (best != ET_NO_COLUMN && columns[i].nearness < columns[best].nearness)
            continue;
        if (best == ET_NO_COLUMN || columns[i].nearness > columns[best].nearness || rank < best_rank) {
            best = i;
            best_rank = rank;
            tied = ET_NO_COLUMN;
        } else if (rank == best_rank && name.unit == et_fold_name(et_meant_name(&columns[best])).unit) {
            tied = i;
        }
    }
    chooser->chosen[field] = best;
    if (tied == ET_NO_COLUMN)
        return 0;
    et_fail(error, "both '%s' and '%s' could hold %s", columns[best].name, columns[tied].name,
            et_field_name(field));
    return et_remedy(error, "give them different names, and choose one with %s=NAME", et_field_name(field));
}

static bool is_free(const et_chooser *chooser, const et_candidate *column, et_field field)
{
    (void)field;
    return !et_is_scalar(column) && !et_is_named_for_another_field(column->name, chooser->keys);
}

int et_choose_by_name(et_chooser *chooser, et_field field, et_error *error)
{
    if (et_is_left_out(chooser->keys, field))
        return 0;
    return *chooser->keys->field[field] ? et_choose_named(chooser, field, error)
                                        : et_choose_by_spelling(chooser, field, is_free, error);
}
