/* The accumulator of a change. */
#ifndef ET_ANALYSIS_GATE_GATHERER_H
#define ET_ANALYSIS_GATE_GATHERER_H

#include "analysis/gate/change.h"

/* Refuses runs that give any token different contexts, or across tokenizers have different protocols. */
const et_change *et_add_change(et_scan *scan, size_t baseline, size_t candidate,
                               const et_change_options *options, et_error *error);

#endif
