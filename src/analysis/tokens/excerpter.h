/* The accumulator of the excerpts. */
#ifndef ET_ANALYSIS_TOKENS_EXCERPTER_H
#define ET_ANALYSIS_TOKENS_EXCERPTER_H

#include "analysis/tokens/excerpts.h"

/* Gives gains that are done their excerpts, at most so many of each side, in one more pass. */
int et_find_excerpts(const et_gains *gains, size_t most, et_error *error);

#endif
