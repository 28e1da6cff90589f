#include "analysis/tokens/gatherer.h"

#include "analysis/common/ranking.h"
#include "analysis/common/sample.h"
#include "analysis/split/splitter.h"
#include "analysis/tokens/kinds.h"
#include "base/assert.h"

#include <stdlib.h>

/* With a known gain for fewer of the tokens beyond the horizon than this, they cannot stand for the rest. */
#define LEAST_COVERAGE (1.0 / 16)
#define ROUNDING 1e-9

static bool has_sample(const et_split *split)
{
    for (size_t run = 0; run < split->base.run_count; run++)
        if (split->roles[run].is_sample)
            return true;
    return false;
}

/* Until the split is done this is a guess: that its last attempt was right, and that it will fill no gaps. A
 * sample is weighted by what only the whole split knows, so the plan is then to sum nothing yet. */
static et_gain_plan plan_from(const et_split *split)
{
    bool is_done = split->base.stage == ET_DONE;
    bool takes_samples_only = is_done && split->terms.standings[ET_LONG_RANGE] == ET_SAMPLED;
    et_gain_plan plan = {0};
    if (!is_done && has_sample(split))
        return plan;
    if (split->base.runs[1].facts.selected_largest > split->terms.horizon)
        plan.horizon = split->terms.horizon;
    for (size_t i = 0; i < ET_DOUBLINGS_BEYOND; i++)
        plan.weights[i] = is_done && split->far_weights[i] ? split->far_weights[i] : 1;
    for (size_t run = 0; run < split->base.run_count; run++) {
        const et_role *role = &split->roles[run];
        plan.supplies[run] = role->supplies & ET_OF_CANDIDATE && (role->is_sample || !takes_samples_only);
    }
    return plan;
}

static bool is_same_plan(const et_gain_plan *a, const et_gain_plan *b)
{
    for (size_t i = 0; i < ET_DOUBLINGS_BEYOND; i++)
        if (fabs(a->weights[i] - b->weights[i]) > ROUNDING)
            return false;
    return a->horizon == b->horizon && memcmp(a->supplies, b->supplies, sizeof a->supplies) == 0;
}

/* Counts tokens in a separate scan, so that only one dump is read and the main scan keeps its survey. */
static int count_vocabulary(et_gain_summing *self, et_error *error)
{
    const et_accumulator *base = &self->gains.base;
    et_scan_close(self->counting);
    self->counting =
        et_scan_open(&base->runs[self->gains.text.run].dump, 1, *et_scan_settings_of(base->scan), error);
    et_vocabulary *vocabulary = self->counting ? et_add_vocabulary(self->counting, 0, error) : NULL;
    if (!vocabulary || et_add_notation_finder(&self->gains.text, self->counting, 0, error))
        return -1;
    if (et_scan_await_all(self->counting, error))
        return -1;
    et_scan_stop_reading(self->counting);
    self->gains.vocabulary = vocabulary;
    return 0;
}

static bool find_shapes(et_gain_summing *self)
{
    const et_spellings *table = &self->gains.text.speller.table;
    if (!et_extend(&self->shapes, table->starts.count))
        return false;
    for (uint32_t id = 0; id < self->shapes.count; id++)
        if (et_spelling_of(table, id))
            self->shapes.at[id] = et_shape_of_token(et_spelling_of(table, id));
    return true;
}

static int plan(void *user, et_error *error)
{
    et_gain_summing *self = user;
    et_gains *gains = &self->gains;
    gains->plan = plan_from(gains->split);
    gains->best.count = gains->worst.count = 0;
    self->documents = 0;
    if (!gains->plan.horizon || gains->text.run == gains->base.run_count)
        return 0;
    if (gains->vocabulary)
        et_clear_words(gains->vocabulary);
    else if (count_vocabulary(self, error))
        return -1;
    int64_t largest = gains->split->base.runs[1].facts.selected_largest;
    return find_shapes(self) && et_start_ngrams(&self->ngrams, largest) ? 0 : et_fail_memory(error);
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    et_gain_partial *own = work->partial;
    if (own->codes.count && !et_merge_kinds(user, work))
        return et_fail_memory(error);
    own->spans.count = own->gains.count = own->codes.count = own->shapes.count = 0;
    return ET_GO_ON;
}

/* Keys break ties, so that the order of rows does not. */
static bool gains_more(const void *item, const void *other)
{
    const et_document_gain *a = item, *b = other;
    return a->gain == b->gain ? a->key > b->key : a->gain > b->gain;
}

static bool gains_less(const void *item, const void *other)
{
    return !gains_more(item, other);
}

