/* The lines of a fairseq-eval-lm log, and what the whole log says about where its blocks lie. */
#ifndef ET_FORMATS_FAIRSEQ_LOG_H
#define ET_FORMATS_FAIRSEQ_LOG_H

#include "formats/text.h"

typedef struct et_log_line {
    et_span logger, message; /* the logger is empty in old releases */
    int64_t block;           /* the id, or -1 if the line holds no scores */
    et_span entries;         /* "word [value]", separated by tabs */
} et_log_line;

et_log_line et_log_read_line(et_span line);

/* Takes an entry off entries, whose `at` is NULL after the last. False if it is malformed. */
bool et_log_next_entry(et_span *entries, et_span *word, double *value);

/* Blocks with consecutive ids and one length. */
typedef struct et_log_blocks {
    int64_t first, count, length;
    int64_t start; /* how many tokens come before the first */
} et_log_blocks;

typedef struct et_log {
    ET_VECTOR(et_log_blocks) blocks; /* by id */
    int64_t block_count, tokens, longest;
    bool has_gaps;

    /* What the log states, or -1. */
    int64_t context_window, tokens_per_sample, stated_blocks, stated_tokens;
    bool adds_bos, joins_words;
} et_log;

/* Reads the whole log, since any block may come last, and goes back. Refuses one that is incomplete.
 * free(log->blocks.at) releases it, even after a failure. */
int et_log_index(et_log *log, et_text_file *text, et_error *error);

/* NULL if the log had no such block when it was indexed. */
const et_log_blocks *et_log_find(const et_log *log, int64_t block);

#endif
