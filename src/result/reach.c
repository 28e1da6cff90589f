#include "result/reach.h"

#include "base/text.h"
#include "result/slopes.h"
#include "result/terms.h"

/* A verdict of no break mentions any rise over this, in nats, that the interval leaves open. */
#define LARGE_RISE 0.5

static const et_column model_columns[] = {{"name", "model", ET_TEXT},
                                          {"train_length", "trained at", ET_INDEX},
                                          {"largest_context", "scored up to", ET_INDEX},
                                          {"fixed_tokens", "fixed tokens", ET_COUNT},
                                          {"effective_context.tokens", "effective context", ET_INDEX},
                                          {"effective_context.low", "interval", ET_LOW},
                                          {"effective_context.high", "", ET_HIGH},
                                          {"effective_context.status", NULL, ET_TEXT},
                                          {"break.status", "break", ET_TEXT},
                                          {"break.context", "at or before", ET_INDEX},
                                          {"break.to", "to", ET_INDEX},
                                          {"break.tested_to", NULL, ET_INDEX}};

static const et_column fixed_columns[] = {
    {"name", "model", ET_TEXT},
    {"from", NULL, ET_INDEX},
    {"to", NULL, ET_INDEX},
    {"context", "context", ET_REAL},
    {"nll", "loss", ET_NATS},
    {"se", NULL, ET_NATS},
    ET_ESTIMATE_COLUMNS("excess.", "nats", "above best", ET_NATS),
    ET_ESTIMATE_COLUMNS("doubling.", "nats", "a doubling gains", ET_NATS)};

static const et_column rise_columns[] = {{"name", "model", ET_TEXT},
                                         {"from", "context", ET_INDEX},
                                         {"to", "to", ET_INDEX},
                                         {"reference", "against", ET_INDEX},
                                         {"scores", NULL, ET_COUNT},
                                         ET_ESTIMATE_COLUMNS("", "nats", "rise", ET_NATS),
                                         {"basis", "compared on", ET_TEXT},
                                         {"worse", "worse", ET_FLAG}};

static const et_column score_columns[] = {
    {"name", "model", ET_TEXT},
    ET_ESTIMATE_COLUMNS("in_context.", "nats", "500 less 50", ET_NATS),
    ET_ESTIMATE_COLUMNS("in_context.smoothed.", "nats", "438-500 less 44-50", ET_NATS)};

static const et_column law_columns[] = {{"name", "model", ET_TEXT},
                                        {"power_law.up_to", "up to", ET_INDEX},
                                        ET_ESTIMATE_COLUMNS("power_law.a.", "value", "a", ET_REAL),
                                        ET_ESTIMATE_COLUMNS("power_law.b.", "value", "b", ET_REAL),
                                        ET_ESTIMATE_COLUMNS("power_law.p.", "value", "p", ET_REAL),
                                        {"power_law.lacks_fit", "lacks fit", ET_FLAG},
                                        {"power_law.residual", NULL, ET_NATS},
                                        {"power_law.residual_context", NULL, ET_INDEX}};

typedef struct output {
    et_result *result;
    et_table *models, *fixed, *rises, *scores, *laws;
    et_figure *fixed_figure, *rise_figure, *law_figure;
    size_t earlier_sets; /* of those figures, for other tokenizers */
    size_t colour;
    bool has_head_marks;
} output;

/* Figures are made on first use, so that none is empty. */
static et_figure *figure_for(const output *to, et_figure **figure, const char *name, const char *title,
                             const char *y_label)
{
    et_figure_style style = {
        .plot = ET_LINES, .title = title, .x_label = "Context (tokens)", .y_label = y_label, .log_x = true};
    et_phrase numbered = et_phrase_of("%s_%zu", name, to->earlier_sets + 1);
    if (!*figure)
        *figure = et_add_figure(to->result, to->earlier_sets ? numbered.text : name, &style);
    return *figure;
}

