#include "result/curve.h"

#include "result/slopes.h"

#include "analysis/common/protocol.h"
#include "base/text.h"

static const et_column run_columns[] = {
    {"name", "run", ET_TEXT},           {"protocol", "protocol", ET_TEXT},
    {"tokens", "tokens", ET_COUNT},     {"documents", "documents", ET_COUNT},
    {"floor", "settled loss", ET_NATS}, {"excess", "excess loss", ET_NATS}};

static const et_column bin_columns[] = {{"name", "run", ET_TEXT},
                                        {"from", "context", ET_INDEX},
                                        {"to", "to", ET_INDEX},
                                        {"tokens", "tokens", ET_COUNT},
                                        {"documents", NULL, ET_COUNT},
                                        ET_ESTIMATE_COLUMNS("", "nll", "loss", ET_NATS),
                                        {"nll_within", "within", ET_NATS},
                                        {"token_share", "of tokens", ET_SHARE},
                                        {"excess_share", "of excess", ET_SHARE}};

static const et_figure_style style = {.plot = ET_LINES,
                                      .title = "Loss by context",
                                      .x_label = "Context (tokens)",
                                      .y_label = "Loss (nats)",
                                      .log_x = true};

static void add_bin(et_table *table, et_figure *figure, const char *name, const et_curve_bin *bin)
{
    et_add_row(table, ET_T(name), ET_N(bin->from), ET_N(bin->to), ET_N(bin->tokens), ET_N(bin->documents),
               ET_ESTIMATE_CELLS(bin->loss), ET_N(bin->within), ET_N(bin->token_share),
               ET_N(bin->excess_share));
    char label[64];
    et_format_into(label, sizeof label, "context %s", et_range_phrase(bin->from, " to ", bin->to).text);
    et_add_point(figure, et_point_of(bin->centre, bin->loss, label));
}

static void add_run(et_table *table, const char *name, const et_loss_curve *curve)
{
    const et_run *run = curve->base.runs;
    et_protocol_name protocol = et_name_protocol(run);
    et_add_row(table, ET_T(name), ET_T(protocol.text), ET_N(run->facts.selected), ET_N(run->facts.documents),
               ET_N(curve->floor), ET_N(curve->excess));
}

static int64_t training_length(const et_loss_curve *curve)
{
    return curve->base.runs[0].dump->metadata.train_length;
}

/* One rule for each different training length. */
static void mark_training_lengths(et_figure *figure, const et_loss_curve *const *curves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t length = training_length(curves[i]);
        size_t first = 0;
        while (training_length(curves[first]) != length)
            first++;
        if (first == i && length)
            et_add_mark(figure, (double)length, "training length", false);
    }
}

et_result *et_present_curves(const et_loss_curve *const *curves, size_t count, const et_name *names,
                             const et_metadata *ticked)
{
    et_result *result = et_result_new("curve", "Loss by context");
    et_table *bins =
        et_add_table(result, "bins", "Loss by context", "runs[].bins[]", bin_columns, ET_LENGTH(bin_columns));
    et_table *runs = et_add_table(result, "runs", "Runs", "runs[]", run_columns, ET_LENGTH(run_columns));
    et_figure *figure = et_add_figure(result, "loss", &style);
    et_say(result, ET_NOTE,
           "Only long documents reach late bins, so the raw loss can fall when nothing improves; 'within' "
           "has document effects removed. Excess loss is what lies above 'within' where it settles.");
    et_say(result, ET_METHOD,
           "A token's context is the number of input positions that the model saw. Loss within documents is "
           "the least-squares fit of loss on document and context bin, centred on the overall mean.");
    mark_training_lengths(figure, curves, count);
    if (ticked)
        et_mark_head_reach(figure, ticked);
    for (size_t i = 0; i < count; i++) {
        const et_loss_curve *curve = curves[i];
        const char *name = et_run_name(names, curve->base.runs);
        et_add_series(figure, name, i, false);
        for (size_t bin = 0; bin < curve->bins.count; bin++)
            add_bin(bins, figure, name, &curve->bins.at[bin]);
        add_run(runs, name, curve);
        et_say_runs(result, &curve->base, names);
        et_say_intervals(result, &curve->base.groups, curve->options.confidence);
    }
    return result;
}
