#include "result/published.h"

#include "result/split_verdict.h"
#include "result/terms.h"

static void add_stride_test(et_result *result, const et_stride_test *test)
{
    static const et_column columns[] = {{"baseline_ppl", "baseline", ET_PPL},
                                        {"candidate_at_horizon_ppl", "candidate at the horizon", ET_PPL},
                                        {"candidate_ppl", "candidate at its window", ET_PPL},
                                        {"surviving", "gain that survives", ET_NATS},
                                        {"long_range", "of that, from beyond the horizon", ET_NATS},
                                        {"curse", "gain that does not", ET_NATS},
                                        {"curse_share", "as a share of the gain", ET_SHARE}};
    et_table *table =
        et_add_table(result, "stride_1", "The paper's own test: both runs at stride 1", "stride_1", columns);
    et_add_row(table, ET_N(test->baseline_ppl), ET_N(test->candidate_at_horizon_ppl),
               ET_N(test->candidate_ppl), ET_N(test->surviving), ET_N(test->long_range), ET_N(test->curse),
               ET_N(test->curse_share));
    et_say(result, ET_NOTE,
           "The stride-1 test gives every token the whole window, while the split averages over the contexts "
           "of a nonoverlapping one, so their shares differ.");
}

static void say_figure(et_result *result, const et_published_figure *figure)
{
    et_voice voice = figure->is_needed ? ET_VERDICT : ET_NOTE;
    et_phrase cell = et_phrase_of("%s at window %lld, stride %lld", figure->model, (long long)figure->window,
                                  (long long)figure->stride);
    if (et_why_unused(figure))
        et_say(result, voice, "The table lacks %s, as its cell %s.", cell.text, et_why_unused(figure));
    else if (isnan(figure->ppl))
        et_say(result, voice, "The table lacks %s.", cell.text);
    else if (figure->mark == ET_MARKED_SAMPLED)
        et_say(result, voice, "The figure for %s, is marked as sampled from some of the windows.", cell.text);
}

static void add_figures(et_result *result, const et_published_split *split)
{
    static const et_column columns[] = {{"model", "model", ET_TEXT},
                                        {"window", "window", ET_INDEX},
                                        {"stride", "stride", ET_INDEX},
                                        {"ppl", "perplexity", ET_PPL}};
    et_table *used = et_add_table(result, "cells", "Figures used", "cells[]", columns);
    et_table *missing = et_add_table_of(result, "missing", "Figures that the table lacks", "missing[]",
                                        columns, ET_LENGTH(columns) - 1);
    for (size_t i = 0; i < split->figure_count; i++) {
        const et_published_figure *figure = &split->figures[i];
        if (isnan(figure->ppl))
            et_add_row(missing, ET_T(figure->model), ET_N(figure->window), ET_N(figure->stride));
        else
            et_add_row(used, ET_T(figure->model), ET_N(figure->window), ET_N(figure->stride),
                       ET_N(figure->ppl));
        say_figure(result, figure);
    }
}

static void add_summary(et_result *result, const et_published_split *split)
{
    static const et_column columns[] = {{"baseline", NULL, ET_TEXT},
                                        {"candidate", NULL, ET_TEXT},
                                        {"tokens", NULL, ET_COUNT},
                                        {"baseline_window", "baseline's window", ET_INDEX},
                                        {"window", "candidate's window", ET_INDEX},
                                        {"horizon", "horizon", ET_INDEX},
                                        {"horizon_source", "horizon from", ET_TEXT}};
    et_add_row(et_add_table(result, "summary", "Setting", "", columns), ET_T(split->models[0]),
               ET_T(split->models[1]), ET_N(NAN), ET_N(split->windows[0]), ET_N(split->windows[1]),
               ET_N(split->terms.horizon), ET_T(et_horizon_source_name(split->horizon_source)));
}

et_result *et_present_published(const et_published_split *split)
{
    et_result *result = et_result_new("published", "Where a published gain comes from");
    et_add_terms(result, &split->terms);
    et_say_split(result, split->models[0], split->models[1], &split->terms, NULL);
    if (split->terms.standings[ET_LONG_RANGE] == ET_UNTESTED)
        et_say(result, ET_VERDICT, "Long-range use was not tested: the window does not exceed the horizon.");
    et_say(result, ET_VERDICT, "Ranges are from the rounding of the figures alone, not from sampling.");
    add_stride_test(result, &split->stride_test);
    add_figures(result, split);
    add_summary(result, split);
    et_say(result, ET_METHOD,
           "With N and S a model's log perplexities in nonoverlapping windows and at stride 1, its loss in "
           "windows of L with context capped at K is taken as (K N(K) + (L - K) S(K)) / L.");
    return result;
}
