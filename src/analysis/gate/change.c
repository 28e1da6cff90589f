#include "analysis/gate/change.h"

#include "analysis/common/protocol.h"
#include "analysis/common/ranking.h"
#include "analysis/common/same_text.h"

#include <stdlib.h>

/* The first column counts tokens whose two contexts differ. Each bin then has these. WANTED counts the
 * baseline's tokens, but only in frames where the candidate lacks some. A document has the first three. */
enum { UNLIKE, FIRST_BIN };
enum { BASELINE, CANDIDATE, TOKENS, WANTED, BIN_SUMS };

static size_t column_of(size_t bin)
{
    return FIRST_BIN + bin * BIN_SUMS;
}

static double count_unlike(const et_pair *pair)
{
    if (pair->a.step == pair->b.step || pair->a.count == 1)
        return pair->a.context == pair->b.context ? 0 : pair->a.count;
    bool do_cross = (int64_t)ET_MAX(pair->a.context, pair->b.context) <=
                    ET_MIN(et_last_context(&pair->a), et_last_context(&pair->b));
    return pair->a.count - do_cross;
}

/* sums starts at the bin first. */
static void add_pair(const et_bins *bins, const et_pair *pair, size_t first, double *sums, double *document)
{
    const double *a = et_losses(&pair->a), *b = et_losses(&pair->b);
    size_t bin = et_bin_of(bins, pair->a.context);
    for (uint32_t done = 0, count; done < pair->a.count; done += count, bin++) {
        count = et_count_in_bin(bins, bin, &pair->a, done);
        double *own = sums + (bin - first) * BIN_SUMS, baseline = et_sum(a + done, count),
               candidate = et_sum(b + done, count);
        own[BASELINE] += baseline;
        own[CANDIDATE] += candidate;
        own[TOKENS] += count;
        document[BASELINE] += baseline;
        document[CANDIDATE] += candidate;
    }
    document[TOKENS] += pair->a.count;
}

static void add_wanted(const et_bins *bins, et_segments scores, size_t first, double *sums)
{
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++) {
        size_t bin = et_bin_of(bins, next->context);
        for (uint32_t done = 0, count; done < next->count; done += count, bin++) {
            count = et_count_in_bin(bins, bin, next, done);
            sums[(bin - first) * BIN_SUMS + WANTED] += count;
        }
    }
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_bins *bins = &((const et_change *)user)->options.bins;
    et_segments baseline = frame->dumps[0].selected;
    size_t first, end;
    et_pairs pairs;
    if (et_span_bins(bins, baseline, &first, &end, error))
        return -1;
    double *sums = et_frame_sums(work, frame, column_of(first), (end - first) * BIN_SUMS), unlike = 0;
    double *document = et_document_sums(work, frame, 0, WANTED);
    if (!sums || !document || !et_pair_tokens(work->arena, baseline, frame->dumps[1].selected, &pairs))
        return et_fail_memory(error);
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        add_pair(bins, pair, first, sums, document);
        unlike += count_unlike(pair);
    }
    if (document[TOKENS] < (double)et_count_scores(baseline))
        add_wanted(bins, baseline, first, sums);
    return !unlike || et_add_to_group(work, frame, UNLIKE, &unlike, 1) ? 0 : et_fail_memory(error);
}

static double rise_of(const et_changed_document *document)
{
    return (document->candidate_sum - document->baseline_sum) / fmax(document->tokens, ET_RANKED_LENGTH);
}

/* Ties go by the key, so that the order of the documents does not matter. */
static bool outranks(const void *item, const void *other_item)
{
    const et_changed_document *a = item, *b = other_item;
    double own = fabs(rise_of(a)), other = fabs(rise_of(b));
    return own != other ? own > other : a->key < b->key;
}

static int end_document(void *self, const et_document_total *total, et_error *error)
{
    (void)error;
    et_change *change = self;
    const double *sums = total->sums.at;
    et_changed_document document = {total->id.doc_key, sums[TOKENS], sums[BASELINE], sums[CANDIDATE], ""};
    double rise = rise_of(&document);
    if (rise == 0)
        return 0;
    et_extremes *extremes = rise > 0 ? &change->rises : &change->falls;
    et_changed_document *listed =
        et_rank(extremes->at, &extremes->count, ET_MOST_EXTREMES, &document, sizeof document, outranks);
    if (listed)
        et_frame_doc_name(&total->id, listed->name, sizeof listed->name);
    return 0;
}

/* The bins from first up to end. */
typedef struct span {
    size_t first, end;
} span;

/* Marks the groups that reach the bin, and returns how many are marked in all. */
static size_t mark_groups(const et_groups *groups, size_t bin, bool is_marked[ET_MOST_GROUPS])
{
    size_t count = 0;
    for (size_t group = 0; group < groups->count; group++) {
        is_marked[group] |= et_group_sum(groups, group, column_of(bin) + TOKENS) > 0;
        count += is_marked[group];
    }
    return count;
}

