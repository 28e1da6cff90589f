/* Models' reach as tables, figures and sentences. */
#ifndef ET_RESULT_REACH_H
#define ET_RESULT_REACH_H

#include "analysis/reach/reach.h"
#include "result/runs.h"

/* shown lists the dumps of all the models. is_new_tokenizer says which have another tokenizer than the model
 * before, and so start new figures; it is NULL if none has. */
et_result *et_present_reach(const et_model_reach *const *models, size_t count, et_dump_list shown,
                            const bool *is_new_tokenizer, const et_name *names);

#endif
