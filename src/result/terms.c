#include "result/terms.h"

#include "base/text.h"

const et_term et_shown_terms[ET_TERMS] = {ET_MODEL, ET_EARLY, ET_LONG_RANGE, ET_BASELINE_BEYOND};

static const struct {
    const char *name, *meaning;
} words[ET_TERMS] = {[ET_MODEL] = {"model", "model at equal context"},
                     [ET_EARLY] = {"early", "early-token avoidance"},
                     [ET_LONG_RANGE] = {"long_range", "long-range use"},
                     [ET_BASELINE_BEYOND] = {"baseline_beyond", "baseline beyond the horizon"}};

const char *et_term_name(et_term term)
{
    return words[term].name;
}

const char *et_standing_name(et_standing standing)
{
    static const char *const names[] = {[ET_MEASURED] = "measured",
                                        [ET_SAMPLED] = "sampled",
                                        [ET_ESTIMATED] = "estimated",
                                        [ET_UNIDENTIFIED] = "unidentified",
                                        [ET_UNTESTED] = "untested"};
    return names[standing];
}

static void add_step(et_figure *figure, const char *label, et_estimate nats, bool is_estimate)
{
    et_point step = et_point_of(0, nats, label);
    step.is_estimate = is_estimate;
    et_add_point(figure, step);
}

/* "The gain, split at a horizon of 64 tokens (254 and 260 bytes)". */
static et_phrase title_of(const et_terms *terms)
{
    const double *bytes = terms->horizon_bytes;
    et_phrase title = et_phrase_of("The gain, split at a horizon of %lld tokens", (long long)terms->horizon);
    if (terms->unit == ET_BITS_PER_BYTE && round(bytes[0]) == round(bytes[1]))
        et_add_words(&title, " (%.0f bytes)", bytes[0]);
    else if (terms->unit == ET_BITS_PER_BYTE)
        et_add_words(&title, " (%.0f and %.0f bytes)", bytes[0], bytes[1]);
    return title;
}

void et_add_terms(et_result *result, const et_terms *terms)
{
    const et_column columns[] = {{"term", "term", ET_TEXT},
                                 {"meaning", "reads as", ET_TEXT},
                                 ET_TERM_COLUMNS(terms->unit),
                                 {"status", "status", ET_TEXT}};
    et_estimate total = terms->total, unidentified = terms->unidentified;
    et_phrase title = title_of(terms);
    et_table *table = et_add_table(result, "terms", title.text, "terms{}", columns);
    et_figure_style style = {.plot = ET_WATERFALL,
                             .title = title.text,
                             .y_label = et_words_for(terms->unit)->gain_axis,
                             .is_sketched = true,
                             .caption =
                                 "Early-token avoidance is the gain from scoring fewer tokens near the start "
                                 "of a window. Long-range use is the gain from context beyond the horizon."};
    et_figure *figure = et_add_figure(result, "split", &style);
    et_estimate whole = ET_NO_ESTIMATE, part = ET_NO_ESTIMATE;
    whole.value = et_excludes_zero(total) ? 1 : NAN;
    et_add_row(table, ET_T("total"), ET_T("the gain"), ET_TERM_CELLS(total, whole),
               ET_T(et_standing_name(terms->total_standing)));
    et_standing of_sum = ET_MEASURED;
    for (size_t i = 0; i < ET_TERMS; i++) {
        et_term term = et_shown_terms[i];
        et_estimate nats = terms->nats[term];
        if (terms->standings[term] <= ET_ESTIMATED)
            of_sum = ET_MAX(of_sum, terms->standings[term]);
        et_add_row(table, ET_T(et_term_name(term)), ET_T(words[term].meaning),
                   ET_TERM_CELLS(nats, terms->shares[term]), ET_T(et_standing_name(terms->standings[term])));
        if (terms->standings[term] != ET_UNTESTED && (term != ET_BASELINE_BEYOND || nats.value != 0))
            add_step(figure, words[term].meaning, nats, terms->standings[term] == ET_ESTIMATED);
    }
    if (!isnan(unidentified.value)) {
        part.value = whole.value * unidentified.value / total.value;
        et_add_row(table, ET_T("unidentified"), ET_T("sum of unidentified terms"),
                   ET_TERM_CELLS(unidentified, part), ET_T(et_standing_name(of_sum)));
        add_step(figure, "not separated", unidentified, of_sum == ET_ESTIMATED);
    }
    add_step(figure, "total gain", total, false);
}
