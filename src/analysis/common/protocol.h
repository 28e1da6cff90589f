/* The protocol that a run's selected scores show, and what analyses require of runs. */
#ifndef ET_ANALYSIS_COMMON_PROTOCOL_H
#define ET_ANALYSIS_COMMON_PROTOCOL_H

#include "scan/run.h"

typedef struct et_run_protocol {
    int64_t window, stride; /* 0 where unknown; window is the largest context that it allows */
    bool has_slid;          /* some document outlasts the window */
    bool is_whole_prefix;   /* no window was asked for, so the window is only the longest document's length */
    bool is_sample;         /* it has only some of a sliding run's windows, with all positions kept */
} et_run_protocol;

et_run_protocol et_protocol_of(const et_run *run);

static inline bool et_is_same_protocol(et_run_protocol a, et_run_protocol b)
{
    return a.window == b.window && a.stride == b.stride && a.is_sample == b.is_sample;
}

static inline bool et_is_sliding(et_run_protocol protocol)
{
    return protocol.stride < protocol.window;
}

/* For errors and results alike: "window 512, stride 64". */
typedef struct et_protocol_name {
    char text[96];
} et_protocol_name;

et_protocol_name et_name_protocol(const et_run *run);

/* Refuses a run whose scores have no context. */
int et_require_context(const et_run *runs, size_t count, et_error *error);

/* Refuses at=all for an analysis that pairs tokens. needer completes "... needs one", as in "a split". */
int et_require_one_score(const et_run *runs, size_t count, const char *needer, et_error *error);

/* For a baseline and a candidate that have been read. Two samples compare, but a sample and a whole run do
 * not. */
int et_require_no_stray_sample(const et_run runs[2], et_error *error);

#endif
