#include "analysis/gate/checks.h"

#include "analysis/common/same_text.h"

static et_gate_check at_most(et_check_kind kind, et_estimate estimate, double limit)
{
    return (et_gate_check){kind, et_judge_at_most(estimate, limit), estimate, limit, NULL};
}

static et_gate_check at_least(et_check_kind kind, et_estimate estimate, double limit)
{
    return (et_gate_check){kind, et_judge_at_least(estimate, limit), estimate, limit, NULL};
}

static et_gate_check check_bins(et_check_kind kind, const et_change *change, double limit)
{
    const et_change_bin *end = change->bins.at + change->bins.count, *worst = NULL;
    et_outcome outcome = change->whole.tokens ? ET_PASSED : ET_LACKS_EVIDENCE;
    for (const et_change_bin *bin = change->bins.at; bin < end; bin++)
        outcome = et_worse_outcome(outcome, bin->outcome);
    for (const et_change_bin *bin = change->bins.at; bin < end; bin++)
        if (bin->tokens && bin->outcome == outcome &&
            (!worst || et_is_worse(change, bin->change.value, worst->change.value)))
            worst = bin;
    return (et_gate_check){kind, outcome, worst ? worst->change : ET_NO_ESTIMATE, limit, worst};
}

static et_gate_check check_decrease(et_judgement *judgement, double limit)
{
    et_estimate change = judgement->change->whole.change;
    et_gate_check check = at_least(ET_MAX_DECREASE, change, -limit);
    judgement->suspects_gain = check.outcome != ET_PASSED && change.value < 0;
    return check;
}

/* No gate decides on a term that a model of the loss had to supply. */
static et_estimate observed_long_range(const et_terms *terms)
{
    return et_is_observed(terms->standings[ET_LONG_RANGE]) ? terms->nats[ET_LONG_RANGE] : ET_NO_ESTIMATE;
}

/* As a share of a loss, early-token avoidance would be negative and pass, so there must be a gain. */
static et_estimate observed_early_share(const et_terms *terms)
{
    bool has_gain = terms->total.low > 0;
    return has_gain && et_is_observed(terms->standings[ET_EARLY]) ? terms->shares[ET_EARLY] : ET_NO_ESTIMATE;
}

static et_gate_check check_limit(et_judgement *judgement, et_check_kind kind, double limit)
{
    const et_change *change = et_change_of_check(judgement, kind);
    if (et_measure_of_check(kind) && !change)
        return (et_gate_check){kind, ET_LACKS_EVIDENCE, ET_NO_ESTIMATE, limit, NULL};
    switch (kind) {
    case ET_MAX_INCREASE:
    case ET_MAX_KL:
        return at_most(kind, change->whole.change, limit);
    case ET_MIN_AGREEMENT:
        return at_least(kind, change->whole.change, limit);
    case ET_MAX_BIN_INCREASE:
    case ET_MAX_BIN_KL:
    case ET_MIN_BIN_AGREEMENT:
        return check_bins(kind, change, limit);
    case ET_MAX_DECREASE:
        return check_decrease(judgement, limit);
    case ET_MIN_LONG_RANGE:
        return at_least(kind, observed_long_range(&judgement->split->terms), limit);
    default:
        return at_most(kind, observed_early_share(&judgement->split->terms), limit);
    }
}

double et_uncovered_share(const et_judgement *judgement, size_t side)
{
    if (judgement->text)
        return et_share_left_out(judgement->text, side);
    return et_unpaired_share(&judgement->pair->runs[side], judgement->tokens);
}

static et_gate_check check_coverage(const et_judgement *judgement)
{
    et_estimate unpaired = ET_NO_ESTIMATE;
    unpaired.value = fmax(et_uncovered_share(judgement, 0), et_uncovered_share(judgement, 1));
    bool passes = unpaired.value <= ET_MOST_UNPAIRED && !judgement->pattern;
    return (et_gate_check){ET_COVERAGE, passes ? ET_PASSED : ET_LACKS_EVIDENCE, unpaired, ET_MOST_UNPAIRED,
                           NULL};
}

/* With no baseline to show what the dropped scores were like, none may be missing. */
static et_gate_check check_dropped(const et_facts *facts)
{
    et_estimate dropped = ET_NO_ESTIMATE;
    dropped.value = (double)facts->cells.skipped / (double)(facts->cells.skipped + facts->scores);
    return (et_gate_check){ET_COVERAGE, ET_LACKS_EVIDENCE, dropped, 0, NULL};
}

void et_judge(et_judgement *judgement, const double limits[ET_LIMITS])
{
    for (size_t kind = 0; kind < ET_LIMITS; kind++)
        if (!isnan(limits[kind]))
            judgement->checks[judgement->check_count++] = check_limit(judgement, kind, limits[kind]);
    if (et_has_baseline(judgement))
        judgement->checks[judgement->check_count++] = check_coverage(judgement);
    else if (judgement->pair->runs->facts.cells.skipped)
        judgement->checks[judgement->check_count++] = check_dropped(&judgement->pair->runs->facts);
    for (size_t i = 0; i < judgement->check_count; i++)
        judgement->outcome = et_worse_outcome(judgement->outcome, judgement->checks[i].outcome);
}
