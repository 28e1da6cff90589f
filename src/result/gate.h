/* A gate's verdict, and the tables that show where a candidate went wrong. */
#ifndef ET_RESULT_GATE_H
#define ET_RESULT_GATE_H

#include "analysis/gate/gate.h"
#include "result/runs.h"

et_result *et_present_gate(const et_judgement *self, const et_gate_options *options, const et_name *runs);

#endif
