#include "scores/keys.h"

#include "base/error.h"
#include "base/text.h"
#include "base/vector.h"
#include "scores/token_code.h"

#include <earlytok/dump.h>
#include <string.h>
#include <strings.h>

typedef enum { TEXT, NUMBER, WINDOW, CHOICE, SELECTION, SLOPES, PAD } key_kind;

typedef struct key {
    et_key_help help; /* a choice's argument lists its words, in the order of their values from 1 */
    key_kind kind;
    size_t offset; /* in et_keys */
    int64_t least; /* of a number */
} key;

#define AT(member) offsetof(et_keys, member)

/* The keys other than those of the fields. */
static const key table[] = {
    {{"name", "TEXT", "the run's name in results"}, TEXT, AT(name), 0},
    {{"window", "L|full", "the window that the dump was scored with, where it has no context"},
     WINDOW,
     AT(metadata.window),
     1},
    {{"stride", "S", "how far that window moved each time; by default its length"},
     NUMBER,
     AT(metadata.stride),
     1},
    {{"protocol", "fairseq|hf|lm-eval|llama.cpp|gptq|yarn|cache", "read window and stride as that tool does"},
     CHOICE,
     AT(preset),
     0},
    {{"overlap", "C", "fairseq's --context-window"}, NUMBER, AT(overlap), 0},
    {{"chunk", "L", "the \"Calculation chunk\" that llama.cpp logs under --ppl-stride"},
     NUMBER,
     AT(strided_window),
     3},
    {{"at", "L|L/S|all", "select the scores of window L at stride S, or every score"}, SELECTION, 0, 1},
    {{"unit", "nats|bits|log10", "the base of the values"}, CHOICE, AT(unit), 0},
    {{"dtype", "bfloat16", "the type of values stored as opaque or unsigned 16-bit data"},
     CHOICE,
     AT(dtype),
     0},
    {{"rows", "documents|stream", "whether rows or lists with no id are separate documents"},
     CHOICE,
     AT(rows),
     0},
    {{"left", "padding|context", "what a bare mask hides at the left of a row"}, CHOICE, AT(left), 0},
    {{"zeros", "keep|padding", "whether exact zeros are scores, or masks and padding"}, CHOICE, AT(zeros), 0},
    {{"pad", "TOKEN|none",
      "the id or text of the token whose run ends a padded row or, with left=, starts it"},
     PAD,
     AT(pad),
     0},
    {{"invalid", "stop|skip|keep", "what to do with NaN, infinite and sentinel values"},
     CHOICE,
     AT(invalid),
     0},
    {{"ids", "global|per-shard|restart|continue",
      "whether an id that comes again is another document in each shard, or each time, or goes on"},
     CHOICE,
     AT(ids),
     0},
    {{"links", "refuse|follow", "whether an HDF5 file may open other files"}, CHOICE, AT(links), 0},
    {{"shift", "N", "add N to every position when pairing, for a missing or doubled BOS"},
     NUMBER,
     AT(shift),
     -ET_MOST_CONTEXT},
    {{"align", "check|trust", "whether to check that paired runs are on the same text"},
     CHOICE,
     AT(align),
     0},
    {{"prefixes", "yes|no", "whether a window's first losses are those of a shorter window"},
     CHOICE,
     AT(metadata.prefixes),
     0},
    {{"scored", "text|generated", "whether the tokens are a given text or the model's own output"},
     CHOICE,
     AT(metadata.scored),
     0},
    {{"model", "TEXT", "the model's name; dumps given the same one are one model"},
     TEXT,
     AT(metadata.model),
     0},
    {{"position_method", "TEXT", "such as alibi, rotary or sinusoidal"},
     TEXT,
     AT(metadata.position_method),
     0},
    {{"train_length", "N", "the length that the model was trained at"}, NUMBER, AT(metadata.train_length), 1},
    {{"heads", "N", "the model's number of attention heads"}, NUMBER, AT(metadata.heads), 1},
    {{"slopes", "A;B;...", "the ALiBi slope of each head, where they are not the paper's"},
     SLOPES,
     AT(metadata.slopes),
     0},
    {{"tokenizer", "TEXT", "the tokenizer's name"}, TEXT, AT(metadata.tokenizer), 0},
    {{"precision", "TEXT", "the type that the model ran in, such as bfloat16"},
     TEXT,
     AT(metadata.precision),
     0},
    {{"reference", "TEXT", "the model that kl and agree are against"}, TEXT, AT(metadata.reference), 0},
    {{"seed", "TEXT", "the model's training seed"}, TEXT, AT(metadata.seed), 0},
    {{"step", "N", "the checkpoint's training step"}, TEXT, AT(metadata.step), 0},
    {{"shards", "N", "how many files the run was written in, which its folder must hold"},
     NUMBER,
     AT(metadata.shards),
     1},
};
_Static_assert(ET_LENGTH(table) <= 64, "et_keys.given has a bit for each key");

