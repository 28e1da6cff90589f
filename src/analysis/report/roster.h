/* Casting a report's dumps in their parts, and choosing those that each section gets. */
#ifndef ET_ANALYSIS_REPORT_ROSTER_H
#define ET_ANALYSIS_REPORT_ROSTER_H

#include "analysis/report/entrant.h"
#include "scan/scan.h"

/* More lines than this cannot be told apart in a figure. */
enum { ET_MOST_FEATURED = 8 };

/* Whether the baseline and the candidate allow for the order of a shell's wildcard, or are the first two. */
typedef enum et_pairing { ET_PAIR_AUTO, ET_PAIR_FIRST } et_pairing;

/* Completes a roster whose entrants have their protocols and models. It fails as et_compare_texts does. */
int et_cast_roster(et_roster *roster, et_pairing pairing, et_scan *scan, et_error *error);

/* Whether two castings of the same dumps give each the same part. */
bool et_is_same_cast(const et_roster *a, const et_roster *b);

/* By their metadata: the same model and step, with another seed. */
bool et_is_other_seed_of(const et_entrant *run, const et_entrant *main);

static inline bool et_is_replicate_of(const et_entrant *run, const et_entrant *main)
{
    return et_is_other_seed_of(run, main) && et_is_same_protocol(run->protocol, main->protocol);
}

static inline bool et_has_overlap(const et_entrant *run)
{
    return et_is_sliding(run->protocol) || run->dump->keys.at_all;
}

bool et_has_later_checkpoint(const et_roster *roster, const et_entrant *run);

/* Whether the run has a row among those that are compared with the baseline. */
bool et_is_rival(const et_roster *roster, const et_entrant *run);

/* Writes dumps' numbers into room, which has space for all, and returns how many. They are as given, except
 * that a long series comes first, in order of step, and samples last. */
size_t et_choose_runs(const et_roster *roster, bool (*is_wanted)(const et_entrant *run), size_t *room);

#endif
