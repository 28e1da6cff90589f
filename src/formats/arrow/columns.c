#include "formats/arrow/columns.h"

#include "formats/records.h"

#include <ctype.h>
#include <stdlib.h>

#define HIVE_NULL "__HIVE_DEFAULT_PARTITION__"

/* Types, which the interface spells as short strings */

static const struct {
    const char *format;
    et_arrow_type type;
} plain_types[] = {
    {"n", {ET_ARROW_NULLS, .type = ET_FLOAT64}},
    {"b", {ET_ARROW_BITS, .type = ET_UINT8}},
    {"c", {ET_ARROW_NUMBERS, .type = ET_INT8}},
    {"C", {ET_ARROW_NUMBERS, .type = ET_UINT8}},
    {"s", {ET_ARROW_NUMBERS, .type = ET_INT16}},
    {"S", {ET_ARROW_NUMBERS, .type = ET_UINT16}},
    {"i", {ET_ARROW_NUMBERS, .type = ET_INT32}},
    {"I", {ET_ARROW_NUMBERS, .type = ET_UINT32}},
    {"l", {ET_ARROW_NUMBERS, .type = ET_INT64}},
    {"L", {ET_ARROW_NUMBERS, .type = ET_UINT64}},
    {"e", {ET_ARROW_NUMBERS, .type = ET_FLOAT16}},
    {"f", {ET_ARROW_NUMBERS, .type = ET_FLOAT32}},
    {"g", {ET_ARROW_NUMBERS, .type = ET_FLOAT64}},
    {"u", {ET_ARROW_TEXT, ET_STRING, .width = sizeof(int32_t)}},
    {"z", {ET_ARROW_TEXT, ET_STRING, .width = sizeof(int32_t)}},
    {"U", {ET_ARROW_TEXT, ET_STRING, .width = sizeof(int64_t)}},
    {"Z", {ET_ARROW_TEXT, ET_STRING, .width = sizeof(int64_t)}},
    {"vu", {ET_ARROW_TEXT_VIEWS, .type = ET_STRING}},
    {"vz", {ET_ARROW_TEXT_VIEWS, .type = ET_STRING}},
};

/* Reads the size in a format such as "w:16". */
static bool read_size(const char *format, const char *prefix, int64_t *size)
{
    size_t length = strlen(prefix);
    return strncmp(format, prefix, length) == 0 &&
           et_parse_integer(format + length, strlen(format + length), size) && *size >= 0;
}

/* "d:PRECISION,SCALE", and then ",BITS" unless there are 128. */
static et_arrow_type decimal_type(const char *format)
{
    int64_t numbers[3] = {0, 0, 128};
    et_span rest = {format + strlen("d:"), strlen(format) - strlen("d:")};
    for (size_t i = 0; rest.at && i < ET_LENGTH(numbers); i++) {
        et_span number = et_take_field(&rest, ',');
        if (!et_parse_integer(number.at, number.length, &numbers[i]))
            return (et_arrow_type){0};
    }
    int64_t scale = numbers[1], bits = numbers[2];
    if (bits != 32 && bits != 64 && bits != 128)
        return (et_arrow_type){0};
    return (et_arrow_type){ET_ARROW_DECIMALS, scale ? ET_FLOAT64 : ET_INT64, (size_t)bits / 8, scale};
}

static et_arrow_type type_of(const char *format)
{
    for (size_t i = 0; i < ET_LENGTH(plain_types); i++)
        if (strcmp(format, plain_types[i].format) == 0)
            return plain_types[i].type;
    int64_t width;
    if (read_size(format, "w:", &width))
        return (et_arrow_type){ET_ARROW_FIXED_TEXT, ET_STRING, .width = (size_t)width};
    return strncmp(format, "d:", 2) == 0 ? decimal_type(format) : (et_arrow_type){0};
}

static void set_type(et_arrow_column *column, const struct ArrowSchema *leaf)
{
    column->values = type_of(leaf->format);
    if (!leaf->dictionary)
        return;
    bool has_indices = column->values.storage == ET_ARROW_NUMBERS && !leaf->dictionary->dictionary;
    column->has_dictionary = true;
    column->index_type = column->values.type;
    column->values = has_indices ? type_of(leaf->dictionary->format) : (et_arrow_type){0};
}

