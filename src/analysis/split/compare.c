#include "analysis/split/compare.h"

#include "analysis/split/seeds.h"
#include "api/options.h"
#include "base/text.h"

const et_term et_shown_terms[ET_TERMS] = {ET_MODEL, ET_EARLY, ET_LONG_RANGE, ET_BASELINE_BEYOND};

static const char *term_meaning(et_term term)
{
    return (const char *[]){"baseline beyond the horizon", "model at equal context", "early-token avoidance",
                            "long-range use"}[term];
}

// clang-format off
#define TERM_COLUMNS \
    ET_ESTIMATE_COLUMNS("", "nats", "nats", ET_NATS), \
    {"share", "share", ET_SHARE}, {"share_low", NULL, ET_SHARE}, {"share_high", NULL, ET_SHARE}
#define TERM_CELLS(nats, share) ET_ESTIMATE_CELLS(nats), ET_INTERVAL_CELLS(share)
// clang-format on

static void add_step(et_figure *figure, const char *label, et_estimate nats, bool is_estimate)
{
    et_point step = et_point_of(0, nats, label);
    step.is_estimate = is_estimate;
    et_add_point(figure, step);
}

void et_add_terms(et_result *result, et_estimate total, const et_terms *terms, et_estimate unidentified)
{
    static const et_column columns[] = {{"term", "term", ET_TEXT},
                                        {"meaning", "reads as", ET_TEXT},
                                        TERM_COLUMNS,
                                        {"status", "status", ET_TEXT}};
    char title[64];
    et_format_into(title, sizeof title, "The gain, split at a horizon of %lld tokens",
                   (long long)terms->horizon);
    et_table *table = et_add_table(result, "terms", title, "terms{}", columns, ET_LENGTH(columns));
    et_figure *figure = et_add_figure(
        result, "split",
        &(et_figure_style){.plot = ET_WATERFALL, .title = title, .y_label = "Gain (nats a token)"});
    et_estimate whole = ET_NO_ESTIMATE, part = ET_NO_ESTIMATE;
    whole.value = et_excludes_zero(total) ? 1 : NAN;
    et_add_row(table, ET_T("total"), ET_T("the gain"), TERM_CELLS(total, whole),
               ET_T(et_standing_name(ET_MEASURED)));
    bool is_sum_measured = true;
    for (size_t i = 0; i < ET_TERMS; i++) {
        et_term term = et_shown_terms[i];
        et_estimate nats = terms->nats[term];
        is_sum_measured &= terms->standings[term] != ET_ESTIMATED;
        et_add_row(table, ET_T(et_term_name(term)), ET_T(term_meaning(term)),
                   TERM_CELLS(nats, terms->shares[term]), ET_T(et_standing_name(terms->standings[term])));
        if (terms->standings[term] != ET_UNTESTED && (term != ET_BASELINE_BEYOND || nats.value != 0))
            add_step(figure, term_meaning(term), nats, terms->standings[term] == ET_ESTIMATED);
    }
    if (!isnan(unidentified.value)) {
        part.value = whole.value * unidentified.value / total.value;
        et_add_row(table, ET_T("unidentified"), ET_T("sum of unidentified terms"),
                   TERM_CELLS(unidentified, part),
                   ET_T(et_standing_name(is_sum_measured ? ET_MEASURED : ET_ESTIMATED)));
        add_step(figure, "not separated", unidentified, !is_sum_measured);
    }
    add_step(figure, "total gain", total, false);
}

static void add_summary(et_result *result, const et_split *split)
{
    static const et_column columns[] = {{"baseline", NULL, ET_TEXT},
                                        {"candidate", NULL, ET_TEXT},
                                        {"tokens", "tokens shared", ET_COUNT},
                                        {"documents", "documents shared", ET_COUNT},
                                        {"horizon", "horizon", ET_INDEX},
                                        {"horizon_source", "horizon from", ET_TEXT},
                                        {"stand_in_from", NULL, ET_INDEX},
                                        {"one_model", "one model", ET_FLAG},
                                        {"gap", "gap between the runs' own losses", ET_NATS},
                                        {"gap_from_unshared", "of that, from tokens not shared", ET_NATS}};
    const et_scan *scan = split->paired.scan;
    bool has_unshared =
        (double)(et_scan_facts(scan, 0)->selected + et_scan_facts(scan, 1)->selected) > 2 * split->tokens;
    double gap = has_unshared ? split->own_loss[0] - split->own_loss[1] : NAN;
    int64_t horizon = split->terms.horizon;
    et_add_row(et_add_table(result, "summary", "Pairing", "", columns, ET_LENGTH(columns)),
               ET_T(split->paired.names[0].text), ET_T(split->paired.names[1].text), ET_N(split->tokens),
               ET_N(split->documents), ET_N(horizon), ET_T(split->horizon_source),
               ET_N(split->has_stand_in ? et_least_stand_in(horizon) : horizon),
               ET_N(split->dumps[0].model == split->dumps[1].model), ET_N(gap),
               ET_N(gap - split->total.value));
}

