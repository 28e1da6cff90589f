/* LongPPL for runs whose tokenizer is not the evaluator's. Adjacent key tokens merge into spans of bytes, and
 * a run's token counts if it lies wholly in one. */
#ifndef ET_ANALYSIS_TOKENS_KEY_SPANS_H
#define ET_ANALYSIS_TOKENS_KEY_SPANS_H

#include "analysis/tokens/longppl.h"

/* Reads the dumps. The result's own runs are the evaluator's. */
const et_longppl *et_find_longppl_by_bytes(et_scan *scan, const et_longppl_options *options, et_error *error);

#endif
