/* A gate's verdict, and the tables that show where a candidate went wrong. */
#ifndef ET_RESULT_GATE_H
#define ET_RESULT_GATE_H

#include "analysis/gate/gate.h"
#include "result/runs.h"

et_result *et_present_gate(const et_judgements *judgements, double confidence, const et_name *names);

#endif
