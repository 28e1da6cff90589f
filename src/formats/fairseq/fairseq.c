/* The log of fairseq-eval-lm --output-word-probs: a line for each block of one stream of tokens. */
#include "base/system.h"
#include "formats/fairseq/log.h"
#include "scores/choice.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PENDING_VALUES = 256 };

typedef struct fairseq_reader {
    const et_input *input;
    et_source *source;
    et_log log;
    int64_t overlap; /* -1 if unknown */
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

/* The context that each block carries: from overlap=, the log's configuration, or what window= leaves. */
static int find_overlap(fairseq_reader *reader, const et_keys *keys, et_error *error)
{
    const et_log *log = &reader->log;
    if (keys->overlap >= 0 && log->context_window >= 0 && keys->overlap != log->context_window) {
        et_fail(error, "overlap=%" PRId64 " contradicts the log's context_window of %" PRId64, keys->overlap,
                log->context_window);
        return et_remedy(error, "leave overlap= out");
    }
    reader->overlap = ET_MAX(keys->overlap, log->context_window);
    int64_t window = keys->metadata.window;
    if (reader->overlap < 0 && window) {
        bool are_even = log->tokens > (log->block_count - 1) * log->longest;
        int64_t stride = keys->metadata.stride ? keys->metadata.stride : log->longest;
        if (!are_even || stride > window || (log->block_count > 1 && stride != log->longest)) {
            et_fail(error, "window= does not settle what context these blocks carry");
            return et_remedy(error, "give fairseq's --context-window as overlap=");
        }
        reader->overlap = window - stride;
    }
    if (reader->overlap + log->longest >= ET_MOST_CONTEXT && window != ET_WINDOW_FULL)
        return et_fail(error, "the context is beyond the limit of %" PRId64, ET_MOST_CONTEXT);
    return 0;
}

static int open_fairseq(const et_input *input, et_info *info, void **opened, et_error *error)
{
    fairseq_reader *reader = *opened = calloc(1, sizeof *reader);
    if (!reader)
        return et_fail_memory(error);
    reader->input = input;
    int chosen[ET_FIELDS];
    if (et_log_survey(&reader->log, input, error) || find_overlap(reader, input->keys, error) ||
        et_choose_fields((const char *[]){"logprob", "token", "pos"}, 3, input->keys, chosen, info, error) <
            0)
        return -1;
    info->format = "fairseq log";
    info->layout = ET_LAYOUT_TABLE;
    info->preset = ET_PRESET_FAIRSEQ;
    info->gives_context = reader->overlap >= 0;
    info->has_token_text = true;
    info->row_word = "line";
    info->context_remedy =
        "a fairseq log does not show the context that blocks carry: give --context-window as "
        "overlap= (overlap=0 if it was not set)";
    if (reader->log.has_gaps)
        info->note =
            "The log lacks some blocks, as after a run on several GPUs or shards. They are taken to be "
            "full. Any context that such a run carries comes from the wrong text.";
    reader->source = et_source_open(input, error);
    return reader->source ? 0 : -1;
}

static int cut_fairseq(void *opened, et_piece *piece, et_error *error)
{
    fairseq_reader *reader = opened;
    return et_log_cut(reader->source, reader->input, piece, error);
}

static bool add_entries(et_batch *batch, const double *values, const et_span *words, size_t count)
{
    size_t first = batch->loss.count;
    if (!et_batch_add_values(batch, values, ET_FLOAT64, count))
        return false;
    for (size_t i = 0; i < count && batch->fields; i++) {
        if (et_has_field(batch->fields, ET_FIELD_TOKEN))
            ((uint32_t *)batch->carried[ET_FIELD_TOKEN].at)[first + i] =
                et_token_code(words[i].at, words[i].length);
        if (et_has_field(batch->fields, ET_FIELD_TOKEN_TEXT) &&
            !et_batch_add_text(batch, words[i].at, words[i].length,
                               &((uint32_t *)batch->carried[ET_FIELD_TOKEN_TEXT].at)[first + i]))
            return false;
    }
    return true;
}

static int decode_entries(et_span entries, et_batch *batch, et_error *error)
{
    double values[PENDING_VALUES];
    et_span words[PENDING_VALUES];
    while (entries.at) {
        size_t count = 0;
        for (; entries.at && count < PENDING_VALUES; count++)
            if (!et_log_next_entry(&entries, &words[count], &values[count])) {
                et_fail(error, "'%.*s' is not a word and its score", ET_SHOW_SPAN(words[count]));
                return et_remedy(error, "the log may be cut short, or mixed with other output");
            }
        if (!add_entries(batch, values, words, count))
            return et_fail_memory(error);
    }
    return 0;
}

static int decode_block(const fairseq_reader *reader, const et_log_line *line, et_batch *batch,
                        et_error *error)
{
    size_t first = batch->loss.count;
    if (decode_entries(line->entries, batch, error))
        return -1;
    const et_log_blocks *blocks = et_log_find(&reader->log, line->block);
    if (!blocks || (size_t)blocks->length != batch->loss.count - first)
        return et_fail(error, "the log changed while it was being read");
    int64_t start = blocks->start + (line->block - blocks->first) * blocks->length;
    int64_t context = reader->overlap < 0 ? 0 : ET_MIN(reader->overlap, start) + 1 + reader->log.adds_bos;
    et_strip run = {.pos = start + 1,
                    .context = (uint32_t)context,
                    .first = (uint32_t)first,
                    .count = (uint32_t)blocks->length,
                    .doc = ET_NO_LABEL,
                    .group = ET_NO_LABEL,
                    .step = 1};
    return et_batch_add_strip(batch, run) ? 0 : et_fail_memory(error);
}

static int decode_fairseq(const void *reader, et_piece *piece, et_batch *batch, et_error *error)
{
    for (et_span text = {piece->bytes.at, piece->bytes.count}; text.length; batch->row++) {
        et_log_line line = et_log_read_line(et_take_line(&text, '\n'));
        if (line.block >= 0 && decode_block(reader, &line, batch, error))
            return -1;
    }
    return 0;
}

static void close_fairseq(void *opened)
{
    fairseq_reader *reader = opened;
    et_source_close(reader->source);
    free(reader->log.blocks.at);
    free(reader);
}

const et_format et_fairseq_format = {recognises_fairseq, open_fairseq, cut_fairseq, decode_fairseq,
                                     close_fairseq};
