/* Perplexities as tables. */
#ifndef ET_RESULT_PPL_H
#define ET_RESULT_PPL_H

#include "analysis/common/loss_unit.h"
#include "analysis/ppl.h"
#include "result/runs.h"

/* unit is that in which the runs compare, and its figures come first. */
et_result *et_present_ppl(const et_run_loss *const *runs, size_t count, et_loss_unit unit,
                          const et_name *names);

#endif
