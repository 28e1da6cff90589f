#include "result/compare.h"

#include "analysis/common/nearest.h"
#include "analysis/common/protocol.h"
#include "base/text.h"
#include "result/curve.h"
#include "result/split_limits.h"
#include "result/split_verdict.h"
#include "result/terms.h"

#define OWN_CONTEXT_TITLE "Loss by each run's own context"

static void add_summary(et_result *result, const et_split *split, const et_terms *terms, const et_name *names)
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
    const et_run *runs = split->base.runs;
    bool has_unshared = (double)(runs[0].facts.selected + runs[1].facts.selected) > 2 * split->tokens;
    double gap =
        has_unshared && terms->unit == ET_NATS_A_TOKEN ? split->own_loss[0] - split->own_loss[1] : NAN;
    int64_t horizon = terms->horizon;
    et_add_row(et_add_table(result, "summary", "Pairing", "", columns), ET_T(et_run_name(names, &runs[0])),
               ET_T(et_run_name(names, &runs[1])), ET_N(split->tokens), ET_N(split->documents), ET_N(horizon),
               ET_T(et_horizon_source_name(split->horizon_source)),
               ET_N(split->has_stand_in ? et_least_stand_in(horizon) : horizon),
               ET_N(et_are_one_model(split->roles)), ET_N(gap), ET_N(gap - terms->total.value));
}

static void add_bytes(et_result *result, const et_split *split, const et_terms *terms)
{
    static const et_column columns[] = {
        {"documents", NULL, ET_COUNT},
        {"bytes", "bytes shared", ET_COUNT},
        {"baseline", "baseline", ET_NATS},
        {"candidate", "candidate", ET_NATS},
        ET_ESTIMATE_COLUMNS("", "gain", "gain", ET_NATS),
        {"horizon_bytes.baseline", "horizon in the baseline's bytes", ET_COUNT},
        {"horizon_bytes.candidate", "horizon in the candidate's bytes", ET_COUNT},
        {"cut_documents", "documents cut at different places", ET_COUNT},
        {"left_out.baseline", "of the baseline's bytes, left out", ET_SHARE},
        {"left_out.candidate", "of the candidate's bytes, left out", ET_SHARE}};
    const et_common_text *text = split->text;
    et_add_row(et_add_table(result, "bits_per_byte", "Bits per byte", "bits_per_byte", columns),
               ET_N(split->documents), ET_N(split->bytes), ET_N(split->shared_loss[0]),
               ET_N(split->shared_loss[1]), ET_ESTIMATE_CELLS(split->terms.total),
               ET_N(round(terms->horizon_bytes[0])), ET_N(round(terms->horizon_bytes[1])),
               ET_N(text ? (double)text->cut_documents : NAN), ET_N(text ? et_share_left_out(text, 0) : NAN),
               ET_N(text ? et_share_left_out(text, 1) : NAN));
}

static void add_runs(et_result *result, const et_split *split, const et_name *names)
{
    static const et_column columns[] = {
        {"name", "run", ET_TEXT},           {"role", NULL, ET_TEXT},
        {"model", "model", ET_TEXT},        {"protocol", "protocol", ET_TEXT},
        {"tokens", NULL, ET_COUNT},         {"unshared", "not shared", ET_COUNT},
        {"own_ppl", NULL, ET_PPL},          {"ppl", "perplexity", ET_PPL},
        {"rms_to_baseline", NULL, ET_NATS}, {"rms_to_candidate", NULL, ET_NATS},
        {"offset", NULL, ET_NATS}};
    static const char *const models[] = {
        [ET_OF_BASELINE] = "baseline", [ET_OF_CANDIDATE] = "candidate", [ET_OF_BOTH] = "both"};
    bool is_in_nats = split->options.unit == ET_NATS_A_TOKEN;
    et_table *table =
        et_add_table(result, "runs", is_in_nats ? "Runs, with perplexity on the shared tokens" : "Runs",
                     "runs[]", columns);
    for (size_t i = 0; i < split->base.run_count; i++) {
        const et_run *run = &split->base.runs[i];
        const et_facts *facts = &run->facts;
        et_protocol_name protocol = et_name_protocol(run);
        bool is_main = i < 2, has_perplexity = is_main && is_in_nats;
        double shared = i ? split->tokens : split->baseline_tokens;
        et_add_row(table, ET_T(et_run_name(names, run)), ET_T(is_main ? models[1U << i] : "extra"),
                   ET_T(models[split->roles[i].model]), ET_T(protocol.text), ET_N(facts->selected),
                   ET_N(is_main ? (double)facts->selected - shared : NAN),
                   ET_N(has_perplexity ? exp(split->own_loss[i]) : NAN),
                   ET_N(has_perplexity ? exp(split->shared_loss[i]) : NAN),
                   ET_N(split->roles[i].distances[0]), ET_N(split->roles[i].distances[1]),
                   ET_N(is_main ? NAN : split->roles[i].offset.value));
    }
}

