#include "result/measure.h"

#include "analysis/common/protocol.h"
#include "base/text.h"
#include "result/curve.h"

typedef struct page {
    et_result *result;
    const et_name *names;
    et_field field;
    et_table *bins, *runs;
    et_figure *means, *tails; /* a yes or no has no tails */
} page;

et_measure_words et_words_for_measure(const et_measure *measure)
{
    switch (measure->field) {
    case ET_FIELD_KL:
        return (et_measure_words){"KL divergence", "KL divergence", "nats",
                                  "KL divergence is how far the model's prediction of a token lies from a "
                                  "reference model's, and is 0 where they are the same."};
    case ET_FIELD_AGREE:
        return (et_measure_words){"top-token agreement", "Top-token agreement", "%",
                                  "Top-token agreement is how often the model and a reference model find the "
                                  "same token likeliest."};
    case ET_FIELD_ENTROPY:
        return (et_measure_words){"entropy", "Entropy", "nats",
                                  "Entropy is how unsure the model is of the next token, whatever that turns "
                                  "out to be."};
    case ET_FIELD_CORRECT:
        return (et_measure_words){
            "top-token accuracy", "Top-token accuracy", "%",
            "Top-token accuracy is how often the model's likeliest token is the text's."};
    default:
        return (et_measure_words){measure->column, measure->column, NULL, NULL};
    }
}

static et_phrase number_of(et_field field, double value)
{
    return et_is_yes_or_no(field) ? et_phrase_of("%.2f%%", 100 * value) : et_phrase_of("%.4g", value);
}

et_phrase et_measure_phrase(et_field field, double mean)
{
    return et_phrase_of("%s%s", number_of(field, mean).text, et_is_in_nats(field) ? " nats" : "");
}

et_phrase et_mean_measure_phrase(et_field field, et_estimate mean)
{
    et_phrase phrase = et_measure_phrase(field, mean.value);
    if (isnan(mean.low))
        et_add_words(&phrase, " (no interval)");
    else
        et_add_words(&phrase, " (%s to %s)", number_of(field, mean.low).text,
                     number_of(field, mean.high).text);
    return phrase;
}

static void add_tables(page *self, const et_measure *measure, const char *title)
{
    et_kind kind = et_is_yes_or_no(self->field) ? ET_SHARE : ET_REAL;
    const et_column bin_columns[] = {{"name", "run", ET_TEXT},
                                     {"from", "context", ET_INDEX},
                                     {"to", "to", ET_INDEX},
                                     {"tokens", "tokens", ET_COUNT},
                                     {"documents", NULL, ET_COUNT},
                                     ET_ESTIMATE_COLUMNS("", "mean", "mean", kind),
                                     {"within", "within", kind},
                                     {"p99", "p99", ET_REAL},
                                     {"token_share", "of tokens", ET_SHARE}};
    const et_column run_columns[] = {{"name", "run", ET_TEXT},
                                     {"protocol", "protocol", ET_TEXT},
                                     {"reference", "reference", ET_TEXT},
                                     {"tokens", "tokens", ET_COUNT},
                                     {"documents", NULL, ET_COUNT},
                                     ET_ESTIMATE_COLUMNS("", "mean", "mean", kind),
                                     {"p99", "p99", ET_REAL}};
    static const et_column summary_columns[] = {{"measure", NULL, ET_TEXT}};
    self->bins = et_add_table(self->result, "bins", title, "runs[].bins[]", bin_columns);
    self->runs = et_add_table(self->result, "runs", "Runs", "runs[]", run_columns);
    et_add_row(et_add_table(self->result, "summary", "Summary", "", summary_columns),
               ET_T(et_measure_name(measure)));
}

