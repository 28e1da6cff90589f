/* The words for a unit. Every column, axis and sentence that shows a loss or a gain takes them from here. */
#ifndef ET_RESULT_UNIT_H
#define ET_RESULT_UNIT_H

#include "analysis/common/loss_unit.h"
#include "result/estimates.h"

typedef struct et_unit_words {
    const char *key;                   /* in JSON and CSV, for a gain: "nats" */
    const char *loss_key;              /* likewise for a loss: "nll" */
    const char *side_keys[2];          /* likewise for a baseline's and a candidate's: "baseline_nll" */
    const char *name;                  /* after a number, and over a column: "nats" */
    const char *loss_axis, *gain_axis; /* "Loss (nats)" */
} et_unit_words;

const et_unit_words *et_words_for(et_loss_unit unit);

/* As ET_ESTIMATE_COLUMNS, with a key that is chosen at run time. */
// clang-format off
#define ET_COLUMNS_KEYED(key, label) \
    {key, label, ET_NATS}, {"se", NULL, ET_NATS}, {"low", "interval", ET_LOW}, {"high", "", ET_HIGH}
// clang-format on

#endif
