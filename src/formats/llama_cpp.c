/* The file of llama-perplexity --kl-divergence-base: the text's tokens, then for the second half of each
 * chunk every token's log-probability, quantised to 16 bits. It is in the byte order of the machine that
 * wrote it. */
#include "base/text.h"
#include "formats/arrays/arrays.h"
#include "io/source.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A score costs two reads, so a piece is kept short enough for the threads to share the work. */
enum { MOST_PIECE_ROWS = 1024, SHORT_ROW_BYTES = 4096 };

static const char magic[8] = "_logits_";

typedef struct file_header {
    char magic[sizeof magic];
    int32_t window, vocabulary, chunks;
} file_header;

typedef struct row_header {
    float scale, least_logprob;
} row_header;

typedef struct logits {
    const et_input *input;
    file_header header;
    uint64_t least_context; /* of a chunk's first row */
    uint64_t chunk_rows, rows;
    uint64_t rows_offset, row_size;
    uint64_t next;
} logits;

static bool recognises(const et_head *head)
{
    return head->size >= sizeof magic && !memcmp(head->bytes, magic, sizeof magic);
}

static int read_header(logits *file, et_error *error)
{
    const et_input *input = file->input;
    file_header *header = &file->header;
    if (input->size >= sizeof *header && et_read_at(input, header, sizeof *header, 0, error))
        return -1;
    uint64_t size = 0;
    if (header->window > 2 && header->vocabulary > 0 && header->chunks > 0) {
        uint64_t window = (uint64_t)header->window, tokens = (uint64_t)header->chunks * window;
        file->least_context = window / 2 + 1;
        file->chunk_rows = window - file->least_context;
        file->rows = (uint64_t)header->chunks * file->chunk_rows;
        file->rows_offset = sizeof *header + tokens * sizeof(int32_t);
        file->row_size = sizeof(row_header) + ((uint64_t)header->vocabulary + 1) / 2 * 2 * sizeof(uint16_t);
        if (tokens > ET_MOST_POS || __builtin_mul_overflow(file->rows, file->row_size, &size) ||
            __builtin_add_overflow(size, file->rows_offset, &size))
            size = 0;
    }
    if (size == input->size)
        return 0;
    if (size)
        et_fail(error, "the llama.cpp logits file is %s: it has %llu bytes, but its header describes %llu",
                input->size < size ? "incomplete" : "too long", (unsigned long long)input->size,
                (unsigned long long)size);
    else
        et_fail(error, "the header of the llama.cpp logits file is incomplete or damaged");
    return et_remedy(error,
                     "run llama-perplexity again, with room on the disk: it does not report a failed write");
}

static int open_logits(const et_input *input, et_info *info, void **reader, et_error *error)
{
    logits *file = calloc(1, sizeof *file);
    if (!file)
        return et_fail_memory(error);
    *reader = file;
    file->input = input;
    info->format = "llama.cpp logits";
    if (et_refuse_compressed(input, info->format, error) || read_header(file, error))
        return -1;

    info->layout = ET_LAYOUT_TABLE;
    info->scale = -1;
    static const et_field fields[] = {ET_FIELD_LOGPROB, ET_FIELD_POS, ET_FIELD_CONTEXT, ET_FIELD_TOKEN};
    for (size_t i = 0; i < ET_LENGTH(fields); i++) {
        info->has[fields[i]] = true;
        et_format_into(info->source[fields[i]], ET_NAME_SIZE, "%s", et_field_name(fields[i]));
    }
    info->gives_context = true;
    info->preset = ET_PRESET_LLAMA_CPP;
    info->metadata.window = info->metadata.stride = file->header.window;
    info->row_word = "row";
    info->note = "llama.cpp saves only the second half of each window, so the file has no early tokens.";
    info->counted_note =
        "of the scores had been clipped by llama.cpp, 16 nats below the likeliest token, so their true loss "
        "is higher and the perplexity is a lower bound.";
    return 0;
}

