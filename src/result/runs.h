/* What every result says about its runs. Lists of names are by the dumps' numbers in the scan. */
#ifndef ET_RESULT_RUNS_H
#define ET_RESULT_RUNS_H

#include "analysis/common/models.h"
#include "result/estimates.h"
#include "scan/scan.h"
#include "scores/names.h"

static inline const char *et_run_name(const et_name *names, const et_run *run)
{
    return names[run->number].text;
}

/* The name of the model that those dumps are: its metadata's if no other dump of those shown
 * has that, and else its first run's. */
const char *et_model_name(const et_scan *scan, const et_name *names, et_dump_list model, et_dump_list shown);

/* Tells the user of scores that were dropped or repeated, and what the format is known to lack. */
void et_say_findings(et_result *result, const char *name, const et_run *run);

/* The findings of each of an accumulator's runs, and any shift that paired them. */
void et_say_runs(et_result *result, const et_accumulator *accumulator, const et_name *names);

/* Tells in the verdict if many tokens of either of the first two runs are not among those paired. */
void et_say_unpaired(et_result *result, const et_accumulator *pair, double paired, const et_name *names);

/* Says what the intervals rest on, as a note and for the methods. */
void et_say_intervals(et_result *result, const et_groups *groups, double confidence);

/* NaN, which is null in a table, for 0. */
static inline double et_unless_zero(int64_t number)
{
    return number ? (double)number : NAN;
}

#endif
