/* Which of a report's runs make each row of its leaderboard.
 *
 * A contender is a model together with its other training seeds. A series of checkpoints enters by its last.
 */
#ifndef ET_ANALYSIS_REPORT_CONTENDERS_H
#define ET_ANALYSIS_REPORT_CONTENDERS_H

#include "analysis/report/roster.h"

/* Sets each run's place on the leaderboard, in a roster that is otherwise cast. No run has one if there is
 * only one contender, or no more than the comparison shows. horizon is that of --horizon, or 0. */
void et_cast_contenders(et_roster *roster, int64_t horizon);

/* Whether the leaderboard says more of these runs than the comparison of two of them does. */
bool et_leaderboard_leads(const et_roster *roster, et_pairing pairing);

/* Whether it is the first of its model's runs that have a protocol and compare with the baseline. It then
 * stands for one seed of its contender. */
bool et_stands_for_seed(const et_roster *roster, const et_entrant *run);

/* The run's protocol, with ET_WINDOW_FULL for a window that is only the length of the longest document. */
et_run_protocol et_asked_protocol(const et_entrant *run);

#endif
