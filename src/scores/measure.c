#include "scores/measure.h"

#include "base/text.h"
#include "scores/column_names.h"

#include <strings.h>

et_measure et_find_measure(const char *name, et_dump *const *dumps, size_t count)
{
    if (strcasecmp(name, "none") == 0)
        return (et_measure){0};
    et_field usual = et_usual_field(name);
    bool is_named = et_is_yes_or_no(usual) || et_is_in_nats(usual);
    /* A key such as kl=none says that the column of that name is something else. */
    for (size_t i = 0; is_named && i < count; i++)
        is_named = !et_is_left_out(&dumps[i]->keys, usual);
    et_measure measure = {.field = is_named ? usual : ET_FIELD_ANY_MEASURE};
    if (!is_named || strcasecmp(name, et_field_name(usual)) != 0)
        et_format_into(measure.column, sizeof measure.column, "%s", name);
    return measure;
}

/* A file's scale is set as soon as its scores are chosen. */
static bool has_chosen_scores(const et_dump *dump)
{
    return dump->info.scale != 0;
}

static int describe_without_losses(et_dump *dump, et_field measure, et_error *error)
{
    et_error for_want_of_losses = *error;
    dump->keys.stand_in = measure;
    if (et_dump_describe(dump, error)) {
        if (!has_chosen_scores(dump))
            *error = for_want_of_losses;
        return -1;
    }
    if (dump->keys.zeros != ET_ZEROS_PADDING)
        return 0;
    et_fail(error, "zeros=padding drops losses of 0, and the dump has no losses");
    et_remedy(error, "mark the padding with a mask, with lengths or with NaN");
    return et_in_file(error, dump->path);
}

static int describe(et_dump *dump, et_field measure, et_error *error)
{
    if (!et_dump_describe(dump, error))
        return 0;
    bool names_losses = dump->keys.field_given[ET_FIELD_NLL] || dump->keys.field_given[ET_FIELD_LOGPROB];
    return names_losses || has_chosen_scores(dump) ? -1 : describe_without_losses(dump, measure, error);
}

et_dump *et_dump_for_measure(const et_dump *dump, const et_measure *measure, et_error *error)
{
    et_dump *copy = et_dump_copy(dump, error);
    if (!copy)
        return NULL;
    memcpy(copy->given_keys, dump->given_keys, sizeof copy->given_keys);
    if (*measure->column) {
        copy->keys.field_given[measure->field] = true;
        memcpy(copy->keys.field[measure->field], measure->column, sizeof measure->column);
    }
    if (!describe(copy, measure->field, error))
        return copy;
    et_dump_close(copy);
    return NULL;
}

const char *et_option_that_records(et_field field)
{
    if (field == ET_FIELD_ENTROPY)
        return "--measure entropy";
    return field == ET_FIELD_CORRECT ? "--measure correct" : "--reference MODEL";
}

int et_refuse_missing_measure(const et_dump *dump, const et_measure *measure, et_error *error)
{
    const char *name = et_measure_name(measure);
    et_fail(error, "the dump has no %s with a number for each token", name);
    if (measure->field == ET_FIELD_ANY_MEASURE)
        et_remedy(error, "give --measure the name of a column that it has");
    else
        et_remedy(error, "name its column with %s=NAME, or record it with earlytok score %s", name,
                  et_option_that_records(measure->field));
    return et_in_file(error, dump->path);
}