static void add_bins(et_result *result, const et_split *split)
{
    const et_unit_words *words = et_words_for(split->options.unit);
    const et_column columns[] = {{"from", "context", ET_INDEX},
                                 {"to", "to", ET_INDEX},
                                 {"tokens", "tokens", ET_COUNT},
                                 {words->side_keys[0], "baseline", ET_NATS},
                                 {words->side_keys[1], "candidate", ET_NATS},
                                 ET_KEYED_COLUMNS("", words->key, "gain", ET_NATS)};
    /* Across tokenizers no token has both losses. */
    const char *title = split->text ? OWN_CONTEXT_TITLE : "Paired gain by the candidate's context";
    et_table *table = et_add_table(result, "bins", title, "bins[]", columns);
    for (const et_gain_bin *bin = split->bins.at; bin < split->bins.at + split->bins.count; bin++)
        et_add_row(table, ET_N(bin->from), ET_N(bin->to), ET_N(bin->tokens), ET_N(bin->baseline_loss),
                   ET_N(bin->candidate_loss), ET_ESTIMATE_CELLS(bin->gain));
    et_fold_table(table);
}

static void add_points(et_figure *figure, const et_split *split, size_t side)
{
    int64_t largest = split->base.runs[side].facts.selected_largest;
    for (size_t i = 0; i < split->points[side].count; i++) {
        et_loss_point point = split->points[side].at[i];
        et_estimate loss = ET_NO_ESTIMATE;
        loss.value = point.loss;
        et_add_stretch(figure, point.from, ET_MIN(point.to, largest), loss);
    }
}

static et_phrase caption_of(const et_split *split, const et_name *names)
{
    et_phrase caption = {ET_CURSE_CAPTION};
    for (size_t side = 0; side < 2; side++) {
        const et_loss_point *first = split->points[side].at;
        if (split->points[side].count && first->from == 1 && first->loss < split->shared_loss[side] &&
            et_excuse_low_start(&caption, et_run_name(names, &split->base.runs[side]), first->tokens))
            break;
    }
    return caption;
}

static void draw_bins(et_result *result, const et_split *split, const et_name *names)
{
    et_phrase caption = caption_of(split, names);
    const et_figure_style style = {.plot = ET_LINES,
                                   .title = OWN_CONTEXT_TITLE,
                                   .x_label = "Context (tokens)",
                                   .y_label = et_words_for(split->options.unit)->loss_axis,
                                   .log_x = true,
                                   .is_sketched = true,
                                   .caption = caption.text};
    et_figure *figure = et_add_figure(result, "loss", &style);
    for (size_t side = 0; side < 2; side++) {
        et_add_series(figure, et_run_name(names, &split->base.runs[side]), side, ET_SOLID);
        add_points(figure, split, side);
    }
}

static void add_horizon(et_table *table, const et_terms *terms)
{
    for (size_t i = 0; i < ET_TERMS; i++) {
        et_term term = et_shown_terms[i];
        et_add_row(table, ET_N(terms->horizon), ET_T(et_term_name(term)),
                   ET_TERM_CELLS(terms->nats[term], terms->shares[term]),
                   ET_T(et_standing_name(terms->standings[term])), ET_N(round(terms->horizon_bytes[0])),
                   ET_N(round(terms->horizon_bytes[1])));
    }
}

