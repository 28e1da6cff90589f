/* What the name of a column, dataset or JSON member says of the field that it holds.
 *
 * Names are compared without regard to letter case, spaces, '_', '-' and '.'.
 */
#ifndef ET_SCORES_COLUMN_NAMES_H
#define ET_SCORES_COLUMN_NAMES_H

#include "scores/keys.h"

/* Names that mean a field only where the column's type or shape bears that out. */
#define ET_NUMBERED_TOKENS "labels targets"
#define ET_OFFSETS "offsets docoffsets cuseqlens"

/* A name as it is compared. */
typedef struct et_folded_name {
    char text[ET_NAME_SIZE];
    et_unit unit; /* from an ending, as in "loss (bits)" */
} et_folded_name;

et_folded_name et_fold_name(const char *name);
bool et_are_same_name(const char *first, const char *second);

/* Whether a name is one of the words, which are in lower case and have spaces between. */
bool et_is_among(const char *name, const char *words);

/* The name's place among the field's usual ones, from 1; else 0. */
int et_spelling_rank(const et_folded_name *name, et_field field);

/* The field that a name usually means, or ET_FIELDS. */
et_field et_usual_field(const char *name);

/* Some names say what they mean only by their place. */
const char *et_meant_name(const et_candidate *column);

/* Whether a column of this name could hold the scores, or another field. */
et_name_kind et_classify_name(const char *name, const et_keys *keys);

/* Whether a key such as doc=none leaves the field out. */
bool et_is_left_out(const et_keys *keys, et_field field);

/* Whether a key gives the name to a field other than the scores. */
bool et_is_named_for_another_field(const char *name, const et_keys *keys);

#endif
