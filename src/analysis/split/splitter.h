/* The accumulator of a split. It plans the horizon, which model each run is, and which terms can be measured.
 */
#ifndef ET_ANALYSIS_SPLIT_SPLITTER_H
#define ET_ANALYSIS_SPLIT_SPLITTER_H

#include "analysis/split/split.h"

/* The dumps are the baseline, the candidate, and any that supply their losses at other contexts. */
const et_split *et_add_split(et_scan *scan, et_dump_list dumps, const et_split_options *options,
                             et_error *error);

#endif
