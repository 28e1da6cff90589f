/* Converted scores in the native format: a table, of float32 where that is exact.
 *
 * Text is slow to repeat for every score. So where documents have names or there are groups, doc and group
 * are stored once for each stretch of scores, beside its length.
 */
#include "base/kernels.h"
#include "base/text.h"
#include "formats/write/hdf5.h"
#include "formats/write/target.h"

#include <stdlib.h>
#include <string.h>

typedef struct native_types {
    bool has_doubles, has_named_docs;
} native_types;

/* Scores of one document and group. */
typedef struct stretch {
    uint32_t doc;
    uint16_t group;
    size_t name; /* an offset in the block's text */
    int64_t length;
} stretch;

typedef struct native_file {
    et_writer *writer;
    native_types types;
    stretch open; /* later blocks may lengthen it */
} native_file;

typedef ET_VECTOR(uint32_t) numbers;

typedef struct native_block {
    native_types needs;
    et_doubles loss;
    ET_VECTOR(float) short_loss;
    numbers doc, pos, context, token, bytes;
    ET_VECTOR(size_t) token_text; /* offsets in text */
    ET_VECTOR(const char *) pointers;
    ET_VECTOR(stretch) stretches;
    et_bytes text;
} native_block;

/* Returns whether nothing was lost. */
ET_VECTORISED
static bool shorten(float *restrict out, const double *restrict loss, size_t count)
{
    int64_t differs = 0;
    for (size_t i = 0; i < count; i++) {
        out[i] = (float)loss[i];
        differs |= out[i] != loss[i];
    }
    return !differs;
}

static bool add_ramp(numbers *column, uint32_t first, uint32_t step, size_t count)
{
    if (!et_reserve(column, column->count + count))
        return false;
    uint32_t *out = column->at + column->count;
    for (uint32_t i = 0; i < count; i++)
        out[i] = first + i * step;
    column->count += count;
    return true;
}

/* UINT32_MAX, which stands for none, is stored as -1. */
static bool add_optional(numbers *column, const uint32_t *items, size_t count)
{
    if (!add_ramp(column, UINT32_MAX, 0, count))
        return false;
    if (items)
        memcpy(column->at + column->count - count, items, count * sizeof *items);
    return true;
}

static bool add_text(native_block *block, const char *text, size_t *offset)
{
    size_t size = strlen(text) + 1;
    *offset = block->text.count;
    if (!et_reserve(&block->text, *offset + size))
        return false;
    memcpy(block->text.at + *offset, text, size);
    block->text.count += size;
    return true;
}

static bool add_tokens(const et_conversion *job, native_block *block, const et_segment *segment)
{
    if (!job->has_token_text)
        return !job->has_token ||
               add_optional(&block->token, et_segment_column(segment, ET_FIELD_TOKEN), segment->count);
    for (size_t i = 0, offset; i < segment->count; i++) {
        char digits[12];
        if (!add_text(block, et_token_text(segment, i, digits), &offset) ||
            !et_push(&block->token_text, offset))
            return false;
    }
    return true;
}

static bool add_losses(native_block *block, const et_segment *segment)
{
    size_t first = block->loss.count, end = first + segment->count;
    if (!et_reserve(&block->loss, end) || !et_reserve(&block->short_loss, end))
        return false;
    memcpy(block->loss.at + first, et_losses(segment), segment->count * sizeof(double));
    block->needs.has_doubles |= !shorten(block->short_loss.at + first, et_losses(segment), segment->count);
    block->loss.count = end;
    return true;
}

static bool add_stretch(native_block *block, const et_excerpt *excerpt, const et_segment *segment)
{
    if (block->stretches.count) {
        stretch *last = &block->stretches.at[block->stretches.count - 1];
        if (last->doc == excerpt->doc && last->group == segment->domain) {
            last->length += segment->count;
            return true;
        }
    }
    char digits[24];
    if (!excerpt->doc_text)
        et_format_into(digits, sizeof digits, "%lld", (long long)excerpt->doc_number);
    stretch added = {.doc = excerpt->doc, .group = segment->domain, .length = segment->count};
    return add_text(block, excerpt->doc_text ? excerpt->doc_text : digits, &added.name) &&
           et_push(&block->stretches, added);
}

static bool add(const et_conversion *job, void *state, const et_excerpt *excerpt)
{
    native_block *block = state;
    block->needs.has_named_docs |= job->has_group || excerpt->doc_text || excerpt->doc_number < INT32_MIN ||
                                   excerpt->doc_number > INT32_MAX;
    for (size_t i = 0; i < excerpt->segments.count; i++) {
        const et_segment *segment = &excerpt->segments.at[i];
        size_t count = segment->count;
        if (!add_losses(block, segment) || !add_stretch(block, excerpt, segment) ||
            !add_ramp(&block->doc, (uint32_t)excerpt->doc_number, 0, count) ||
            !add_ramp(&block->pos, (uint32_t)segment->pos, 1, count) ||
            (job->has_context && !add_ramp(&block->context, segment->context, segment->step, count)) ||
            (job->has_bytes &&
             !add_optional(&block->bytes, et_segment_column(segment, ET_FIELD_BYTES), count)) ||
            !add_tokens(job, block, segment))
            return false;
    }
    return true;
}

