/* Early and late loss by training step, as a table and a figure. */
#ifndef ET_RESULT_CHECKPOINTS_H
#define ET_RESULT_CHECKPOINTS_H

#include "analysis/report/report.h"
#include "result/result.h"

/* For a report that has some. NULL when memory is short. */
et_result *et_present_checkpoints(const et_full_report *report);

#endif
