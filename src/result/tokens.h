/* Where the long-range gain comes from, as tables, figures and sentences. */
#ifndef ET_RESULT_TOKENS_H
#define ET_RESULT_TOKENS_H

#include "analysis/tokens/gains.h"
#include "result/runs.h"

/* Gains that are lacking give a result that only says so. */
et_result *et_present_gains(const et_gains *gains, const et_name *names);

#endif
