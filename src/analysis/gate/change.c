#include "analysis/gate/change.h"

#include "api/options.h"
#include "base/kernels.h"

#include <stdlib.h>

/* The first column counts tokens whose two contexts differ. Each bin then has these. WANTED counts the
 * baseline's tokens, but only in frames where the candidate lacks some. */
enum { UNLIKE, FIRST_BIN };
enum { BASELINE, CANDIDATE, TOKENS, WANTED, BIN_SUMS };

typedef ET_VECTOR(et_paired_sums) frame_sums;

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
static void add_pair(const et_bins *bins, const et_pair *pair, size_t first, double *sums,
                     et_paired_sums *all)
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
        all->baseline += baseline;
        all->candidate += candidate;
    }
    all->tokens += pair->a.count;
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

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_bins *bins = &((const et_change *)user)->bins;
    et_segments baseline = frame->dumps[0].selected;
    size_t first, end;
    et_pairs pairs;
    if (et_span_bins(bins, baseline, &first, &end, error))
        return -1;
    double *sums = et_frame_sums(work, frame, column_of(first), (end - first) * BIN_SUMS), unlike = 0;
    if (!sums || !et_pair_tokens(work->arena, baseline, frame->dumps[1].selected, &pairs))
        return et_fail_memory(error);
    et_paired_sums all = {0};
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        add_pair(bins, pair, first, sums, &all);
        unlike += count_unlike(pair);
    }
    if (all.tokens < (double)et_count_scores(baseline))
        add_wanted(bins, baseline, first, sums);
    if (unlike) {
        if (!(sums = et_frame_sums(work, frame, UNLIKE, 1)))
            return et_fail_memory(error);
        *sums += unlike;
    }
    frame_sums *own = work->partial;
    return et_push(own, all) ? 0 : et_fail_memory(error);
}

static void begin(void *user)
{
    ((et_change *)user)->documents = (et_extremes){0};
}

static int fold(void *user, et_work *work, et_error *error)
{
    (void)error;
    frame_sums *own = work->partial;
    et_extremes_add(&((et_change *)user)->documents, work->frames, own->at, own->count);
    own->count = 0;
    return 0;
}

static void release_sums(void *state)
{
    free(((frame_sums *)state)->at);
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

static et_change_bin measure_span(const et_change *change, const et_bridge *scan, span bins,
                                  double confidence)
{
    const et_groups *groups = &scan->groups;
    double rows[ET_MOST_GROUPS * WANTED] = {0}, total[WANTED] = {0};
    for (size_t bin = bins.first; bin < bins.end; bin++)
        for (size_t sum = 0; sum < WANTED; sum++) {
            total[sum] += et_total(groups, column_of(bin) + sum);
            for (size_t group = 0; group < groups->count; group++)
                rows[group * WANTED + sum] += et_group_sum(groups, group, column_of(bin) + sum);
        }
    et_doubles by_group[ET_MOST_GROUPS];
    for (size_t group = 0; group < groups->count; group++)
        by_group[group] = (et_doubles){.at = rows + group * WANTED, .count = WANTED};
    et_groups merged = {.count = groups->count, .width = WANTED, .rows = by_group, .total = total};
    return (et_change_bin){
        .from = et_bin_first(&change->bins, bins.first),
        .to = et_bin_shown_last(&change->bins, bins.end - 1, scan->last->runs[0].facts.selected_largest),
        .tokens = total[TOKENS],
        .baseline_loss = total[BASELINE] / total[TOKENS],
        .candidate_loss = total[CANDIDATE] / total[TOKENS],
        .rise = et_ratio_difference(&merged, CANDIDATE, BASELINE, TOKENS, confidence)};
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
           (et_grand_total(groups, column_of(bin) + WANTED) || bin < change->bins.edge_count);
}

static int by_context(const void *first, const void *second)
{
    const et_change_bin *a = first, *b = second;
    return (a->from > b->from) - (a->from < b->from);
}

static bool measure_bins(et_change *change, const et_bridge *scan, double confidence)
{
    const et_groups *groups = &scan->groups;
    size_t reached = et_bin_of(&change->bins, scan->last->runs[0].facts.selected_largest) + 1;
    span spans[ET_MOST_BINS];
    size_t count = merge_bins(groups, reached, spans);
    change->whole = measure_span(change, scan, (span){0, reached}, confidence);
    double each = et_bonferroni(confidence, ET_MAX(count, 1));
    for (size_t i = 0; i < count; i++)
        if (!et_push(&change->by_bin, measure_span(change, scan, spans[i], each)))
            return false;
    for (size_t bin = 0; bin < ET_MAX(reached, change->bins.edge_count); bin++)
        if (is_wrongly_empty(change, groups, bin) &&
            !et_push(&change->by_bin, measure_span(change, scan, (span){bin, bin + 1}, each)))
            return false;
    if (change->by_bin.count)
        qsort(change->by_bin.at, change->by_bin.count, sizeof(et_change_bin), by_context);
    return true;
}

static int refuse_contexts(const et_paired *paired, double unlike, et_error *error)
{
    et_protocol_name a = et_name_protocol(&paired->scan->last->runs[0]),
                     b = et_name_protocol(&paired->scan->last->runs[1]);
    et_fail(error,
            "%.0f of its tokens have another context than in the baseline (%s, against %s), and that alone "
            "moves perplexity",
            unlike, b.text, a.text);
    et_remedy(
        error,
        "score both under one protocol, or select one with at=L/S; compare splits a gain across protocols");
    return et_in_file(error, paired->dumps[1]->path);
}

int et_measure_change(et_change *change, et_paired *paired, et_error *error)
{
    et_bridge_pass pass = {.user = change,
                           .required = 2,
                           .begin = begin,
                           .reduce = reduce,
                           .fold = fold,
                           .state_size = sizeof(frame_sums),
                           .release_state = release_sums};
    if (et_paired_require_one_score(paired, 2, "a gate", error) || et_paired_run(paired, &pass, error))
        return -1;
    et_extremes_finish(&change->documents);
    double unlike = et_grand_total(&paired->scan->groups, UNLIKE);
    if (unlike)
        return refuse_contexts(paired, unlike, error);
    return measure_bins(change, paired->scan, et_option_confidence(paired->options)) ? 0
                                                                                     : et_fail_memory(error);
}
