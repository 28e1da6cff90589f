#include "scores/lead.h"

#include "base/text.h"

#include <math.h>

static bool is_surprisal(const char *name)
{
    return strncmp(et_fold_name(name).text, "surprisal", strlen("surprisal")) == 0;
}

/* Whether a name hints at a unit other than nats, without ending in one that settles it. */
static bool hints_at_unit(const char *name)
{
    static const char *const hints[] = {"surp", "bits", "bpc", "bpb", "log2", "log10", "base2", "base10"};
    et_folded_name plain = et_fold_name(name);
    for (size_t i = 0; i < ET_LENGTH(hints); i++)
        if (strstr(plain.text, hints[i]))
            return true;
    return false;
}

static int choose_unnamed_scores(et_chooser *chooser, bool has_sign, et_error *error)
{
    for (int i = 0; i < (int)chooser->columns.count; i++) {
        const et_candidate *column = &chooser->columns.at[i];
        bool is_alone = chooser->columns.count == 1;
        if (has_sign && (column->is_sole || is_alone)) {
            chooser->chosen[chooser->sign] = i;
            return 0;
        }
        if (is_alone && !*column->name)
            et_fail(error, "nothing says whether the values are losses or log-probabilities");
        else if (column->is_sole)
            et_fail(error, "nothing says whether '%s' holds losses or log-probabilities", column->name);
        else
            continue;
        return et_remedy(error, "add the key nll or logprob, as in FILE,nll");
    }
    et_fail(error, "found no per-token scores");
    et_remedy(error, "name them with nll=NAME for losses or logprob=NAME for log-probabilities");
    return et_list_columns(chooser, error);
}

/* A key with no value gives the sign, whatever the column's name says. */
static int choose_spelled_scores(et_chooser *chooser, bool has_sign, et_error *error)
{
    if (et_choose_by_name(chooser, ET_FIELD_NLL, error) ||
        et_choose_by_name(chooser, ET_FIELD_LOGPROB, error))
        return -1;
    int *chosen = chooser->chosen;
    if (!has_sign) {
        /* Beside a log-probability, a surprisal of unknown base adds nothing. */
        bool has_nll = chosen[ET_FIELD_NLL] != ET_NO_COLUMN,
             has_logprob = chosen[ET_FIELD_LOGPROB] != ET_NO_COLUMN;
        bool takes_nll = has_nll && !(has_logprob && is_surprisal(et_column_of(chooser, ET_FIELD_NLL)->name));
        chooser->sign = takes_nll ? ET_FIELD_NLL : ET_FIELD_LOGPROB;
    }
    et_field other = chooser->sign == ET_FIELD_NLL ? ET_FIELD_LOGPROB : ET_FIELD_NLL;
    if (chosen[chooser->sign] == ET_NO_COLUMN)
        chosen[chooser->sign] = chosen[other];
    chosen[other] = ET_NO_COLUMN;
    return chosen[chooser->sign] == ET_NO_COLUMN ? choose_unnamed_scores(chooser, has_sign, error) : 0;
}

static int choose_stand_in(et_chooser *chooser, et_error *error)
{
    et_field measure = chooser->keys->stand_in;
    if (et_choose_by_name(chooser, measure, error))
        return -1;
    chooser->chosen[chooser->sign] = chooser->chosen[measure];
    return chooser->chosen[measure] == ET_NO_COLUMN ? choose_unnamed_scores(chooser, false, error) : 0;
}

static int choose_lead(et_chooser *chooser, et_error *error)
{
    const et_keys *keys = chooser->keys;
    if (chooser->offer->pattern) {
        /* It is the only one offered, which every server fills with log-probabilities. */
        chooser->chosen[chooser->sign] = 0;
        return 0;
    }
    if (keys->stand_in)
        return choose_stand_in(chooser, error);
    if (*et_named_scores(keys))
        return et_choose_named(chooser, chooser->sign, error);
    return choose_spelled_scores(chooser, keys->field_given[chooser->sign], error);
}

/* Offsets as many as the scores are more likely each token's place in the text. */
static int find_offsets(const et_chooser *chooser)
{
    for (int i = 0; i < (int)chooser->columns.count; i++) {
        const et_candidate *column = &chooser->columns.at[i];
        if (column->flat_size && column->flat_size < et_column_of(chooser, chooser->sign)->flat_size &&
            et_is_among(column->name, ET_OFFSETS))
            return i;
    }
    return ET_NO_COLUMN;
}

/* Two fields bear on how the scores divide into lists. They are chosen again with the rest. */
static int find_division(et_chooser trial, et_lead *lead, et_error *error)
{
    if (et_choose_by_name(&trial, ET_FIELD_LENGTH, error) || et_choose_by_name(&trial, ET_FIELD_START, error))
        return -1;
    lead->lengths = trial.chosen[ET_FIELD_LENGTH];
    lead->requires_lengths = trial.keys->field_given[ET_FIELD_LENGTH];
    lead->needs_rows = trial.chosen[ET_FIELD_START] != ET_NO_COLUMN;
    if (lead->lengths == ET_NO_COLUMN && !lead->requires_lengths)
        lead->lengths = find_offsets(&trial);
    return 0;
}

int et_choose_scores(et_chooser *chooser, et_lead *lead, et_error *error)
{
    const et_keys *keys = chooser->keys;
    for (et_field field = 0; field < ET_FIELDS; field++)
        chooser->chosen[field] = ET_NO_COLUMN;
    if (keys->field_given[ET_FIELD_NLL] && keys->field_given[ET_FIELD_LOGPROB]) {
        et_fail(error, "both nll and logprob are given");
        return et_remedy(error, "keep the one that the values are");
    }
    chooser->sign = keys->field_given[ET_FIELD_NLL] ? ET_FIELD_NLL : ET_FIELD_LOGPROB;
    if (choose_lead(chooser, error))
        return -1;
    *lead = (et_lead){.column = chooser->chosen[chooser->sign], .lengths = ET_NO_COLUMN};
    /* Records hold their lists apart by themselves. */
    return chooser->offer->is_open_ended ? 0 : find_division(*chooser, lead, error);
}

int et_find_scale(const et_chooser *chooser, et_unit stated, double *scale, et_error *error)
{
    static const double nats[] = {1, [ET_UNIT_NATS] = 1, [ET_UNIT_BITS] = M_LN2, [ET_UNIT_LOG10] = M_LN10};
    const char *name = et_column_of(chooser, chooser->sign)->name;
    et_unit unit = chooser->keys->unit ? chooser->keys->unit : stated;
    if (!unit)
        unit = et_fold_name(name).unit;
    if (!unit && hints_at_unit(name) && !chooser->keys->stand_in) {
        et_fail(error, "'%s' could be in nats, bits or base 10", name);
        return et_remedy(error, "add unit=nats, unit=bits or unit=log10");
    }
    *scale = chooser->sign == ET_FIELD_NLL ? nats[unit] : -nats[unit];
    return 0;
}
