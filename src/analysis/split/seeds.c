#include "analysis/split/seeds.h"

#include "api/options.h"

#include <stdlib.h>

enum { MOST_SEEDS = 64 };

static bool same_seed(const et_dump *a, const et_dump *b)
{
    return strcmp(a->metadata.seed, b->metadata.seed) == 0;
}

static bool is_of_side(const et_dump *dump, const et_dump *main, size_t side)
{
    const et_metadata *own = &dump->metadata, *wanted = &main->metadata;
    if (et_names_side(own->model, 0) || et_names_side(own->model, 1))
        return et_names_side(own->model, side);
    return strcmp(own->model, wanted->model) == 0;
}

/* Whether the dump is another seed of a side. */
static bool replicates(const et_dump *dump, const et_dump *main, size_t side)
{
    const et_metadata *own = &dump->metadata, *wanted = &main->metadata;
    bool states_protocols = own->window && wanted->window;
    int64_t own_stride = own->stride ? own->stride : own->window,
            stride = wanted->stride ? wanted->stride : wanted->window;
    return *own->seed && *wanted->seed && !same_seed(dump, main) && is_of_side(dump, main, side) &&
           dump->keys.at_window == main->keys.at_window && dump->keys.at_stride == main->keys.at_stride &&
           (dump->keys.at_window || !states_protocols ||
            (own->window == wanted->window && own_stride == stride));
}

bool et_has_seeds(et_dump *const *dumps, size_t count)
{
    for (size_t i = 2; i < count; i++)
        if (replicates(dumps[i], dumps[0], 0) || replicates(dumps[i], dumps[1], 1))
            return true;
    return false;
}

typedef struct roster {
    et_dump *const *dumps;
    size_t count;
    size_t runs[2][MOST_SEEDS], counts[2]; /* each side's main dump for each seed */
    bool is_paired;                        /* both sides have the same seeds */
} roster;

static size_t find_seed(const roster *self, size_t side, const et_dump *dump)
{
    size_t seed = 0;
    while (seed < self->counts[side] && !same_seed(self->dumps[self->runs[side][seed]], dump))
        seed++;
    return seed;
}

static bool is_main(const roster *self, size_t dump)
{
    for (size_t side = 0; side < 2; side++)
        for (size_t seed = 0; seed < self->counts[side]; seed++)
            if (self->runs[side][seed] == dump)
                return true;
    return false;
}

/* Whether a dump that is no side's main one is an extra run for that of a side. */
static bool serves(const roster *self, const et_dump *extra, size_t side, const et_dump *main)
{
    bool is_other_side =
        is_of_side(extra, self->dumps[!side], !side) && !is_of_side(extra, self->dumps[side], side);
    return same_seed(extra, main) && !is_other_side;
}

static int call_roll(roster *self, et_error *error)
{
    for (size_t i = 0; i < self->count; i++)
        for (size_t side = 0; side < 2; side++) {
            bool joins =
                i < 2 ? i == side : replicates(self->dumps[i], self->dumps[side], side) && !is_main(self, i);
            if (!joins || find_seed(self, side, self->dumps[i]) < self->counts[side])
                continue;
            if (self->counts[side] == MOST_SEEDS)
                return et_fail(error, "a side has more than the limit of %d seeds", MOST_SEEDS);
            self->runs[side][self->counts[side]++] = i;
        }
    for (size_t i = 2; i < self->count; i++)
        if (find_seed(self, 0, self->dumps[i]) == self->counts[0] &&
            find_seed(self, 1, self->dumps[i]) == self->counts[1]) {
            et_fail(error, "neither the baseline nor the candidate has a run with its seed, '%s'",
                    self->dumps[i]->metadata.seed);
            et_remedy(error, "give each dump its seed=, and each seed's runs the model=, window and stride "
                             "of the first two");
            return et_in_file(error, self->dumps[i]->path);
        }
    self->is_paired = self->counts[0] == self->counts[1];
    for (size_t seed = 0; seed < self->counts[0]; seed++)
        self->is_paired &= find_seed(self, 1, self->dumps[self->runs[0][seed]]) < self->counts[1];
    return 0;
}

/* Equal seeds are paired. Otherwise each baseline seed meets the first candidate, and then each other
 * candidate seed the first baseline, which is enough because the two sides' effects add. */
static size_t gather(const roster *self, size_t index, et_dump **members)
{
    bool varies_baseline = index < self->counts[0];
    members[0] = self->dumps[self->runs[0][varies_baseline ? index : 0]];
    size_t candidate = self->is_paired   ? find_seed(self, 1, members[0])
                       : varies_baseline ? 0
                                         : index - self->counts[0] + 1;
    members[1] = self->dumps[self->runs[1][candidate]];
    size_t count = 2;
    for (size_t i = 2; i < self->count; i++)
        if (!is_main(self, i) &&
            (serves(self, self->dumps[i], 0, members[0]) || serves(self, self->dumps[i], 1, members[1])))
            members[count++] = self->dumps[i];
    return count;
}

typedef struct spread {
    double mean, variance, freedom; /* the variance is of the mean */
} spread;

/* Of count estimates. The first pair's split serves both sides, so it is passed apart from the rest. */
static spread spread_of(const et_estimate *first, const et_estimate *rest, size_t count)
{
    spread result = {.mean = first->value / (double)count, .freedom = (double)count - 1};
    for (size_t i = 0; i + 1 < count; i++)
        result.mean += rest[i].value / (double)count;
    for (size_t i = 0; i < count && count > 1; i++) {
        double deviation = (i ? rest[i - 1].value : first->value) - result.mean;
        result.variance += deviation * deviation / (result.freedom * (double)count);
    }
    return result;
}

