/* ALiBi's slopes: a head's attention score is q.k - slope * distance. */
#ifndef ET_ANALYSIS_REACH_SLOPES_H
#define ET_ANALYSIS_REACH_SLOPES_H

#include "result/result.h"
#include "scores/keys.h"

/* If the metadata says ALiBi and gives the heads, ticks the distance that halves each head's attention on a
 * figure whose x is context, and returns true. */
bool et_mark_head_reach(et_figure *figure, const et_metadata *metadata);

#endif
