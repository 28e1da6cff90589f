#include "analysis/gate/gatherer.h"

#include "analysis/common/measure_checks.h"
#include "analysis/common/protocol.h"
#include "analysis/common/ranking.h"
#include "analysis/common/same_text.h"
#include "analysis/common/tokenizers.h"
#include "analysis/gate/merging.h"

#include <stdlib.h>

#define ONE_PROTOCOL                                                                                         \
    "score both under one protocol, or select one with at=L/S; compare splits a gain across "                \
    "protocols; an extra run serves only --min-long-range and --max-early-share"

static double count_unlike(const et_pair *pair)
{
    if (pair->a.step == pair->b.step || pair->a.count == 1)
        return pair->a.context == pair->b.context ? 0 : pair->a.count;
    bool do_cross = (int64_t)ET_MAX(pair->a.context, pair->b.context) <=
                    ET_MIN(et_last_context(&pair->a), et_last_context(&pair->b));
    return pair->a.count - do_cross;
}

/* Where a frame's sums go. cells[0] belongs to the cell of context whose number is `first`. */
typedef struct frame_sums {
    double *cells, *document;
    size_t first;
} frame_sums;

/* For the cells that the scores reach. whole is the scan's frame, and part may be the same. */
static int take_sums(const et_change *change, et_work *work, const et_frame *part, const et_frame *whole,
                     et_segments scores, frame_sums *sums, et_error *error)
{
    size_t end, width = et_change_width(change);
    if (et_find_bin_range(&change->cells, scores, &sums->first, &end, error))
        return -1;
    sums->cells =
        et_frame_sums(work, part, et_change_column(change, sums->first), (end - sums->first) * width);
    sums->document = et_document_sums(work, whole, 0, width);
    return sums->cells && sums->document ? 0 : et_fail_memory(error);
}

/* Adds both sides' losses in nats a token, or the candidate's measure, by the baseline's contexts. */
static void add_pair(const et_change *change, const et_pair *pair, const frame_sums *sums)
{
    const double *a = et_losses(&pair->a), *b = et_values_of(&pair->b, change->options.measure);
    size_t cell = et_bin_of(&change->cells, pair->a.context), width = et_change_width(change);
    double *own = sums->cells + (cell - sums->first) * width, *document = sums->document;
    for (uint32_t done = 0, count; done < pair->a.count; done += count, cell++, own += width) {
        count = et_count_in_bin(&change->cells, cell, &pair->a, done);
        double baseline = et_sum(a + done, count), candidate = et_sum(b + done, count);
        own[ET_CHANGE_BASELINE] += baseline;
        own[ET_CHANGE_CANDIDATE] += candidate;
        own[ET_CHANGE_TOKENS] += count;
        document[ET_CHANGE_BASELINE] += baseline;
        document[ET_CHANGE_CANDIDATE] += candidate;
    }
    document[ET_CHANGE_TOKENS] += pair->a.count;
}

/* Adds one side's losses and their divisors in bits per byte, by the contexts of some scores of the same
 * tokens. */
static void add_side(const et_change *change, const et_segment *scores, const et_segment *by, size_t side,
                     const frame_sums *sums)
{
    size_t cell = et_bin_of(&change->cells, by->context);
    for (uint32_t done = 0, count; done < scores->count; done += count, cell++) {
        count = et_count_in_bin(&change->cells, cell, by, done);
        double part[ET_CHANGE_SUMS] = {[ET_CHANGE_TOKENS] = side ? count : 0};
        part[ET_CHANGE_BASELINE + side] = et_sum(et_losses(scores) + done, count);
        part[ET_CHANGE_DIVISORS + side] = et_divisor_of_part(ET_BITS_PER_BYTE, scores, done, count);
        et_add_into(sums->cells + (cell - sums->first) * ET_CHANGE_SUMS, part, ET_CHANGE_SUMS);
        et_add_into(sums->document, part, ET_CHANGE_SUMS);
    }
}

static void add_wanted(const et_change *change, et_segments scores, const frame_sums *sums)
{
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++) {
        size_t cell = et_bin_of(&change->cells, next->context);
        for (uint32_t done = 0, count; done < next->count; done += count, cell++) {
            count = et_count_in_bin(&change->cells, cell, next, done);
            sums->cells[(cell - sums->first) * et_change_width(change) + ET_CHANGE_WANTED] += count;
        }
    }
}

