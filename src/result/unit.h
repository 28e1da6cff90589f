/* The words for a unit. Every column, axis and sentence that shows a loss or a gain takes them from here. */
#ifndef ET_RESULT_UNIT_H
#define ET_RESULT_UNIT_H

#include "analysis/common/loss_unit.h"
#include "result/estimates.h"

/* How people read a mean loss: as a perplexity, or in bits per byte as it is. */
typedef struct et_reading {
    const char *key;          /* in JSON and CSV: "ppl" */
    const char *name, *title; /* "perplexity", and the same to start a line */
    et_kind kind;
    int decimals; /* in a sentence */
    bool is_exponential;
} et_reading;

typedef struct et_unit_words {
    const char *key;                   /* in JSON and CSV, for a gain: "nats" */
    const char *side_keys[2];          /* likewise for the two sides' losses: "baseline_nll" */
    const char *name;                  /* after a number, and over a column: "nats" */
    const char *loss_axis, *gain_axis; /* "Loss (nats)" */
    et_reading reading;
} et_unit_words;

const et_unit_words *et_words_for(et_loss_unit unit);

static inline et_estimate et_as_read(const et_unit_words *unit, et_estimate loss)
{
    return unit->reading.is_exponential ? et_perplexity(loss) : loss;
}

#endif
