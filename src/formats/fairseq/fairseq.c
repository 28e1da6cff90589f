/* The log of fairseq-eval-lm --output-word-probs: a line for each block of one stream of tokens. */
#include "base/system.h"
#include "formats/fairseq/log.h"
#include "formats/fixed.h"

#include <stdlib.h>

enum { LONGEST_LINE = 64 << 20 };

static const et_fixed_column columns[] = {{"logprob", ET_FLOAT64}, {"token", ET_STRING}, {"pos", ET_INT64}};

typedef struct fairseq_reader {
    et_text_file text;
    et_log log;
    et_fixed_columns columns;
} fairseq_reader;

static bool recognises_fairseq(const et_head *head)
{
    for (et_span text = {head->bytes, head->size}; text.length;) {
        et_log_line line = et_log_read_line(et_take_line(&text, '\n'));
        bool is_first = line.message.at == head->bytes;
        /* Without a prefix, fairseq's six decimals tell a block from a line of some token's text. */
        const char *point = line.block < 0 ? NULL : et_find_last(line.entries.at, line.entries.length, '.');
        if (et_span_starts_with(line.logger, "fairseq") ||
            (line.block >= 0 && (line.logger.length || is_first)) ||
            (point && line.entries.at + line.entries.length - point == strlen(".000000]")))
            return true;
    }
    return false;
}

/* The lines do not show the context that blocks carry. These are the clues to it. */
static int offer_attributes(const et_log *log, const et_request *request, et_error *error)
{
    const struct {
        const char *key;
        int64_t number;
    } attributes[] = {{"context_window", log->context_window}, {"tokens_per_sample", log->tokens_per_sample},
                      {"add_bos_token", log->adds_bos},        {"blocks", log->block_count},
                      {"longest_block", log->longest},         {"tokens", log->tokens}};
    for (size_t i = 0; i < ET_LENGTH(attributes); i++)
        if (attributes[i].number >= 0 &&
            et_offer_number(request, attributes[i].key, attributes[i].number, error))
            return -1;
    return 0;
}

static int open_fairseq(const et_request *request, et_offer *offer, void **opened, et_error *error)
{
    fairseq_reader *reader = *opened = calloc(1, sizeof *reader);
    if (!reader)
        return et_fail_memory(error);
    et_text_file *text = &reader->text;
    *text = (et_text_file){et_source_open(request->input, error),
                           .cutter = {et_whole_lines, "\n", "line", .longest_unit = LONGEST_LINE}};
    if (!text->source)
        return -1;
    *offer = (et_offer){.format = "fairseq log", .producer = "fairseq", .structure = ET_STRUCTURE_LISTS};
    et_text_start(text, offer);
    if (et_log_index(&reader->log, text, error) || offer_attributes(&reader->log, request, error))
        return -1;
    if (reader->log.has_gaps)
        offer->note =
            "The log lacks some blocks, as after a run on several GPUs or shards. They are taken to be "
            "full. Any context that such a run carries comes from the wrong text.";
    reader->columns = (et_fixed_columns){.at = columns, .count = ET_LENGTH(columns)};
    return et_offer_fixed(&reader->columns, request, offer, error);
}

/* The columns of one line. */
typedef struct entries {
    et_doubles logprobs;
    ET_VECTOR(et_span) words;
    et_integers positions;
} entries;

static void release_entries(void *memory)
{
    entries *block = memory;
    free(block->logprobs.at);
    free(block->words.at);
    free(block->positions.at);
}

static int refuse_change(et_error *error)
{
    return et_fail(error, "the log changed while it was being read");
}

/* Returns how many entries the line has, or -1. */
static int64_t read_block(const et_log *log, et_log_line line, entries *block, et_error *error)
{
    const et_log_blocks *range = et_log_find(log, line.block);
    if (!range)
        return refuse_change(error);
    size_t count = (size_t)range->length;
    if (!et_reserve(&block->logprobs, count) || !et_reserve(&block->words, count) ||
        !et_reserve(&block->positions, count))
        return et_fail_memory(error);
    int64_t tokens_before = range->start + (line.block - range->first) * range->length;
    for (size_t i = 0; i < count; i++) {
        if (!line.entries.at)
            return refuse_change(error);
        if (!et_log_next_entry(&line.entries, &block->words.at[i], &block->logprobs.at[i])) {
            et_fail(error, "'%.*s' is not a word and its score", ET_SHOW_SPAN(block->words.at[i]));
            return et_remedy(error, "the log may be cut short, or mixed with other output");
        }
        block->positions.at[i] = tokens_before + (int64_t)i + 1;
    }
    return line.entries.at ? refuse_change(error) : range->length;
}

static int decode_fairseq(const void *opened, et_piece *piece, const et_sink *sink, et_error *error)
{
    const fairseq_reader *reader = opened;
    entries *block = et_piece_scratch(piece, sizeof *block, release_entries);
    if (!block)
        return et_fail_memory(error);
    et_chunk chunk = {.list_count = 1};
    piece->rows = 0;
    for (et_span text = et_piece_text(piece); text.length; piece->rows++) {
        et_log_line line = et_log_read_line(et_take_line(&text, '\n'));
        if (line.block < 0)
            continue;
        int64_t count = read_block(&reader->log, line, block, error);
        if (count < 0)
            return -1;
        chunk.cell_count = (size_t)count;
        chunk.row = piece->rows;
        et_fill_fixed(&reader->columns,
                      (const void *[]){block->logprobs.at, block->words.at, block->positions.at}, &chunk);
        if (sink->take(sink->self, &chunk, error))
            return -1;
    }
    return 0;
}

static void close_fairseq(void *opened)
{
    fairseq_reader *reader = opened;
    et_source_close(reader->text.source);
    free(reader->log.blocks.at);
    free(reader);
}

const et_format et_fairseq_format = {recognises_fairseq, open_fairseq, et_text_cut,
                                     decode_fairseq,     et_text_seek, close_fairseq};
