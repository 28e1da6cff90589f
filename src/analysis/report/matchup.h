/* How a report splits one run's gain over the baseline. */
#ifndef ET_ANALYSIS_REPORT_MATCHUP_H
#define ET_ANALYSIS_REPORT_MATCHUP_H

#include "analysis/common/models.h"
#include "analysis/report/roster.h"
#include "analysis/split/split.h"

typedef struct et_matchup {
    et_dump_list dumps;
    et_split_options options;
    bool is_long; /* some context may pass the horizon */
} et_matchup;

/* The list of dumps lies in room, which has space for all. */
et_matchup et_match_with_baseline(const et_roster *roster, const et_models *models, const et_entrant *rival,
                                  const et_split_options *options, size_t *room);

#endif
