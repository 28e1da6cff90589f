/* How a report splits one run's gain over the baseline. */
#ifndef ET_ANALYSIS_REPORT_MATCHUP_H
#define ET_ANALYSIS_REPORT_MATCHUP_H

#include "analysis/report/queue.h"
#include "analysis/report/roster.h"

typedef struct et_matchup {
    et_dump_list dumps;
    et_split_options options;
    et_memory_cost cost;
} et_matchup;

/* The list of dumps lies in room, which has space for all. */
et_matchup et_match_with_baseline(const et_roster *roster, const et_entrant *rival,
                                  const et_split_options *options, size_t *room);

/* Of a split of those dumps in which some context passes the horizon. */
et_memory_cost et_cost_of_long_split(const et_roster *roster, et_dump_list dumps);

#endif
