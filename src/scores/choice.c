#include "scores/choice.h"

#include "base/text.h"

#include <math.h>
#include <strings.h>

enum { MOST_LISTED = 24 };

/* Names that mean a field only where the column's type or shape bears that out. */
#define NUMBERED_TOKENS "labels targets"
#define OFFSETS "offsets docoffsets cuseqlens"
/* A single number under any other name, such as `documents`, is more likely a count. */
#define NAMES_FOR_A_FILE "doc docid group domain"

/* Names */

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
            result.text[length++] = et_lower_case(*name);
    if (cut_ending(result.text, "nats"))
        result.unit = ET_UNIT_NATS;
    else if (cut_ending(result.text, "bits"))
        result.unit = ET_UNIT_BITS;
    return result;
}

/* The name's place among the space-separated words, from 1; else 0. */
static int rank_among(const folded *name, const char *words)
{
    size_t wanted = strlen(name->text);
    for (int rank = 1; *words; rank++) {
        size_t length = strcspn(words, " ");
        if (length == wanted && strncmp(words, name->text, length) == 0)
            return rank;
        words += length + (words[length] == ' ');
    }
    return 0;
}

/* Only the scores are converted from another unit, so only their names may end in one. */
static int spelling_rank(const folded *name, et_field field)
{
    return name->unit && et_fields[field].role != ET_ROLE_SCORE
               ? 0
               : rank_among(name, et_fields[field].spellings);
}

bool et_is_among(const char *name, const char *words)
{
    folded plain = fold_name(name);
    return !plain.unit && rank_among(&plain, words);
}

static bool are_same_name(const char *first, const char *second)
{
    folded a = fold_name(first), b = fold_name(second);
    return strcmp(a.text, b.text) == 0 && a.unit == b.unit;
}

et_field et_usual_field(const char *name)
{
    folded plain = fold_name(name);
    et_field field = 0;
    while (field < ET_FIELDS && !spelling_rank(&plain, field))
        field++;
    return field;
}

bool et_is_left_out(const et_keys *keys, et_field field)
{
    return *keys->field[field] && are_same_name(keys->field[field], "none");
}

static bool is_named_for(const char *name, const et_keys *keys, et_field field)
{
    return *keys->field[field] && !et_is_left_out(keys, field) && are_same_name(name, keys->field[field]);
}

/* A column that --measure names keeps whatever else it means. */
static bool is_named_for_another_field(const char *name, const et_keys *keys)
{
    for (et_field field = ET_FIELD_DOC; field < ET_FIELDS; field++)
        if (field != ET_FIELD_ANY_MEASURE && is_named_for(name, keys, field))
            return true;
    return false;
}

et_name_kind et_classify_name(const char *name, const et_keys *keys)
{
    const char *named = et_named_scores(keys);
    et_field usual = et_usual_field(name);
    if (*named && *name && are_same_name(name, named))
        return ET_NAME_LEADS;
    if (is_named_for_another_field(name, keys))
        return ET_NAME_KNOWN;
    if (!*named && (keys->stand_in ? usual == keys->stand_in : usual <= ET_FIELD_LOGPROB))
        return ET_NAME_LEADS;
    if (is_named_for(name, keys, ET_FIELD_ANY_MEASURE))
        return ET_NAME_KNOWN;
    return usual < ET_FIELDS || et_is_among(name, NUMBERED_TOKENS " " OFFSETS) ? ET_NAME_KNOWN
                                                                               : ET_NAME_UNKNOWN;
}

/* Some names say what they mean only by their place. */
static const char *meant_name(const et_candidate *column)
{
    /* Documents are keyed by their ids, and a position's candidates by their tokens. */
    if (column->is_key)
        return column->extents == ET_PER_CELL ? "token" : "doc";
    if (column->nesting && strcmp(column->name, "custom_id") == 0)
        return "doc_id";
    /* A response's own id differs from run to run, and an id outside the records is the whole file's. */
    bool is_id = strcasecmp(column->name, "id") == 0;
    if (column->nesting == ET_WITH_LIST && is_id)
        return "sample";
    if (column->nesting == ET_WITH_CELL && is_id && column->type != ET_STRING)
        return "token_id";
    if (column->nesting == ET_WITH_CELL && strcasecmp(column->name, "text") == 0)
        return "token_text";
    return column->name;
}

/* Finding a field's column */

static const et_candidate *column_of(const et_chooser *chooser, et_field field)
{
    return &chooser->columns.at[chooser->chosen[field]];
}