static int cut(void *reader, et_piece *piece, et_error *error)
{
    (void)error;
    logits *file = reader;
    piece->first = file->next;
    piece->count = ET_MIN(ET_MIN(file->input->piece_size, MOST_PIECE_ROWS), file->rows - file->next);
    file->next += piece->count;
    piece->progress = (double)file->next / (double)file->rows;
    return piece->count > 0;
}

static int read_logprob(const logits *file, uint64_t row, int32_t token, double *logprob, et_batch *batch,
                        et_error *error)
{
    if (token < 0 || token >= file->header.vocabulary) {
        et_fail(error, "token %d is outside the vocabulary of %d", token, file->header.vocabulary);
        return et_remedy(error, "the file is damaged: copy or write it again");
    }
    char bytes[SHORT_ROW_BYTES];
    row_header header;
    uint16_t level;
    uint64_t offset = file->rows_offset + row * file->row_size;
    size_t level_at = sizeof header + (size_t)token * sizeof level;
    bool is_near = level_at + sizeof level <= sizeof bytes;
    if (et_read_at(file->input, bytes, is_near ? level_at + sizeof level : sizeof header, offset, error) ||
        (!is_near && et_read_at(file->input, bytes + sizeof header, sizeof level, offset + level_at, error)))
        return -1;
    memcpy(&header, bytes, sizeof header);
    memcpy(&level, bytes + (is_near ? level_at : sizeof header), sizeof level);

    *logprob = (double)header.scale * level + header.least_logprob;
    batch->noted += !level && header.scale > 0;
    if (isfinite(*logprob) && header.scale >= 0 && (header.least_logprob < 0 || file->header.vocabulary == 1))
        return 0;
    et_fail(error, "the row holds no log-probabilities, but zeros or values that are not finite");
    return et_remedy(error, "the model overflowed or the file is damaged: run llama-perplexity again");
}

/* Adds count rows of one chunk. */
static int add_rows(const logits *file, uint64_t first, size_t count, et_batch *batch, et_error *error)
{
    uint64_t context = file->least_context + first % file->chunk_rows;
    uint64_t pos = first / file->chunk_rows * (uint64_t)file->header.window + context;
    et_strip run = {.pos = (int64_t)pos,
                    .context = (uint32_t)context,
                    .first = (uint32_t)batch->loss.count,
                    .count = (uint32_t)count,
                    .doc = ET_NO_LABEL,
                    .group = ET_NO_LABEL,
                    .step = 1,
                    .row_step = 1};
    int32_t tokens[MOST_PIECE_ROWS];
    double logprobs[MOST_PIECE_ROWS];
    if (!et_batch_add_strip(batch, run))
        return et_fail_memory(error);
    if (et_read_at(file->input, tokens, count * sizeof *tokens, sizeof(file_header) + pos * sizeof *tokens,
                   error))
        return -1;
    for (size_t i = 0; i < count; i++, batch->row++)
        if (read_logprob(file, first + i, tokens[i], &logprobs[i], batch, error))
            return -1;
    if (!et_batch_add_values(batch, logprobs, ET_FLOAT64, count))
        return et_fail_memory(error);
    if (et_has_field(batch->fields, ET_FIELD_TOKEN))
        memcpy(((uint32_t *)batch->carried[ET_FIELD_TOKEN].at) + run.first, tokens, count * sizeof *tokens);
    if (et_has_field(batch->fields, ET_FIELD_TOKEN_TEXT))
        memset(((uint32_t *)batch->carried[ET_FIELD_TOKEN_TEXT].at) + run.first, 0xff,
               count * sizeof *((uint32_t *)batch->carried[ET_FIELD_TOKEN_TEXT].at));
    return 0;
}

static int decode(const void *reader, et_piece *piece, et_batch *batch, et_error *error)
{
    const logits *file = reader;
    for (uint64_t row = piece->first, end = row + piece->count, count; row < end; row += count) {
        count = ET_MIN(end - row, file->chunk_rows - row % file->chunk_rows);
        if (add_rows(file, row, count, batch, error))
            return -1;
    }
    return 0;
}

const et_format et_llama_cpp_format = {recognises, open_logits, cut, decode, free};