const et_key_help *et_dump_key(size_t index)
{
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (et_has_key(field) && index-- == 0)
            return &et_fields[field].key;
    return index < ET_LENGTH(table) ? &table[index].help : NULL;
}

static int fold(char letter)
{
    return letter == '-' ? '_' : letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool spells(const char *text, const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (fold(text[i]) != fold(word[i]))
            return false;
    return !text[length];
}

static const key *find_key(const char *name)
{
    for (size_t i = 0; i < ET_LENGTH(table); i++)
        if (spells(name, table[i].help.name, strlen(table[i].help.name)))
            return &table[i];
    return NULL;
}

/* ET_FIELDS if the key is not a field's. */
static et_field find_field(const char *name)
{
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (et_has_key(field) && spells(name, et_field_name(field), strlen(et_field_name(field))))
            return field;
    return ET_FIELDS;
}

bool et_keys_given(const et_keys *keys, const char *name)
{
    et_field field = find_field(name);
    if (field < ET_FIELDS)
        return keys->field_given[field];
    const key *found = find_key(name);
    return found && (keys->given >> (found - table) & 1);
}

/* The place of value among words, which '|' separates, from 1; else 0. */
static int find_choice(const char *words, const char *value)
{
    for (int choice = 1; *words; choice++) {
        size_t length = strcspn(words, "|");
        if (spells(value, words, length))
            return choice;
        words += length + (words[length] == '|');
    }
    return 0;
}

static bool parse_in_range(const char *text, size_t length, int64_t least, int64_t *number)
{
    /* Attributes that passed through a data frame come back as 512.0. */
    if (length > 2 && strncmp(text + length - 2, ".0", 2) == 0)
        length -= 2;
    int64_t parsed;
    if (!et_parse_integer(text, length, &parsed) || parsed < least || parsed > ET_MOST_CONTEXT)
        return false;
    *number = parsed;
    return true;
}

static bool parse_selection(et_keys *keys, const char *value)
{
    keys->at_window = keys->at_stride = 0;
    keys->at_all = strcasecmp(value, "all") == 0;
    if (keys->at_all)
        return true;
    size_t length = strcspn(value, "/");
    const char *stride = value[length] ? value + length + 1 : value;
    return parse_in_range(value, length, 1, &keys->at_window) &&
           parse_in_range(stride, strlen(stride), 1, &keys->at_stride) && keys->at_stride <= keys->at_window;
}

static bool parse_value(et_keys *keys, const key *which, const char *value)
{
    void *member = (char *)keys + which->offset;
    switch (which->kind) {
    case TEXT:
        et_format_into(member, ET_NAME_SIZE, "%s", value);
        return *value;
    case WINDOW:
        if (strcasecmp(value, "full") == 0) {
            keys->metadata.window = ET_WINDOW_FULL;
            return true;
        }
        return parse_in_range(value, strlen(value), which->least, member);
    case PAD:
        keys->has_pad = true;
        keys->pad = strcasecmp(value, "none") == 0 ? ET_NO_PAD : (int64_t)et_token_code(value, strlen(value));
        return *value;
    case NUMBER:
        return parse_in_range(value, strlen(value), which->least, member);
    case SELECTION:
        return parse_selection(keys, value);
    case SLOPES:
        return et_record_slopes(value, member);
    case CHOICE: {
        int choice = find_choice(which->help.argument, value);
        memcpy(member, &choice, sizeof choice);
        return choice;
    }
    }
    return false;
}

static int unknown_key(const char *name, et_error *error)
{
    et_fail(error, "there is no key '%s'", name);
    et_remedy(error, "the keys are");
    for (size_t i = 0; et_dump_key(i); i++)
        et_append(error->remedy, sizeof error->remedy, " %s", et_dump_key(i)->name);
    return -1;
}

static int refuse_value(const et_key_help *help, const char *value, et_error *error)
{
    et_fail(error, "%s= cannot be '%s'", help->name, value);
    return et_remedy(error, "write %s=%s", help->name, help->argument);
}

static int set_field(et_keys *keys, et_field field, const char *column, et_error *error)
{
    const et_key_help *help = &et_fields[field].key;
    bool may_stand_alone = help->argument[0] == '[';
    if (!*column && !may_stand_alone)
        return refuse_value(help, column, error);
    keys->field_given[field] = true;
    et_format_into(keys->field[field], ET_NAME_SIZE, "%s", column);
    return 0;
}

int et_keys_set(et_keys *keys, const char *name, const char *value, et_error *error)
{
    value = value ? value : "";
    et_field field = find_field(name);
    if (field < ET_FIELDS)
        return set_field(keys, field, value, error);
    const key *which = find_key(name);
    if (!which)
        return unknown_key(name, error);
    et_keys changed = *keys;
    if (!parse_value(&changed, which, value)) {
        refuse_value(&which->help, value, error);
        if (which->kind == SELECTION)
            et_append(error->remedy, sizeof error->remedy, ", with a stride S of at most L");
        else if (which->kind == SLOPES)
            et_append(error->remedy, sizeof error->remedy, ", up to %d numbers of 0 or more",
                      ET_MOST_RECORDED_SLOPES);
        else if (which->kind == NUMBER || which->kind == WINDOW)
            et_append(error->remedy, sizeof error->remedy, ", a whole number from %lld to %lld",
                      (long long)which->least, (long long)ET_MOST_CONTEXT);
        return -1;
    }
    *keys = changed;
    keys->given |= UINT64_C(1) << (which - table);
    return 0;
}

et_unit et_stated_unit(const char *name, const char *text)
{
    if (!et_is_one_of(name, "unit units"))
        return 0;
    if (et_is_one_of(text, "nat nats"))
        return ET_UNIT_NATS;
    if (et_is_one_of(text, "bit bits log2"))
        return ET_UNIT_BITS;
    return et_is_one_of(text, "log10") ? ET_UNIT_LOG10 : 0;
}

static bool is_metadata(const key *which)
{
    return which->offset >= AT(metadata) && which->offset < AT(metadata) + sizeof(et_metadata);
}

int et_metadata_set(et_metadata *metadata, const char *name, const char *value, et_error *error)
{
    const key *which = find_key(name);
    if (!which || !is_metadata(which) || !*value || find_choice("none|null|nan", value))
        return 0;
    /* Other programs use this name for a count or a flag. */
    if (which->offset == AT(metadata.scored) && !find_choice(which->help.argument, value))
        return 0;
    if (which->kind == SLOPES) {
        (void)et_record_slopes(value, &metadata->slopes); /* Other tools use the name for other things. */
        return 0;
    }
    if (which->kind == CHOICE && find_choice("true|1|false|0", value))
        value = find_choice("true|1", value) ? "yes" : "no";
    et_keys keys = {.metadata = *metadata};
    if (et_keys_set(&keys, name, value, error))
        return et_place(error, "attribute %s", name);
    *metadata = keys.metadata;
    return 0;
}

static size_t size_of_value(key_kind kind)
{
    switch (kind) {
    case TEXT:
        return ET_NAME_SIZE;
    case CHOICE:
        return sizeof(int);
    case SLOPES:
        return sizeof(et_recorded_slopes);
    default:
        return sizeof(int64_t);
    }
}

void et_metadata_complete(et_metadata *metadata, const et_metadata *fallback)
{
    static const et_recorded_slopes nothing = {0}; /* the largest of the values */
    for (const key *which = table; which < table + ET_LENGTH(table); which++) {
        if (!is_metadata(which))
            continue;
        size_t offset = which->offset - AT(metadata);
        size_t size = size_of_value(which->kind);
        if (memcmp((char *)metadata + offset, &nothing, which->kind == TEXT ? 1 : size) == 0)
            memcpy((char *)metadata + offset, (const char *)fallback + offset, size);
    }
}