static int put(native_file *file, const char *name, const void *items, et_type type, size_t count,
               et_error *error)
{
    return count ? et_writer_extend(file->writer, &(et_array){name, items, type, count, 0}, error) : 0;
}

static int end_stretch(native_file *file, et_error *error)
{
    return put(file, "length", &file->open.length, ET_INT64, file->open.length > 0, error);
}

static int write_stretches(const et_conversion *job, native_file *file, const native_block *block,
                           et_error *error)
{
    for (size_t i = 0; i < block->stretches.count; i++) {
        const stretch *next = &block->stretches.at[i];
        if (file->open.length && next->doc == file->open.doc && next->group == file->open.group) {
            file->open.length += next->length;
            continue;
        }
        const char *name = block->text.at + next->name;
        const char *group = next->group ? et_scan_domain(job->scan, next->group) : "";
        if (end_stretch(file, error) || put(file, "doc", (const void *)&name, ET_STRING, 1, error) ||
            put(file, "group", (const void *)&group, ET_STRING, job->has_group, error))
            return -1;
        file->open = *next;
    }
    return 0;
}

static int write_columns(const et_conversion *job, native_file *file, native_block *block, et_error *error)
{
    size_t count = block->loss.count, texts = block->token_text.count;
    if (!et_reserve(&block->pointers, texts))
        return et_fail_memory(error);
    for (size_t i = 0; i < texts; i++)
        block->pointers.at[i] = block->text.at + block->token_text.at[i];
    bool fails =
        (file->types.has_doubles ? put(file, "nll", block->loss.at, ET_FLOAT64, count, error)
                                 : put(file, "nll", block->short_loss.at, ET_FLOAT32, count, error)) ||
        (file->types.has_named_docs ? write_stretches(job, file, block, error)
                                    : put(file, "doc", block->doc.at, ET_INT32, count, error)) ||
        put(file, "pos", block->pos.at, ET_UINT32, count, error) ||
        put(file, "context", block->context.at, ET_UINT32, block->context.count, error) ||
        put(file, "token", block->token.at, ET_INT32, block->token.count, error) ||
        put(file, "token", (const void *)block->pointers.at, ET_STRING, texts, error) ||
        put(file, "bytes", block->bytes.at, ET_INT32, block->bytes.count, error);
    return fails ? -1 : 0;
}

static int write_block(const et_conversion *job, void *state, void *block_state, et_error *error)
{
    native_file *file = state;
    native_block *block = block_state;
    bool widens = block->needs.has_doubles > file->types.has_doubles ||
                  block->needs.has_named_docs > file->types.has_named_docs;
    file->types.has_doubles |= block->needs.has_doubles;
    file->types.has_named_docs |= block->needs.has_named_docs;
    if (widens && file->writer)
        return 1;
    if (!file->writer && !(file->writer = et_writer_open(job->path, error)))
        return -1;
    int status = write_columns(job, file, block, error);
    block->loss.count = block->doc.count = block->pos.count = block->context.count = block->token.count = 0;
    block->bytes.count = block->token_text.count = block->stretches.count = block->text.count = 0;
    return status;
}

static int write_metadata(const et_conversion *job, et_writer *writer, et_error *error)
{
    for (size_t i = 0; i < job->attribute_count; i++)
        if (et_writer_set(writer, job->attributes[i].name, job->attributes[i].text, error))
            return -1;
    return 0;
}

static int finish(const et_conversion *job, void *state, et_error *error)
{
    native_file *file = state;
    if (end_stretch(file, error) || write_metadata(job, file->writer, error))
        return -1;
    et_writer *writer = file->writer;
    file->writer = NULL;
    return et_writer_finish(writer, error);
}

static void abandon(void *state)
{
    native_file *file = state;
    et_writer_abandon(file->writer);
    *file = (native_file){.types = file->types};
}

static void free_block(void *state)
{
    native_block *block = state;
    void *vectors[] = {block->loss.at,       block->short_loss.at,
                       block->doc.at,        block->pos.at,
                       block->context.at,    block->token.at,
                       block->bytes.at,      block->text.at,
                       block->token_text.at, (void *)block->pointers.at,
                       block->stretches.at};
    for (size_t i = 0; i < ET_LENGTH(vectors); i++)
        free(vectors[i]);
}

const et_target et_native_target = {
    sizeof(native_file), sizeof(native_block), add, write_block, finish, abandon, free_block};
