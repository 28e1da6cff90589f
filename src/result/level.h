/* How people read a mean loss: as a perplexity, or in bits per byte as it is. */
#ifndef ET_RESULT_LEVEL_H
#define ET_RESULT_LEVEL_H

#include "result/unit.h"

typedef struct et_level {
    const char *key;          /* in JSON and CSV: "ppl" */
    const char *name, *title; /* "perplexity", and the same to start a line */
    et_kind kind;
    int decimals; /* in a sentence */
    bool is_exponential;
} et_level;

const et_level *et_level_for(et_loss_unit unit);

static inline et_estimate et_as_level(const et_level *level, et_estimate loss)
{
    return level->is_exponential ? et_perplexity(loss) : loss;
}

/* A key that is chosen at run time, inside an object of the JSON: "early.nats". */
et_phrase et_nested_key(const char *object, const char *key);

/* The columns of a gain in such an object. */
// clang-format off
#define ET_NESTED_COLUMNS(object, key, label) \
    {key, label, ET_NATS}, {object ".se", NULL, ET_NATS}, \
    {object ".low", "interval", ET_LOW}, {object ".high", "", ET_HIGH}
// clang-format on

#endif