static void add_fixed(output *to, const char *model, const et_model_reach *found)
{
    et_figure *figure = figure_for(to, &to->fixed_figure, "fixed", "Loss against context, on fixed tokens",
                                   "Loss above the model's best (nats)");
    et_add_series(figure, model, to->colour, ET_SOLID);
    for (const et_fixed_level *row = found->fixed.levels; row < found->fixed.levels + found->fixed.count;
         row++) {
        et_add_row(to->fixed, ET_T(model), ET_N(row->from), ET_N(row->to), ET_N(row->context),
                   ET_N(row->loss.value), ET_N(row->loss.se), ET_ESTIMATE_CELLS(row->excess),
                   ET_ESTIMATE_CELLS(row->worth));
        et_add_point(figure, et_point_of(row->context, row->excess, NULL));
    }
    for (size_t i = 0; i < found->base.run_count && !to->has_head_marks; i++)
        to->has_head_marks = et_mark_head_reach(figure, &found->base.runs[i].dump->metadata);
    et_say(to->result, ET_METHOD,
           "The effective context is the least at which perplexity is within 1%% of its best, on tokens that "
           "were scored at every context shown (Khandelwal et al., 2018).");
    if (found->fixed.is_sampled)
        et_say(to->result, ET_NOTE,
               "The curve of %s is sampled. Its fixed tokens are those of the last row, and each other row "
               "rests on those of them that a sample scored at that context.",
               model);
}

static void say_effective(et_result *result, const char *model, const et_model_reach *found, double effective)
{
    size_t count = found->fixed.count, place = 0;
    while (place < count && round(found->fixed.levels[place].context) < effective)
        place++;
    if (!count)
        et_say(result, ET_NOTE,
               "No token of %s is scored at two contexts, so it has no curve on fixed tokens. A sample would "
               "give one for 0.89 of a pass: add --sample to its earlytok-score command. A run at a stride "
               "of an eighth of its window, with all positions kept, costs 8.",
               model);
    else if (place == 0)
        et_say(result, ET_VERDICT,
               "On fixed tokens %s is within 1%% of its best perplexity at %.0f tokens of context, the least "
               "tested.",
               model, effective);
    else
        et_say(result, ET_VERDICT,
               "On fixed tokens %s comes within 1%% of its best perplexity between %.0f and %.0f tokens of "
               "context%s.",
               model, round(found->fixed.levels[place - 1].context), effective,
               place + 1 == count ? ", the most tested, so more may still help" : "");
}

/* Where the intervals leave more open than the gap between two contexts shown. */
static void say_effective_interval(et_result *result, const char *model, et_estimate effective)
{
    if (isnan(effective.low) && !isnan(effective.value))
        et_say(result, ET_VERDICT, "There is too little text to put an interval on that for %s.", model);
    else if (effective.low < effective.high)
        et_say(result, ET_VERDICT, "Allowing for the choice of text, %s may need from %.0f to %.0f.", model,
               effective.low, effective.high);
}

static void add_rises(output *to, const char *model, const et_model_reach *found)
{
    static const char *const footings[] = {"same tokens", "shorter run", "same documents", "document starts",
                                           "few documents"};
    et_figure *figure = figure_for(to, &to->rise_figure, "rise", "Where loss rises with context",
                                   "Rise over the shorter context (nats)");
    et_add_series(figure, model, to->colour, ET_SOLID);
    for (const et_rise *rise = found->rises.at; rise < found->rises.at + found->rises.count; rise++) {
        et_add_row(to->rises, ET_T(model), ET_N(rise->from), ET_N(rise->to), ET_N(rise->reference),
                   ET_N(rise->scores), ET_ESTIMATE_CELLS(rise->nats), ET_T(footings[rise->footing]),
                   ET_N(rise->is_worse));
        et_add_point(figure, et_point_of(sqrt((double)rise->from * (double)rise->to), rise->nats, NULL));
    }
    if (found->rises.broken) {
        et_phrase label = et_phrase_of("%s has broken", model);
        et_add_mark(figure, (double)found->rises.broken->from, label.text, false);
    }
    et_say(to->result, ET_NOTE,
           "The intervals of a model's rises hold all at once. To count as worse, one must lie above 0.01 "
           "nats on the same tokens, 0.1 on other tokens of the same documents, 0.25 if those are the "
           "documents' starts, or 0.5 if the documents are few. A range is left out if its interval holds 0 "
           "and is over 1 nat wide, or if it is inside the training length and does not rise.");
    et_say(to->result, ET_METHOD,
           "A model breaks at or before the first range of context in which loss exceeds that at the "
           "training length, or inside it that at the power of two below, and does not fall back. Losses are "
           "compared on the same tokens where a shorter run has them and otherwise within documents, with "
           "Bonferroni's correction for the number of ranges.");
}

