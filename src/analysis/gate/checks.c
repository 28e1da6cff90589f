#include "analysis/gate/checks.h"

#define MOST_UNPAIRED 0.01

/* An interval that is not known lacks evidence. */
static et_outcome judge_at_most(et_estimate estimate, double limit)
{
    if (estimate.high <= limit)
        return ET_PASSED;
    return estimate.low > limit ? ET_FAILED : ET_LACKS_EVIDENCE;
}

static et_gate_check at_most(et_check_kind kind, et_estimate estimate, double limit)
{
    return (et_gate_check){kind, judge_at_most(estimate, limit), estimate, limit};
}

static et_gate_check at_least(et_check_kind kind, et_estimate estimate, double limit)
{
    et_estimate negated = {.low = -estimate.high, .high = -estimate.low};
    return (et_gate_check){kind, judge_at_most(negated, -limit), estimate, limit};
}

et_outcome et_judge_bin(const et_change_bin *bin, double limit)
{
    return judge_at_most(et_relative_change(bin->rise), limit);
}

static et_gate_check check_bins(et_judgement *judgement, double limit)
{
    const et_change *change = judgement->change;
    const et_change_bin *end = change->bins.at + change->bins.count, *worst = NULL;
    et_outcome outcome = judgement->tokens ? ET_PASSED : ET_LACKS_EVIDENCE;
    for (const et_change_bin *bin = change->bins.at; bin < end; bin++)
        outcome = et_worse_outcome(outcome, et_judge_bin(bin, limit));
    for (const et_change_bin *bin = change->bins.at; bin < end; bin++)
        if (bin->tokens && et_judge_bin(bin, limit) == outcome &&
            (!worst || bin->rise.value > worst->rise.value))
            worst = bin;
    judgement->worst_bin = worst;
    return (et_gate_check){ET_MAX_BIN_INCREASE, outcome,
                           worst ? et_relative_change(worst->rise) : ET_NO_ESTIMATE, limit};
}

static et_gate_check check_decrease(et_judgement *judgement, double limit)
{
    et_estimate change = et_relative_change(judgement->change->whole.rise);
    et_gate_check check = at_least(ET_MAX_DECREASE, change, -limit);
    judgement->suspects_gain = check.outcome != ET_PASSED && change.value < 0;
    return check;
}

/* No gate decides on a term that a model of the loss had to supply. */
static et_estimate observed_long_range(const et_terms *terms)
{
    return terms->standings[ET_LONG_RANGE] <= ET_SAMPLED ? terms->nats[ET_LONG_RANGE] : ET_NO_ESTIMATE;
}

/* As a share of a loss, early-token avoidance would be negative and pass, so there must be a gain. */
static et_estimate observed_early_share(const et_terms *terms)
{
    bool has_gain = terms->total.low > 0;
    return has_gain && terms->standings[ET_EARLY] <= ET_SAMPLED ? terms->shares[ET_EARLY] : ET_NO_ESTIMATE;
}

static et_gate_check check_limit(et_judgement *judgement, et_check_kind kind, double limit)
{
    switch (kind) {
    case ET_MAX_INCREASE:
        return at_most(kind, et_relative_change(judgement->change->whole.rise), limit);
    case ET_MAX_BIN_INCREASE:
        return check_bins(judgement, limit);
    case ET_MAX_DECREASE:
        return check_decrease(judgement, limit);
    case ET_MIN_LONG_RANGE:
        return at_least(kind, observed_long_range(&judgement->split->terms), limit);
    default:
        return at_most(kind, observed_early_share(&judgement->split->terms), limit);
    }
}

static et_gate_check check_coverage(const et_judgement *judgement)
{
    double scored = (double)judgement->pair->runs[0].facts.selected;
    et_estimate unpaired = ET_NO_ESTIMATE;
    unpaired.value = (scored - judgement->tokens) / scored;
    et_outcome outcome = unpaired.value <= MOST_UNPAIRED ? ET_PASSED : ET_LACKS_EVIDENCE;
    return (et_gate_check){ET_COVERAGE, outcome, unpaired, MOST_UNPAIRED};
}

void et_judge(et_judgement *judgement, const double limits[ET_LIMITS])
{
    judgement->pair = judgement->split ? &judgement->split->base : &judgement->change->base;
    judgement->tokens = judgement->split ? judgement->split->tokens : judgement->change->whole.tokens;
    for (size_t kind = 0; kind < ET_LIMITS; kind++)
        if (!isnan(limits[kind]))
            judgement->checks[judgement->check_count++] = check_limit(judgement, kind, limits[kind]);
    judgement->checks[judgement->check_count++] = check_coverage(judgement);
    for (size_t i = 0; i < judgement->check_count; i++)
        judgement->outcome = et_worse_outcome(judgement->outcome, judgement->checks[i].outcome);
}
