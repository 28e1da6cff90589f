/* Which columns hold the fields other than the scores (scores/lead.h). */
#ifndef ET_SCORES_CHOICE_H
#define ET_SCORES_CHOICE_H

#include "scores/chooser.h"

/* Once it is known how each column fits the scores. */
int et_choose_other_fields(et_chooser *chooser, const et_lead *lead, et_error *error);

/* Whether a column has the shape and the type for a field. */
bool et_column_fits(const et_offer *offer, const et_candidate *column, et_field field);

#endif