static bool is_scalar(const et_candidate *column)
{
    return column->extents == ET_PER_FILE;
}

static int list_names(const et_chooser *chooser, et_error *error)
{
    for (size_t i = 0, listed = 0; i < chooser->columns.count && listed < MOST_LISTED; i++)
        if (!is_scalar(&chooser->columns.at[i]))
            et_append(error->cause, sizeof error->cause, "%s'%.40s'", listed++ ? ", " : " among ",
                      chooser->columns.at[i].name);
    return -1;
}

/* A name that is exactly the key's wins over one that only folds to it. */
static int choose_named(et_chooser *chooser, et_field field, et_error *error)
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
        if (*chosen == ET_NO_COLUMN && are_same_name(name, wanted))
            *chosen = i;
    }
    if (*chosen != ET_NO_COLUMN)
        return 0;
    et_fail(error, "%s=%s names nothing", et_field_name(field), wanted);
    return list_names(chooser, error);
}

typedef bool column_test(const et_chooser *chooser, const et_candidate *column, et_field field);

static int choose_by_spelling(et_chooser *chooser, et_field field, column_test *is_eligible, et_error *error)
{
    const et_candidate *columns = chooser->columns.at;
    int best = ET_NO_COLUMN, best_rank = 0, tied = ET_NO_COLUMN;
    for (int i = 0; i < (int)chooser->columns.count; i++) {
        folded name = fold_name(meant_name(&columns[i]));
        int rank = spelling_rank(&name, field);
        if (!rank || !is_eligible(chooser, &columns[i], field))
            continue;
        if (best != ET_NO_COLUMN && columns[i].nearness < columns[best].nearness)
            continue;
        if (best == ET_NO_COLUMN || columns[i].nearness > columns[best].nearness || rank < best_rank) {
            best = i;
            best_rank = rank;
            tied = ET_NO_COLUMN;
        } else if (rank == best_rank && name.unit == fold_name(meant_name(&columns[best])).unit) {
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
    return !is_scalar(column) && !is_named_for_another_field(column->name, chooser->keys);
}

/* Finds a field's column by the user's key or a usual name, before it is known how the columns fit. */
static int choose_by_name(et_chooser *chooser, et_field field, et_error *error)
{
    if (et_is_left_out(chooser->keys, field))
        return 0;
    return *chooser->keys->field[field] ? choose_named(chooser, field, error)
                                        : choose_by_spelling(chooser, field, is_free, error);
}

/* The scores */

static bool is_surprisal(const char *name)
{
    return strncmp(fold_name(name).text, "surprisal", strlen("surprisal")) == 0;
}

/* Whether a name hints at a unit other than nats, without ending in one that settles it. */
static bool hints_at_unit(const char *name)
{
    static const char *const hints[] = {"surp", "bits", "bpc", "bpb", "log2", "log10", "base2", "base10"};
    folded plain = fold_name(name);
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
    return list_names(chooser, error);
}

/* A key with no value gives the sign, whatever the column's name says. */
static int choose_spelled_scores(et_chooser *chooser, bool has_sign, et_error *error)
{
    if (choose_by_name(chooser, ET_FIELD_NLL, error) || choose_by_name(chooser, ET_FIELD_LOGPROB, error))
        return -1;
    int *chosen = chooser->chosen;
    if (!has_sign) {
        /* Beside a log-probability, a surprisal of unknown base adds nothing. */
        bool has_nll = chosen[ET_FIELD_NLL] != ET_NO_COLUMN,
             has_logprob = chosen[ET_FIELD_LOGPROB] != ET_NO_COLUMN;
        bool takes_nll = has_nll && !(has_logprob && is_surprisal(column_of(chooser, ET_FIELD_NLL)->name));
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
    if (choose_by_name(chooser, measure, error))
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
        return choose_named(chooser, chooser->sign, error);
    return choose_spelled_scores(chooser, keys->field_given[chooser->sign], error);
}

/* Offsets as many as the scores are more likely each token's place in the text. */
static int find_offsets(const et_chooser *chooser)
{
    for (int i = 0; i < (int)chooser->columns.count; i++) {
        const et_candidate *column = &chooser->columns.at[i];
        if (column->flat_size && column->flat_size < column_of(chooser, chooser->sign)->flat_size &&
            et_is_among(column->name, OFFSETS))
            return i;
    }
    return ET_NO_COLUMN;
}

/* Two fields bear on how the scores divide into lists. They are chosen again with the rest. */
static int find_division(et_chooser trial, et_lead *lead, et_error *error)
{
    if (choose_by_name(&trial, ET_FIELD_LENGTH, error) || choose_by_name(&trial, ET_FIELD_START, error))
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
    const char *name = column_of(chooser, chooser->sign)->name;
    et_unit unit = chooser->keys->unit ? chooser->keys->unit : stated;
    if (!unit)
        unit = fold_name(name).unit;
    if (!unit && hints_at_unit(name) && !chooser->keys->stand_in) {
        et_fail(error, "'%s' could be in nats, bits or base 10", name);
        return et_remedy(error, "add unit=nats, unit=bits or unit=log10");
    }
    *scale = chooser->sign == ET_FIELD_NLL ? nats[unit] : -nats[unit];
    return 0;
}

/* The other fields */

/* Where a format only guesses at types, a column that the scores depend on is read until a cell is wrong. */
static bool has_type_for(const et_offer *offer, const et_candidate *column, et_field field)
{
    const et_field_row *row = &et_fields[field];
    /* OpenAI lists a token's bytes, where others count them. */
    if (column->holds_lists)
        return field == ET_FIELD_BYTES && et_find_in_any_case(column->name, "byte");
    if (row->type == ET_HOLDS_TEXT)
        return column->type == ET_STRING || offer->is_untyped;
    if (column->type != ET_STRING || row->type == ET_HOLDS_NAME || row->type == ET_HOLDS_TOKEN)
        return true;
    return column->is_mixed || (offer->is_untyped && row->role != ET_ROLE_DETAIL);
}

bool et_column_fits(const et_offer *offer, const et_candidate *column, et_field field)
{
    if (et_fields[field].is_per_list && offer->structure == ET_STRUCTURE_TABLE)
        return false;
    if (column->is_remote && et_fields[field].type != ET_HOLDS_NAME)
        return false;
    return (column->extents & et_field_extents(field)) && has_type_for(offer, column, field);
}

/* Whether the scores mean the same without a column that has a field's name and does not fit it. */
static bool is_harmless(const et_offer *offer, const et_candidate *column, et_field field)
{
    /* No score depends on a measure, and a name such as `correct` has other uses. */
    if (et_fields[field].type == ET_HOLDS_REAL)
        return true;
    /* In a record, only a list of the wrong length is surely meant as the field. */
    if (offer->is_open_ended)
        return !*column->shape || field == ET_FIELD_LABELS || !has_type_for(offer, column, field) ||
               et_fields[field].is_per_list;
    if (et_is_dispensable(field))
        return true;
    if (field == ET_FIELD_START)
        return offer->structure == ET_STRUCTURE_TABLE ||
               (offer->structure == ET_STRUCTURE_LISTS && offer->has_sections && !offer->is_divided);
    if (field == ET_FIELD_LENGTH)
        return offer->structure == ET_STRUCTURE_LISTS ||
               (offer->structure == ET_STRUCTURE_TABLE && column->extents & ET_PER_CELL);
    return false;
}

static bool is_worth_trying(const et_chooser *chooser, const et_candidate *column, et_field field)
{
    /* Labels may serve as the tokens too. */
    for (et_field other = 0; other < ET_FIELDS && field != ET_FIELD_LABELS; other++)
        if (other != ET_FIELD_ANY_MEASURE && chooser->chosen[other] == column - chooser->columns.at)
            return false;
    if (column->holds_lists && !has_type_for(chooser->offer, column, field))
        return false;
    if (is_scalar(column))
        return et_is_among(meant_name(column), NAMES_FOR_A_FILE);
    return et_column_fits(chooser->offer, column, field) || !is_harmless(chooser->offer, column, field);
}

static int check_fit(const et_chooser *chooser, et_field field, et_error *error)
{
    const et_candidate *column = column_of(chooser, field), *scores = column_of(chooser, chooser->sign);
    if (et_column_fits(chooser->offer, column, field))
        return 0;
    if (column->fault) {
        *error = *column->fault;
        return -1;
    }
    if (!column->holds_lists && !has_type_for(chooser->offer, column, field))
        et_fail(error, "'%s' holds text, but the field %s is a number", column->path, et_field_name(field));
    else if (*column->shape)
        et_fail(error, "'%s' has the shape %s, which does not fit the shape %s of '%s'", column->path,
                column->shape, scores->shape, scores->path);
    else
        et_fail(error, "'%s' has too many or too few items for the field %s", column->path,
                et_field_name(field));
    bool is_per_row =
        et_field_extents(field) & ET_PER_LIST && chooser->offer->structure != ET_STRUCTURE_TABLE;
    return et_remedy(error, "save an item for each %s, or name the right column with %s=NAME, or add %s=none",
                     is_per_row || et_fields[field].is_per_list ? "row" : "score", et_field_name(field),
                     et_field_name(field));
}

/* Whether any step of a path is named as the labels are. */
static bool leads_to_labels(const char *path)
{
    for (char step[ET_NAME_SIZE]; *path; path += strspn(path, "/.")) {
        size_t length = strcspn(path, "/.");
        et_format_into(step, sizeof step, "%.*s", (int)length, path);
        if (et_usual_field(step) == ET_FIELD_LABELS)
            return true;
        path += length;
    }
    return false;
}

static void choose_numbered_tokens(et_chooser *chooser)
{
    int *chosen = &chooser->chosen[ET_FIELD_TOKEN];
    if (chooser->keys->field_given[ET_FIELD_TOKEN])
        return;
    for (int i = 0; i < (int)chooser->columns.count && *chosen == ET_NO_COLUMN; i++) {
        const et_candidate *column = &chooser->columns.at[i];
        if (column->type != ET_STRING && et_is_among(column->name, NUMBERED_TOKENS) &&
            et_column_fits(chooser->offer, column, ET_FIELD_TOKEN))
            *chosen = i;
    }
}

/* Labels are a kind of loss mask, so that field's key may name them or leave them out. */
static void settle_labels(et_chooser *chooser)
{
    const et_keys *keys = chooser->keys;
    if (keys->field_given[ET_FIELD_LABELS])
        return;
    if (et_is_left_out(keys, ET_FIELD_LOSS_MASK)) {
        chooser->chosen[ET_FIELD_LABELS] = ET_NO_COLUMN;
    } else if (leads_to_labels(keys->field[ET_FIELD_LOSS_MASK])) {
        chooser->chosen[ET_FIELD_LABELS] = chooser->chosen[ET_FIELD_LOSS_MASK];
        chooser->chosen[ET_FIELD_LOSS_MASK] = ET_NO_COLUMN;
    }
}

/* A value beside a count is a mean or a sum, by document or by position, unless the row names one token. */
static int refuse_means(const et_chooser *chooser, et_error *error)
{
    const int *chosen = chooser->chosen;
    bool has_place = chosen[ET_FIELD_POS] != ET_NO_COLUMN || chosen[ET_FIELD_CONTEXT] != ET_NO_COLUMN;
    bool names_tokens =
        chosen[ET_FIELD_TOKEN] != ET_NO_COLUMN || (has_place && chosen[ET_FIELD_DOC] != ET_NO_COLUMN);
    if (chosen[ET_FIELD_COUNT] == ET_NO_COLUMN || names_tokens)
        return 0;
    et_fail(error, "'%s' stands beside a count of tokens, '%s', so it is a mean or a sum and not per-token",
            column_of(chooser, chooser->sign)->path, column_of(chooser, ET_FIELD_COUNT)->path);
    return et_remedy(error, "save every token's score, or add count=none if these are such scores");
}

int et_choose_other_fields(et_chooser *chooser, const et_lead *lead, et_error *error)
{
    const et_keys *keys = chooser->keys;
    for (et_field field = ET_FIELD_DOC; field < ET_FIELDS; field++)
        if (*keys->field[field] && choose_by_name(chooser, field, error))
            return -1;
    for (et_field field = ET_FIELD_DOC; field < ET_FIELDS; field++)
        if (!*keys->field[field] && choose_by_spelling(chooser, field, is_worth_trying, error))
            return -1;
    if (keys->stand_in)
        chooser->chosen[keys->stand_in] = lead->column;
    settle_labels(chooser);
    choose_numbered_tokens(chooser);
    if (chooser->offer->is_divided)
        chooser->chosen[ET_FIELD_LENGTH] = lead->lengths;
    for (et_field field = ET_FIELD_DOC; field < ET_FIELDS; field++) {
        bool is_used_up = field == ET_FIELD_LENGTH && chooser->offer->is_divided;
        if (chooser->chosen[field] != ET_NO_COLUMN && !is_used_up && check_fit(chooser, field, error))
            return -1;
    }
    return refuse_means(chooser, error);
}
