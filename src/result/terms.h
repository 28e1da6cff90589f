/* The terms of a split as a table and a waterfall, and the words for them. */
#ifndef ET_RESULT_TERMS_H
#define ET_RESULT_TERMS_H

#include "analysis/split/terms.h"
#include "result/unit.h"

/* As results spell them. */
const char *et_term_name(et_term term);
const char *et_standing_name(et_standing standing);

/* The terms in the order in which results list them. */
extern const et_term et_shown_terms[ET_TERMS];

// clang-format off
#define ET_TERM_COLUMNS(unit) \
    ET_KEYED_COLUMNS("", et_words_for(unit)->key, et_words_for(unit)->name, ET_NATS), \
    {"share", "share", ET_SHARE}, {"share_low", NULL, ET_SHARE}, {"share_high", NULL, ET_SHARE}
#define ET_TERM_CELLS(nats, share) ET_ESTIMATE_CELLS(nats), ET_INTERVAL_CELLS(share)
// clang-format on

/* The table "terms" and the figure "split". */
void et_add_terms(et_result *result, const et_terms *terms);

#endif
