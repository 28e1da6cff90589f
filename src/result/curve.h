/* Loss by context as tables and a figure. */
#ifndef ET_RESULT_CURVE_H
#define ET_RESULT_CURVE_H

#include "analysis/curve.h"
#include "result/runs.h"

/* ticked is the metadata of a run whose ALiBi heads get ticks on the figure, or NULL. */
et_result *et_present_curves(const et_loss_curve *const *curves, size_t count, const et_name *names,
                             const et_metadata *ticked);

#endif
