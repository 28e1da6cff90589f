#include "formats/fairseq/log.h"

#include "base/number.h"
#include "base/system.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { INDEXED_AT_ONCE = 1 << 16, MOST_RANGES = 1 << 22 };

/* The text after the first occurrence of marker. Its `at` is NULL if there is none. */
static et_span after_marker(et_span text, const char *marker)
{
    size_t length = strlen(marker);
    const char *at = text.at ? et_find_bytes(text.at, text.length, marker, length) : NULL;
    return at ? (et_span){at + length, text.length - length - (size_t)(at - text.at)} : (et_span){NULL, 0};
}

/* The count that text starts with, in which commas may group digits, or -1. Leaves the rest in text. */
static int64_t take_count(et_span *text)
{
    int64_t count = -1;
    for (; text->length && count <= ET_MOST_CELLS; text->at++, text->length--) {
        if (et_is_digit(*text->at))
            count = ET_MAX(count, 0) * 10 + (*text->at - '0');
        else if (*text->at != ',' || text->length < 2 || !et_is_digit(text->at[1]))
            break;
    }
    return count;
}

bool et_log_next_entry(et_span *entries, et_span *word, double *value)
{
    et_span entry = et_take_field(entries, '\t');
    *word = entry;
    if (!entry.length || entry.at[entry.length - 1] != ']')
        return false;
    /* A word may be a bracket itself. */
    const char *end = entry.at + entry.length - 1;
    const char *open = et_find_last(entry.at, entry.length, '[');
    if (!open || open == entry.at || open[-1] != ' ' || et_parse_number(open + 1, end, '.', value) != end)
        return false;
    word->length = (size_t)(open - 1 - entry.at);
    return true;
}

static bool find_block(et_log_line *line)
{
    et_span rest = line->message;
    int64_t block = take_count(&rest);
    if (block < 0 || !et_span_starts_with(rest, " "))
        return false;
    et_span entries = {rest.at + 1, rest.length - 1};
    while (entries.length &&
           (entries.at[entries.length - 1] == ' ' || entries.at[entries.length - 1] == '\t'))
        entries.length--;
    et_span word;
    double value = 0;
    rest = entries;
    if (!et_log_next_entry(&rest, &word, &value))
        return false;
    line->block = block;
    line->entries = entries;
    return true;
}

static bool find_message(et_log_line *line, et_span text, const char *before_logger, const char *after_logger)
{
    et_span logger = after_marker(text, before_logger);
    et_span message = after_marker(logger, after_logger);
    if (!message.at)
        return false;
    line->logger = (et_span){logger.at, logger.length - message.length - strlen(after_logger)};
    line->message = message;
    return true;
}

et_log_line et_log_read_line(et_span line)
{
    et_log_line read = {.logger = {line.at, 0}, .message = line, .block = -1};
    /* Old releases print no prefix, and Hydra has one of its own. A progress bar may come before either. */
    if (!find_block(&read) &&
        (find_message(&read, line, " | INFO | ", " | ") || find_message(&read, line, "][", "][INFO] - ")))
        find_block(&read);
    return read;
}

/* A setting's value in a printed dict or Namespace. */
static et_span find_setting(et_span message, const char *name)
{
    static const char *const forms[] = {"'%s': ", " %s=", "(%s="};
    et_span value = {NULL, 0};
    for (size_t i = 0; i < ET_LENGTH(forms) && !value.at; i++) {
        char marker[32];
        et_format_into(marker, sizeof marker, forms[i], name);
        value = after_marker(message, marker);
    }
    return value;
}

static void read_configuration(et_log *log, et_span message)
{
    et_span window = find_setting(message, "context_window");
    if (!window.at || log->context_window >= 0)
        return;
    log->context_window = take_count(&window);
    /* The model's section comes before the task's, and may hold the length that it was trained at. */
    et_span task = after_marker(message, "'task': {");
    et_span sample = find_setting(task.at ? task : message, "tokens_per_sample");
    if (sample.at)
        log->tokens_per_sample = take_count(&sample);
    log->adds_bos = et_span_starts_with(find_setting(message, "add_bos_token"), "True");
    log->joins_words = et_span_starts_with(find_setting(message, "post_process"), "'") ||
                       et_span_starts_with(find_setting(message, "remove_bpe"), "'");
}

static void read_statements(et_log *log, const et_log_line *line)
{
    read_configuration(log, line->message);
    et_span closing = after_marker(line->message, "Evaluated ");
    int64_t count = take_count(&closing);
    if (count >= 0 && et_span_starts_with(closing, " tokens"))
        log->stated_tokens = ET_MAX(log->stated_tokens, 0) + count;

    /* Other loggers count lines of text as examples. */
    if (line->logger.length && !after_marker(line->logger, "eval_lm").at)
        return;
    et_span rest = after_marker(line->message, " examples");
    if (!rest.at || rest.length)
        return;
    size_t before = et_whole_lines(" ", line->message.at, line->message.length - strlen(" examples"));
    log->stated_blocks = take_count(&(et_span){line->message.at + before, line->message.length - before});
}

