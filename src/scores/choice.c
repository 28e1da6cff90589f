#include "scores/choice.h"

#include "base/span.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

typedef struct folded {
    char text[ET_NAME_SIZE];
    et_unit unit; /* from an ending, as in "loss (bits)" */
} folded;

static bool cut_ending(char *text, const char *ending)
{
    size_t length = strlen(text), cut = strlen(ending);
    if (length <= cut || strcmp(text + length - cut, ending) != 0)
        return false;
    text[length - cut] = '\0';
    return true;
}

static folded fold_name(const char *name)
{
    folded result = {0};
    for (size_t length = 0; *name && length + 1 < sizeof result.text; name++)
        if (!strchr(" \t_-.()[]", *name))
            result.text[length++] = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
    if (cut_ending(result.text, "nats"))
        result.unit = ET_UNIT_NATS;
    else if (cut_ending(result.text, "bits"))
        result.unit = ET_UNIT_BITS;
    return result;
}

/* The name's place among the field's spellings, from 1; else 0. */
static int spelling_rank(const folded *name, et_field field)
{
    size_t wanted = strlen(name->text);
    const char *words = et_fields[field].spellings;
    if (name->unit && field > ET_FIELD_LOGPROB)
        return 0;
    for (int rank = 1; *words; rank++) {
        size_t length = strcspn(words, " ");
        if (length == wanted && strncmp(words, name->text, length) == 0)
            return rank;
        words += length + (words[length] == ' ');
    }
    return 0;
}

et_field et_usual_field(const char *name)
{
    folded plain = fold_name(name);
    et_field field = 0;
    while (field < ET_FIELDS && !spelling_rank(&plain, field))
        field++;
    return field;
}

static bool same_name(const char *first, const char *second)
{
    folded a = fold_name(first), b = fold_name(second);
    return strcmp(a.text, b.text) == 0 && a.unit == b.unit;
}

bool et_names_value(const char *name, const et_keys *keys)
{
    const char *named =
        *keys->field[ET_FIELD_NLL] ? keys->field[ET_FIELD_NLL] : keys->field[ET_FIELD_LOGPROB];
    return *named ? same_name(name, named) : et_usual_field(name) <= ET_FIELD_LOGPROB;
}

et_unit et_stated_unit(const char *key, const char *value)
{
    et_span unit = {value, strlen(value)};
    if (!et_span_is_one_of((et_span){key, strlen(key)}, "unit units"))
        return 0;
    if (et_span_is_one_of(unit, "bit bits log2"))
        return ET_UNIT_BITS;
    return et_span_is_one_of(unit, "nat nats") ? ET_UNIT_NATS
           : et_span_is_one_of(unit, "log10")  ? ET_UNIT_LOG10
                                               : 0;
}

typedef struct candidates {
    const char *const *names;
    int count;
    int *chosen;
} candidates;

static int list_names(const candidates *file, et_error *error)
{
    for (int i = 0; i < file->count && i < 24; i++)
        et_append(error->cause, sizeof error->cause, "%s'%.40s'", i ? ", " : " among ", file->names[i]);
    return -1;
}

static int choose_named(const candidates *file, et_field field, const char *name, et_error *error)
{
    for (int i = file->count; i-- > 0;)
        if (same_name(file->names[i], name))
            file->chosen[field] = i;
    for (int i = file->count; i-- > 0;)
        if (strcmp(file->names[i], name) == 0)
            file->chosen[field] = i;
    if (file->chosen[field] >= 0)
        return 0;
    et_fail(error, "%s=%s names nothing", et_field_name(field), name);
    return list_names(file, error);
}

static bool is_taken(const candidates *file, int index)
{
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (file->chosen[field] == index)
            return true;
    return false;
}

