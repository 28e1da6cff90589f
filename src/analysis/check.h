/* What reading a dump through shows of it, and whether two dumps pair. */
#ifndef ET_ANALYSIS_CHECK_H
#define ET_ANALYSIS_CHECK_H

#include "scan/scan.h"

typedef enum et_misstatement { ET_AS_STATED, ET_OTHER_WINDOW, ET_OTHER_STRIDE } et_misstatement;

/* Its run has the facts. */
typedef struct et_checked_run {
    et_accumulator base;
    et_misstatement misstatement; /* how its scores differ from its metadata */
} et_checked_run;

const et_checked_run *et_add_run_check(et_scan *scan, size_t dump, et_error *error);

/* Has the scan read all its dumps in one pass, as a comparison would, so that each run's facts say how it is
 * then got into order. More dumps than a comparison takes are left apart. */
int et_read_together(et_scan *scan, et_error *error);

typedef enum et_evidence {
    ET_REFUSED_PAIR,
    ET_POSITIONS_ONLY,
    ET_LOSSES_CORRELATE,
    ET_TOKENS_MATCH
} et_evidence;

typedef struct et_checked_pair {
    size_t dumps[2];
    et_evidence evidence;
    double tokens, correlation;
    int64_t shift; /* of the second, against the first */
    et_error refusal;
} et_checked_pair;

/* Reads two of the scan's dumps as a comparison of just those two would, and so in a scan of their own. Once
 * each has passed its own check, a refusal is about the pair, and is no failure here. */
int et_check_pair(const et_scan *scan, size_t reference, size_t dump, et_checked_pair *pair, et_error *error);

#endif
