#include "scores/choice.h"

#include "base/text.h"

/* A single number under any other name, such as `documents`, is more likely a count. */
#define NAMES_FOR_A_FILE "doc docid group domain"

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

/* Far from the scores, a name may mean something else. But a mask with an item for each is theirs. */
static bool holds_from_afar(const et_offer *offer, const et_candidate *column, et_field field)
{
    bool is_per_score = column->extents & (ET_PER_CELL | ET_PER_CELL_AND_ONE);
    return et_fields[field].type == ET_HOLDS_NAME ||
           (et_fields[field].role == ET_ROLE_MASK && is_per_score && !offer->pattern);
}

bool et_column_fits(const et_offer *offer, const et_candidate *column, et_field field)
{
    if (et_fields[field].is_per_list && offer->structure == ET_STRUCTURE_TABLE)
        return false;
    if (column->is_remote && !holds_from_afar(offer, column, field))
        return false;
    return (column->extents & et_field_extents(field)) && has_type_for(offer, column, field);
}

/* Whether the scores mean the same without a column that has a field's name and does not fit it. */
static bool is_harmless(const et_offer *offer, const et_candidate *column, et_field field)
{
    /* No score depends on a measure, and a name such as `correct` has other uses. */
    if (et_fields[field].type == ET_HOLDS_REAL)
        return true;
    if (column->is_remote)
        return true;
    /* In a record, only a list of the wrong length is surely meant as the field. */
    if (offer->is_open_ended)
        return !*column->shape || field == ET_FIELD_LABELS || !has_type_for(offer, column, field) ||
               et_fields[field].is_per_list;
    /* Labels of another shape are not the tokens', but those that cannot be read may hide scores. */
    if (et_is_dispensable(field))
        return !(column->fault && field == ET_FIELD_LABELS);
    if (field == ET_FIELD_START)
        return offer->structure == ET_STRUCTURE_TABLE ||
               (offer->structure == ET_STRUCTURE_LISTS && offer->has_sections && !offer->is_divided);
    if (field == ET_FIELD_LENGTH)
        return offer->structure == ET_STRUCTURE_LISTS ||
               (offer->structure == ET_STRUCTURE_TABLE && column->extents & ET_PER_CELL);
    return false;
}

/* A mask that kept its batch's axis beside a flat list of scores must not go unnoticed. */
static bool is_batched_mask(const et_offer *offer, const et_candidate *column, et_field field)
{
    bool masks_cells = et_fields[field].role == ET_ROLE_MASK && !et_fields[field].is_per_list;
    return masks_cells && offer->structure == ET_STRUCTURE_LISTS && !column->is_remote;
}

static bool is_worth_trying(const et_chooser *chooser, const et_candidate *column, et_field field)
{
    /* Labels may serve as the tokens too. */
    for (et_field other = 0; other < ET_FIELDS && field != ET_FIELD_LABELS; other++)
        if (other != ET_FIELD_ANY_MEASURE && chooser->chosen[other] == column - chooser->columns.at)
            return false;
    if (column->holds_lists && !has_type_for(chooser->offer, column, field))
        return is_batched_mask(chooser->offer, column, field);
    if (et_is_scalar(column))
        return et_is_among(et_meant_name(column), NAMES_FOR_A_FILE);
    return et_column_fits(chooser->offer, column, field) || !is_harmless(chooser->offer, column, field);
}

static int check_fit(const et_chooser *chooser, et_field field, et_error *error)
{
    const et_candidate *column = et_column_of(chooser, field), *scores = et_column_of(chooser, chooser->sign);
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
        if (column->type != ET_STRING && et_is_among(column->name, ET_NUMBERED_TOKENS) &&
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
            et_column_of(chooser, chooser->sign)->path, et_column_of(chooser, ET_FIELD_COUNT)->path);
    return et_remedy(error, "save every token's score, or add count=none if these are such scores");
}

int et_choose_other_fields(et_chooser *chooser, const et_lead *lead, et_error *error)
{
    const et_keys *keys = chooser->keys;
    for (et_field field = ET_FIELD_DOC; field < ET_FIELDS; field++)
        if (*keys->field[field] && et_choose_by_name(chooser, field, error))
            return -1;
    for (et_field field = ET_FIELD_DOC; field < ET_FIELDS; field++)
        if (!*keys->field[field] && et_choose_by_spelling(chooser, field, is_worth_trying, error))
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
