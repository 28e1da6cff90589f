/* The common text of runs whose tokenizers differ: each document's overlap (common/overlap.h).
 *
 * Their tokens do not pair, but their documents do. One pass finds each document's length in every run, and
 * if some differ, a second finds where the runs part. Runs on different texts are refused. An analysis
 * sums each run's tokens in the common text (common/common_parts.h).
 */
#ifndef ET_ANALYSIS_COMMON_COMMON_TEXT_H
#define ET_ANALYSIS_COMMON_COMMON_TEXT_H

#include "analysis/common/overlap.h"
#include "scan/scan.h"

/* A document whose versions differ in length. */
typedef struct et_uneven_document {
    uint64_t key;
    int64_t shortest; /* version, in bytes; 0 if some run lacks the document */
} et_uneven_document;

/* What one run has of the common text. */
typedef struct et_run_text {
    double bytes; /* that it scored, in the common text or not */
    /* If there are blocks, the pos at which each after the first starts. The blocks
     * have equal bytes, and so hold the same text in every run. */
    uint32_t block_starts[ET_MOST_BLOCKS - 1];
} et_run_text;

typedef struct et_common_text {
    et_accumulator base;
    double bytes;
    uint64_t documents;
    uint64_t cut_documents;      /* of those, the ones that the runs end at different bytes */
    uint64_t unshared_documents; /* that some run lacks */
    bool has_blocks;             /* as there is only one document */
    bool expects_second_pass;    /* by its last trial */
    et_run_text *runs;

    ET_VECTOR(et_uneven_document) uneven; /* in order of key; a lone document is listed however even */
    et_token_range *ranges;               /* for each of those, one for each run */
} et_common_text;

/* A scan finds it once for a list of two or more dumps. Each must give its tokens' bytes. */
const et_common_text *et_add_common_text(et_scan *scan, et_dump_list dumps, et_error *error);

/* A run's tokens in the common text of one document. */
et_token_range et_common_range(const et_common_text *text, uint64_t doc_key, size_t run);

/* The share of a run's bytes that are not in the common text. */
static inline double et_share_left_out(const et_common_text *text, size_t run)
{
    return 1 - text->bytes / text->runs[run].bytes;
}

#endif
