/* A scan of dumps that must be on the same text. Every pass checks that they are. */
#ifndef ET_ANALYSIS_COMMON_PAIRED_H
#define ET_ANALYSIS_COMMON_PAIRED_H

#include "analysis/common/agreement.h"
#include "analysis/common/runs.h"

typedef struct et_paired {
    et_dump *const *dumps;
    size_t count;
    const et_options *options;
    et_name *names;
    et_scan *scan;
    /* The candidate's with the baseline, and each further dump's with the candidate. The first is unused. */
    et_agreement *agreements;
    bool is_other_text; /* why a pass failed, when no shift or preset mends it */
} et_paired;

/* Refuses fewer dumps than least, and any without context. Close it even if this fails. */
int et_paired_open(et_paired *paired, et_dump *const *dumps, size_t count, size_t least, unsigned wants,
                   const et_options *options, et_error *error);

/* Whether two described dumps both have tokens of one kind, ids or text. Those of the first two dumps are
 * then read and compared. */
bool et_can_compare_tokens(const et_dump *a, const et_dump *b);

/* As et_scan_run. Dumps of tools that differ in their first token are shifted to fit. Any other that do not
 * fit are refused, with the keys that would align them if there are any. */
int et_paired_run(et_paired *paired, const et_pass *pass, et_error *error);

/* The findings of each dump, and any shift. */
void et_paired_say(const et_paired *paired, et_result *result);

/* et_say_intervals for the last pass. */
void et_paired_say_intervals(const et_paired *paired, et_result *result);

void et_paired_close(et_paired *paired);

#endif