static int choose_by_spelling(const candidates *file, et_field field, et_error *error)
{
    int best = -1, best_rank = 0, tied = -1;
    for (int i = 0; i < file->count; i++) {
        folded name = fold_name(file->names[i]);
        int rank = is_taken(file, i) ? 0 : spelling_rank(&name, field);
        if (rank && (best < 0 || rank < best_rank)) {
            best = i;
            best_rank = rank;
            tied = -1;
        } else if (rank && rank == best_rank && name.unit == fold_name(file->names[best]).unit) {
            tied = i;
        }
    }
    file->chosen[field] = best;
    if (tied < 0)
        return 0;
    et_fail(error, "both '%s' and '%s' could hold %s", file->names[best], file->names[tied],
            et_field_name(field));
    return et_remedy(error, "give them different names, and choose one with %s=NAME", et_field_name(field));
}

static bool is_surprisal(const char *name)
{
    return strncmp(fold_name(name).text, "surprisal", strlen("surprisal")) == 0;
}

/* Leaves the values under the one field whose sign they have, and returns it. */
static int settle_sign(const candidates *file, const et_keys *keys, et_error *error)
{
    int *nll = &file->chosen[ET_FIELD_NLL], *logprob = &file->chosen[ET_FIELD_LOGPROB];
    bool says_nll = keys->field_given[ET_FIELD_NLL], says_logprob = keys->field_given[ET_FIELD_LOGPROB];
    if (says_nll && says_logprob) {
        et_fail(error, "both nll and logprob are given");
        return et_remedy(error, "keep the one that the values are");
    }
    if (!says_nll && !says_logprob) {
        /* Beside a log-probability, a surprisal of unknown base adds nothing. */
        bool takes_nll = *nll >= 0 && !(*logprob >= 0 && is_surprisal(file->names[*nll]));
        says_nll = takes_nll;
        says_logprob = !takes_nll && *logprob >= 0;
    }
    int *kept = says_nll ? nll : logprob, *other = says_nll ? logprob : nll;
    if (*kept < 0)
        *kept = *other;
    *other = -1;
    if (*kept < 0 && file->count == 1 && (says_nll || says_logprob))
        *kept = 0;
    if (*kept >= 0)
        return says_nll ? ET_FIELD_NLL : ET_FIELD_LOGPROB;
    if (file->count == 1 && !*file->names[0]) {
        et_fail(error, "nothing says whether the values are losses or log-probabilities");
        return et_remedy(error, "add the key nll or logprob, as in FILE,nll");
    }
    et_fail(error, "found no per-token scores");
    et_remedy(error, "name them with nll=NAME for losses or logprob=NAME for log-probabilities");
    return list_names(file, error);
}

static int settle_unit(const char *name, const et_keys *keys, double *scale, et_error *error)
{
    et_unit unit = keys->unit ? keys->unit : fold_name(name).unit;
    if (!unit && is_surprisal(name)) {
        et_fail(error, "'%s' could be in nats, bits or base 10", name);
        return et_remedy(error, "add unit=nats, unit=bits or unit=log10");
    }
    *scale = unit == ET_UNIT_BITS ? M_LN2 : unit == ET_UNIT_LOG10 ? M_LN10 : 1;
    return 0;
}

int et_choose_fields(const char *const *names, size_t count, const et_keys *keys, int chosen[ET_FIELDS],
                     et_info *info, et_error *error)
{
    candidates file = {names, (int)count, chosen};
    bool names_value = *keys->field[ET_FIELD_NLL] || *keys->field[ET_FIELD_LOGPROB];
    for (et_field field = 0; field < ET_FIELDS; field++)
        chosen[field] = -1;
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (*keys->field[field] && !same_name(keys->field[field], "none") &&
            choose_named(&file, field, keys->field[field], error))
            return -1;
    for (et_field field = names_value ? ET_FIELD_DOC : 0; field < ET_FIELDS; field++)
        if (!*keys->field[field] && choose_by_spelling(&file, field, error))
            return -1;

    int value = settle_sign(&file, keys, error);
    if (value < 0 || settle_unit(names[chosen[value]], keys, &info->scale, error))
        return -1;
    if (value == ET_FIELD_LOGPROB)
        info->scale = -info->scale;
    for (et_field field = 0; field < ET_FIELDS; field++) {
        info->has[field] = chosen[field] >= 0;
        et_format_into(info->source[field], ET_NAME_SIZE, "%s", info->has[field] ? names[chosen[field]] : "");
    }
    return chosen[value];
}
