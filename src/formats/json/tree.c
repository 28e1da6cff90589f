#include "formats/json/tree.h"

#include <stdlib.h>

static uint32_t string_length(const char *quote, const char *next_token)
{
    const char *last = next_token - 1;
    while (*last != '"')
        last--;
    return (uint32_t)(last - quote - 1);
}

/* Gives NaN for a word that is not a plain number. */
static void read_plain_numbers(const et_span *words, size_t count, double *values)
{
    int64_t wholes[ET_JSON_MOST_WORDS];
    if (!et_read_wholes(words, 1, wholes) || !et_read_wholes(words, count, wholes))
        et_read_decimals(words, count, '.', values);
    else
        for (size_t i = 0; i < count; i++)
            values[i] = (double)wholes[i];
}

size_t et_json_read_words(const char *text, const uint32_t *token, const uint32_t *last, et_json_node *nodes)
{
    et_span words[ET_JSON_MOST_WORDS];
    double values[ET_JSON_MOST_WORDS];
    size_t count = 0, most = ET_MIN((size_t)(last - token) / 2, ET_JSON_MOST_WORDS);
    for (const uint32_t *word = token; count < most && text[word[1]] == ',' && text[*word] != '"'; word += 2)
        words[count++] = (et_span){text + *word, word[1] - *word};
    if (count)
        read_plain_numbers(words, count, values);
    for (size_t i = 0; i < count; i++) {
        et_json_node *node = &nodes[i];
        *node = (et_json_node){token[2 * i], ET_JSON_NUMBER, .number = values[i]};
        if (isnan(values[i]))
            node->kind = et_json_word(words[i].at, words[i].at + words[i].length, &node->number);
        if (node->kind == ET_JSON_INVALID)
            return i;
    }
    return count;
}

static int build_nodes(et_json_tree *tree, et_error *error)
{
    const char *text = tree->text, *end = tree->end;
    const uint32_t *token = tree->index.at, *last = token + tree->index.count;
    et_json_node *open[ET_JSON_MOST_DEPTH + 1] = {tree->nodes.at};
    et_json_node *parent = tree->nodes.at, *node = parent + 1;
    et_json_grammar grammar = {0};
    while (token < last) {
        size_t words = et_json_meets_words(&grammar, text, token, last)
                           ? et_json_read_words(text, token, last, node)
                           : 0;
        if (words) {
            parent->count += (uint32_t)words;
            node += words;
            token += 2 * words;
            continue;
        }
        uint32_t offset = *token++;
        const char *at = text + offset;
        et_json_token taken = et_json_take(&grammar, *at);
        if (taken == ET_JSON_COMMA || taken == ET_JSON_COLON)
            continue;
        if (taken == ET_JSON_WORD) {
            node->at = offset;
            node->kind = et_json_word(at, end, &node->number);
            if (node++->kind == ET_JSON_INVALID)
                return et_json_fail_word(tree->fault = at, end, error);
            parent->count++;
        } else if (taken == ET_JSON_KEY || taken == ET_JSON_QUOTED) {
            uint32_t length = string_length(at, token < last ? text + *token : end);
            *node++ = (et_json_node){offset, ET_JSON_STRING, .count = length};
            parent->count += taken == ET_JSON_QUOTED;
        } else if (taken == ET_JSON_OPEN) {
            parent->count++;
            *node = (et_json_node){offset, *at == '{' ? ET_JSON_OBJECT : ET_JSON_ARRAY, .count = 0};
            parent = open[grammar.depth] = node++;
        } else if (taken == ET_JSON_CLOSE) {
            parent->span = (uint32_t)(node - parent);
            parent = open[grammar.depth];
        } else if (!et_json_is_seam(&grammar, at)) {
            return et_json_fail_token(&grammar, tree->fault = at, end, error);
        }
    }
    if (grammar.depth) {
        tree->fault = text + last[-1];
        return et_json_fail_cut(error);
    }
    tree->nodes.count = parent->span = (uint32_t)(node - parent);
    return 0;
}

int et_json_parse(et_json_tree *tree, et_bytes *text, et_error *error)
{
    bool is_padded = et_json_pad(text);
    tree->fault = tree->text = text->at;
    tree->end = text->at + text->count;
    if (!is_padded)
        return et_fail_memory(error);
    et_json_indexed indexed = et_json_index_text(&tree->index, text->at, text->count);
    if (et_json_check_strings(indexed, tree->text, tree->end, &tree->fault, error))
        return -1;
    tree->fault = tree->text;
    size_t most_nodes = tree->index.count + 3; /* with the root, and room to step past the last */
    if (!et_reserve(&tree->nodes, most_nodes) || !et_reserve(&tree->decoded, text->count + ET_JSON_PADDING))
        return et_fail_memory(error);
    tree->nodes.at[0] = (et_json_node){0, ET_JSON_ARRAY, .count = 0};
    return build_nodes(tree, error);
}

void et_json_tree_free(et_json_tree *tree)
{
    free(tree->nodes.at);
    free(tree->decoded.at);
    et_json_index_free(&tree->index);
}

const et_json_node *et_json_element(const et_json_node *node, size_t index)
{
    if (!et_json_is(node, ET_JSON_ARRAY) || index >= node->count)
        return NULL;
    const et_json_node *item = et_json_first(node);
    while (index--)
        item = et_json_next(node, item);
    return item;
}

et_json_string et_json_text(et_json_tree *tree, const et_json_node *scalar)
{
    if (scalar->kind != ET_JSON_STRING) {
        et_json_string word = {tree->text + scalar->at, 1};
        while (!et_json_is_container(scalar) && !et_json_ends_word(word.at[word.length]))
            word.length++;
        return word;
    }
    et_json_string raw = et_json_raw(tree, scalar);
    if (!memchr(raw.at, '\\', raw.length))
        return raw;
    /* Python writes half a surrogate pair for a token that is part of a character. It stays as written. */
    const char *end = et_json_unescape(&tree->index, raw.at, tree->decoded.at);
    return end ? (et_json_string){tree->decoded.at, (size_t)(end - tree->decoded.at)} : raw;
}

void et_json_copy_text(et_json_tree *tree, const et_json_node *scalar, char *out, size_t size)
{
    et_json_string text = et_json_text(tree, scalar);
    size_t length = ET_MIN(text.length, size - 1);
    memcpy(out, text.at, length);
    out[length] = '\0';
}

bool et_json_number(const et_json_tree *tree, const et_json_node *node, double *value)
{
    if (node->kind != ET_JSON_STRING) {
        bool is_number = node->kind == ET_JSON_NUMBER || node->kind == ET_JSON_NULL;
        *value = is_number ? node->number : NAN;
        return is_number;
    }
    et_json_string raw = et_json_raw(tree, node);
    *value = NAN;
    return !raw.length || et_parse_number(raw.at, raw.at + raw.length, '.', value) == raw.at + raw.length;
}
