/* The file of llama-perplexity --kl-divergence-base: the text's tokens, then for the second half of each
 * window every token's log-probability, quantised to 16 bits. It is in the byte order of the machine that
 * wrote it. */
#include "base/text.h"
#include "formats/fixed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A score may cost two reads, so a piece is kept short enough for the threads to share the work. Short rows
 * cost less when several are read at once. */
enum { MOST_PIECE_ROWS = 1024, SHORT_ROW_BYTES = 8 << 10, READ_BYTES = 64 << 10, ROWS_FOR_THE_CLIP = 64 };

static const char magic[] = {'_', 'l', 'o', 'g', 'i', 't', 's', '_'};

static const et_fixed_column columns[] = {
    {"logprob", ET_FLOAT64}, {"pos", ET_INT64}, {"context", ET_INT64}, {"token", ET_INT32}};

typedef struct file_header {
    char magic[sizeof magic];
    int32_t window, vocabulary, windows;
} file_header;

typedef struct row_header {
    float scale, least_logprob;
} row_header;

typedef struct logits {
    const et_input *input;
    file_header header;
    uint64_t least_context; /* of a window's first row */
    uint64_t window_rows, rows;
    uint64_t rows_offset, row_size;
    et_fixed_columns columns;
    uint64_t next;
    char clip_note[ET_NAME_SIZE];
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
    if (header->window > 2 && header->vocabulary > 0 && header->windows > 0) {
        uint64_t window = (uint64_t)header->window, tokens = (uint64_t)header->windows * window;
        file->least_context = window / 2 + 1;
        file->window_rows = window - file->least_context;
        file->rows = (uint64_t)header->windows * file->window_rows;
        file->rows_offset = sizeof *header + tokens * sizeof(int32_t);
        file->row_size = sizeof(row_header) + ((uint64_t)header->vocabulary + 1) / 2 * 2 * sizeof(uint16_t);
        if (tokens > ET_MOST_CELLS || __builtin_mul_overflow(file->rows, file->row_size, &size) ||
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

/* A row's levels span its logits, or else a whole number of nats below the largest, at which the rest were
 * clipped. Builds differ in that number. Gives 0 for a row that was not clipped. */
static double clip_of(row_header header)
{
    double span = (double)header.scale * UINT16_MAX;
    return fabs(span - round(span)) < 1e-4 ? round(span) : 0;
}

static int write_clip_note(logits *file, et_error *error)
{
    double clip = 0;
    for (uint64_t row = 0; clip == 0 && row < ET_MIN(file->rows, ROWS_FOR_THE_CLIP); row++) {
        row_header header;
        if (et_read_at(file->input, &header, sizeof header, file->rows_offset + row * file->row_size, error))
            return -1;
        clip = clip_of(header);
    }
    et_format_into(file->clip_note, sizeof file->clip_note, "of the scores had been clipped by llama.cpp, ");
    if (clip > 0)
        et_append(file->clip_note, sizeof file->clip_note, "%g nats below the likeliest token, ", clip);
    et_append(file->clip_note, sizeof file->clip_note,
              "so their true loss is higher and the perplexity is a lower bound.");
    return 0;
}

static int open_logits(const et_request *request, et_offer *offer, void **reader, et_error *error)
{
    logits *file = *reader = calloc(1, sizeof *file);
    if (!file)
        return et_fail_memory(error);
    file->input = request->input;
    *offer = (et_offer){
        .format = "llama.cpp logits",
        .producer = "llama.cpp",
        .structure = ET_STRUCTURE_TABLE,
        .row_word = "row",
        .note = "llama.cpp saves only the second half of each window, so the file has no early tokens.",
        .counted_note = file->clip_note};
    if (et_refuse_compressed(file->input, offer->format, error) || read_header(file, error))
        return -1;
    if (write_clip_note(file, error))
        return -1;
    if (et_offer_number(request, "window", file->header.window, error) ||
        et_offer_number(request, "stride", file->header.window, error))
        return -1;
    file->columns = (et_fixed_columns){.at = columns, .count = ET_LENGTH(columns)};
    return et_offer_fixed(&file->columns, request, offer, error);
}

static int cut(void *reader, size_t size, et_piece *piece, et_error *error)
{
    (void)error;
    logits *file = reader;
    piece->start = (et_cursor){.offset = file->next};
    piece->count = ET_MIN(ET_MIN(size, MOST_PIECE_ROWS), file->rows - file->next);
    file->next += piece->count;
    piece->progress = (double)file->next / (double)file->rows;
    return piece->count > 0;
}

static int seek(void *reader, const et_cursor *start, et_error *error)
{
    (void)error;
    ((logits *)reader)->next = start ? start->offset : 0;
    return 0;
}

/* The bytes that were read last. */
typedef struct held_bytes {
    uint64_t offset, size;
    char bytes[READ_BYTES];
} held_bytes;

/* The offsets that are asked for only rise. */
static int fetch(const logits *file, held_bytes *held, void *out, size_t size, uint64_t offset,
                 et_error *error)
{
    if (offset + size > held->offset + held->size) {
        held->offset = offset;
        held->size = file->row_size > SHORT_ROW_BYTES ? size : ET_MIN(READ_BYTES, file->input->size - offset);
        if (et_read_at(file->input, held->bytes, held->size, offset, error))
            return -1;
    }
    memcpy(out, held->bytes + (offset - held->offset), size);
    return 0;
}

static int read_logprob(const logits *file, held_bytes *held, uint64_t row, int32_t token, double *logprob,
                        uint64_t *clipped, et_error *error)
{
    if (token < 0 || token >= file->header.vocabulary) {
        et_fail(error, "token %d is outside the vocabulary of %d", token, file->header.vocabulary);
        return et_remedy(error, "the file is damaged: copy or write it again");
    }
    row_header header;
    uint16_t level;
    uint64_t offset = file->rows_offset + row * file->row_size;
    if (fetch(file, held, &header, sizeof header, offset, error) ||
        fetch(file, held, &level, sizeof level, offset + sizeof header + (size_t)token * sizeof level, error))
        return -1;

    *logprob = (double)header.scale * level + header.least_logprob;
    *clipped += !level && clip_of(header) > 0;
    if (isfinite(*logprob) && header.scale >= 0 && (header.least_logprob < 0 || file->header.vocabulary == 1))
        return 0;
    et_fail(error, "the row holds no log-probabilities, but zeros or values that are not finite");
    return et_remedy(error, "the model overflowed or the file is damaged: run llama-perplexity again");
}

/* Decodes the piece's next rows, as far as their window goes. */
static int decode_window(const logits *file, et_piece *piece, const et_sink *sink, et_error *error)
{
    uint64_t first = piece->start.offset + piece->rows;
    size_t count = ET_MIN(piece->count - piece->rows, file->window_rows - first % file->window_rows);
    uint64_t context = file->least_context + first % file->window_rows;
    uint64_t pos = first / file->window_rows * (uint64_t)file->header.window + context;
    int32_t tokens[MOST_PIECE_ROWS];
    if (et_read_at(file->input, tokens, count * sizeof *tokens, sizeof(file_header) + pos * sizeof *tokens,
                   error))
        return -1;
    et_chunk chunk = {.list_count = 1, .cell_count = count, .row = piece->rows};
    held_bytes held;
    held.offset = held.size = 0;
    double logprobs[MOST_PIECE_ROWS];
    int64_t positions[MOST_PIECE_ROWS], contexts[MOST_PIECE_ROWS];
    for (size_t i = 0; i < count; i++, piece->rows++) {
        positions[i] = (int64_t)(pos + i);
        contexts[i] = (int64_t)(context + i);
        if (read_logprob(file, &held, first + i, tokens[i], &logprobs[i], &chunk.noted, error))
            return -1;
    }
    et_fill_fixed(&file->columns, (const void *[]){logprobs, positions, contexts, tokens}, &chunk);
    return sink->take(sink->self, &chunk, error);
}

static int decode(const void *reader, et_piece *piece, const et_sink *sink, et_error *error)
{
    for (piece->rows = 0; piece->rows < piece->count;)
        if (decode_window(reader, piece, sink, error))
            return -1;
    return 0;
}

const et_format et_llama_cpp_format = {recognises, open_logits, cut, decode, seek, free};
