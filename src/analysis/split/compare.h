/* A split as tables, a figure and sentences. */
#ifndef ET_ANALYSIS_SPLIT_COMPARE_H
#define ET_ANALYSIS_SPLIT_COMPARE_H

#include "analysis/split/split.h"

/* The terms in the order in which results list them. */
extern const et_term et_shown_terms[ET_TERMS];

/* The table "terms" and its waterfall. unidentified is the sum of any unidentified terms. */
void et_add_terms(et_result *result, et_estimate total, const et_terms *terms, et_estimate unidentified);

/* The verdict's sentences on the total and on the terms. */
void et_say_split(et_result *result, const char *baseline, const char *candidate, et_estimate total,
                  const et_terms *terms, et_estimate unidentified);

/* Why the split was not tested, what it assumes, and the runs that would measure the rest. */
void et_say_limits(et_result *result, const et_split *split);

/* Two runs that differ in tokenizer, compared in bits per byte over the documents that both scored. NULL,
 * with the error as it was, unless those documents have the same bytes in both. */
et_result *et_compare_bytes(const et_paired *paired, et_error *error);

#endif
