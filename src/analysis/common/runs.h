/* What every analysis says about its dumps: their protocols and what was found in them. */
#ifndef ET_ANALYSIS_COMMON_RUNS_H
#define ET_ANALYSIS_COMMON_RUNS_H

#include "analysis/common/estimates.h"
#include "analysis/common/names.h"
#include "scan/scan.h"

/* The protocol of a dump's selected scores. */
typedef struct et_run_protocol {
    int64_t window, stride; /* 0 where unknown; window is the largest context that it allows */
    bool has_slid;          /* some document outlasts the window */
    char text[96];
} et_run_protocol;

et_run_protocol et_protocol_of(const et_dump *dump, const et_facts *facts);

/* Refuses at=all for an analysis that pairs tokens. needer completes "... needs one", as in "a split". */
int et_require_one_score(et_dump *const *dumps, size_t count, const char *needer, et_error *error);

/* Whether a model= is the word for a side: "baseline" for 0 and "candidate" for 1. */
bool et_names_side(const char *model, size_t side);

/* Tells the user of scores that were dropped or repeated, and what the format is known to lack. */
void et_say_findings(et_result *result, const char *name, const et_dump *dump, const et_facts *facts);

/* Says what the intervals rest on, as a note and for the methods. */
void et_say_intervals(et_result *result, const et_groups *groups, double confidence);

/* NaN, which is null in a table, for 0. */
static inline double et_unless_zero(int64_t number)
{
    return number ? (double)number : NAN;
}

#endif
