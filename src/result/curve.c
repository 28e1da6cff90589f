#include "result/curve.h"

#include "result/slopes.h"
#include "result/unit.h"

#include "analysis/common/protocol.h"
#include "base/text.h"

#include <string.h>

/* Losses in nats a token are always in the data. People see them only if the curves are in that unit. */
static const char *label_in_nats(et_loss_unit unit, const char *label)
{
    return unit == ET_NATS_A_TOKEN ? label : NULL;
}

static const char *key_in_bytes(et_loss_unit unit, const char *key)
{
    return et_key_if(unit == ET_BITS_PER_BYTE, key);
}

/* In the label of a training length. */
enum { MOST_NAMED_MODELS = 6 };

static et_table *add_run_table(et_result *result, et_loss_unit unit)
{
    const et_column columns[] = {
        {"name", "run", ET_TEXT},
        {"protocol", "protocol", ET_TEXT},
        {"tokens", "tokens", ET_COUNT},
        {"documents", "documents", ET_COUNT},
        {"floor", label_in_nats(unit, "settled loss"), ET_NATS},
        {"excess", label_in_nats(unit, "excess loss"), ET_NATS},
        {key_in_bytes(unit, "bits_per_byte_floor"), "settled bits per byte", ET_NATS},
        {key_in_bytes(unit, "bits_per_byte_excess"), "excess", ET_NATS}};
    return et_add_table(result, "runs", "Runs", "runs[]", columns);
}

static et_table *add_bin_table(et_result *result, et_loss_unit unit)
{
    const et_column columns[] = {{"name", "run", ET_TEXT},
                                 {"from", "context", ET_INDEX},
                                 {"to", "to", ET_INDEX},
                                 {"tokens", "tokens", ET_COUNT},
                                 {"documents", NULL, ET_COUNT},
                                 {"nll", label_in_nats(unit, "loss"), ET_NATS},
                                 {"se", NULL, ET_NATS},
                                 {"low", label_in_nats(unit, "interval"), ET_LOW},
                                 {"high", label_in_nats(unit, ""), ET_HIGH},
                                 {"nll_within", label_in_nats(unit, "within"), ET_NATS},
                                 {"token_share", "of tokens", ET_SHARE},
                                 {"excess_share", label_in_nats(unit, "of excess"), ET_SHARE},
                                 {key_in_bytes(unit, "bits_per_byte"), "bits per byte", ET_NATS},
                                 {key_in_bytes(unit, "bits_per_byte_se"), NULL, ET_NATS},
                                 {key_in_bytes(unit, "bits_per_byte_low"), "interval", ET_LOW},
                                 {key_in_bytes(unit, "bits_per_byte_high"), "", ET_HIGH},
                                 {key_in_bytes(unit, "bits_per_byte_within"), "within", ET_NATS}};
    return et_add_table(result, "bins", "Loss by context", "runs[].bins[]", columns);
}

/* A bin whose tokens have no bytes at all is missing from a curve in bits per byte. */
static et_curve_bin find_bin(const et_loss_curve *curve, int64_t from)
{
    for (size_t i = 0; i < curve->bins.count; i++)
        if (curve->bins.at[i].from == from)
            return curve->bins.at[i];
    return (et_curve_bin){.mean = ET_NO_ESTIMATE, .within = NAN};
}

static void add_bins(et_table *table, const char *name, const et_loss_curve *curve)
{
    const et_loss_curve *in_nats = curve->in_nats;
    for (const et_curve_bin *bin = in_nats->bins.at; bin < in_nats->bins.at + in_nats->bins.count; bin++) {
        et_curve_bin in_unit = find_bin(curve, bin->from);
        et_add_row(table, ET_T(name), ET_N(bin->from), ET_N(bin->to), ET_N(bin->divisor),
                   ET_N(bin->documents), ET_ESTIMATE_CELLS(bin->mean), ET_N(bin->within),
                   ET_N(bin->text_share), ET_N(bin->excess_share), ET_ESTIMATE_CELLS(in_unit.mean),
                   ET_N(in_unit.within));
    }
}

void et_add_stretch(et_figure *figure, int64_t from, int64_t to, et_estimate y)
{
    et_add_point(figure, et_point_of(sqrt((double)from * (double)to), y, et_context_phrase(from, to).text));
}

void et_add_curve_points(et_figure *figure, const et_loss_curve *curve, double scale)
{
    for (size_t i = 0; i < curve->points.count; i++) {
        const et_curve_point *point = &curve->points.at[i];
        et_add_stretch(figure, point->from, point->to, et_divided(point->mean, 1 / scale));
    }
}

static void add_run(et_table *table, const char *name, const et_loss_curve *curve)
{
    const et_run *run = curve->base.runs;
    et_protocol_name protocol = et_name_protocol(run);
    et_add_row(table, ET_T(name), ET_T(protocol.text), ET_N(run->facts.selected), ET_N(run->facts.documents),
               ET_N(curve->in_nats->floor), ET_N(curve->in_nats->excess), ET_N(curve->floor),
               ET_N(curve->excess));
}

