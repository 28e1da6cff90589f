/* Sliding against nonoverlapping perplexity as tables, figures and sentences. */
#ifndef ET_RESULT_WINDOWS_H
#define ET_RESULT_WINDOWS_H

#include "analysis/windows/windows.h"
#include "result/runs.h"

/* shown lists the dumps of all the models. */
et_result *et_present_windows(const et_model_windows *const *models, size_t count, et_dump_list shown,
                              const et_name *names);

#endif
