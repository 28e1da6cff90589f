/* Why two runs do not seem to be on one text. Each remedy is tried on their start, in a scan of its own. */
#ifndef ET_ANALYSIS_COMMON_MISFIT_H
#define ET_ANALYSIS_COMMON_MISFIT_H

#include "analysis/common/agreement.h"

/* How far the second run must move to agree with the first, or 0 if no small move helps. */
int64_t et_find_move(const et_agreeing *pair);

typedef struct et_remedied_pair {
    char text[sizeof(((et_error *)NULL)->remedy)];
} et_remedied_pair;

/* Whether they agree under some tools' protocols. If so, writes the two dumps as the user would give them. */
bool et_find_presets(const et_agreeing *pair, et_remedied_pair *dumps);

/* Whether two matrices of unlike width, with no ids, agree once each row is taken for a document. */
bool et_agree_as_documents(const et_agreeing *pair);

#endif
