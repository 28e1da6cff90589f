#include "result/checkpoints.h"

#include "analysis/report/series.h"
#include "base/text.h"
#include "result/estimates.h"
#include "result/phrase.h"

#include <stdlib.h>

typedef struct et_loss_contexts contexts;

typedef struct checkpoint {
    const et_entrant *run;
    const et_estimate *losses; /* by et_checkpoint_figure */
} checkpoint;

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
    et_table *table = et_add_table(result, "steps", "Early and late loss by step", "runs[]", columns);
    for (const checkpoint *point = points; point < points + count; point++) {
        et_name series = et_series_name(point->run);
        et_add_row(
            table, ET_T(point->run->name), ET_T(series.text), ET_N(point->run->step),
            ET_N(exp(point->losses[ET_WHOLE_LOSS].value)), ET_INTERVAL_CELLS(point->losses[ET_EARLY_LOSS]),
            ET_INTERVAL_CELLS(point->losses[ET_LATE_LOSS]), ET_INTERVAL_CELLS(point->losses[ET_LOSS_GAP]));
    }
}

static void add_line(et_figure *figure, const checkpoint *first, const checkpoint *last, size_t part)
{
    for (const checkpoint *point = first; point <= last; point++)
        et_add_point(figure, et_point_of(point->run->step, point->losses[part], point->run->name));
}

static void say_change(et_result *result, const checkpoint *first, const checkpoint *last)
{
    if (isnan(first->losses[ET_LOSS_GAP].value + last->losses[ET_LOSS_GAP].value))
        return;
    et_say(result, ET_VERDICT,
           "From %s to %s, early loss goes from %.3f to %.3f nats and late loss from %.3f to %.3f.",
           first->run->name, last->run->name, first->losses[ET_EARLY_LOSS].value,
           last->losses[ET_EARLY_LOSS].value, first->losses[ET_LATE_LOSS].value,
           last->losses[ET_LATE_LOSS].value);
}

static void add_series(et_result *result, const checkpoint *points, size_t count, const contexts *parts)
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
                                                         .log_x = is_geometric,
                                                         .is_over_time = true});
    size_t number = 0;
    for (const checkpoint *first = points, *last = first; first < end; first = ++last, number++) {
        while (last + 1 < end && last[1].run->series == first->run->series)
            last++;
        et_name series = et_series_name(first->run);
        for (size_t part = ET_EARLY_LOSS; part <= ET_LATE_LOSS; part++) {
            et_phrase name;
            const char *word = part == ET_EARLY_LOSS ? "early" : "late";
            if (is_lone)
                name = et_phrase_of("%s (context %lld to %lld)", word, (long long)parts[part].least,
                                    (long long)parts[part].most);
            else
                name = et_phrase_of("%s, %s", series.text, word);
            et_add_series(figure, name.text, is_lone ? part - ET_EARLY_LOSS : number,
                          part == ET_EARLY_LOSS ? ET_DASHED : ET_SOLID);
            add_line(figure, first, last, part);
        }
        say_change(result, first, last);
    }
}

et_result *et_present_checkpoints(const et_full_report *report)
{
    const et_roster *roster = &report->roster;
    checkpoint *points = calloc(roster->checkpoints, sizeof *points);
    if (!points)
        return NULL;
    size_t count = 0;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->series)
            points[count++] = (checkpoint){run, report->checkpoints[run->number]->figures};
    qsort(points, count, sizeof *points, by_series_and_step);
    const contexts *parts = report->checkpoints[points->run->number]->contexts;
    et_result *result = et_result_new("checkpoints", "Checkpoints");
    add_table(result, points, count);
    add_series(result, points, count, parts);
    free(points);
    static const et_voice voices[] = {ET_NOTE, ET_METHOD};
    for (size_t i = 0; i < ET_LENGTH(voices); i++)
        et_say(result, voices[i],
               "A checkpoint's early loss is the mean over tokens with a context of up to %lld, and its late "
               "loss over those with %lld to %lld.",
               (long long)parts[ET_EARLY_LOSS].most, (long long)parts[ET_LATE_LOSS].least,
               (long long)parts[ET_LATE_LOSS].most);
    et_say(result, ET_NOTE,
           "The gap is early less late loss. It widens as the model learns to use its context.");
    return result;
}
