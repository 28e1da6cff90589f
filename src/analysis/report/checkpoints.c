/* Early and late loss by training step. */
#include "analysis/report/checkpoints.h"

#include "api/options.h"
#include "base/kernels.h"
#include "base/text.h"

#include <stdlib.h>

/* Each part has a sum and a count, in that order. The gap is a statistic with no sums of its own. */
enum { ALL, EARLY, LATE, PARTS, GAP = PARTS, STATISTICS };
enum { SUM, COUNT, SUMS_A_PART, SUMS = PARTS * SUMS_A_PART };

typedef struct contexts {
    int64_t least, most;
} contexts;

typedef struct checkpoint {
    const et_entrant *run;
    et_estimate losses[STATISTICS];
} checkpoint;

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const contexts *parts = user;
    et_segments scores = frame->dumps[0].selected;
    double *sums = et_frame_sums(work, frame, 0, SUMS);
    if (!sums)
        return et_fail_memory(error);
    for (const et_segment *next = scores.at; next < scores.at + scores.count; next++)
        for (size_t i = 0; i < PARTS; i++) {
            et_segment part = et_segment_within(next, parts[i].least, parts[i].most);
            sums[i * SUMS_A_PART + SUM] += part.count ? et_sum(et_losses(&part), part.count) : 0;
            sums[i * SUMS_A_PART + COUNT] += part.count;
        }
    return 0;
}

static void find_losses(void *user, const double *sums, double *values)
{
    (void)user;
    for (size_t i = 0; i < PARTS; i++)
        values[i] = sums[i * SUMS_A_PART + SUM] / sums[i * SUMS_A_PART + COUNT];
    values[GAP] = values[EARLY] - values[LATE];
}

static int measure(checkpoint *point, contexts parts[PARTS], const et_options *options, et_error *error)
{
    et_bridge *scan = et_bridge_open(&point->run->dump, 1, 0, options, error);
    int status = scan ? et_bridge_run(scan, &(et_bridge_pass){.user = parts, .reduce = reduce}, error) : -1;
    if (!status && !et_jackknife(&scan->groups, SUMS, COUNT, find_losses, NULL, et_option_confidence(options),
                                 point->losses, STATISTICS))
        status = et_fail_memory(error);
    et_bridge_close(scan);
    return status;
}

static int by_series_and_step(const void *first, const void *second)
{
    const et_entrant *a = ((const checkpoint *)first)->run, *b = ((const checkpoint *)second)->run;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return a->step != b->step ? (a->step > b->step) - (a->step < b->step) : (a > b) - (a < b);
}

static void add_table(et_result *result, const checkpoint *points, size_t count)
{
    static const et_column columns[] = {
        {"name", "run", ET_TEXT},      {"series", NULL, ET_TEXT},       {"step", "step", ET_REAL},
        {"ppl", "perplexity", ET_PPL}, {"early.nll", "early", ET_NATS}, {"early.low", NULL, ET_NATS},
        {"early.high", NULL, ET_NATS}, {"late.nll", "late", ET_NATS},   {"late.low", NULL, ET_NATS},
        {"late.high", NULL, ET_NATS},  {"gap.nats", "gap", ET_NATS},    {"gap.low", "interval", ET_LOW},
        {"gap.high", "", ET_HIGH}};
    et_table *table =
        et_add_table(result, "steps", "Early and late loss by step", "runs[]", columns, ET_LENGTH(columns));
    for (const checkpoint *point = points; point < points + count; point++) {
        et_name series = et_series_name(point->run);
        et_add_row(table, ET_T(point->run->name), ET_T(series.text), ET_N(point->run->step),
                   ET_N(exp(point->losses[ALL].value)), ET_INTERVAL_CELLS(point->losses[EARLY]),
                   ET_INTERVAL_CELLS(point->losses[LATE]), ET_INTERVAL_CELLS(point->losses[GAP]));
    }
}