static int add_block(et_log *log, int64_t block, int64_t length, et_error *error)
{
    log->block_count++;
    log->tokens += length;
    log->longest = ET_MAX(log->longest, length);
    et_log_blocks *last = log->blocks.count ? &log->blocks.at[log->blocks.count - 1] : NULL;
    if (last && block == last->first + last->count && length == last->length) {
        last->count++;
        return 0;
    }
    if (log->blocks.count == MOST_RANGES) {
        et_fail(error, "more blocks are out of order or of uneven length than the limit of %d", MOST_RANGES);
        return et_remedy(error, "evaluate the text in parts");
    }
    return et_push(&log->blocks, (et_log_blocks){block, 1, length, 0}) ? 0 : et_fail_memory(error);
}

static int index_piece(et_log *log, const et_piece *piece, et_error *error)
{
    for (et_span text = et_piece_text(piece); text.length;) {
        et_log_line line = et_log_read_line(et_take_line(&text, '\n'));
        if (line.block < 0)
            read_statements(log, &line);
        else if (add_block(log, line.block, (int64_t)et_count_byte(line.entries, '\t') + 1, error))
            return -1;
    }
    return 0;
}

static int compare_ids(const void *a, const void *b)
{
    int64_t first = ((const et_log_blocks *)a)->first;
    int64_t second = ((const et_log_blocks *)b)->first;
    return (first > second) - (first < second);
}

static int place_blocks(et_log *log, et_error *error)
{
    qsort(log->blocks.at, log->blocks.count, sizeof *log->blocks.at, compare_ids);
    int64_t next = 0;
    int64_t start = 0;
    for (size_t i = 0; i < log->blocks.count; i++) {
        et_log_blocks *blocks = &log->blocks.at[i];
        if (blocks->first < next) {
            et_fail(error, "block %" PRId64 " appears twice, so the log holds more than one run",
                    blocks->first);
            return et_remedy(error, "give each run a file of its own");
        }
        if (blocks->first > next && log->stated_tokens < 0) {
            et_fail(error, "block %" PRId64 " is missing, and so is the closing token count", next);
            return et_remedy(error, "the log may be cut short: let fairseq finish, and keep every line");
        }
        log->has_gaps |= blocks->first > next;
        blocks->start = start + (blocks->first - next) * log->longest;
        next = blocks->first + blocks->count;
        start = blocks->start + blocks->count * blocks->length;
        if (start > ET_MOST_CELLS)
            return et_fail(error, "block %" PRId64 " lies beyond the limit of %" PRId64 " tokens", next - 1,
                           ET_MOST_CELLS);
    }
    return 0;
}

static int check_counts(const et_log *log, et_error *error)
{
    if (!log->block_count) {
        et_fail(error, "this fairseq log has no scores");
        return et_remedy(error, "run fairseq-eval-lm again with --output-word-probs");
    }
    if (log->joins_words) {
        et_fail(error, "the log joins pieces into words, so the tokens' positions are lost");
        return et_remedy(error, "run fairseq-eval-lm again without --remove-bpe or --post-process");
    }
    /* The closing count includes each block's <s>, whose score is not printed. */
    int64_t counted = log->tokens + (log->adds_bos ? log->block_count : 0);
    if (log->stated_tokens >= 0 && log->stated_tokens != log->tokens && log->stated_tokens != counted) {
        et_fail(error, "the log closes with a count of %" PRId64 " tokens but holds %" PRId64,
                log->stated_tokens, log->tokens);
        return et_remedy(error, "keep every line of one run, made without --remove-bpe or --post-process");
    }
    if (log->stated_tokens < 0 && log->block_count < log->stated_blocks) {
        et_fail(error, "the log is cut short, after %" PRId64 " of %" PRId64 " blocks", log->block_count,
                log->stated_blocks);
        return et_remedy(error, "let fairseq finish, and keep every line");
    }
    return 0;
}

int et_log_index(et_log *log, et_text_file *text, et_error *error)
{
    *log = (et_log){.context_window = -1, .tokens_per_sample = -1, .stated_blocks = -1, .stated_tokens = -1};
    et_piece piece = {0};
    int status = 0;
    while (!status && (status = et_text_cut(text, INDEXED_AT_ONCE, &piece, error)) > 0)
        status = index_piece(log, &piece, error);
    free(piece.bytes.at);
    if (status || check_counts(log, error) || place_blocks(log, error))
        return -1;
    return et_text_seek(text, NULL, error);
}

static int compare_block(const void *block, const void *among)
{
    int64_t id = *(const int64_t *)block;
    const et_log_blocks *blocks = among;
    return id < blocks->first ? -1 : id >= blocks->first + blocks->count;
}

const et_log_blocks *et_log_find(const et_log *log, int64_t block)
{
    return bsearch(&block, log->blocks.at, log->blocks.count, sizeof *log->blocks.at, compare_block);
}
