#include "analysis/split/figures.h"

#include "analysis/split/by_context.h"
#include "analysis/split/doubts.h"
#include "analysis/split/estimator.h"

#include <stdlib.h>

/* The cost of early tokens is lopsided, and so is any sum that it is part of. The widest interval of a lone
 * document's cuts is generous enough without allowing for that. */
static et_estimate nats_of(const et_estimator *self, size_t statistic)
{
    static const bool holds_early[ET_SPLIT_STATISTICS] = {
        [ET_EARLY] = true,    [ET_OTHER_EARLY] = true, [ET_INTERACTION] = true,
        [ET_OWN_GAIN] = true, [ET_REMAINDER] = true,   [ET_TOTAL_GAIN] = true};
    et_estimate nats = et_skewed_estimate_of(&self->resampling, statistic);
    bool is_lopsided = holds_early[statistic] && self->resampling.cut_count == 1;
    return is_lopsided ? et_lopsided(nats, self->resampling.confidence) : nats;
}

/* A statistic and its share of another, with both intervals widened for a doubt in nats a token. */
static et_portion portion_of(const et_estimator *self, size_t statistic, size_t whole, et_doubt doubt)
{
    et_portion portion = {nats_of(self, statistic), et_share_of(&self->resampling, statistic, whole)};
    et_widen_for(&portion.nats, doubt, 1 / self->nat);
    et_widen_for(&portion.share, doubt, self->resampling.whole[whole] / self->nat);
    return portion;
}

static et_terms make_terms(const et_estimator *self, int64_t horizon, const et_doubts *doubts)
{
    const et_split *split = &self->splitting->split;
    et_terms terms = {.horizon = horizon,
                      .unit = split->options.unit,
                      .horizon_bytes = {(double)horizon * split->bytes / split->baseline_tokens,
                                        (double)horizon * split->bytes / split->tokens},
                      .total = nats_of(self, ET_TOTAL_GAIN),
                      .unidentified = self->unidentified ? nats_of(self, ET_REMAINDER) : ET_NO_ESTIMATE};
    for (et_term term = 0; term < ET_TERMS; term++) {
        terms.standings[term] = et_standing_of(self, term);
        et_portion portion = {ET_NO_ESTIMATE, ET_NO_ESTIMATE};
        if (terms.standings[term] != ET_UNIDENTIFIED)
            portion = portion_of(self, term, ET_TOTAL_GAIN, doubts->terms[term]);
        terms.nats[term] = portion.nats;
        terms.shares[term] = portion.share;
    }
    if (!self->whole[self->chain->first + ET_BEYOND + 1])
        et_mark_untested(&terms);
    return terms;
}

static void conclude_other_order(const et_estimator *self, const et_doubts *doubts, et_split *split)
{
    et_other_order *other = &split->other_order;
    other->standing = ET_MAX(split->terms.standings[ET_MODEL], split->terms.standings[ET_EARLY]);
    other->standing =
        self->mirrored ? ET_MAX(other->standing, self->mirrored_filling.terms[ET_MODEL]) : ET_UNIDENTIFIED;
    if (!et_is_observed(other->standing)) {
        other->standing = ET_UNIDENTIFIED;
        return;
    }
    et_doubts mirrored = et_doubts_of(self->splitting, self->mirrored, &self->mirrored_filling);
    et_doubt model = et_turned(mirrored.terms[ET_MODEL]), early = et_turned(mirrored.terms[ET_EARLY]);
    other->model = portion_of(self, ET_OTHER_MODEL, ET_TOTAL_GAIN, model);
    other->early = portion_of(self, ET_OTHER_EARLY, ET_TOTAL_GAIN, early);
    other->interaction = portion_of(self, ET_INTERACTION, ET_TOTAL_GAIN,
                                    et_both_doubts(doubts->terms[ET_EARLY], et_turned(early)));
}

