/* The libFuzzer entry for Arrow. The host parses the files, so the fuzzer's bytes choose a schema and fill
 * the buffers of one batch. These are as long as an opener promises, and may hold anything. */
#include "base/assert.h"
#include "fuzz/check.h"
#include "support/arrow_streams.h"

#include <stdlib.h>

enum { MOST_NODES = 64, MOST_DEPTH = 4, TEXT_BYTES = 15 };

typedef struct builder {
    const uint8_t *data;
    size_t size, used;
    arrow_node nodes[MOST_NODES];
    size_t node_count;
} builder;

static size_t pick(builder *self, size_t choices)
{
    return self->used < self->size ? self->data[self->used++] % choices : 0;
}

/* Integers of some width. Most rise in small steps, as offsets do, and a few are wild. */
static char *make_integers(builder *self, size_t count, size_t width)
{
    char *buffer = malloc(ET_MAX(count * width, 1));
    ET_ASSERT(buffer);
    __int128 next = 0;
    for (size_t i = 0; i < count; i++) {
        size_t choice = pick(self, 256);
        __int128 value =
            choice < 240 ? next : ((__int128)pick(self, 256) - 128) * ((__int128)1 << 7 * (choice - 240));
        next += choice % 4;
        memcpy(buffer + i * width, &value, width);
    }
    return buffer;
}

static void *make_bytes(builder *self, size_t count)
{
    uint8_t *buffer = malloc(ET_MAX(count, 1));
    ET_ASSERT(buffer);
    for (size_t i = 0; i < count; i++)
        buffer[i] = (uint8_t)~pick(self, 256);
    return buffer;
}

static void fill_buffers(builder *self, arrow_node *node, size_t width)
{
    size_t count = (size_t)(node->offset + node->length);
    node->buffers[0] = pick(self, 4) == 1 ? make_bytes(self, (count + 7) / 8) : NULL;
    if (strcmp(node->format, "vu") == 0) {
        node->buffers[1] = make_integers(self, 4 * count, sizeof(int32_t));
        node->buffers[2] = make_bytes(self, TEXT_BYTES);
        int64_t *sizes = make_bytes(self, sizeof *sizes);
        *sizes = TEXT_BYTES;
        node->buffers[3] = sizes;
    } else if (strchr("uU", *node->format)) {
        char *offsets = make_integers(self, count + 1, width);
        memcpy(offsets + count * width, &(int64_t){TEXT_BYTES}, width);
        node->buffers[1] = offsets;
        node->buffers[2] = make_bytes(self, TEXT_BYTES);
    } else if (*node->format == 'b') {
        node->buffers[1] = make_bytes(self, (count + 7) / 8);
    } else if (width) {
        node->buffers[1] = make_integers(self, count + (*node->format == '+'), width);
    }
}

static const arrow_node *make_node(builder *self, int64_t length, int depth)
{
    static const struct {
        const char *format;
        size_t width;
    } types[] = {{"f", 4},        {"g", 8},   {"e", 2},  {"c", 1},  {"l", 8},    {"b", 0},
                 {"n", 0},        {"u", 4},   {"U", 8},  {"vu", 0}, {"w:2", 2},  {"d:9,0", 16},
                 {"d:9,1,32", 4}, {"tdD", 4}, {"+l", 4}, {"+L", 8}, {"+w:2", 0}, {"+s", 0}};
    static const char *const names[] = {
        "nll",    "logprob", "doc",    "pos",          "context", "token", "loss_mask", "attention_mask",
        "labels", "start",   "length", "position_ids", "group",   "bytes", "id",        "other"};
    if (self->node_count == MOST_NODES || depth > MOST_DEPTH)
        return NULL;
    size_t type = depth ? pick(self, ET_LENGTH(types)) : ET_LENGTH(types) - 1;
    arrow_node *node = &self->nodes[self->node_count++];
    *node = (arrow_node){types[type].format, names[pick(self, ET_LENGTH(names))], .length = length};
    node->offset = (int64_t)pick(self, 3);
    fill_buffers(self, node, types[type].width);
    if (strcmp(node->format, "+s") == 0) {
        for (size_t i = 0, count = 1 + pick(self, ET_LENGTH(node->children)); i < count; i++)
            node->children[i] =
                make_node(self, node->offset + length - (pick(self, 256) == 255 && length), depth + 1);
    } else if (*node->format == '+') {
        node->children[0] = make_node(self, 24 - (int64_t)pick(self, 25), depth + 1);
    } else if (strchr("cl", *node->format) && pick(self, 4) == 1) {
        node->dictionary = make_node(self, 24 - (int64_t)pick(self, 25), depth + 1);
    }
    return node;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    builder self = {data, .size = size};
    arrow_loan loan = {make_node(&self, 8 - (int64_t)pick(&self, 9), 0), .repeats = 2};
    lend_arrow(&loan);
    read_and_check(&et_arrow_format, PARQUET_STAND_IN, strlen(PARQUET_STAND_IN), size);
    ET_ASSERT(!loan.unreleased);
    for (size_t i = 0; i < self.node_count; i++)
        for (size_t buffer = 0; buffer < ET_LENGTH(self.nodes[i].buffers); buffer++)
            free((void *)self.nodes[i].buffers[buffer]);
    return 0;
}