static int64_t training_length(const et_loss_curve *curve)
{
    return curve->base.runs[0].dump->metadata.train_length;
}

/* A name= tells runs of one model apart, so where there are several it is not the model's. */
static const char *model_of(const et_loss_curve *const *curves, size_t count, size_t own,
                            const et_name *names)
{
    const et_dump *dump = curves[own]->base.runs[0].dump;
    const char *model = dump->metadata.model;
    bool goes_by_model = et_goes_by_model(dump);
    for (size_t i = 0; i < count && *model; i++)
        goes_by_model |= i != own && strcmp(curves[i]->base.runs[0].dump->metadata.model, model) == 0;
    return goes_by_model ? model : et_run_name(names, curves[own]->base.runs);
}

/* Whether curves[last] is the first of its model and training length. */
static bool is_new_model(const et_loss_curve *const *curves, size_t count, size_t last, const et_name *names)
{
    const char *model = model_of(curves, count, last, names);
    for (size_t i = 0; i < last; i++)
        if (training_length(curves[i]) == training_length(curves[last]) &&
            strcmp(model_of(curves, count, i, names), model) == 0)
            return false;
    return true;
}

static void mark_training_length(et_figure *figure, int64_t length, const et_loss_curve *const *curves,
                                 size_t count, const et_name *names)
{
    et_phrase label = {"training length of"};
    size_t models = 0;
    for (size_t i = 0; i < count; i++) {
        if (training_length(curves[i]) != length || !is_new_model(curves, count, i, names))
            continue;
        if (models < MOST_NAMED_MODELS)
            et_add_words(&label, "%s %s", models ? "," : "", model_of(curves, count, i, names));
        models++;
    }
    if (models > MOST_NAMED_MODELS)
        et_add_words(&label, " and %zu more", models - MOST_NAMED_MODELS);
    et_add_mark(figure, (double)length, label.text, false);
}

void et_mark_training_lengths(et_figure *figure, const et_loss_curve *const *curves, size_t count,
                              const et_name *names)
{
    for (size_t i = 0; i < count; i++) {
        int64_t length = training_length(curves[i]);
        size_t first = 0;
        while (training_length(curves[first]) != length)
            first++;
        if (first == i && length)
            mark_training_length(figure, length, curves, count, names);
    }
}

bool et_excuse_low_start(et_phrase *caption, const char *name, double tokens)
{
    if (tokens >= ET_LEAST_TOKENS_A_POINT)
        return false;
    et_add_words(caption,
                 " A line can still start low, as that of %s does: its first point has only %.0f token%s, "
                 "and those that open a document can be easy.",
                 name, tokens, tokens == 1 ? "" : "s");
    return true;
}

static et_phrase caption_of(const et_loss_curve *const *curves, size_t count, const et_name *names)
{
    et_phrase caption = {ET_CURSE_CAPTION};
    for (size_t i = 0; i < count; i++) {
        const et_loss_curve *curve = curves[i]->in_nats;
        et_curve_bin first = find_bin(curve, 1);
        if (first.mean.value < curve->floor &&
            et_excuse_low_start(&caption, et_run_name(names, curve->base.runs), first.divisor))
            break;
    }
    return caption;
}

et_result *et_present_curves(const et_loss_curve *const *curves, size_t count, const et_name *names,
                             const et_metadata *ticked)
{
    et_result *result = et_result_new("curve", "Loss by context");
    et_loss_unit unit = curves[0]->options.unit;
    et_table *bins = add_bin_table(result, unit), *runs = add_run_table(result, unit);
    et_phrase caption = caption_of(curves, count, names);
    et_figure_style style = {.plot = ET_LINES,
                             .title = "Loss by context",
                             .x_label = "Context (tokens)",
                             .y_label = et_words_for(unit)->loss_axis,
                             .log_x = true,
                             .is_sketched = true,
                             .caption = caption.text};
    et_figure *figure = et_add_figure(result, "loss", &style);
    et_say(result, ET_NOTE,
           "Only long documents reach late bins, so the raw loss can fall when nothing improves; 'within' "
           "has document effects removed. Excess loss is what lies above 'within' where it settles.");
    et_say(result, ET_METHOD,
           "A token's context is the number of input positions that the model saw. Loss within documents is "
           "the least-squares fit of loss on document and context bin, centred on the overall mean.");
    if (unit == ET_BITS_PER_BYTE)
        et_say(result, ET_NOTE,
               "Losses are in bits per byte, which compare across tokenizers if the text is the same. "
               "Context is counted in each run's own tokens.");
    et_mark_training_lengths(figure, curves, count, names);
    if (ticked)
        et_mark_head_reach(figure, ticked);
    for (size_t i = 0; i < count; i++) {
        const et_loss_curve *curve = curves[i];
        const char *name = et_run_name(names, curve->base.runs);
        et_add_series(figure, name, i, ET_SOLID);
        et_add_curve_points(figure, curve, 1);
        add_bins(bins, name, curve);
        add_run(runs, name, curve);
        et_say_runs(result, &curve->base, names);
        et_say_intervals(result, &curve->base.groups, curve->options.confidence);
    }
    return result;
}
