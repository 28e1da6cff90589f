/* Which runs compete on the leaderboard, and in what protocol. */
#ifndef ET_ANALYSIS_REPORT_COMPETING_H
#define ET_ANALYSIS_REPORT_COMPETING_H

#include "analysis/report/roster.h"

#include <stdlib.h>

/* The run's protocol, with ET_WINDOW_FULL for a window that is only the length of the longest document. */
static inline et_run_protocol et_asked_protocol(const et_entrant *run)
{
    et_run_protocol protocol = run->protocol;
    if (protocol.is_whole_prefix)
        protocol.window = protocol.stride = ET_WINDOW_FULL;
    return protocol;
}

static inline int64_t et_window_of(const et_entrant *run)
{
    return et_asked_protocol(run).window;
}

static inline bool et_are_scored_alike(const et_entrant *a, const et_entrant *b)
{
    return et_is_same_protocol(et_asked_protocol(a), et_asked_protocol(b));
}

static inline bool et_competes(const et_entrant *run)
{
    return run->place.contender != ET_NO_CONTENDER && run->has_protocol && et_is_comparable(run);
}

/* Whether it is the first of its model's runs that have a protocol and compare with the baseline. It then
 * stands for one seed of its contender. */
static inline bool et_stands_for_seed(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *earlier = roster->at; earlier < run; earlier++)
        if (earlier->model == run->model && et_competes(earlier))
            return false;
    return et_competes(run);
}

static inline bool et_competes_for(const et_entrant *run, size_t contender)
{
    return et_competes(run) && run->place.contender == contender;
}

/* Whether a's window is nearer than b's to the one wanted, or is as near and slides less. */
static inline bool et_is_nearer(et_run_protocol a, et_run_protocol b, int64_t window)
{
    int64_t a_gap = llabs(a.window - window), b_gap = llabs(b.window - window);
    return a_gap != b_gap ? a_gap < b_gap : a.stride > b.stride;
}

#endif