static int end_document(void *user, const et_document_total *document, et_error *error)
{
    (void)error;
    et_gains *self = user;
    const double *cell = document->sums.at;
    if (!cell[ET_CELL_COUNT])
        return 0;
    et_document_gain next = {
        .key = document->id.doc_key, .gain = cell[ET_CELL_SUM], .tokens = cell[ET_CELL_COUNT]};
    et_frame_doc_name(&document->id, next.name, sizeof next.name);
    et_rank(self->best.at, &self->best.count, ET_LISTED_DOCUMENTS, &next, sizeof next, gains_more);
    et_rank(self->worst.at, &self->worst.count, ET_LISTED_DOCUMENTS, &next, sizeof next, gains_less);
    return 0;
}

/* Takes from the two ends in turn until no token is left, so that no document is listed twice. */
static void part_documents(et_gains *self)
{
    const et_groups *groups = &self->base.groups;
    size_t known = et_subset_column(ET_KNOWN), turns = self->best.count + self->worst.count;
    self->rest = (et_document_gain){.gain = et_total(groups, known + ET_CELL_SUM),
                                    .tokens = et_total(groups, known + ET_CELL_COUNT)};
    self->best.count = self->worst.count = 0;
    for (size_t turn = 0; turn < turns && self->rest.tokens; turn++) {
        et_document_ranking *side = turn % 2 ? &self->worst : &self->best;
        const et_document_gain *next = &side->at[side->count++];
        self->rest.gain -= next->gain;
        self->rest.tokens -= next->tokens;
        if (self->rest.tokens < ROUNDING * self->beyond)
            self->rest.tokens = 0;
    }
}

/* What some kind of token gains is often held by a few documents. */
static et_subset_gain gain_of_cell(const et_gains *self, size_t cell)
{
    const et_groups *groups = &self->base.groups;
    double confidence = self->split->options.confidence;
    et_estimate mean = et_skewed_ratio(groups, cell + ET_CELL_SUM, cell + ET_CELL_COUNT, confidence);
    et_estimate part = et_skewed_ratio(groups, cell + ET_CELL_SUM, ET_GAIN_SHARED, confidence);
    return (et_subset_gain){.tokens = et_total(groups, cell + ET_CELL_COUNT),
                            .mean = et_heavy_tailed(mean, confidence),
                            .part = et_divided(et_heavy_tailed(part, confidence), self->coverage)};
}

static bool list_domains(et_gains *self)
{
    const et_scan *scan = self->base.scan;
    et_domain_gain unlabelled = {.gain = gain_of_cell(self, et_gain_domain_column(0))};
    if (unlabelled.gain.tokens > self->subsets[ET_KNOWN].tokens - 0.5)
        return true;
    if (unlabelled.gain.tokens && !et_push(&self->domains, unlabelled))
        return false;
    for (size_t domain = 1; et_scan_domain(scan, domain); domain++) {
        et_domain_gain next = {.gain = gain_of_cell(self, et_gain_domain_column(domain))};
        if (!next.gain.tokens)
            continue;
        if (!(next.label = strdup(et_scan_domain(scan, domain))) || !et_push(&self->domains, next)) {
            free(next.label);
            return false;
        }
    }
    return true;
}

static void describe_spread(et_gains *self)
{
    static const double shares[ET_GAIN_QUANTILES] = {0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999};
    const et_groups *groups = &self->base.groups;
    double confidence = self->split->options.confidence;
    size_t known = et_subset_column(ET_KNOWN), helped = et_subset_column(ET_HELPED);
    et_histogram histogram = {groups, ET_FIRST_GAIN_BIN, known + ET_CELL_COUNT};
    for (size_t i = 0; i < ET_GAIN_QUANTILES; i++)
        self->quantiles[i] =
            (struct et_gain_quantile){shares[i], et_quantile(histogram, shares[i], confidence)};
    self->unchanged = et_total(groups, histogram.first + ET_ZERO_BIN) / et_total(groups, histogram.weight);
    self->top = et_divided(et_tail_sum(histogram, ET_GAIN_TAIL, ET_GAIN_SHARED, confidence), self->coverage);
    self->bottom =
        et_divided(et_tail_sum(histogram, -ET_GAIN_TAIL, ET_GAIN_SHARED, confidence), self->coverage);
    et_estimate unhelped =
        et_ratio_difference(groups, known + ET_CELL_SUM, helped + ET_CELL_SUM, ET_GAIN_SHARED, confidence);
    self->unhelped = et_divided(et_lopsided(unhelped, confidence), self->coverage);
}

static int refuse_as_lacking(et_gains *self, et_error *error)
{
    self->is_lacking = true;
    return et_in_file(error, self->base.runs[1].dump->path);
}

static int refuse_untested(et_gains *self, et_error *error)
{
    const et_split *split = self->with_baseline;
    et_fail(error, "none of its contexts exceeds the horizon of %lld (%s)", (long long)split->terms.horizon,
            et_horizon_source_name(split->horizon_source));
    if (split->base.runs[0].facts.selected_largest > split->base.runs[1].facts.selected_largest)
        et_remedy(error, "give the run with the longer window second");
    else
        et_remedy(error, "give a smaller --horizon, or train_length=");
    return refuse_as_lacking(self, error);
}