static void add_runs(et_result *result, const et_split *split)
{
    static const et_column columns[] = {
        {"name", "run", ET_TEXT},           {"role", NULL, ET_TEXT},
        {"model", "model", ET_TEXT},        {"protocol", "protocol", ET_TEXT},
        {"tokens", NULL, ET_COUNT},         {"unshared", "not shared", ET_COUNT},
        {"own_ppl", NULL, ET_PPL},          {"ppl", "perplexity", ET_PPL},
        {"rms_to_baseline", NULL, ET_NATS}, {"rms_to_candidate", NULL, ET_NATS}};
    static const char *const models[] = {NULL, "baseline", "candidate", "both"};
    et_table *table = et_add_table(result, "runs", "Runs, with perplexity on the shared tokens", "runs[]",
                                   columns, ET_LENGTH(columns));
    for (size_t i = 0; i < split->paired.count; i++) {
        const et_facts *facts = et_scan_facts(split->paired.scan, i);
        et_run_protocol protocol = et_protocol_of(split->paired.dumps[i], facts);
        bool is_main = i < 2;
        et_add_row(table, ET_T(split->paired.names[i].text), ET_T(is_main ? models[i + 1] : "extra"),
                   ET_T(models[split->dumps[i].model]), ET_T(protocol.text), ET_N(facts->selected),
                   ET_N(is_main ? (double)facts->selected - split->tokens : NAN),
                   ET_N(is_main ? exp(split->own_loss[i]) : NAN),
                   ET_N(is_main ? exp(split->shared_loss[i]) : NAN), ET_N(split->dumps[i].distances[0]),
                   ET_N(split->dumps[i].distances[1]));
    }
}

static void add_bins(et_result *result, const et_split *split)
{
    static const et_column columns[] = {
        {"from", "context", ET_INDEX},           {"to", "to", ET_INDEX},
        {"tokens", "tokens", ET_COUNT},          {"baseline_nll", "baseline", ET_NATS},
        {"candidate_nll", "candidate", ET_NATS}, ET_ESTIMATE_COLUMNS("", "nats", "gain", ET_NATS)};
    et_table *table = et_add_table(result, "bins", "Paired gain by the candidate's context", "bins[]",
                                   columns, ET_LENGTH(columns));
    for (const et_gain_bin *bin = split->bins.at; bin < split->bins.at + split->bins.count; bin++)
        et_add_row(table, ET_N(bin->from), ET_N(bin->to), ET_N(bin->tokens), ET_N(bin->baseline_loss),
                   ET_N(bin->candidate_loss), ET_ESTIMATE_CELLS(bin->gain));
}

static void add_horizon(et_table *table, const et_terms *terms)
{
    for (size_t i = 0; i < ET_TERMS; i++) {
        et_term term = et_shown_terms[i];
        et_add_row(table, ET_N(terms->horizon), ET_T(et_term_name(term)),
                   TERM_CELLS(terms->nats[term], terms->shares[term]),
                   ET_T(et_standing_name(terms->standings[term])));
    }
}

static void add_horizons(et_result *result, const et_split *split)
{
    static const et_column columns[] = {{"horizon", "horizon", ET_INDEX},
                                        {"term", "term", ET_TEXT},
                                        TERM_COLUMNS,
                                        {"status", "status", ET_TEXT}};
    et_table *table = et_add_table(result, "horizons", "How the split moves with the horizon",
                                   "horizons[].terms{}", columns, ET_LENGTH(columns));
    size_t i = 0;
    for (; i < split->other_count && split->others[i].horizon < split->terms.horizon; i++)
        add_horizon(table, &split->others[i]);
    if (split->other_count)
        add_horizon(table, &split->terms);
    for (; i < split->other_count; i++)
        add_horizon(table, &split->others[i]);
}

static void add_advice(et_result *result, const et_split *split)
{
    static const et_column columns[] = {
        {"model", "model", ET_TEXT}, {"window", "window", ET_INDEX}, {"stride", "stride", ET_INDEX}};
    et_table *table =
        et_add_table(result, "needed", "Runs that would measure every term, with all positions kept",
                     "needed[]", columns, ET_LENGTH(columns));
    et_advice advice[2];
    for (size_t i = 0, count = et_split_advise(split, advice); i < count; i++)
        et_add_row(table, ET_T(advice[i].model == ET_OF_BASELINE ? "baseline" : "candidate"),
                   ET_N(advice[i].window), ET_N(advice[i].stride));
}

