#include "result/rivals.h"

#include "base/text.h"
#include "result/terms.h"
#include "result/unit.h"

static void add_rival(et_table *table, et_figure *figure, const char *name, const et_comparison *comparison)
{
    const et_terms *terms = &comparison->terms;
    const et_estimate *nats = terms->nats, total = terms->total;
    et_add_row(
        table, ET_T(name), ET_N(comparison->split_count > 1 ? (double)comparison->seed_counts[1] : NAN),
        ET_N(comparison->splits[0]->tokens), ET_N(terms->horizon), ET_INTERVAL_CELLS(total),
        ET_N(nats[ET_MODEL].value), ET_N(nats[ET_EARLY].value), ET_N(nats[ET_LONG_RANGE].value),
        ET_N(nats[ET_BASELINE_BEYOND].value), ET_T(et_standing_name(et_weakest_standing(terms->standings))),
        ET_T(et_words_for(terms->unit)->key));
    et_add_point(figure, et_point_of(0, total, name));
}

et_result *et_present_rivals(const et_roster *roster, const et_comparison *const *comparisons)
{
    static const et_column columns[] = {{"name", "run", ET_TEXT},
                                        {"seeds", "seeds", ET_COUNT},
                                        {"tokens", NULL, ET_COUNT},
                                        {"horizon", NULL, ET_INDEX},
                                        {"total", "gain", ET_NATS},
                                        {"low", "interval", ET_LOW},
                                        {"high", "", ET_HIGH},
                                        {"model", "model", ET_NATS},
                                        {"early", "early", ET_NATS},
                                        {"long_range", "long range", ET_NATS},
                                        {"baseline_beyond", "baseline", ET_NATS},
                                        {"status", "status", ET_TEXT},
                                        {"unit", NULL, ET_TEXT}};
    const et_unit_words *unit = et_words_for(roster->unit);
    et_phrase title = et_phrase_of("Gain over %s, in %s", roster->baseline->name, unit->name);
    et_result *result = et_result_new("rivals", "Every run against the baseline");
    et_table *table = et_add_table(result, "gains", title.text, "runs[]", columns);
    et_figure *figure =
        et_add_figure(result, "gains",
                      &(et_figure_style){.plot = ET_BARS, .title = title.text, .x_label = unit->gain_axis});
    et_say(result, ET_NOTE,
           "Each row is the split that compare gives for that run, with the status of its least certain "
           "term. The intervals are not corrected for the number of runs. That of a whole gain allows for a "
           "rare document that gains far more, so it can be wider than that of a term of the same size.");
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (et_is_rival(roster, run))
            add_rival(table, figure, run->name, comparisons[run->number]);
    return result;
}
