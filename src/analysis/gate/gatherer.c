#include "analysis/gate/gatherer.h"

#include "analysis/common/protocol.h"
#include "analysis/common/ranking.h"
#include "analysis/common/same_text.h"
#include "analysis/gate/merging.h"

#include <stdlib.h>

static double count_unlike(const et_pair *pair)
{
    if (pair->a.step == pair->b.step || pair->a.count == 1)
        return pair->a.context == pair->b.context ? 0 : pair->a.count;
    bool do_cross = (int64_t)ET_MAX(pair->a.context, pair->b.context) <=
                    ET_MIN(et_last_context(&pair->a), et_last_context(&pair->b));
    return pair->a.count - do_cross;
}

/* sums[0] belongs to the cell of context whose number is `first`. */
static void add_pair(const et_bins *cells, const et_pair *pair, size_t first, double *sums, double *document)
{
    const double *a = et_losses(&pair->a), *b = et_losses(&pair->b);
    size_t cell = et_bin_of(cells, pair->a.context);
    for (uint32_t done = 0, count; done < pair->a.count; done += count, cell++) {
        count = et_count_in_bin(cells, cell, &pair->a, done);
        double *own = sums + (cell - first) * ET_CHANGE_SUMS, baseline = et_sum(a + done, count),
               candidate = et_sum(b + done, count);
        own[ET_CHANGE_BASELINE] += baseline;
        own[ET_CHANGE_CANDIDATE] += candidate;
        own[ET_CHANGE_TOKENS] += count;
        document[ET_CHANGE_BASELINE] += baseline;
        document[ET_CHANGE_CANDIDATE] += candidate;
    }
    document[ET_CHANGE_TOKENS] += pair->a.count;
}

static void add_wanted(const et_bins *cells, et_segments scores, size_t first, double *sums)
{
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++) {
        size_t cell = et_bin_of(cells, next->context);
        for (uint32_t done = 0, count; done < next->count; done += count, cell++) {
            count = et_count_in_bin(cells, cell, next, done);
            sums[(cell - first) * ET_CHANGE_SUMS + ET_CHANGE_WANTED] += count;
        }
    }
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_bins *cells = &((const et_change *)user)->cells;
    et_segments baseline = frame->dumps[0].selected;
    size_t first, end;
    et_pairs pairs;
    if (et_find_bin_range(cells, baseline, &first, &end, error))
        return -1;
    double *sums = et_frame_sums(work, frame, et_change_column(first), (end - first) * ET_CHANGE_SUMS),
           unlike = 0;
    double *document = et_document_sums(work, frame, 0, ET_CHANGE_WANTED);
    if (!sums || !document || !et_pair_tokens(work->arena, baseline, frame->dumps[1].selected, &pairs))
        return et_fail_memory(error);
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        add_pair(cells, pair, first, sums, document);
        unlike += count_unlike(pair);
    }
    if (document[ET_CHANGE_TOKENS] < (double)et_count_scores(baseline))
        add_wanted(cells, baseline, first, sums);
    return !unlike || et_add_to_group(work, frame, ET_CHANGE_UNLIKE, &unlike, 1) ? 0 : et_fail_memory(error);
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
    et_changed_document document = {total->id.doc_key, sums[ET_CHANGE_TOKENS], sums[ET_CHANGE_BASELINE],
                                    sums[ET_CHANGE_CANDIDATE], ""};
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

static int refuse_contexts(const et_run runs[2], double unlike, et_error *error)
{
    et_protocol_name a = et_name_protocol(&runs[0]), b = et_name_protocol(&runs[1]);
    et_fail(error,
            "%.0f of its tokens have another context than in the baseline (%s, against %s), and that alone "
            "moves perplexity",
            unlike, b.text, a.text);
    et_remedy(error, "score both under one protocol, or select one with at=L/S; compare splits a gain across "
                     "protocols; an extra run serves only --min-long-range and --max-early-share");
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
    double unlike = et_grand_total(&change->base.groups, ET_CHANGE_UNLIKE);
    if (unlike)
        return refuse_contexts(change->base.runs, unlike, error);
    return et_merge_cells(change) ? ET_GO_ON : et_fail_memory(error);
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
    change->cells = et_choose_cells(&options->bins);
    if (et_require_one_score(change->base.runs, 2, "a gate", error) ||
        et_require_same_text(&change->base, error))
        return et_scan_withdraw(&change->base, error);
    return change;
}