/* Works out the figures that are reported for the split's own horizon, and not for the others. */
static void conclude_details(const et_estimator *self, const et_doubts *doubts, et_split *split)
{
    const et_standing *standings = split->terms.standings;
    split->has_stand_in = doubts->has_stand_in;
    for (et_term term = 0; term < ET_TERMS; term++)
        split->stand_in_biases[term] = doubts->terms[term].bias * self->nat;
    split->own_gain = (et_portion){ET_NO_ESTIMATE, ET_NO_ESTIMATE};
    if (et_is_observed(standings[ET_EARLY]) && et_is_observed(standings[ET_LONG_RANGE])) {
        et_doubt both = et_both_doubts(doubts->terms[ET_EARLY], doubts->terms[ET_LONG_RANGE]);
        split->own_gain.nats = portion_of(self, ET_OWN_GAIN, ET_TOTAL_GAIN, both).nats;
        split->own_gain.share = portion_of(self, ET_EARLY, ET_OWN_GAIN, doubts->terms[ET_EARLY]).share;
    }
    conclude_other_order(self, doubts, split);

    double beyond = self->whole[self->chain->first + ET_BEYOND + 1];
    for (size_t i = 0; i < 2 && et_is_observed(standings[ET_LONG_RANGE]); i++) {
        size_t stratum = self->chain->first + ET_FAR_GAINS + i * ET_STRATUM_SUMS;
        et_far_gain *gain = &split->far_gains[i];
        gain->tokens = self->whole[stratum + ET_STRATUM_TOKENS];
        gain->nats = et_skewed_ratio(&split->base.groups, stratum + ET_STRATUM_SUM,
                                     stratum + ET_STRATUM_SAMPLED, split->options.confidence);
        et_widen_for(&gain->nats, doubts->terms[ET_LONG_RANGE], beyond / split->tokens);
    }
}

static bool conclude_own_horizon(et_estimator *self, et_split *split)
{
    const et_splitting *splitting = self->splitting;
    self->chain = &splitting->own;
    self->filling = et_filling_of(splitting, self->chain);
    if (splitting->plan.has_other_order) {
        self->mirrored = &splitting->mirrored;
        self->mirrored_filling = et_filling_of(splitting, self->mirrored);
    }
    for (et_term term = 0; term < ET_TERMS; term++)
        if (self->filling.terms[term] == ET_UNIDENTIFIED)
            self->fitted |= splitting->plan.fitted & ET_TERM_BIT(term);
    if (!et_find_standings(self))
        return false;
    et_doubts doubts = et_doubts_of(splitting, self->chain, &self->filling);
    for (et_term term = 0; term < ET_TERMS; term++)
        if (et_standing_of(self, term) == ET_ESTIMATED)
            doubts.terms[term].offset += et_doubt_of_fit(self, term) / self->nat;
    split->terms = make_terms(self, splitting->plan.horizons[0], &doubts);
    conclude_details(self, &doubts, split);
    et_find_far_weights(&self->chain->gaps, &self->filling, self->whole, split->far_weights);
    return true;
}

/* These are kept only where every token has every loss. */
static bool conclude_other_horizons(et_estimator *self, et_split *split)
{
    const et_split_plan *plan = &self->splitting->plan;
    self->mirrored = NULL;
    self->fitted = 0;
    self->chain = &self->other_chain;
    for (size_t i = 1; i < plan->horizon_count; i++) {
        self->other_chain.first = et_horizon_column(i);
        self->filling = et_filling_of(self->splitting, self->chain);
        if (!et_find_standings(self))
            return false;
        et_doubts doubts = et_doubts_of(self->splitting, self->chain, &self->filling);
        if (!self->unidentified)
            split->others[split->other_count++] = make_terms(self, plan->horizons[i], &doubts);
    }
    return true;
}

/* What a nat a token is in the split's unit. */
static double nat_of(const et_groups *groups)
{
    return et_total(groups, ET_SHARED) / et_total(groups, ET_DIVISOR);
}

bool et_find_split_figures(et_splitting *self)
{
    et_split *split = &self->split;
    const et_groups *groups = &split->base.groups;
    split->tokens = et_total(groups, ET_SHARED);
    split->baseline_tokens = split->text ? et_total(groups, ET_BASELINE_TOKENS) : split->tokens;
    split->irregular_share = et_total(groups, ET_IRREGULAR_TOKENS) / split->baseline_tokens;
    split->documents = (double)(split->text ? split->text->documents : groups->documents);
    split->bytes =
        split->options.unit == ET_BITS_PER_BYTE ? round(et_total(groups, ET_DIVISOR) / M_LN2) : NAN;
    for (size_t side = 0; side < 2; side++) {
        double shared = et_total(groups, ET_SHARED_LOSS + side);
        double unshared = et_grand_total(groups, ET_UNSHARED_LOSS + side);
        split->shared_loss[side] = shared / et_total(groups, ET_DIVISOR);
        split->own_loss[side] = (shared + unshared) / (double)split->base.runs[side].facts.selected;
    }
    et_find_offsets(self);
    et_estimator *terms = calloc(1, sizeof *terms); /* too large for a thread's stack */
    if (!terms)
        return false;
    terms->splitting = self;
    terms->whole = groups->total;
    terms->nat = nat_of(groups);
    bool has_memory = conclude_own_horizon(terms, split) && conclude_other_horizons(terms, split);
    et_resampling_free(&terms->resampling);
    free(terms);
    return has_memory && et_conclude_bins(self, nat_of(groups));
}
