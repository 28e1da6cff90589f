#include "analysis/gate/gate.h"

#include "analysis/split/splitter.h"

static bool has_limit(const et_gate_options *options, et_check_kind first, et_check_kind last)
{
    for (et_check_kind kind = first; kind <= last; kind++)
        if (!isnan(options->limits[kind]))
            return true;
    return false;
}

int et_run_gate(et_scan *scan, const et_gate_options *options, et_judgement *judgement, et_error *error)
{
    *judgement = (et_judgement){0};
    if (has_limit(options, ET_MIN_LONG_RANGE, ET_MAX_EARLY_SHARE) &&
        !(judgement->split = et_add_split(scan, et_every_dump(scan), &options->split, error)))
        return -1;
    et_change_options change = {options->split.bins, options->split.confidence};
    if (has_limit(options, ET_MAX_INCREASE, ET_MAX_DECREASE) &&
        !(judgement->change = et_add_change(scan, 0, 1, &change, error)))
        return -1;
    if (et_scan_run(scan, error))
        return -1;
    et_judge(judgement, options->limits);
    return 0;
}
