/* The passages that gain most and lose most, as quotes and tables. No other part of a result has token text.
 */
#ifndef ET_RESULT_EXCERPTS_H
#define ET_RESULT_EXCERPTS_H

#include "analysis/tokens/excerpts.h"
#include "result/result.h"

/* If the gains have no excerpts, this only says how to get them. */
void et_show_excerpts(et_result *result, const et_gains *gains);

#endif
