/* A piece of JSON text, checked in full and laid out as nodes in the order of the text. */
#ifndef ET_FORMATS_JSON_TREE_H
#define ET_FORMATS_JSON_TREE_H

#include "formats/json/syntax.h"

/* A container's items follow it. Each of an object's items comes right after its key. */
typedef struct et_json_node {
    uint32_t at; /* in the text */
    et_json_kind kind;
    union {
        double number; /* also of a boolean, and NaN for null */
        struct {
            uint32_t count; /* a container's items, or the bytes between a string's quotes */
            uint32_t span;  /* a container's nodes, itself included */
        };
    };
} et_json_node;

typedef et_span et_json_string;

/* Starts zeroed, and keeps its memory from one text to the next. */
typedef struct et_json_tree {
    const char *text, *end;
    ET_VECTOR(et_json_node) nodes; /* the first is a list of the text's records */
    const char *fault;             /* where the last error lies */
    et_json_index index;
    et_bytes decoded;
} et_json_tree;

enum { ET_JSON_MOST_WORDS = 64 };

/* Whether a list goes on at this token with several words, each followed by a comma. It may err. */
static inline bool et_json_meets_words(const et_json_grammar *grammar, const char *text,
                                       const uint32_t *token, const uint32_t *last)
{
    return grammar->expected == ET_JSON_WANT_VALUE && !grammar->is_object[grammar->depth] &&
           last - token >= 8 && text[token[3]] == ',' && text[token[7]] == ',' && text[*token] != '"';
}

/* Reads up to ET_JSON_MOST_WORDS such words together, and counts them. They and their commas leave the
 * grammar as it was. An invalid word is left for the caller to meet. */
size_t et_json_read_words(const char *text, const uint32_t *token, const uint32_t *last, et_json_node *nodes);

/* Pads text, which must then outlive the nodes. */
int et_json_parse(et_json_tree *tree, et_bytes *text, et_error *error);
void et_json_tree_free(et_json_tree *tree);

static inline bool et_json_is(const et_json_node *node, et_json_kind kind)
{
    return node && node->kind == kind;
}

static inline bool et_json_is_absent(const et_json_node *node)
{
    return !node || node->kind == ET_JSON_NULL;
}

static inline bool et_json_is_container(const et_json_node *node)
{
    return node->kind >= ET_JSON_ARRAY;
}

static inline const et_json_node *et_json_first(const et_json_node *container)
{
    return container + 1 + (container->kind == ET_JSON_OBJECT);
}

static inline const et_json_node *et_json_next(const et_json_node *container, const et_json_node *item)
{
    return item + (et_json_is_container(item) ? item->span : 1) + (container->kind == ET_JSON_OBJECT);
}

static inline const et_json_node *et_json_key(const et_json_node *item)
{
    return item - 1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): item is being declared
#define ET_JSON_EACH(item, container)                                                                        \
    for (const et_json_node *item = et_json_first(container); item < (container) + (container)->span;        \
         item = et_json_next(container, item))
// NOLINTEND(bugprone-macro-parentheses)

/* A string as it is written, escapes and all. */
static inline et_json_string et_json_raw(const et_json_tree *tree, const et_json_node *string)
{
    return (et_json_string){tree->text + string->at + 1, string->count};
}

static inline bool et_json_same(et_json_string a, et_json_string b)
{
    if (a.length != b.length)
        return false;
    /* Keys are too short to repay a call of memcmp. */
    for (size_t i = 0; i < a.length; i++)
        if (a.at[i] != b.at[i])
            return false;
    return true;
}

/* These give NULL if there is no such item, or if node is NULL or of another kind. */
static inline const et_json_node *et_json_find(const et_json_tree *tree, const et_json_node *node,
                                               et_json_string key)
{
    if (et_json_is(node, ET_JSON_OBJECT))
        ET_JSON_EACH (item, node)
            if (et_json_same(et_json_raw(tree, et_json_key(item)), key))
                return item;
    return NULL;
}

static inline const et_json_node *et_json_member(const et_json_tree *tree, const et_json_node *node,
                                                 const char *key)
{
    return et_json_find(tree, node, (et_json_string){key, strlen(key)});
}

const et_json_node *et_json_element(const et_json_node *node, size_t index);

/* A string with its escapes undone, or any other scalar as it is written. It lasts until the next call. */
et_json_string et_json_text(et_json_tree *tree, const et_json_node *scalar);

/* The same, cut to size and ending in NUL. */
void et_json_copy_text(et_json_tree *tree, const et_json_node *scalar, char *out, size_t size);

/* Whether node is a number or a string that spells one. Null and the empty string read as NaN. */
bool et_json_number(const et_json_tree *tree, const et_json_node *node, double *value);

/* The same for a whole number. node may be NULL. */
static inline bool et_json_integer(const et_json_tree *tree, const et_json_node *node, int64_t *value)
{
    double number = NAN;
    if (et_json_is(node, ET_JSON_NUMBER))
        number = node->number;
    else if (!node || !et_json_number(tree, node, &number))
        return false;
    if (!(fabs(number) < 0x1p53))
        return false;
    *value = (int64_t)number;
    return (double)*value == number;
}

#endif
