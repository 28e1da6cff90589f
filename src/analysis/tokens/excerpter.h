/* The accumulator of the excerpts. */
#ifndef ET_ANALYSIS_TOKENS_EXCERPTER_H
#define ET_ANALYSIS_TOKENS_EXCERPTER_H

#include "analysis/tokens/excerpts.h"

/* Gives the gains their excerpts, at most so many of each side. They share the gains' pass, unless that is
 * over or has to be made again. */
const et_excerpts *et_add_excerpts(const et_gains *gains, size_t most, et_error *error);

#endif
