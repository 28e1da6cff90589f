#include "analysis/split/advice.h"

#include "analysis/common/sample.h"

int64_t et_measuring_stride(int64_t horizon, int64_t spacing)
{
    int64_t most = et_fine_stride(horizon), best = spacing ? 1 : most;
    for (int64_t divisor = 1; divisor * divisor <= spacing && divisor <= most; divisor++)
        if (spacing % divisor == 0)
            best = ET_MAX(best, spacing / divisor <= most ? spacing / divisor : divisor);
    return best;
}

double et_sample_cost(int64_t window)
{
    return (double)window / (double)(et_fine_stride(window) * ET_ONE_WINDOW_IN);
}

/* A sample must reach several documents, or blocks of a lone one, and start in every eighth of the horizon.
 */
static bool may_sample(const et_split *split, int64_t horizon)
{
    enum { LEAST_HORIZONS = 2 * ET_ONE_WINDOW_IN };
    bool has_groups = split->documents == 1 || split->documents >= ET_LEAST_GROUPS;
    return has_groups && split->tokens >= LEAST_HORIZONS * (double)horizon;
}

static bool is_missing(const et_terms *terms, et_term term)
{
    return !et_is_observed(terms->standings[term]) && terms->standings[term] != ET_UNTESTED;
}

/* The candidate is needed at each of the baseline's contexts that is short of the horizon. */
static et_advised_run advise_candidate(const et_run *baseline, const et_terms *terms)
{
    const et_facts *facts = &baseline->facts;
    const et_keys *keys = &baseline->dump->keys;
    int64_t horizon = terms->horizon, spacing = keys->at_window ? keys->at_stride : facts->spacing;
    bool may_repeat_baseline =
        !is_missing(terms, ET_LONG_RANGE) && facts->selected_largest <= horizon && spacing;
    if (may_repeat_baseline) /* whose spacing exceeds its largest context if its windows skip a token */
        return (et_advised_run){ET_OF_CANDIDATE, ET_MAX(facts->selected_largest, spacing), spacing};
    int64_t stride = et_measuring_stride(horizon, facts->later_least < horizon ? spacing : 0);
    return (et_advised_run){ET_OF_CANDIDATE, horizon, stride};
}

et_advice et_advise(const et_split *split, const et_terms *terms)
{
    int64_t horizon = terms->horizon, loose = et_fine_stride(horizon);
    bool is_one = et_are_one_model(split->roles), lacks_baseline = is_missing(terms, ET_BASELINE_BEYOND);
    bool lacks_candidate = is_missing(terms, ET_EARLY) || is_missing(terms, ET_LONG_RANGE) ||
                           (is_missing(terms, ET_MODEL) && !lacks_baseline);
    et_advice advice = {.may_sample = may_sample(split, horizon)};
    if (is_one && (lacks_baseline || is_missing(terms, ET_LONG_RANGE)))
        advice.runs[advice.count++] = (et_advised_run){ET_OF_CANDIDATE, horizon, loose};
    else if (lacks_candidate)
        advice.runs[advice.count++] = advise_candidate(&split->base.runs[0], terms);
    if (lacks_baseline && !is_one)
        advice.runs[advice.count++] = (et_advised_run){ET_OF_BASELINE, horizon, loose};
    return advice;
}
