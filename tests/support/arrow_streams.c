#include "support/arrow_streams.h"

#include "base/assert.h"
#include "base/vector.h"
#include "formats/arrow/abi.h"

#include <earlytok/arrow.h>
#include <stdlib.h>

static arrow_loan *loan;

static void *allocate(size_t size)
{
    void *memory = calloc(1, size + 1);
    ET_ASSERT(memory);
    return memory;
}

static int64_t count_children(const arrow_node *node)
{
    size_t count = 0;
    while (count < ET_LENGTH(node->children) && node->children[count])
        count++;
    return (int64_t)count;
}

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i <= schema->n_children; i++) {
        struct ArrowSchema *part = i < schema->n_children ? schema->children[i] : schema->dictionary;
        if (part)
            part->release(part);
        free(part);
    }
    free((void *)schema->children);
    schema->release = NULL;
    loan->unreleased--;
}

static struct ArrowSchema *fill_schema(const arrow_node *node, struct ArrowSchema *schema)
{
    int64_t count = count_children(node);
    *schema =
        (struct ArrowSchema){node->format, node->name, .n_children = count,
                             .children = allocate((size_t)count * sizeof(void *)), .release = release_schema};
    for (int64_t i = 0; i < count; i++)
        schema->children[i] = fill_schema(node->children[i], allocate(sizeof *schema));
    if (node->dictionary)
        schema->dictionary = fill_schema(node->dictionary, allocate(sizeof *schema));
    loan->unreleased++;
    return schema;
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i <= array->n_children; i++) {
        struct ArrowArray *part = i < array->n_children ? array->children[i] : array->dictionary;
        if (part)
            part->release(part);
        free(part);
    }
    free((void *)array->children);
    array->release = NULL;
    loan->unreleased--;
}

static struct ArrowArray *fill_array(const arrow_node *node, struct ArrowArray *array)
{
    int64_t count = count_children(node);
    *array = (struct ArrowArray){node->length,
                                 .null_count = -1,
                                 node->offset,
                                 .n_buffers = ET_LENGTH(node->buffers),
                                 count,
                                 (const void **)node->buffers,
                                 .children = allocate((size_t)count * sizeof(void *)),
                                 .release = release_array};
    for (int64_t i = 0; i < count; i++)
        array->children[i] = fill_array(node->children[i], allocate(sizeof *array));
    if (node->dictionary)
        array->dictionary = fill_array(node->dictionary, allocate(sizeof *array));
    loan->unreleased++;
    return array;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    (void)stream;
    fill_schema(loan->batch, schema);
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    size_t *given = stream->private_data;
    batch->release = NULL;
    if (*given == loan->repeats)
        return loan->failure;
    ++*given;
    fill_array(loan->batch, batch);
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "a bad page. Detail: a traceback";
}

static void release_stream(struct ArrowArrayStream *stream)
{
    free(stream->private_data);
    stream->release = NULL;
    loan->unreleased--;
}

static int open_stream(void *user, const et_arrow_request *request, struct ArrowArrayStream *stream,
                       et_error *error)
{
    (void)user, (void)error;
    loan->leaves = 0;
    for (size_t i = 0; i < request->leaf_count; i++)
        loan->leaves |= (size_t)1 << request->leaves[i].number;
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream,
                                        allocate(sizeof(size_t))};
    loan->unreleased++;
    return 0;
}

void lend_arrow(arrow_loan *lent)
{
    loan = lent;
    et_set_arrow_opener(lent ? open_stream : NULL, NULL);
}