/* A reliable rise that does not last, or is too small to count on different tokens. */
static void say_doubt(et_result *result, const char *model, const et_rises *rises)
{
    const et_rise *rise = rises->at, *end = rises->broken ? rise : rise + rises->count;
    while (rise < end && !(rise->nats.low > ET_ONE_PERCENT))
        rise++;
    if (rise < end && rise->is_worse)
        et_say(result, ET_VERDICT,
               "The loss of %s is %.3f nats higher near context %lld, but does not stay so; documents that "
               "repeat the same text could explain that.",
               model, rise->nats.value, (long long)rise->from);
    else if (rise < end)
        et_say(result, ET_VERDICT,
               "The loss of %s is %.3f nats higher near context %lld, but on other tokens, whose mix could "
               "explain that; a run at window %lld would settle it, and a sample (--sample) costs 0.89 of a "
               "pass.",
               model, rise->nats.value, (long long)rise->from, (long long)rise->reference);
}

static void say_broken(et_result *result, const char *model, const et_model_reach *found)
{
    const et_rise *broken = found->rises.broken;
    bool is_beyond = broken->reference == found->train_length;
    const char *reference = is_beyond ? "at its training length of" : "at context";
    if (broken->footing == ET_SHORTER_RUN)
        reference = "of the same tokens in a shorter run, at contexts up to";
    et_say(result, ET_VERDICT, "%s breaks at or before context %s, where its loss is %s above that %s %lld.",
           model, et_range_phrase(broken->from, " to ", broken->to).text,
           et_estimate_phrase(broken->nats, 3, "nats").text, reference, (long long)broken->reference);
    if (!is_beyond && found->train_length)
        et_say(result, ET_VERDICT, "That is inside the training length of %s, %lld.", model,
               (long long)found->train_length);
    if (!is_beyond && broken->footing >= ET_DOCUMENT_STARTS)
        et_say(result, ET_VERDICT,
               "Text that gets harder there would look the same; a run of %s at window %lld would settle it, "
               "and a sample (--sample) costs 0.89 of a pass.",
               model, (long long)broken->reference);
}

static const char *why_untested(const et_model_reach *found)
{
    if (!found->train_length)
        return "give its train_length=";
    if (found->largest <= found->train_length)
        return "no context exceeds it";
    return "too few tokens are scored near it and beyond";
}

static void say_break(et_result *result, const char *model, const et_model_reach *found)
{
    const et_rise *last = &found->rises.last_tested;
    if (found->rises.broken)
        say_broken(result, model, found);
    else if (last->to && last->nats.high > LARGE_RISE)
        et_say(result, ET_VERDICT,
               "Break point of %s: none up to %lld, though the text is too little to rule out a rise of %.1f "
               "nats there.",
               model, (long long)last->to, last->nats.high);
    else if (last->to)
        et_say(result, ET_VERDICT, "Break point of %s: none up to %lld.", model, (long long)last->to);
    else
        et_say(result, ET_VERDICT,
               "No break of %s was found, but none beyond its training length was tested: %s.", model,
               why_untested(found));
    say_doubt(result, model, &found->rises);
}

static void add_law(output *to, const char *model, const et_model_reach *found)
{
    const et_reach_law *law = &found->law;
    bool is_checked = !isnan(law->residual.value);
    et_add_row(to->laws, ET_T(model), ET_N(ET_MIN(law->last, found->largest)), ET_ESTIMATE_CELLS(law->a),
               ET_ESTIMATE_CELLS(law->b), ET_ESTIMATE_CELLS(law->p), ET_N(is_checked ? law->lacks_fit : NAN),
               ET_N(law->residual.value),
               ET_N(is_checked ? (double)et_level_last(law->residual_level) : NAN));
    et_figure *figure =
        figure_for(to, &to->law_figure, "power_law", "Loss by context and its power law", "Loss (nats)");
    et_power_law fitted = {law->a.value, law->b.value, law->p.value};
    for (int is_fit = 0; is_fit < 2; is_fit++) {
        if (is_fit)
            et_add_series(figure, et_phrase_of("%s, fitted", model).text, to->colour, ET_FITTED);
        else
            et_add_series(figure, model, to->colour, ET_LOOSE);
        for (const et_law_point *point = law->points; point < law->points + law->count; point++)
            et_add_point(figure,
                         (et_point){exp(point->log_c), is_fit ? et_power_law_at(fitted, point) : point->y,
                                    NAN, NAN, .label = NULL});
    }
    if (law->lacks_fit)
        et_say(to->result, ET_NOTE,
               "A power law does not describe %s: near context %lld its loss is %.3f nats %s the fit.", model,
               (long long)et_level_last(law->residual_level), fabs(law->residual.value),
               law->residual.value > 0 ? "above" : "below");
    else if (fitted.p < 1.01 * ET_LEAST_EXPONENT || fitted.p > 0.99 * ET_MOST_EXPONENT)
        et_say(to->result, ET_NOTE, "The exponent of %s is at a bound, so its a, b and p mean little.",
               model);
    et_say(to->result, ET_NOTE,
           "The in-context score and the power law compare different tokens, and only long documents reach "
           "late contexts. Only the curve on fixed tokens is free of that.");
}

