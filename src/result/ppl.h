/* Perplexities as tables. */
#ifndef ET_RESULT_PPL_H
#define ET_RESULT_PPL_H

#include "analysis/ppl.h"
#include "result/runs.h"

et_result *et_present_ppl(const et_run_loss *const *runs, size_t count, const et_name *names);

#endif
