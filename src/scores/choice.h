/* Which column, dataset or key holds which field. */
#ifndef ET_SCORES_CHOICE_H
#define ET_SCORES_CHOICE_H

#include "formats/reader.h"

/* The field that a name usually means, or ET_FIELDS. Letter case, spaces, '_', '-' and '.' are ignored. */
et_field et_usual_field(const char *name);

/* Whether name holds the scores, by the user's keys or its spelling. */
bool et_names_value(const char *name, const et_keys *keys);

/* The unit of the scores, if this attribute of a file states it; else 0. */
et_unit et_stated_unit(const char *key, const char *value);

/* Sets chosen[field] to an index into names, or -1, and fills info's has, source and scale. The user's keys
 * win over spellings. Exactly one of nll and logprob is chosen, and its index is returned. Values that have
 * no name, as in a .npy file, are passed as the one name "". A key such as doc=none leaves a field out. */
int et_choose_fields(const char *const *names, size_t count, const et_keys *keys, int chosen[ET_FIELDS],
                     et_info *info, et_error *error);

#endif
