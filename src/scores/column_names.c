#include "scores/column_names.h"

#include "base/text.h"

#include <strings.h>

static bool cut_ending(char *text, const char *ending)
{
    size_t length = strlen(text), cut = strlen(ending);
    if (length <= cut || strcmp(text + length - cut, ending) != 0)
        return false;
    text[length - cut] = '\0';
    return true;
}

et_folded_name et_fold_name(const char *name)
{
    et_folded_name result = {0};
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
static int rank_among(const et_folded_name *name, const char *words)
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
int et_spelling_rank(const et_folded_name *name, et_field field)
{
    return name->unit && et_fields[field].role != ET_ROLE_SCORE
               ? 0
               : rank_among(name, et_fields[field].spellings);
}

bool et_is_among(const char *name, const char *words)
{
    et_folded_name plain = et_fold_name(name);
    return !plain.unit && rank_among(&plain, words);
}

bool et_are_same_name(const char *first, const char *second)
{
    et_folded_name a = et_fold_name(first), b = et_fold_name(second);
    return strcmp(a.text, b.text) == 0 && a.unit == b.unit;
}

et_field et_usual_field(const char *name)
{
    et_folded_name plain = et_fold_name(name);
    et_field field = 0;
    while (field < ET_FIELDS && !et_spelling_rank(&plain, field))
        field++;
    return field;
}

bool et_is_left_out(const et_keys *keys, et_field field)
{
    return *keys->field[field] && et_are_same_name(keys->field[field], "none");
}

static bool is_named_for(const char *name, const et_keys *keys, et_field field)
{
    return *keys->field[field] && !et_is_left_out(keys, field) && et_are_same_name(name, keys->field[field]);
}

/* A column that --measure names keeps whatever else it means. */
bool et_is_named_for_another_field(const char *name, const et_keys *keys)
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
    if (*named && *name && et_are_same_name(name, named))
        return ET_NAME_LEADS;
    if (et_is_named_for_another_field(name, keys))
        return ET_NAME_KNOWN;
    if (!*named && (keys->stand_in ? usual == keys->stand_in : usual <= ET_FIELD_LOGPROB))
        return ET_NAME_LEADS;
    if (is_named_for(name, keys, ET_FIELD_ANY_MEASURE))
        return ET_NAME_KNOWN;
    return usual < ET_FIELDS || et_is_among(name, ET_NUMBERED_TOKENS " " ET_OFFSETS) ? ET_NAME_KNOWN
                                                                                     : ET_NAME_UNKNOWN;
}

const char *et_meant_name(const et_candidate *column)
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
