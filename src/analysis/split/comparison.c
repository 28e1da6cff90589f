#include "analysis/split/comparison.h"

#include "analysis/common/protocol.h"
#include "analysis/split/splitter.h"
#include "stats/seeds.h"

#include <stdlib.h>

/* Splits that share a dump share a pass, and each then holds its sums for a thousand groups. */
enum { MOST_SPLITS_AT_ONCE = 8 };

/* The mean of one side's seeds. The first pair's split serves both sides, so it is passed apart from the
 * rest, but is included in count. */
static et_seed_mean mean_of_side(const et_estimate *first, const et_estimate *rest, size_t count)
{
    double values[ET_MOST_SEEDS] = {first->value};
    for (size_t i = 1; i < count; i++)
        values[i] = rest[i - 1].value;
    return et_mean_of_seeds(values, count);
}

/* Combines an estimate from each split. The mean of their standard errors is an upper bound on the standard
 * error of their mean. Any widening of the splits' intervals is kept. */
static et_estimate combine(const et_comparison *self, const et_estimate *each)
{
    double count = (double)self->split_count, confidence = self->splits[0]->options.confidence;
    double text_se = 0, below = 0, above = 0;
    for (size_t i = 0; i < self->split_count; i++) {
        et_estimate plain = et_with_interval(each[i], confidence);
        text_se += each[i].se / count;
        below += (plain.low - each[i].low) / count;
        above += (each[i].high - plain.high) / count;
    }
    et_seed_mean baseline = mean_of_side(each, each + 1, self->seed_counts[0]);
    et_seed_mean candidate =
        mean_of_side(each, each + self->seed_counts[0], self->is_paired ? 1 : self->seed_counts[1]);
    et_estimate mean = {
        .value = baseline.value + candidate.value - each->value, .se = text_se, .groups = each->groups};
    mean = et_with_interval(mean, confidence);
    mean = et_with_seeds(et_with_seeds(mean, baseline, confidence), candidate, confidence);
    mean.low -= below;
    mean.high += above;
    return mean;
}

/* What is left of a split's total by the terms that every seed identifies. */
static et_estimate remainder_of(const et_split *split, const et_terms *mean)
{
    et_estimate rest = split->terms.total;
    for (et_term term = 0; term < ET_TERMS; term++) {
        et_estimate nats = split->terms.nats[term];
        if (mean->standings[term] == ET_UNIDENTIFIED || mean->standings[term] == ET_UNTESTED)
            continue;
        /* The errors' correlation is not known, so they are added, which is the worst case. */
        rest = (et_estimate){rest.value - nats.value, rest.se + nats.se, rest.low - nats.high,
                             rest.high - nats.low, rest.groups};
    }
    return rest;
}

/* A split's term less share times its total. Where the split has a share of its own, that shows how the two
 * vary together. */
static et_estimate excess_of(const et_terms *terms, et_term term, double share)
{
    et_estimate nats = terms->nats[term], total = terms->total, own = terms->shares[term];
    double value = nats.value - share * total.value, size = fabs(total.value);
    bool has_own = isfinite(own.high - own.low);
    double step = fabs(share - (has_own ? own.value : 0));
    et_estimate rest = has_own ? et_divided(own, 1 / size) : nats;
    double margin = fmax(rest.value - rest.low, rest.high - rest.value) + step * (total.high - total.value);
    return (et_estimate){value, rest.se + step * total.se, value - margin, value + margin, total.groups};
}

static double squared_margin(et_estimate estimate)
{
    double margin = fmax(estimate.value - estimate.low, estimate.high - estimate.value);
    return margin * margin;
}

/* Fieller's interval, from those of the term, the total, and the term less its share of the total. */
static et_estimate mean_share(const et_comparison *self, et_term term, et_estimate *each)
{
    et_estimate nats = self->terms.nats[term], total = self->terms.total;
    double share = nats.value / total.value;
    for (size_t i = 0; i < self->split_count; i++)
        each[i] = excess_of(&self->splits[i]->terms, term, share);
    double part = squared_margin(nats), whole = squared_margin(total),
           excess = squared_margin(combine(self, each));
    /* The three have their own degrees of freedom, so the covariance that they imply is kept possible. */
    double most = sqrt(part * whole),
           cross = share ? (part + share * share * whole - excess) / (2 * share) : 0;
    cross = fmax(-most, fmin(most, cross));
    return et_fieller(nats.value, total.value,
                      (et_margins){excess + 2 * share * cross - share * share * whole, cross, whole},
                      self->splits[0]->options.confidence);
}

