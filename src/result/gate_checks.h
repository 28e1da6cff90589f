/* The words for a gate's checks. */
#ifndef ET_RESULT_GATE_CHECKS_H
#define ET_RESULT_GATE_CHECKS_H

#include "analysis/gate/checks.h"
#include "result/phrase.h"

/* For a check with a limit of the user's, this is its option too. */
const char *et_check_name(et_check_kind kind);
const char *et_outcome_name(et_outcome outcome);

/* A sentence that says why one of a judgement's checks has its outcome. */
et_phrase et_explain_check(const et_gate_check *check, const et_judgement *judgement);

#endif
