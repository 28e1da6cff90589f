/* The checks of one candidate. */
#ifndef ET_ANALYSIS_GATE_CHECKS_H
#define ET_ANALYSIS_GATE_CHECKS_H

#include "analysis/gate/change.h"
#include "analysis/gate/pattern.h"
#include "analysis/split/split.h"

typedef enum et_check_kind {
    /* These limit the change in perplexity, or in bits per byte. */
    ET_MAX_INCREASE,
    ET_MAX_BIN_INCREASE,
    ET_MAX_DECREASE,
    /* These limit the split. */
    ET_MIN_LONG_RANGE,
    ET_MAX_EARLY_SHARE,
    /* These limit the candidate's measures. */
    ET_MAX_KL,
    ET_MAX_BIN_KL,
    ET_MIN_AGREEMENT,
    ET_MIN_BIN_AGREEMENT,
    /* This is made whenever there is a baseline, or a lone dump has dropped scores. */
    ET_COVERAGE
} et_check_kind;

/* How many kinds take a limit from the user. */
enum { ET_LIMITS = ET_COVERAGE };

/* The measure that a check limits, or 0. */
static inline et_field et_measure_of_check(et_check_kind kind)
{
    if (kind == ET_MAX_KL || kind == ET_MAX_BIN_KL)
        return ET_FIELD_KL;
    return kind == ET_MIN_AGREEMENT || kind == ET_MIN_BIN_AGREEMENT ? ET_FIELD_AGREE : 0;
}

typedef struct et_gate_check {
    et_check_kind kind;
    et_outcome outcome;
    et_estimate estimate; /* in the limit's unit: a fraction, a loss in the judgement's unit, or a measure */
    double limit;         /* negative for a decrease */
    const et_change_bin *worst_bin; /* of those with tokens that decide a check of bins, or NULL */
} et_gate_check;

typedef struct et_judgement {
    /* What it rests on. */
    const et_change *change;         /* NULL if no check needs it */
    const et_split *split;           /* likewise */
    const et_change *kl, *agreement; /* likewise, or if the candidate lacks the measure or the tokenizer */
    const et_accumulator *pair;      /* the split or the change; its runs begin baseline, candidate */
    double tokens;                   /* that they share */
    et_loss_unit unit;
    const et_common_text *text; /* that they are paired by if their tokenizers differ; else NULL */
    const et_missing *pattern;  /* in the few scores that one of them lacks, or NULL if there is none */

    et_gate_check checks[ET_LIMITS + 1];
    size_t check_count;
    bool suspects_gain; /* perplexity fell, and perhaps by more than it may */
    et_outcome outcome;
} et_judgement;

/* A lone dump is paired with itself. */
static inline bool et_has_baseline(const et_judgement *judgement)
{
    return judgement->pair->runs[0].number != judgement->pair->runs[1].number;
}

static inline const et_change *et_change_of_check(const et_judgement *judgement, et_check_kind kind)
{
    et_field measure = et_measure_of_check(kind);
    if (!measure)
        return judgement->change;
    return measure == ET_FIELD_KL ? judgement->kl : judgement->agreement;
}

/* The share of a side's tokens, or across tokenizers of its bytes, that are not compared. */
double et_uncovered_share(const et_judgement *judgement, size_t side);

/* Fills in a judgement from what it rests on. A limit is NaN if its check was not asked for. */
void et_judge(et_judgement *judgement, const double limits[ET_LIMITS]);

#endif