static void add_seeds(et_result *result, const et_seeds *seeds)
{
    static const et_column columns[] = {{"baseline_seed", "baseline seed", ET_TEXT},
                                        {"candidate_seed", "candidate seed", ET_TEXT},
                                        {"total", "total", ET_NATS},
                                        {"model", "model", ET_NATS},
                                        {"early", "early", ET_NATS},
                                        {"long_range", "long_range", ET_NATS},
                                        {"baseline_beyond", "baseline_beyond", ET_NATS}};
    et_table *table = et_add_table(result, "seeds", "The split for each seed, in nats", "seeds[]", columns,
                                   ET_LENGTH(columns));
    for (const et_seed_split *next = seeds->splits.at; next < seeds->splits.at + seeds->splits.count;
         next++) {
        const et_estimate *nats = next->terms.nats;
        et_add_row(table, ET_T(next->runs[0]->metadata.seed), ET_T(next->runs[1]->metadata.seed),
                   ET_N(next->total.value), ET_N(nats[ET_MODEL].value), ET_N(nats[ET_EARLY].value),
                   ET_N(nats[ET_LONG_RANGE].value), ET_N(nats[ET_BASELINE_BEYOND].value));
    }
}

static void say_seeds(et_result *result, const et_seeds *seeds, double confidence)
{
    const char *covered = seeds->counts[0] == 1   ? "the candidate's seed, not the baseline's"
                          : seeds->counts[1] == 1 ? "the baseline's seed, not the candidate's"
                                                  : "the training seed";
    et_say(
        result, ET_NOTE,
        "The split is the mean over %zu baseline and %zu candidate seeds, and its %g%% intervals cover the "
        "choice of text and %s. The tables of runs, contexts and horizons are for the first pair alone.",
        seeds->counts[0], seeds->counts[1], 100 * confidence, covered);
    et_say(result, ET_METHOD,
           "The split is the mean over %zu baseline and %zu candidate training seeds. Its intervals add the "
           "variance between seeds to that of a leave-one-out jackknife over the text, with Satterthwaite's "
           "degrees of freedom.",
           seeds->counts[0], seeds->counts[1]);
}

/* With seeds, a side is a model and not one run of it. */
static const char *side_name(const et_paired *paired, size_t side, const et_seeds *seeds)
{
    const et_dump *own = paired->dumps[side];
    bool has_own_model =
        *own->metadata.model && strcmp(own->metadata.model, paired->dumps[!side]->metadata.model) != 0;
    return seeds && has_own_model && !*own->keys.name ? own->metadata.model : paired->names[side].text;
}

/* seeds is NULL for one pair of runs. */
static et_result *present(const et_split *split, const et_seeds *seeds)
{
    const et_paired *paired = &split->paired;
    et_result *result = et_result_new("compare", "Where the gain comes from");
    et_add_terms(result, split->total, &split->terms, split->unidentified);
    if (seeds)
        add_seeds(result, seeds);
    add_runs(result, split);
    add_summary(result, split);
    add_bins(result, split);
    add_horizons(result, split);
    add_advice(result, split);
    et_say(result, ET_METHOD,
           "The gain is the baseline's mean loss less the candidate's on the tokens that both scored. With "
           "each context capped at a horizon of %lld tokens (%s), it splits exactly into the difference "
           "between the models at the baseline's capped context, the candidate's gain from that to its own "
           "capped context (early-token avoidance), its gain from context beyond the horizon (long-range "
           "use), and the baseline's change beyond it.",
           (long long)split->terms.horizon, split->horizon_source);
    et_say_split(result, side_name(paired, 0, seeds), side_name(paired, 1, seeds), split->total,
                 &split->terms, split->unidentified);
    et_say_limits(result, split);
    et_paired_say(paired, result);
    if (seeds)
        say_seeds(result, seeds, et_option_confidence(paired->options));
    else
        et_paired_say_intervals(paired, result);
    return result;
}

static et_result *compare_seeds(et_dump *const *dumps, size_t count, const et_options *options,
                                et_error *error)
{
    et_seeds seeds;
    et_result *result = et_seeds_run(&seeds, dumps, count, options, error)
                            ? NULL
                            : et_result_finish(present(&seeds.mean, &seeds), 0, error);
    et_seeds_free(&seeds);
    return result;
}

et_result *et_compare(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    if (et_options_allow(options, "horizon bins", error))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (et_dump_describe(dumps[i], error))
            return NULL;
    if (et_has_seeds(dumps, count))
        return compare_seeds(dumps, count, options, error);
    et_split split;
    et_result *result = NULL;
    if (et_split_run(&split, dumps, count, 0, options, error) == 0)
        result = et_result_finish(present(&split, NULL), 0, error);
    else if (split.paired.is_other_text && count == 2)
        result = et_compare_bytes(&split.paired, error);
    et_split_free(&split);
    return result;
}