static void add_figures(page *self, et_measure_words words, const char *title)
{
    et_phrase axis = et_phrase_of("%s", words.heading);
    if (words.unit)
        et_add_words(&axis, " (%s)", words.unit);
    et_figure_style style = {.plot = ET_LINES,
                             .title = title,
                             .x_label = "Context (tokens)",
                             .y_label = axis.text,
                             .log_x = true,
                             .is_sketched = true,
                             .caption = words.meaning};
    self->means = et_add_figure(self->result, "mean", &style);
    if (et_is_yes_or_no(self->field))
        return;
    et_phrase tail_title = et_phrase_of("99th percentile of %s by context", words.noun);
    style.title = tail_title.text;
    style.is_sketched = false;
    style.caption = "One token in a hundred lies above the line.";
    self->tails = et_add_figure(self->result, "p99", &style);
}

static void add_tails(et_figure *figure, const et_loss_curve *curve)
{
    for (const et_curve_bin *bin = curve->bins.at; bin < curve->bins.at + curve->bins.count; bin++) {
        int64_t last = ET_MIN(bin->to, curve->base.runs[0].facts.selected_largest);
        et_estimate tail = ET_NO_ESTIMATE;
        tail.value = bin->p99;
        et_add_stretch(figure, bin->from, last, tail);
    }
}

static void add_rows(const page *self, const char *name, const et_loss_curve *curve)
{
    for (const et_curve_bin *bin = curve->bins.at; bin < curve->bins.at + curve->bins.count; bin++)
        et_add_row(self->bins, ET_T(name), ET_N(bin->from), ET_N(bin->to), ET_N(bin->divisor),
                   ET_N(bin->documents), ET_ESTIMATE_CELLS(bin->mean), ET_N(bin->within), ET_N(bin->p99),
                   ET_N(bin->text_share));
    const et_run *run = curve->base.runs;
    const char *reference = run->dump->metadata.reference;
    bool is_against_reference = self->field == ET_FIELD_KL || self->field == ET_FIELD_AGREE;
    et_add_row(self->runs, ET_T(name), ET_T(et_name_protocol(run).text),
               ET_T(is_against_reference && *reference ? reference : NULL), ET_N(run->facts.selected),
               ET_N(run->facts.documents), ET_ESTIMATE_CELLS(curve->mean), ET_N(curve->p99));
}

static void add_run(const page *self, const et_loss_curve *curve, size_t colour)
{
    const char *name = et_run_name(self->names, curve->base.runs);
    et_add_series(self->means, name, colour, ET_SOLID);
    et_add_curve_points(self->means, curve, et_is_yes_or_no(self->field) ? 100 : 1);
    if (self->tails) {
        et_add_series(self->tails, name, colour, ET_SOLID);
        add_tails(self->tails, curve);
    }
    add_rows(self, name, curve);
    et_say_runs(self->result, &curve->base, self->names);
    if (curve->base.runs[0].dump->keys.stand_in)
        et_say(
            self->result, ET_FINDING,
            "%s: it was read without losses, so zeros that are only padding would count as values. Mark any "
            "padding with a mask, with lengths or with NaN.",
            name);
    et_say_intervals(self->result, &curve->base.groups, curve->options.confidence);
}

et_result *et_present_measure(const et_loss_curve *const *curves, size_t count, const et_name *names)
{
    const et_measure *measure = &curves[0]->options.measure;
    et_measure_words words = et_words_for_measure(measure);
    et_phrase title = et_phrase_of("%s by context", words.heading);
    page self = {.result = et_result_new("curve", title.text), .names = names, .field = measure->field};
    add_tables(&self, measure, title.text);
    add_figures(&self, words, title.text);
    et_mark_training_lengths(self.means, curves, count, names);
    et_say(self.result, ET_NOTE,
           "Only long documents reach late bins, so the mean can move with the text alone; 'within' has "
           "document effects removed.");
    if (self.tails) {
        et_mark_training_lengths(self.tails, curves, count, names);
        et_say(self.result, ET_NOTE,
               "p99 is the 99th percentile. It comes from a histogram, and is right to 1 part in 32.");
    }
    for (size_t i = 0; i < count; i++)
        add_run(&self, curves[i], i);
    return self.result;
}