static void add_horizons(et_result *result, const et_split *split, const et_terms *terms)
{
    bool has_bytes = terms->unit == ET_BITS_PER_BYTE;
    const et_column columns[] = {
        {"horizon", "horizon", ET_INDEX},
        {"term", "term", ET_TEXT},
        ET_TERM_COLUMNS(terms->unit),
        {"status", "status", ET_TEXT},
        {et_key_if(has_bytes, "horizon_bytes.baseline"), "baseline's bytes", ET_COUNT},
        {et_key_if(has_bytes, "horizon_bytes.candidate"), "candidate's bytes", ET_COUNT}};
    et_table *table = et_add_table(result, "horizons", "How the split moves with the horizon",
                                   "horizons[].terms{}", columns);
    et_fold_table(table);
    size_t i = 0;
    for (; i < split->other_count && split->others[i].horizon < terms->horizon; i++)
        add_horizon(table, &split->others[i]);
    if (split->other_count)
        add_horizon(table, terms);
    for (; i < split->other_count; i++)
        add_horizon(table, &split->others[i]);
}

static void add_own_gain(et_result *result, const et_split *split)
{
    const et_unit_words *words = et_words_for(split->options.unit);
    const et_column columns[] = {ET_KEYED_COLUMNS("", words->key, words->name, ET_NATS),
                                 {"early_share", "of that, early-token avoidance", ET_SHARE},
                                 {"early_share_low", "interval", ET_LOW},
                                 {"early_share_high", "", ET_HIGH}};
    if (isnan(split->own_gain.nats.value))
        return;
    et_table *table =
        et_add_table(result, "own_gain", "The candidate's gain from its own contexts", "own_gain", columns);
    et_fold_table(table);
    et_add_row(table, ET_TERM_CELLS(split->own_gain.nats, split->own_gain.share));
}

static void add_other_order(et_result *result, const et_other_order *other, et_loss_unit unit)
{
    const et_column columns[] = {
        {"term", "term", ET_TEXT}, ET_TERM_COLUMNS(unit), {"status", "status", ET_TEXT}};
    if (!et_is_observed(other->standing))
        return;
    et_table *table = et_add_table(result, "other_order", "The split with the context changed first",
                                   "other_order{}", columns);
    et_cell status = ET_T(et_standing_name(other->standing));
    et_add_row(table, ET_T("model"), ET_TERM_CELLS(other->model.nats, other->model.share), status);
    et_add_row(table, ET_T("early"), ET_TERM_CELLS(other->early.nats, other->early.share), status);
    et_add_row(table, ET_T("interaction"), ET_TERM_CELLS(other->interaction.nats, other->interaction.share),
               status);
}

static void add_far_gains(et_result *result, const et_split *split)
{
    static const et_column columns[] = {{"windows", "windows", ET_TEXT},
                                        {"tokens", "tokens", ET_COUNT},
                                        ET_ESTIMATE_COLUMNS("", "nats", "nats", ET_NATS)};
    et_table *table = et_add_table(result, "long_range_by_window",
                                   "Long-range use by a token whose context passes the horizon",
                                   "long_range_by_window{}", columns);
    et_fold_table(table);
    for (size_t i = 0; i < 2; i++) {
        const et_far_gain *gain = &split->far_gains[i];
        if (gain->tokens)
            et_add_row(table, ET_T(i ? "later" : "first"), ET_N(gain->tokens), ET_ESTIMATE_CELLS(gain->nats));
    }
}

static void add_seeds(et_result *result, const et_comparison *comparison)
{
    static const et_column columns[] = {{"baseline_seed", "baseline seed", ET_TEXT},
                                        {"candidate_seed", "candidate seed", ET_TEXT},
                                        {"total", "total", ET_NATS},
                                        {"model", "model", ET_NATS},
                                        {"early", "early", ET_NATS},
                                        {"long_range", "long_range", ET_NATS},
                                        {"baseline_beyond", "baseline_beyond", ET_NATS}};
    et_phrase title =
        et_phrase_of("The split for each seed, in %s", et_words_for(comparison->terms.unit)->name);
    et_table *table = et_add_table(result, "seeds", title.text, "seeds[]", columns);
    for (size_t i = 0; i < comparison->split_count; i++) {
        const et_split *split = comparison->splits[i];
        const et_run *runs = split->base.runs;
        const et_estimate *nats = split->terms.nats;
        et_add_row(table, ET_T(runs[0].dump->metadata.seed), ET_T(runs[1].dump->metadata.seed),
                   ET_N(split->terms.total.value), ET_N(nats[ET_MODEL].value), ET_N(nats[ET_EARLY].value),
                   ET_N(nats[ET_LONG_RANGE].value), ET_N(nats[ET_BASELINE_BEYOND].value));
    }
}

