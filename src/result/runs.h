/* What every result says about its runs. Lists of names are by the dumps' numbers in the scan. */
#ifndef ET_RESULT_RUNS_H
#define ET_RESULT_RUNS_H

#include "analysis/common/loss_unit.h"
#include "analysis/common/models.h"
#include "result/estimates.h"
#include "scan/scan.h"
#include "scores/names.h"

static inline const char *et_run_name(const et_name *names, const et_run *run)
{
    return names[run->number].text;
}

/* The name of the model whose runs an accumulator has. That is its longest run's model=, if no other dump of
 * those shown has it. Else it is that run's name, or the first run's if they differ only by window. */
const char *et_model_name(const et_accumulator *model, const et_name *names, et_dump_list shown);

/* Tells the user of scores that were dropped or repeated, and what the format is known to lack. */
void et_say_findings(et_result *result, const char *name, const et_run *run);

/* The findings of each of an accumulator's runs, and any shift that paired them. */
void et_say_runs(et_result *result, const et_accumulator *accumulator, const et_name *names);

/* Tells in the verdict if many tokens of either of the first two runs are not among those paired. */
void et_say_unpaired(et_result *result, const et_accumulator *pair, double paired, const et_name *names);

/* How much text a run covers, in tokens or in bytes. */
typedef struct et_covered {
    const et_run *run;
    double size;
    double slack; /* what another tool might add by scoring each window's first token */
} et_covered;

/* Runs that are shown side by side, each described whole. It starts zeroed, but for the unit. */
typedef struct et_texts_covered {
    et_loss_unit unit;
    et_covered first, unlike; /* the second is the earliest that covers other text than the first */
} et_texts_covered;

/* From the divisor (et_divisor_of) of that many tokens. */
static inline double et_token_size(et_loss_unit unit, double divisor, double tokens)
{
    return unit == ET_BITS_PER_BYTE ? divisor / M_LN2 / tokens : 1;
}

/* token_size is 1, or in bits per byte the mean bytes of the run's tokens. */
void et_note_coverage(et_texts_covered *coverage, const et_run *run, double token_size);

/* Warns if the runs evidently cover different text. As a finding, that reaches those who save only a figure.
 */
void et_say_coverage(et_result *result, const et_texts_covered *coverage, const et_name *names);

/* Says what the intervals rest on, as a note and for the methods. */
void et_say_intervals(et_result *result, const et_groups *groups, double confidence);

/* NaN, which is null in a table, for 0. */
static inline double et_unless_zero(int64_t number)
{
    return number ? (double)number : NAN;
}

#endif
