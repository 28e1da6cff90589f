/* ALiBi's slopes as a table and a figure, and as ticks on other figures. */
#ifndef ET_RESULT_SLOPES_H
#define ET_RESULT_SLOPES_H

#include "analysis/slopes.h"
#include "result/result.h"

et_result *et_present_slopes(et_head_slopes slopes, et_slope_options options);

/* For a report, on a run whose metadata has slopes (et_slopes_of). It says whose they are. */
et_result *et_present_run_slopes(const et_metadata *metadata, const char *name, et_slope_options options);

/* If the metadata has slopes, ticks the distance that halves each head's attention on a figure whose x is
 * context, and returns true. */
bool et_mark_head_reach(et_figure *figure, const et_metadata *metadata);

#endif