static void say_seeds(et_result *result, const size_t counts[2], double confidence)
{
    const char *covered = "the training seed";
    if (counts[0] == 1)
        covered = "the candidate's seed, not the baseline's";
    else if (counts[1] == 1)
        covered = "the baseline's seed, not the candidate's";
    et_say(
        result, ET_NOTE,
        "The split is the mean over %zu baseline and %zu candidate seeds, and its %g%% intervals cover the "
        "choice of text and %s. The later tables are for the first pair alone.",
        counts[0], counts[1], 100 * confidence, covered);
    et_say(result, ET_METHOD,
           "The split is the mean over %zu baseline and %zu candidate training seeds. Its intervals add the "
           "variance between seeds to that of a leave-one-out jackknife over the text. Each of the two takes "
           "its own t (Banerjee, 1961).",
           counts[0], counts[1]);
}

/* With seeds, a side is a model and not one run of it. */
static const char *side_name(const et_comparison *comparison, size_t side, const et_name *names)
{
    const et_run *runs = comparison->splits[0]->base.runs;
    const et_dump *own = runs[side].dump;
    bool has_own_model =
        *own->metadata.model && strcmp(own->metadata.model, runs[!side].dump->metadata.model) != 0;
    if (comparison->split_count > 1 && has_own_model && !*own->keys.name)
        return own->metadata.model;
    return et_run_name(names, &runs[side]);
}

et_result *et_present_comparison(const et_comparison *comparison, const et_name *names)
{
    const et_split *split = comparison->splits[0];
    const et_terms *terms = &comparison->terms;
    bool has_seeds = comparison->split_count > 1;
    et_result *result = et_result_new("compare", "Where the gain comes from");
    et_add_terms(result, terms);
    if (has_seeds)
        add_seeds(result, comparison);
    add_other_order(result, &split->other_order, terms->unit);
    add_own_gain(result, split);
    add_far_gains(result, split);
    if (terms->unit == ET_BITS_PER_BYTE)
        add_bytes(result, split, terms);
    add_runs(result, split, names);
    add_summary(result, split, terms, names);
    add_bins(result, split);
    draw_bins(result, split, names);
    add_horizons(result, split, terms);
    et_add_advice(result, split, terms);
    et_say(result, ET_METHOD,
           "The gain is the baseline's mean loss less the candidate's on the %s that both scored. With "
           "each context capped at a horizon of %lld tokens (%s), it splits exactly into the difference "
           "between the models at the baseline's capped context, the candidate's gain from that to its own "
           "capped context (early-token avoidance), its gain from context beyond the horizon (long-range "
           "use), and the baseline's change beyond it.",
           split->text ? "text" : "tokens", (long long)terms->horizon,
           et_horizon_source_name(split->horizon_source));
    et_say_split(result, side_name(comparison, 0, names), side_name(comparison, 1, names), terms,
                 has_seeds ? NULL : split);
    if (!et_are_one_model(split->roles) && terms->standings[ET_MODEL] != ET_UNIDENTIFIED)
        et_say(result, ET_NOTE,
               "The model is changed first, at the baseline's contexts, and then the context.%s",
               et_is_observed(split->other_order.standing)
                   ? ""
                   : " A sample of the baseline would give the other order too.");
    et_say_limits(result, split, terms, names);
    et_say_runs(result, &split->base, names);
    if (has_seeds)
        say_seeds(result, comparison->seed_counts, split->options.confidence);
    else
        et_say_intervals(result, &split->base.groups, split->options.confidence);
    return result;
}
