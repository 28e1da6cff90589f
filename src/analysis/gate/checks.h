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
    /* This is always made. */
    ET_COVERAGE
} et_check_kind;

/* How many kinds take a limit from the user. */
enum { ET_LIMITS = ET_COVERAGE };

typedef struct et_gate_check {
    et_check_kind kind;
    et_outcome outcome;
    et_estimate estimate; /* in the limit's unit: a fraction, or a loss in the judgement's unit */
    double limit;         /* negative for a decrease */
} et_gate_check;

typedef struct et_judgement {
    /* What it rests on. */
    const et_change *change;    /* NULL if no check needs it */
    const et_split *split;      /* likewise */
    const et_accumulator *pair; /* one of those; its first runs are the baseline and the candidate */
    double tokens;              /* that they share */
    et_loss_unit unit;
    const et_common_text *text; /* that they are paired by if their tokenizers differ; else NULL */
    const et_missing *pattern;  /* in the few scores that one of them lacks, or NULL if there is none */

    et_gate_check checks[ET_LIMITS + 1];
    size_t check_count;
    const et_change_bin *worst_bin; /* of those with tokens that decide the check of bins, or NULL */
    bool suspects_gain;             /* perplexity fell, and perhaps by more than it may */
    et_outcome outcome;
} et_judgement;

/* The share of a side's tokens, or across tokenizers of its bytes, that are not compared. */
double et_uncovered_share(const et_judgement *judgement, size_t side);

/* Fills in a judgement from what it rests on. A limit is NaN if its check was not asked for. */
void et_judge(et_judgement *judgement, const double limits[ET_LIMITS]);

#endif
