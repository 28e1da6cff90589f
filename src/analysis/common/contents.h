/* Pairing two runs' documents by their tokens, where their ids do not. */
#ifndef ET_ANALYSIS_COMMON_CONTENTS_H
#define ET_ANALYSIS_COMMON_CONTENTS_H

#include "scan/accumulator.h"
#include "scores/aliases.h"

/* Fills zeroed aliases, which give the second run's documents the ids that the same tokens have in the first.
 * They stay empty unless that changes some id and pairs most documents of the run that has fewer. */
int et_pair_by_content(const et_accumulator *pair, et_aliases *aliases, et_error *error);

#endif
