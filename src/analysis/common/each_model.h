/* Running an analysis once for each model among the dumps. */
#ifndef ET_ANALYSIS_COMMON_EACH_MODEL_H
#define ET_ANALYSIS_COMMON_EACH_MODEL_H

#include "analysis/common/runs.h"

/* Gets one model's dumps and their names. Anything but 0 is a failure, which ends the visits. */
typedef int et_model_visitor(void *user, const char *model, et_dump *const *dumps, const et_name *names,
                             size_t count, const et_options *options, et_error *error);

/* Refuses a dump without context. */
int et_visit_models(et_dump *const *dumps, size_t count, const et_options *options, et_model_visitor *visit,
                    void *user, et_error *error);

#endif