static void add_line(et_figure *figure, const checkpoint *first, const checkpoint *last, size_t part)
{
    for (const checkpoint *point = first; point <= last; point++)
        et_add_point(figure, et_point_of(point->run->step, point->losses[part], point->run->name));
}

static void say_change(et_result *result, const checkpoint *first, const checkpoint *last)
{
    if (isnan(first->losses[GAP].value + last->losses[GAP].value))
        return;
    et_say(result, ET_VERDICT,
           "From %s to %s, early loss goes from %.3f to %.3f nats and late loss from %.3f to %.3f.",
           first->run->name, last->run->name, first->losses[EARLY].value, last->losses[EARLY].value,
           first->losses[LATE].value, last->losses[LATE].value);
}

static void add_series(et_result *result, const checkpoint *points, size_t count, const contexts parts[PARTS])
{
    const checkpoint *end = points + count;
    /* Checkpoints at doubling steps would crowd the left of an even axis. */
    bool is_lone = points->run->series == end[-1].run->series;
    bool is_geometric =
        is_lone && points->run->step > 0 && end[-1].run->step > 8 * points[count / 2].run->step;
    et_figure *figure = et_add_figure(result, "loss",
                                      &(et_figure_style){.plot = ET_LINES,
                                                         .title = "Early and late loss by step",
                                                         .x_label = "Training step",
                                                         .y_label = "Loss (nats)",
                                                         .log_x = is_geometric});
    size_t number = 0;
    for (const checkpoint *first = points, *last = first; first < end; first = ++last, number++) {
        while (last + 1 < end && last[1].run->series == first->run->series)
            last++;
        et_name series = et_series_name(first->run);
        for (size_t part = EARLY; part <= LATE; part++) {
            char name[sizeof(et_name) + 64];
            const char *word = part == EARLY ? "early" : "late";
            if (is_lone)
                et_format_into(name, sizeof name, "%s (context %lld to %lld)", word,
                               (long long)parts[part].least, (long long)parts[part].most);
            else
                et_format_into(name, sizeof name, "%s, %s", series.text, word);
            et_add_series(figure, name, is_lone ? part - EARLY : number, part == EARLY);
            add_line(figure, first, last, part);
        }
        say_change(result, first, last);
    }
}

static et_result *present(const checkpoint *points, size_t count, const contexts parts[PARTS])
{
    et_result *result = et_result_new("checkpoints", "Checkpoints");
    add_table(result, points, count);
    add_series(result, points, count, parts);
    static const et_voice voices[] = {ET_NOTE, ET_METHOD};
    for (size_t i = 0; i < ET_LENGTH(voices); i++)
        et_say(result, voices[i],
               "A checkpoint's early loss is the mean over tokens with a context of up to %lld, and its late "
               "loss over those with %lld to %lld.",
               (long long)parts[EARLY].most, (long long)parts[LATE].least, (long long)parts[LATE].most);
    et_say(result, ET_NOTE,
           "The gap is early less late loss. It widens as the model learns to use its context.");
    return result;
}

et_result *et_checkpoints(const et_roster *roster, et_error *error)
{
    int64_t horizon = ET_MOST_CONTEXT;
    if (et_option_integer(roster->options, "horizon", 1, ET_MOST_CONTEXT, &horizon, error))
        return NULL;
    checkpoint *points = calloc(roster->checkpoints, sizeof *points);
    if (!points)
        return et_result_finish(NULL, 0, error);
    size_t count = 0;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->series) {
            points[count++].run = run;
            horizon = ET_MIN(horizon, run->window);
        }
    qsort(points, count, sizeof *points, by_series_and_step);
    contexts parts[PARTS] = {[ALL] = {1, ET_MOST_CONTEXT},
                             [EARLY] = {1, ET_MAX(1, horizon / 8)},
                             [LATE] = {horizon / 2 + 1, horizon}};
    int status = 0;
    for (size_t i = 0; i < count && !status; i++)
        status = measure(&points[i], parts, roster->options, error);
    et_result *result = et_result_finish(status ? NULL : present(points, count, parts), status, error);
    free(points);
    return result;
}
