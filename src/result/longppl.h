/* LongPPL as tables and sentences. */
#ifndef ET_RESULT_LONGPPL_H
#define ET_RESULT_LONGPPL_H

#include "analysis/tokens/longppl.h"
#include "result/runs.h"

void et_show_longppl(et_result *result, const et_longppl *found, const et_name *names);

#endif