static et_change_bin measure_span(const et_change *change, span bins, double confidence)
{
    const et_groups *groups = &change->base.groups;
    double cells[ET_MOST_GROUPS * ET_CELL] = {0}, total[WANTED] = {0};
    for (size_t column = column_of(bins.first); column < column_of(bins.end); column += BIN_SUMS) {
        for (size_t sum = 0; sum < WANTED; sum++)
            total[sum] += et_total(groups, column + sum);
        for (size_t group = 0; group < groups->count; group++) {
            double *cell = cells + group * ET_CELL;
            cell[ET_CELL_SUM] += et_group_sum(groups, group, column + CANDIDATE) -
                                 et_group_sum(groups, group, column + BASELINE);
            cell[ET_CELL_COUNT] += et_group_sum(groups, group, column + TOKENS);
        }
    }
    return (et_change_bin){.from = et_bin_first(&change->options.bins, bins.first),
                           .to = et_bin_shown_last(&change->options.bins, bins.end - 1,
                                                   change->base.runs[0].facts.selected_largest),
                           .tokens = total[TOKENS],
                           .baseline_loss = total[BASELINE] / total[TOKENS],
                           .candidate_loss = total[CANDIDATE] / total[TOKENS],
                           .rise = et_ratio_by_group(groups, cells, confidence)};
}

/* Merges from the longest contexts down, since that is where few documents reach. Any that are left over at
 * the short end join the last span. Returns how many spans there are. */
static size_t merge_bins(const et_groups *groups, size_t bin_count, span *spans)
{
    size_t count = 0;
    span open = {0};
    bool is_marked[ET_MOST_GROUPS] = {0};
    for (size_t bin = bin_count; bin-- > 0;) {
        if (!et_total(groups, column_of(bin) + TOKENS))
            continue;
        open = (span){bin, open.end ? open.end : bin + 1};
        if (mark_groups(groups, bin, is_marked) >= ET_LEAST_DOCUMENTS) {
            spans[count++] = open;
            open.end = 0;
            memset(is_marked, 0, sizeof is_marked);
        }
    }
    if (open.end && count)
        spans[count - 1].first = open.first;
    else if (open.end)
        spans[count++] = open;
    return count;
}

/* A bin must have tokens if the baseline reaches it, or if the user gave its edges. */
static bool is_wrongly_empty(const et_change *change, const et_groups *groups, size_t bin)
{
    return !et_total(groups, column_of(bin) + TOKENS) &&
           (et_grand_total(groups, column_of(bin) + WANTED) || bin < change->options.bins.edge_count);
}

static int by_context(const void *first, const void *second)
{
    const et_change_bin *a = first, *b = second;
    return (a->from > b->from) - (a->from < b->from);
}

static bool measure_bins(et_change *change)
{
    double confidence = change->options.confidence;
    const et_groups *groups = &change->base.groups;
    size_t reached = et_bin_of(&change->options.bins, change->base.runs[0].facts.selected_largest) + 1;
    span spans[ET_MOST_BINS];
    size_t count = merge_bins(groups, reached, spans);
    change->whole = measure_span(change, (span){0, reached}, confidence);
    double each = et_bonferroni(confidence, ET_MAX(count, 1));
    for (size_t i = 0; i < count; i++)
        if (!et_push(&change->bins, measure_span(change, spans[i], each)))
            return false;
    for (size_t bin = 0; bin < ET_MAX(reached, change->options.bins.edge_count); bin++)
        if (is_wrongly_empty(change, groups, bin) &&
            !et_push(&change->bins, measure_span(change, (span){bin, bin + 1}, each)))
            return false;
    if (change->bins.count)
        qsort(change->bins.at, change->bins.count, sizeof(et_change_bin), by_context);
    return true;
}

static int refuse_contexts(const et_run runs[2], double unlike, et_error *error)
{
    et_protocol_name a = et_name_protocol(&runs[0]), b = et_name_protocol(&runs[1]);
    et_fail(error,
            "%.0f of its tokens have another context than in the baseline (%s, against %s), and that alone "
            "moves perplexity",
            unlike, b.text, a.text);
    et_remedy(
        error,
        "score both under one protocol, or select one with at=L/S; compare splits a gain across protocols");
    return et_in_file(error, runs[1].dump->path);
}

static int plan(void *self, et_error *error)
{
    (void)error;
    et_change *change = self;
    change->bins.count = change->rises.count = change->falls.count = 0;
    return 0;
}

static et_next_step finish(void *self, et_error *error)
{
    et_change *change = self;
    double unlike = et_grand_total(&change->base.groups, UNLIKE);
    if (unlike)
        return refuse_contexts(change->base.runs, unlike, error);
    return measure_bins(change) ? ET_GO_ON : et_fail_memory(error);
}

static void release(void *self)
{
    free(((et_change *)self)->bins.at);
}

const et_change *et_add_change(et_scan *scan, size_t baseline, size_t candidate,
                               const et_change_options *options, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_change),
                                             .required_runs = 2,
                                             .plan = plan,
                                             .add = add,
                                             .end_document = end_document,
                                             .finish = finish,
                                             .release = release};
    et_change *change = et_scan_add(scan, &type, ET_TWO_DUMPS(baseline, candidate), error);
    if (!change)
        return NULL;
    change->options = *options;
    if (et_require_one_score(change->base.runs, 2, "a gate", error) ||
        et_require_same_text(&change->base, error))
        return et_scan_withdraw(&change->base, error);
    return change;
}