static int add_paired(const et_change *change, et_work *work, const et_frame *frame, et_error *error)
{
    et_segments baseline = frame->dumps[0].selected;
    frame_sums sums;
    et_pairs pairs;
    if (take_sums(change, work, frame, frame, baseline, &sums, error))
        return -1;
    if (!et_pair_tokens(work->arena, baseline, frame->dumps[1].selected, &pairs))
        return et_fail_memory(error);
    double unlike = 0;
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        if (change->options.unit == ET_NATS_A_TOKEN) {
            add_pair(change, pair, &sums);
        } else {
            add_side(change, &pair->a, &pair->a, 0, &sums);
            add_side(change, &pair->b, &pair->a, 1, &sums);
        }
        unlike += count_unlike(pair);
    }
    if (sums.document[ET_CHANGE_TOKENS] < (double)et_count_scores(baseline))
        add_wanted(change, baseline, &sums);
    return !unlike || et_add_to_group(work, frame, ET_CHANGE_UNLIKE, &unlike, 1) ? 0 : et_fail_memory(error);
}

static int add_part(const void *change, et_work *work, const et_common_part *part, et_error *error)
{
    et_segments scores = part->frame.dumps[part->run].selected;
    frame_sums sums;
    if (take_sums(change, work, &part->frame, part->whole, scores, &sums, error))
        return -1;
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++)
        add_side(change, next, next, part->run, &sums);
    return 0;
}

static int check_candidate(const et_change *change, const et_frame *frame, et_error *error)
{
    et_measure measure = {.field = change->options.measure};
    return et_check_measure(&measure, change->base.runs[1].dump, frame, &frame->dumps[1], error);
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_change *change = user;
    if (change->options.measure && check_candidate(change, frame, error))
        return -1;
    if (change->parts.text)
        return et_add_common_parts(&change->parts, &change->base, work, frame, add_part, error);
    return add_paired(change, work, frame, error);
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    return et_merge_common_parts(&((et_change *)user)->parts, work, error);
}

static et_changed_document describe_document(const et_change *change, const et_document_total *total)
{
    const double *sums = total->sums.at;
    double tokens = sums[ET_CHANGE_TOKENS], baseline = sums[ET_CHANGE_BASELINE],
           candidate = sums[ET_CHANGE_CANDIDATE];
    double ranked_tokens = fmax(tokens, ET_RANKED_LENGTH);
    et_changed_document document = {.key = total->id.doc_key, .tokens = tokens};
    if (change->options.unit == ET_NATS_A_TOKEN) {
        document.baseline_loss = baseline / tokens;
        document.candidate_loss = candidate / tokens;
        document.change = expm1((candidate - baseline) / tokens);
        document.rise = (candidate - baseline) / ranked_tokens;
    } else {
        document.baseline_loss = baseline / sums[ET_CHANGE_DIVISORS];
        document.candidate_loss = candidate / sums[ET_CHANGE_DIVISORS + 1];
        document.change = document.candidate_loss / document.baseline_loss - 1;
        document.rise = document.change * tokens / ranked_tokens;
    }
    return document;
}

/* Ties go by the key, so that the order of the documents does not matter. */
static bool outranks(const void *item, const void *other_item)
{
    const et_changed_document *a = item, *b = other_item;
    double own = fabs(a->rise), other = fabs(b->rise);
    return own != other ? own > other : a->key < b->key;
}

static int end_document(void *self, const et_document_total *total, et_error *error)
{
    et_change *change = self;
    if (change->options.measure)
        return 0;
    for (size_t side = 0; side < 2 && change->options.unit == ET_BITS_PER_BYTE; side++)
        if (isnan(total->sums.at[ET_CHANGE_DIVISORS + side]))
            return et_refuse_missing_bytes(change->base.runs[side].dump, error);
    et_changed_document document = describe_document(change, total);
    if (!(fabs(document.rise) > 0))
        return 0;
    et_extremes *extremes = document.rise > 0 ? &change->rises : &change->falls;
    et_changed_document *listed =
        et_rank(extremes->at, &extremes->count, ET_MOST_EXTREMES, &document, sizeof document, outranks);
    if (listed)
        et_frame_doc_name(&total->id, listed->name, sizeof listed->name);
    return 0;
}