static et_standing standing_of(const et_fixed_curve *curve)
{
    if (!curve->count)
        return ET_UNIDENTIFIED;
    return curve->is_sampled ? ET_SAMPLED : ET_MEASURED;
}

static void present(output *to, const et_model_reach *found, et_dump_list shown, const et_name *names)
{
    const char *model = et_model_name(&found->base, names, shown);
    et_estimate effective = found->effective_context;
    const et_rise *broken = found->rises.broken;
    const char *status = found->rises.last_tested.to ? "none" : "untested";
    et_add_row(to->models, ET_T(model), ET_N(et_unless_zero(found->train_length)), ET_N(found->largest),
               ET_N(found->fixed.tokens), ET_INTERVAL_CELLS(effective),
               ET_T(et_standing_name(standing_of(&found->fixed))), ET_T(broken ? "found" : status),
               ET_N(broken ? (double)broken->from : NAN), ET_N(broken ? (double)broken->to : NAN),
               ET_N(et_unless_zero(found->rises.last_tested.to)));
    say_effective(to->result, model, found, effective.value);
    say_effective_interval(to->result, model, effective);
    say_break(to->result, model, found);
    if (found->fixed.count)
        add_fixed(to, model, found);
    if (found->rises.count)
        add_rises(to, model, found);
    if (!isnan(found->in_context_smoothed.value))
        et_add_row(to->scores, ET_T(model), ET_ESTIMATE_CELLS(found->in_context),
                   ET_ESTIMATE_CELLS(found->in_context_smoothed));
    else
        et_say(to->result, ET_NOTE, "%s has no in-context score, which needs contexts of 50 and 500.", model);
    if (found->law.count)
        add_law(to, model, found);
    et_say_runs(to->result, &found->base, names);
    et_say_intervals(to->result, &found->base.groups, found->confidence);
}

static output start_output(void)
{
    output to = {.result = et_result_new("reach", "How far context reaches")};
    to.models = et_add_table(to.result, "models", "Models", "models[]", model_columns);
    to.fixed = et_add_table(to.result, "fixed", "Loss against context, on fixed tokens", "models[].fixed[]",
                            fixed_columns);
    to.rises = et_add_table(to.result, "rises", "Loss at a longer context, less loss at a shorter",
                            "models[].rises[]", rise_columns);
    to.scores =
        et_add_table(to.result, "in_context", "In-context score: loss at a late context less an early",
                     "models[]", score_columns);
    to.laws =
        et_add_table(to.result, "power_law", "Loss at context c as a + b * c^-p", "models[]", law_columns);
    return to;
}

static void start_new_figures(output *to)
{
    to->fixed_figure = to->rise_figure = to->law_figure = NULL;
    to->has_head_marks = false;
    to->earlier_sets++;
    et_say(to->result, ET_NOTE,
           "Losses a token do not compare across tokenizers, so each has its own figures.");
}

et_result *et_present_reach(const et_model_reach *const *models, size_t count, et_dump_list shown,
                            const bool *is_new_tokenizer, const et_name *names)
{
    output to = start_output();
    for (; to.colour < count; to.colour++) {
        if (is_new_tokenizer && is_new_tokenizer[to.colour])
            start_new_figures(&to);
        present(&to, models[to.colour], shown, names);
    }
    return to.result;
}
