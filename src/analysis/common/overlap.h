/* The overlap of one document: the bytes of it that every run scored, in whole tokens of each.
 *
 * Runs under other tokenizers may start a token apart, if one has no BOS, and end far apart, if each was cut
 * after some number of its own tokens. The overlap runs from the first byte at which all are between tokens
 * to the last, so a token that straddles another run's start or end is left out.
 */
#ifndef ET_ANALYSIS_COMMON_OVERLAP_H
#define ET_ANALYSIS_COMMON_OVERLAP_H

#include "analysis/common/snippet.h"

/* What the runs have of one document. Each array has an item for each run. */
typedef struct et_versions {
    size_t count;
    int64_t *bytes;       /* that each scored */
    et_snippet *openings; /* none is empty */
    et_snippet *closings; /* round the byte at which the shortest version ends */
} et_versions;

/* A run's tokens from one pos up to another. */
typedef struct et_token_range {
    uint32_t from, end;
} et_token_range;

#define ET_EVERY_TOKEN ((et_token_range){0, UINT32_MAX})

/* Of a zeroed struct. False when memory is short; it must be freed either way. */
bool et_make_versions(et_versions *versions, size_t count);
void et_empty_versions(et_versions *versions);
void et_free_versions(et_versions *versions);

int64_t et_shortest_version(const et_versions *versions);

/* Whether all have the same length. */
bool et_are_even(const et_versions *versions);

/* Whether their lengths differ by no more than an unscored first token explains. */
bool et_have_one_length(const et_versions *versions);

/* Moves each run's snippets so that its bytes count from the first run's first. */
void et_line_up(et_versions *versions);

/* The next two are for versions that are lined up. */

bool et_have_one_end(const et_versions *versions);

/* Writes each run's range, and returns the bytes that they all hold. If the runs
 * are never all between tokens, it returns 0 and the ranges are empty. */
int64_t et_find_overlap(const et_versions *versions, et_token_range *ranges);

#endif