static int refuse_contexts(const et_run runs[2], double unlike, et_error *error)
{
    et_protocol_name a = et_name_protocol(&runs[0]), b = et_name_protocol(&runs[1]);
    et_fail(error,
            "%.0f of its tokens have another context than in the baseline (%s, against %s), and that alone "
            "moves perplexity",
            unlike, b.text, a.text);
    et_remedy(error, ONE_PROTOCOL);
    return et_in_file(error, runs[1].dump->path);
}

/* A run that never slid fits any protocol whose window holds its contexts. */
static bool have_one_protocol(const et_run runs[2])
{
    et_run_protocol a = et_protocol_of(&runs[0]), b = et_protocol_of(&runs[1]);
    if (a.has_slid && b.has_slid)
        return et_is_same_protocol(a, b);
    return (!a.has_slid || runs[1].facts.selected_largest <= a.window) &&
           (!b.has_slid || runs[0].facts.selected_largest <= b.window);
}

static int refuse_protocols(const et_run runs[2], et_error *error)
{
    et_fail(error,
            "it has another protocol than the baseline (%s, against %s), and that alone moves bits per byte",
            et_name_protocol(&runs[1]).text, et_name_protocol(&runs[0]).text);
    et_remedy(error, ONE_PROTOCOL);
    return et_in_file(error, runs[1].dump->path);
}

static int plan(void *self, et_error *error)
{
    (void)error;
    et_change *change = self;
    change->bins.count = change->rises.count = change->falls.count = 0;
    et_plan_common_parts(&change->parts);
    return 0;
}

static et_next_step finish(void *self, et_error *error)
{
    et_change *change = self;
    if (change->parts.text && !have_one_protocol(change->base.runs))
        return refuse_protocols(change->base.runs, error);
    et_next_step step = et_finish_common_parts(&change->parts, &change->base, error);
    if (step != ET_GO_ON)
        return step;
    double unlike = et_grand_total(&change->base.groups, ET_CHANGE_UNLIKE);
    if (unlike)
        return refuse_contexts(change->base.runs, unlike, error);
    if (!et_merge_cells(change))
        return et_fail_memory(error);
    et_measure measure = {.field = change->options.measure};
    return et_check_mean_measure(&measure, change->base.runs[1].dump, change->whole.change.value, error);
}

static void release(void *self)
{
    et_change *change = self;
    free(change->bins.at);
    et_release_common_parts(&change->parts);
}

static int set_up(et_change *change, bool is_by_bytes, et_error *error)
{
    et_accumulator *base = &change->base;
    base->runs[0].wants = base->runs[1].wants = et_fields_for(change->options.unit);
    if (change->options.measure)
        base->runs[1].wants |= ET_FIELD_BIT(change->options.measure);
    if (et_require_one_score(base->runs, 2, "a gate", error))
        return -1;
    if (base->runs[0].number == base->runs[1].number)
        return et_require_context(base->runs, 1, error);
    if (!is_by_bytes)
        return et_require_same_text(base, error);
    if (et_require_context(base->runs, 2, error))
        return -1;
    return et_use_common_text(&change->parts, base, 2, error);
}

const et_change *et_add_change(et_scan *scan, size_t baseline, size_t candidate,
                               const et_change_options *options, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_change),
                                             .required_runs = 2,
                                             .plan = plan,
                                             .add = add,
                                             .merge = merge,
                                             .end_document = end_document,
                                             .finish = finish,
                                             .release = release};
    bool is_by_bytes = false;
    if (options->unit == ET_BITS_PER_BYTE && et_pair_by_bytes(scan, baseline, candidate, &is_by_bytes, error))
        return NULL;
    et_change *change = et_scan_add(scan, &type, ET_TWO_DUMPS(baseline, candidate), error);
    if (!change)
        return NULL;
    change->options = *options;
    change->cells = et_choose_cells(&options->bins);
    return set_up(change, is_by_bytes, error) ? et_scan_withdraw(&change->base, error) : change;
}
