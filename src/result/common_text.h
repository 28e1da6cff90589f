/* What a result says of runs that are paired by their bytes. */
#ifndef ET_RESULT_COMMON_TEXT_H
#define ET_RESULT_COMMON_TEXT_H

#include "analysis/common/common_text.h"
#include "result/runs.h"

/* Says why the unit is bits per byte, and what text was left out. That is in the verdict if it is over 1%. */
void et_say_common_text(et_result *result, const et_common_text *text, const et_name *names);

/* Why a part of the text is left out: "3 documents end at different bytes in the runs". */
et_phrase et_left_out_phrase(const et_common_text *text);

#endif