/* The mean of the splits' standard errors bounds that of their mean from above. Degrees of freedom are
 * Satterthwaite's, and any widening of the splits' intervals is kept. */
static et_estimate combine(const roster *self, const et_estimate *each, size_t count, double confidence)
{
    spread parts[3] = {spread_of(each, each + 1, self->counts[0]),
                       spread_of(each, each + self->counts[0], self->is_paired ? 1 : self->counts[1])};
    double value = parts[0].mean + parts[1].mean - each->value, text_se = 0, below = 0, above = 0,
           variance = 0, doubt = 0;
    for (const et_estimate *next = each; next < each + count; next++) {
        et_estimate plain = et_with_interval(*next, confidence);
        text_se += next->se / (double)count;
        below += (plain.low - next->low) / (double)count;
        above += (next->high - plain.high) / (double)count;
    }
    parts[2] = (spread){.variance = text_se * text_se, .freedom = (double)each->groups - 1};
    for (size_t i = 0; i < ET_LENGTH(parts); i++) {
        variance += parts[i].variance;
        doubt += parts[i].variance > 0 ? parts[i].variance * parts[i].variance / parts[i].freedom : 0;
    }
    double margin = doubt > 0 && !isnan(variance)
                        ? sqrt(variance) * et_t_quantile(confidence, variance * variance / doubt)
                        : variance;
    return (et_estimate){value, sqrt(variance), value - margin - below, value + margin + above, each->groups};
}

/* What is left of a split's total by the terms that every seed identifies. */
static et_estimate remainder_of(const et_seed_split *split, const et_terms *mean, double confidence)
{
    et_estimate rest = split->total;
    for (et_term term = 0; term < ET_TERMS; term++)
        if (mean->standings[term] != ET_UNIDENTIFIED) {
            rest.value -= split->terms.nats[term].value;
            rest.se += fmax(0, split->terms.nats[term].se); /* an upper bound */
        }
    return et_with_interval(rest, confidence);
}

static void average(et_seeds *seeds, const roster *self, double confidence)
{
    const et_seed_split *splits = seeds->splits.at;
    size_t count = seeds->splits.count;
    et_split *mean = &seeds->mean;
    et_estimate each[2 * MOST_SEEDS] = {{0}};
    for (size_t i = 0; i < count; i++)
        each[i] = splits[i].total;
    mean->total = combine(self, each, count, confidence);
    bool has_unidentified = false;
    for (et_term term = 0; term < ET_TERMS; term++) {
        et_standing *standing = &mean->terms.standings[term];
        for (size_t i = 0; i < count; i++) {
            each[i] = splits[i].terms.nats[term];
            *standing = ET_MAX(*standing, splits[i].terms.standings[term]);
        }
        mean->terms.nats[term] = combine(self, each, count, confidence);
        mean->terms.shares[term] = ET_NO_ESTIMATE;
        if (*standing <= ET_ESTIMATED && et_excludes_zero(mean->total))
            mean->terms.shares[term].value = mean->terms.nats[term].value / mean->total.value;
        has_unidentified |= *standing == ET_UNIDENTIFIED;
    }
    for (size_t i = 0; i < count; i++)
        each[i] = remainder_of(&splits[i], &mean->terms, confidence);
    mean->unidentified = has_unidentified ? combine(self, each, count, confidence) : ET_NO_ESTIMATE;
}

static int check_alike(const et_split *first, const et_split *other, et_error *error)
{
    for (size_t side = 0; side < 2; side++) {
        et_run_protocol a =
            et_protocol_of(first->paired.dumps[side], et_scan_facts(first->paired.scan, side));
        et_run_protocol b =
            et_protocol_of(other->paired.dumps[side], et_scan_facts(other->paired.scan, side));
        if (a.window == b.window && a.stride == b.stride && first->tokens == other->tokens &&
            first->terms.horizon == other->terms.horizon)
            continue;
        et_fail(error, "this seed's protocol, horizon or tokens differ from those of %s",
                first->paired.dumps[side]->path);
        et_remedy(error, "score every seed on the same text in the same way, and list each seed's main runs "
                         "before its extra ones");
        return et_in_file(error, other->paired.dumps[side]->path);
    }
    return 0;
}

static int add_split(et_seeds *seeds, const roster *self, size_t index, const et_options *options,
                     et_error *error)
{
    et_dump **members = seeds->members + (index ? self->count : 0);
    et_split later = {0}, *split = index ? &later : &seeds->mean;
    int status = et_split_run(split, members, gather(self, index, members), 0, options, error) ||
                 check_alike(&seeds->mean, split, error);
    if (!status &&
        !et_push(&seeds->splits, (et_seed_split){{members[0], members[1]}, split->total, split->terms}))
        status = et_fail_memory(error);
    et_split_free(&later);
    return status;
}

int et_seeds_run(et_seeds *seeds, et_dump *const *dumps, size_t count, const et_options *options,
                 et_error *error)
{
    *seeds = (et_seeds){.members = calloc(2 * count, sizeof(et_dump *))};
    roster self = {.dumps = dumps, .count = count};
    if (!seeds->members)
        return et_fail_memory(error);
    if (call_roll(&self, error))
        return -1;
    memcpy(seeds->counts, self.counts, sizeof self.counts);
    for (size_t i = 0; i < self.counts[0] + (self.is_paired ? 0 : self.counts[1] - 1); i++)
        if (add_split(seeds, &self, i, options, error))
            return -1;
    average(seeds, &self, et_option_confidence(options));
    return 0;
}

void et_seeds_free(et_seeds *seeds)
{
    et_split_free(&seeds->mean);
    free(seeds->splits.at);
    free(seeds->members);
    *seeds = (et_seeds){0};
}
