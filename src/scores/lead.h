/* Which column holds the scores, with what sign and in what unit. */
#ifndef ET_SCORES_LEAD_H
#define ET_SCORES_LEAD_H

#include "scores/chooser.h"

/* The first choice, which starts the chooser afresh. */
int et_choose_scores(et_chooser *chooser, et_lead *lead, et_error *error);

/* From the chosen scores to loss in nats. stated is the unit that the file gives, or 0. */
int et_find_scale(const et_chooser *chooser, et_unit stated, double *scale, et_error *error);

#endif