static int conclude(et_gains *self, et_error *error)
{
    const et_terms *terms = &self->split->terms;
    self->beyond = et_total(&self->base.groups, ET_GAIN_BEYOND);
    self->coverage = et_total(&self->base.groups, et_subset_column(ET_KNOWN) + ET_CELL_COUNT) / self->beyond;
    self->known = et_total(&self->base.groups, ET_GAIN_KNOWN);
    self->standing = ET_MIN(terms->standings[ET_LONG_RANGE], ET_ESTIMATED);
    if (self->standing == ET_ESTIMATED && !(self->coverage >= LEAST_COVERAGE)) {
        et_fail(error,
                "too few of its tokens are also scored at the horizon of %lld to give each a long-range gain",
                (long long)terms->horizon);
        et_remedy(error, "score the same model at window %lld and stride %lld, and add that dump",
                  (long long)terms->horizon, (long long)et_fine_stride(terms->horizon));
        return refuse_as_lacking(self, error);
    }
    for (et_subset subset = 0; subset < ET_SUBSETS; subset++)
        self->subsets[subset] = gain_of_cell(self, et_subset_column(subset));
    /* The split's interval allows for the stand-ins. Its value is another only if it was fitted, or if a
     * sample scores some tokens at the horizon more than once. */
    self->long_range = self->subsets[ET_KNOWN].part;
    if (fabs(self->long_range.value - terms->nats[ET_LONG_RANGE].value) < ROUNDING)
        self->long_range = terms->nats[ET_LONG_RANGE];
    describe_spread(self);
    part_documents(self);
    return list_domains(self) ? 0 : et_fail_memory(error);
}

/* The split finishes first. If it must go again, the gains wait until they need no guess. */
static et_next_step finish(void *user, et_error *error)
{
    et_gain_summing *self = user;
    const et_split *split = self->gains.split;
    if (split->base.stage != ET_DONE)
        return et_scan_wait_for(&self->gains.base, &split->base, error) ? ET_REFUSE : ET_PLAN_AGAIN;
    if (split->terms.standings[ET_LONG_RANGE] == ET_UNTESTED)
        return refuse_untested(&self->gains, error);
    et_ngrams_free(&self->ngrams);
    et_gain_plan wanted = plan_from(split);
    if (!is_same_plan(&self->gains.plan, &wanted))
        return ET_PLAN_AGAIN;
    return conclude(&self->gains, error) ? ET_REFUSE : ET_GO_ON;
}

static void release(void *user)
{
    et_gain_summing *self = user;
    for (size_t i = 0; i < self->gains.domains.count; i++)
        free(self->gains.domains.at[i].label);
    free(self->gains.domains.at);
    et_speller_close(&self->gains.text.speller);
    et_scan_close(self->counting);
    free(self->shapes.at);
    et_ngrams_free(&self->ngrams);
}

/* The candidate is its own baseline. */
static const et_split *add_own_split(const et_split *across, et_error *error)
{
    ET_ASSERT(across->base.stage == ET_DONE);
    size_t numbers[ET_MOST_DUMPS_READ + 1] = {across->base.runs[1].number}, count = 1;
    for (size_t run = 1; run < across->base.run_count; run++)
        if (across->roles[run].model & ET_OF_CANDIDATE)
            numbers[count++] = across->base.runs[run].number;
    et_split_options options = across->options;
    options.horizon = across->terms.horizon;
    options.unit = ET_NATS_A_TOKEN;
    options.is_terms_only = true;
    return et_add_split(across->base.scan, (et_dump_list){numbers, count}, &options, error);
}

const et_gains *et_add_gains(const et_split *with_baseline, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_gain_summing),
                                             .partial_size = sizeof(et_gain_partial),
                                             .required_runs = 2,
                                             .plan = plan,
                                             .add = et_add_gain_sums,
                                             .merge = merge,
                                             .end_document = end_document,
                                             .finish = finish,
                                             .release_partial = et_release_gain_partial,
                                             .release = release};
    const et_split *split = with_baseline->text ? add_own_split(with_baseline, error) : with_baseline;
    et_gain_summing *self = split ? et_scan_add_beside(&split->base, &type, error) : NULL;
    if (!self)
        return NULL;
    et_gains *gains = &self->gains;
    gains->split = split;
    gains->with_baseline = with_baseline;
    gains->base.runs[0].wants = gains->base.runs[1].wants = ET_FIELD_BIT(ET_FIELD_DOMAIN);
    return et_open_token_text(&gains->text, &gains->base, error) ? et_scan_withdraw(&gains->base, error)
                                                                 : gains;
}
