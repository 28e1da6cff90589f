/* Which of a report's runs make each row of its leaderboard.
 *
 * A contender is a model together with its other training seeds. A series of checkpoints enters by its last.
 */
#ifndef ET_ANALYSIS_REPORT_CONTENDERS_H
#define ET_ANALYSIS_REPORT_CONTENDERS_H

#include "analysis/report/competing.h"

/* Sets each run's place on the leaderboard, in a roster that is otherwise cast. No run has one if there is
 * only one contender, or no more than the comparison shows. horizon is that of --horizon, or 0. */
void et_cast_contenders(et_roster *roster, int64_t horizon);

/* Whether the leaderboard says more of these runs than the comparison of two of them does. */
bool et_leaderboard_leads(const et_roster *roster, et_pairing pairing);

#endif