static bool is_list(const struct ArrowSchema *node, et_arrow_step *step)
{
    *step = (et_arrow_step){.enters_list = true};
    if (strcmp(node->format, "+l") == 0)
        step->offset_width = sizeof(int32_t);
    else if (strcmp(node->format, "+L") == 0)
        step->offset_width = sizeof(int64_t);
    else if (!read_size(node->format, "+w:", &step->fixed_length))
        return false;
    return node->n_children == 1;
}

/* Metadata is a count of pairs, and then each key and value after its length. */

static size_t take_number(const char **metadata)
{
    int32_t number;
    memcpy(&number, *metadata, sizeof number);
    *metadata += sizeof number;
    return (size_t)ET_MAX(number, 0);
}

/* False if the text does not fit. */
static bool take_text(const char **metadata, char *text, size_t size)
{
    size_t length = take_number(metadata);
    et_format_into(text, size, "%.*s", (int)ET_MIN(length, size), *metadata);
    *metadata += length;
    return length < size;
}

/* Gives "" if the node has no such key. */
static void find_metadata(const struct ArrowSchema *node, const char *wanted, char *text, size_t size)
{
    const char *metadata = node->metadata;
    for (size_t left = metadata ? take_number(&metadata) : 0; left; left--) {
        char key[ET_NAME_SIZE];
        take_text(&metadata, key, sizeof key);
        take_text(&metadata, text, size);
        if (strcmp(key, wanted) == 0)
            return;
    }
    *text = '\0';
}

/* A tensor is stored as one flat list, and only its metadata tells a batch of windows from a single one. That
 * holds the shape, as in [8, 512], or where shapes differ, Ray's count of the axes. */
static bool has_several_axes(const struct ArrowSchema *node)
{
    char text[ET_NAME_SIZE];
    find_metadata(node, "ARROW:extension:name", text, sizeof text);
    if (!strstr(text, "tensor"))
        return false;
    find_metadata(node, "ARROW:extension:metadata", text, sizeof text);
    char *next = strchr(text, '[');
    if (!next)
        return strtol(text, NULL, 10) > 1;
    size_t long_axes = 0;
    while (*next == '[' || *next == ',')
        long_axes += strtol(next + 1, &next, 10) > 1;
    return long_axes > 1;
}

/* The schema */

typedef struct walk {
    const et_request *request;
    et_arrow_columns *columns;
    size_t leaves; /* that have been passed */
} walk;

static size_t count_leaves(const struct ArrowSchema *node)
{
    size_t count = !node->n_children;
    for (int64_t i = 0; i < node->n_children; i++)
        count += count_leaves(node->children[i]);
    return count;
}

static bool add_leaves(walk *self, const struct ArrowSchema *node, const et_arrow_column *way);

static bool is_named(const struct ArrowSchema *node, const char *name)
{
    return node->name && strcmp(node->name, name) == 0;
}

/* Ray, like Arrow's own variable_shape_tensor, keeps arrays of unequal lengths as their data and shape. */
static bool is_tensor(const struct ArrowSchema *node)
{
    return node->n_children == 2 && is_named(node->children[0], "data") &&
           is_named(node->children[1], "shape");
}

static bool add_members(walk *self, const struct ArrowSchema *node, const et_arrow_column *way)
{
    for (size_t i = 0; i < (size_t)node->n_children; i++) {
        const struct ArrowSchema *child = node->children[i];
        et_arrow_column member = *way;
        et_format_into(member.name, sizeof member.name, "%s", child->name ? child->name : "");
        et_append(member.path, sizeof member.path, "%s", way->step_count ? "." : "");
        member.name_start = strlen(member.path);
        et_append(member.path, sizeof member.path, "%s", member.name);
        member.owner = node;
        member.is_aside |= self->request->records->sets_aside(way->name);
        if (way->step_count && is_tensor(node) && i == 0) {
            memcpy(member.name, way->name, sizeof member.name);
            member.name_start = way->name_start;
            member.owner = way->owner;
        }
        if (has_several_axes(child)) {
            member.lists++;
            et_append(member.path, sizeof member.path, "[]");
        }
        member.leaf.field = way->step_count ? way->leaf.field : i;
        member.steps[member.step_count++] = (et_arrow_step){.member = i};
        if (!add_leaves(self, child, &member))
            return false;
    }
    return true;
}

