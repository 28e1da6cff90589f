/* Which column, dataset or JSON member holds which field.
 *
 * The user's keys win over spellings, and a key such as doc=none leaves a field out. Names are compared
 * without regard to letter case, spaces, '_', '-' and '.'.
 */
#ifndef ET_SCORES_CHOICE_H
#define ET_SCORES_CHOICE_H

#include "scores/keys.h"

/* Whether a name is one of the words, which are in lower case and have spaces between. */
bool et_is_among(const char *name, const char *words);

/* The field that a name usually means, or ET_FIELDS. */
et_field et_usual_field(const char *name);

/* Whether a column of this name could hold the scores, or another field. */
et_name_kind et_classify_name(const char *name, const et_keys *keys);

bool et_is_left_out(const et_keys *keys, et_field field);

/* The columns of one file, as they are given to fields. */
typedef struct et_chooser {
    const et_keys *keys;
    const et_offer *offer;
    et_candidates columns;

    et_field sign;         /* ET_FIELD_NLL or ET_FIELD_LOGPROB, whichever the scores are */
    int chosen[ET_FIELDS]; /* each field's column, or ET_NO_COLUMN */
} et_chooser;

/* Chooses the scores, which lead. */
int et_choose_scores(et_chooser *chooser, et_lead *lead, et_error *error);

/* Then the other fields, once it is known how each column fits the scores. */
int et_choose_other_fields(et_chooser *chooser, const et_lead *lead, et_error *error);

/* Whether a column has the shape and the type for a field. */
bool et_column_fits(const et_offer *offer, const et_candidate *column, et_field field);

/* From the chosen scores to loss in nats. stated is the unit that the file gives, or 0. */
int et_find_scale(const et_chooser *chooser, et_unit stated, double *scale, et_error *error);

#endif
