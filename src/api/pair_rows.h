/* The table of paired tokens: a row for each token that a split's baseline and candidate both score. */
#ifndef ET_API_PAIR_ROWS_H
#define ET_API_PAIR_ROWS_H

#include "analysis/split/split.h"
#include "analysis/tokens/joined_text.h"
#include "api/sheet.h"

typedef struct et_pair_writer {
    et_sheet_writer writer;
    const et_split *split;
    et_token_text text;
    et_whole_ids whole_ids;
    bool has_domains, has_ids;

    /* For frames whose rows are made in merge. */
    et_text_carry carry;
    void *block;
} et_pair_writer;

/* Adds a writer beside the split, which has not run yet. It starts once the split is done, so it makes no
 * guess and a pipe can take its rows. path may be NULL if the caller gives the sheet a receiver. */
et_pair_writer *et_add_pair_writer(const et_split *split, const et_target *target, const char *path,
                                   et_error *error);

#endif