static void average(et_comparison *self)
{
    et_terms *mean = &self->terms;
    et_estimate each[2 * ET_MOST_SEEDS] = {{0}};
    for (size_t i = 0; i < self->split_count; i++)
        each[i] = self->splits[i]->terms.total;
    mean->total = combine(self, each);
    bool has_unidentified = false;
    for (et_term term = 0; term < ET_TERMS; term++) {
        et_standing *standing = &mean->standings[term];
        for (size_t i = 0; i < self->split_count; i++) {
            each[i] = self->splits[i]->terms.nats[term];
            *standing = ET_MAX(*standing, self->splits[i]->terms.standings[term]);
        }
        mean->nats[term] = combine(self, each);
        mean->shares[term] = ET_NO_ESTIMATE;
        if (*standing <= ET_ESTIMATED && et_excludes_zero(mean->total))
            mean->shares[term] = mean_share(self, term, each);
        has_unidentified |= *standing == ET_UNIDENTIFIED;
    }
    for (size_t i = 0; i < self->split_count; i++)
        each[i] = remainder_of(self->splits[i], mean);
    mean->unidentified = has_unidentified ? combine(self, each) : ET_NO_ESTIMATE;
}

static int check_alike(const et_split *first, const et_split *other, et_error *error)
{
    bool has_same_setting = first->tokens == other->tokens && first->terms.horizon == other->terms.horizon;
    for (size_t side = 0; side < 2; side++) {
        const et_run *model = &first->base.runs[side], *run = &other->base.runs[side];
        if (has_same_setting && et_is_same_protocol(et_protocol_of(model), et_protocol_of(run)))
            continue;
        et_fail(error, "this seed's protocol, horizon or tokens differ from those of %s", model->dump->path);
        et_remedy(error, "score every seed on the same text in the same way, and list each seed's main runs "
                         "before its extra ones");
        return et_in_file(error, run->dump->path);
    }
    return 0;
}

static et_next_step finish(void *user, et_error *error)
{
    et_comparison *self = user;
    for (size_t i = 1; i < self->split_count; i++)
        if (check_alike(self->splits[0], self->splits[i], error))
            return ET_REFUSE;
    self->terms = self->splits[0]->terms;
    if (self->split_count > 1)
        average(self);
    return ET_GO_ON;
}

static int add_splits(et_comparison *self, const et_seed_roll *roll, const et_split_options *options,
                      size_t *room, et_error *error)
{
    for (size_t i = 0; i < self->split_count; i++) {
        const et_split *split =
            et_add_split(self->base.scan, et_dumps_of_split(roll, i, room), options, error);
        if (!split || et_scan_wait_for(&self->base, &split->base, error))
            return -1;
        self->splits[i] = split;
        if (i >= MOST_SPLITS_AT_ONCE &&
            et_scan_wait_for(&split->base, &self->splits[i - MOST_SPLITS_AT_ONCE]->base, error))
            return -1;
    }
    return 0;
}

const et_comparison *et_add_comparison(et_scan *scan, et_dump_list dumps, const et_split_options *options,
                                       et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_comparison), .finish = finish};
    et_seed_roll roll;
    if (et_call_roll(&roll, scan, dumps, options->protocols, error))
        return NULL;
    et_comparison *self = et_scan_add(scan, &type, (et_dump_list){0}, error);
    if (!self)
        return NULL;
    memcpy(self->seed_counts, roll.counts, sizeof roll.counts);
    self->is_paired = roll.is_paired;
    self->split_count = et_count_splits(&roll);
    size_t *room = calloc(dumps.count, sizeof *room);
    int status = room ? add_splits(self, &roll, options, room, error) : et_fail_memory(error);
    free(room);
    return status ? et_scan_withdraw(&self->base, error) : self;
}