/* way describes how node was reached. What cannot be entered, such as a map, counts as one unusable column.
 * False when memory is short. */
static bool add_leaves(walk *self, const struct ArrowSchema *node, const et_arrow_column *way)
{
    bool can_enter = way->step_count < ET_ARROW_MOST_STEPS;
    if (can_enter && strcmp(node->format, "+s") == 0)
        return add_members(self, node, way);
    et_arrow_column column = *way;
    et_arrow_step step;
    if (can_enter && is_list(node, &step)) {
        column.steps[column.step_count++] = step;
        column.lists++;
        et_append(column.path, sizeof column.path, "[]");
        return add_leaves(self, node->children[0], &column);
    }
    set_type(&column, node);
    column.leaf.number = self->leaves;
    self->leaves += count_leaves(node);
    return et_push(self->columns, column);
}

/* Partitions */

/* Undoes %2F and its kin, in place. */
static et_span unescape(char *text)
{
    size_t length = 0;
    for (const char *next = text; *next; next++) {
        bool is_escape = *next == '%' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2]);
        text[length++] = is_escape ? (char)strtol((char[]){next[1], next[2], '\0'}, NULL, 16) : *next;
        next += is_escape ? 2 : 0;
    }
    text[length] = '\0';
    return (et_span){text, length};
}

static bool has_path(const et_arrow_columns *columns, const char *path)
{
    for (size_t i = 0; i < columns->count; i++)
        if (strcmp(columns->at[i].path, path) == 0)
            return true;
    return false;
}

/* Each folder of "group=web/doc=7/part-0.parquet" is a column, unless the file has kept that column too. */
static bool add_partitions(et_arrow_columns *columns, const char *name_in_dump, const void *owner)
{
    char *folder = columns->partitions = strdup(name_in_dump);
    for (char *end; folder && (end = strchr(folder, '/')); folder = end + 1) {
        *end = '\0';
        char *value = strchr(folder, '=');
        if (!value)
            continue;
        *value++ = '\0';
        et_arrow_column column = {.owner = owner, .values = {ET_ARROW_PARTITION, .type = ET_STRING}};
        et_format_into(column.name, sizeof column.name, "%s", unescape(folder).at);
        memcpy(column.path, column.name, sizeof column.path);
        if (strcmp(value, HIVE_NULL) != 0)
            column.partition = unescape(value);
        if (!has_path(columns, column.path) && !et_push(columns, column))
            return false;
    }
    return columns->partitions;
}

int et_arrow_list_columns(const et_request *request, const struct ArrowSchema *schema,
                          et_arrow_columns *columns, et_error *error)
{
    if (strcmp(schema->format, "+s") != 0)
        return et_fail(error, "the stream does not hold a table");
    if (!add_members(&(walk){request, .columns = columns}, schema, &(et_arrow_column){0}))
        return et_fail_memory(error);
    const char *name = request->input->name_in_folder;
    return !name || add_partitions(columns, name, schema) ? 0 : et_fail_memory(error);
}

void et_arrow_columns_free(et_arrow_columns *columns)
{
    free(columns->at);
    free(columns->partitions);
    *columns = (et_arrow_columns){0};
}

int et_arrow_offer_metadata(const et_request *request, const struct ArrowSchema *schema, et_error *error)
{
    const char *metadata = schema->metadata;
    for (size_t left = metadata ? take_number(&metadata) : 0; left; left--) {
        char key[ET_NAME_SIZE], text[ET_ATTRIBUTE_SIZE];
        bool fits = take_text(&metadata, key, sizeof key);
        fits &= take_text(&metadata, text, sizeof text);
        if (fits && request->take_attribute(request->self, key, text, error))
            return -1;
    }
    return 0;
}
