#include "result/windows.h"

#include "base/assert.h"
#include "base/text.h"
#include "result/terms.h"
#include "result/unit.h"

enum { MOST_VERDICTS = 4 };

typedef struct output {
    et_result *result;
    et_table *windows, *strides;
    et_figure *figure;
    size_t models;
    const et_unit_words *unit;
} output;

static void add_window(const output *to, const char *model, const et_window *row)
{
    et_estimate apart = et_as_read(to->unit, row->apart), sliding = et_as_read(to->unit, row->sliding);
    double unless_unknown = isnan(sliding.value) ? NAN : 1;
    et_add_row(to->windows, ET_T(model), ET_N(row->window), ET_INTERVAL_CELLS(apart),
               ET_T(et_standing_name(row->apart_standing)), ET_INTERVAL_CELLS(sliding),
               ET_N(unless_unknown * (double)row->stride), ET_N(unless_unknown * row->is_coarse),
               ET_N(unless_unknown * row->cost), ET_ESTIMATE_CELLS(row->curse),
               ET_T(et_standing_name(row->standing)));
}

static void say_standing(et_result *result, const et_window *row)
{
    if (row->standing == ET_ESTIMATED) {
        et_say(result, ET_NOTE,
               "An estimated sliding perplexity is a smooth fit to one nonoverlapping run and stands for a "
               "stride of an eighth of the window. It cannot see a model that is worse in just its last "
               "positions.");
        et_say(result, ET_METHOD,
               "Where only a nonoverlapping run was available, sliding perplexity is an estimate: tokens "
               "past a document's first window take the mean, over the window's last eighth, of a quadratic "
               "spline in log context fitted to them.");
    }
    if (row->is_coarse)
        et_say(result, ET_NOTE,
               "A coarse stride, over an eighth of the window, still leaves some early tokens and so can "
               "understate the curse. The figure keeps those points off the sliding line.");
    if (row->standing == ET_UNTESTED)
        et_say(result, ET_NOTE,
               "Where no document outlasts the window nothing slid, and the status is untested.");
    if (row->standing == ET_UNIDENTIFIED && row->nonoverlapping)
        et_say(result, ET_NOTE,
               "Where no later window is filled to near its end, sliding perplexity cannot be estimated.");
}

static bool wants_a_sample(const et_window *row)
{
    return !row->sample && (row->standing == ET_ESTIMATED || row->is_coarse);
}

static void say_sampled(et_result *result, const et_model_windows *found, const et_window *row,
                        const et_name *names)
{
    ET_ASSERT(row->source);
    const et_held *whole = row->source == row->sample ? row->whole : row->nonoverlapping;
    const et_run *part = &found->base.runs[row->source->run], *all = &found->base.runs[whole->run];
    et_say(result, ET_NOTE,
           "A sampled perplexity rests on some of the sliding windows, paired by token with a whole run. Its "
           "interval takes in the noise of sampling.");
    et_say(
        result, ET_METHOD,
        "Where only some sliding windows were scored, their tokens' mean change in loss from a whole run is "
        "added to that run's loss. For a sample of windows it is stratified by doublings of context.");
    if (row->apart_standing == ET_SAMPLED)
        et_say(result, ET_NOTE,
               "At window %lld the nonoverlapping perplexity is sampled too, from %s and %s.",
               (long long)row->window, et_run_name(names, part), et_run_name(names, all));
    if (part->facts.documents < all->facts.documents)
        et_say(result, ET_NOTE, "%s has %llu of the %llu documents.", et_run_name(names, part),
               (unsigned long long)part->facts.documents, (unsigned long long)all->facts.documents);
}

static void say_unused_sample(et_result *result, const et_window *row, const char *name)
{
    long long window = row->window;
    if (row->whole)
        et_say(
            result, ET_FINDING,
            "%s is too small or uneven a sample to use: it must reach 5 documents and every common context, "
            "with windows that start all over the eighths of %lld. Score the whole run: --window %lld "
            "--stride %lld.",
            name, window, window, (long long)row->sample->stride);
    else if (!row->finest || row->is_coarse)
        et_say(result, ET_FINDING,
               "%s is a sample, which gives a perplexity only beside a whole run of its model. Add one at "
               "window %lld.",
               name, window);
}

static void say_row(et_result *result, const et_model_windows *found, const et_window *row,
                    const et_name *names)
{
    say_standing(result, row);
    if (wants_a_sample(row))
        et_say(
            result, ET_NOTE,
            "To replace an estimated or coarse row of window L, add a sample, which costs 0.89 of a pass: "
            "earlytok-score MODEL TEXT --window L --sample -o sample.h5. The whole run, at a stride of L/8, "
            "costs 8 passes.");
    if (row->standing == ET_SAMPLED)
        say_sampled(result, found, row, names);
    if (row->sample && row->source != row->sample)
        say_unused_sample(result, row, et_run_name(names, &found->base.runs[row->sample->run]));
}

/* It has no band, which would show the spread of documents that the lines share, and hide their gap. */
static et_point point_of(const output *to, const et_window *row, et_estimate loss)
{
    return (et_point){
        .x = (double)row->window, .y = et_as_read(to->unit, loss).value, .low = NAN, .high = NAN};
}

static void add_lines(const output *to, const char *model, const et_model_windows *found)
{
    const et_window *first = found->windows.at, *end = first + found->windows.count;
    et_add_series(to->figure, et_phrase_of("%s, nonoverlapping", model).text, to->models, ET_SOLID);
    for (const et_window *row = first; row < end; row++)
        et_add_point(to->figure, point_of(to, row, row->apart));
    et_add_series(to->figure, et_phrase_of("%s, sliding", model).text, to->models, ET_DASHED);
    for (const et_window *row = first; row < end; row++) {
        et_point point = point_of(to, row, row->sliding);
        point.is_estimate = row->standing == ET_ESTIMATED;
        point.follows_gap = row > first && row[-1].is_coarse;
        if (!row->is_coarse)
            et_add_point(to->figure, point);
    }
}

static void add_coarse_points(const output *to, const char *model, const et_model_windows *found)
{
    et_add_series(to->figure, et_phrase_of("%s, coarse stride", model).text, to->models, ET_LOOSE);
    for (const et_window *row = found->windows.at; row < found->windows.at + found->windows.count; row++)
        if (row->is_coarse)
            et_add_point(to->figure, point_of(to, row, row->sliding));
}

/* What goes before a figure of each standing that has one. */
static const char *const articles[] = {
    [ET_MEASURED] = "a", [ET_SAMPLED] = "a sampled", [ET_ESTIMATED] = "an estimated"};

static et_phrase reading_phrase(const output *to, et_estimate loss, et_standing standing)
{
    et_phrase number = et_number_phrase(et_as_read(to->unit, loss).value, to->unit->reading.decimals);
    return standing == ET_MEASURED ? number : et_phrase_of("%s %s", articles[standing], number.text);
}

/* "perplexity 17.23", "a sampled perplexity of 17.23" or "1.465 bits per byte". */
static et_phrase named_reading_phrase(const output *to, et_estimate loss, et_standing standing)
{
    const et_reading *reading = &to->unit->reading;
    if (!reading->is_exponential)
        return et_phrase_of("%s %s", reading_phrase(to, loss, standing).text, reading->name);
    et_phrase number = reading_phrase(to, loss, ET_MEASURED);
    return standing == ET_MEASURED
               ? et_phrase_of("%s %s", reading->name, number.text)
               : et_phrase_of("%s %s of %s", articles[standing], reading->name, number.text);
}

static bool was_scored(const et_window *row)
{
    return (row->nonoverlapping && row->nonoverlapping->is_own) || (row->source && row->source->is_own);
}

/* Speaks of the shortest window that was really scored, where the curse is worst. */
static void say_curse(const output *to, const char *model, const et_model_windows *found)
{
    const et_window *row = found->windows.at, *end = row + found->windows.count;
    while (row < end && (isnan(row->curse.value) || !was_scored(row)))
        row++;
    if (row == end || to->models >= MOST_VERDICTS)
        return;
    et_say(to->result, ET_VERDICT,
           "At window %lld, %s has %s in nonoverlapping windows and %s at %sstride %lld, %s gap "
           "of %s.",
           (long long)row->window, model, named_reading_phrase(to, row->apart, row->apart_standing).text,
           reading_phrase(to, row->sliding, row->standing).text, row->is_coarse ? "the coarse " : "",
           (long long)row->stride, articles[row->standing],
           et_estimate_phrase(row->curse, 3, to->unit->name).text);
}

static void say_one_model(et_result *result, const char *model, et_dump_list dumps, const et_name *names)
{
    et_phrase runs = {""};
    for (size_t i = 0; i + 1 < dumps.count; i++)
        et_add_words(&runs, "%s%s", i ? ", " : "", names[dumps.at[i]].text);
    if (dumps.count > 1)
        et_say(result, ET_NOTE, "%s and %s are taken to be one model, %s.", runs.text,
               names[dumps.at[dumps.count - 1]].text, model);
}

static void present(const output *to, const et_model_windows *found, et_dump_list shown, const et_name *names)
{
    const char *model = et_model_name(&found->base, names, shown);
    for (size_t i = 0; i < found->windows.count; i++) {
        add_window(to, model, &found->windows.at[i]);
        say_row(to->result, found, &found->windows.at[i], names);
    }
    for (const et_held *held = found->held.at; held < found->held.at + found->held.count; held++) {
        if (held->is_sample)
            continue;
        et_estimate reading = et_as_read(to->unit, held->loss);
        et_add_row(to->strides, ET_T(model), ET_N(held->window), ET_N(held->stride),
                   ET_N((double)held->window / (double)held->stride), ET_N(held->tokens),
                   ET_INTERVAL_CELLS(reading), ET_T(et_run_name(names, &found->base.runs[held->run])));
    }
    add_lines(to, model, found);
    say_curse(to, model, found);
    say_one_model(to->result, model, found->dumps, names);
    if (found->lacks_tails)
        et_say(to->result, ET_NOTE,
               "Some protocols are left out because %s has them for most tokens but not all; windows must go "
               "on starting up to each document's end.",
               model);
    et_say_runs(to->result, &found->base, names);
    et_say_intervals(to->result, &found->base.groups, found->options.confidence);
}

static et_table *start_window_table(const output *to)
{
    et_kind kind = to->unit->reading.kind;
    et_phrase apart = et_phrase_of("nonoverlapping.%s", to->unit->reading.key),
              sliding = et_phrase_of("sliding.%s", to->unit->reading.key),
              curse = et_phrase_of("curse.%s", to->unit->key);
    const et_column columns[] = {{"name", "model", ET_TEXT},
                                 {"window", "window", ET_INDEX},
                                 {apart.text, "nonoverlapping", kind},
                                 {"nonoverlapping.low", NULL, kind},
                                 {"nonoverlapping.high", NULL, kind},
                                 {"nonoverlapping.status", NULL, ET_TEXT},
                                 {sliding.text, "sliding", kind},
                                 {"sliding.low", NULL, kind},
                                 {"sliding.high", NULL, kind},
                                 {"sliding.stride", "stride", ET_INDEX},
                                 {"sliding.coarse", "coarse", ET_FLAG},
                                 {"sliding.cost", NULL, ET_REAL},
                                 ET_KEYED_COLUMNS("curse.", curse.text, "curse", ET_NATS),
                                 {"sliding.status", "status", ET_TEXT}};
    et_phrase title =
        et_phrase_of("%s by window, and the curse in %s", to->unit->reading.title, to->unit->name);
    return et_add_table(to->result, "windows", title.text, "models[].windows[]", columns);
}

static et_table *start_stride_table(const output *to)
{
    const et_reading *reading = &to->unit->reading;
    const et_column columns[] = {{"name", "model", ET_TEXT},     {"window", "window", ET_INDEX},
                                 {"stride", "stride", ET_INDEX}, {"cost", "cost", ET_REAL},
                                 {"tokens", NULL, ET_COUNT},     {reading->key, reading->name, reading->kind},
                                 {"low", "interval", ET_LOW},    {"high", "", ET_HIGH},
                                 {"run", "from", ET_TEXT}};
    return et_add_table(to->result, "strides", "Every measured stride", "models[].strides[]", columns);
}

static et_figure *start_figure(const output *to)
{
    et_phrase title = et_phrase_of("%s by window length", to->unit->reading.title);
    et_figure_style style = {.plot = ET_LINES,
                             .title = title.text,
                             .x_label = "Window (tokens)",
                             .y_label = to->unit->reading.title,
                             .log_x = true,
                             .log_y = to->unit->reading.is_exponential};
    return et_add_figure(to->result, "perplexity", &style);
}

static output start_output(et_loss_unit unit)
{
    output to = {.result = et_result_new("windows", "Sliding against nonoverlapping windows"),
                 .unit = et_words_for(unit)};
    to.windows = start_window_table(&to);
    to.strides = start_stride_table(&to);
    to.figure = start_figure(&to);
    et_say(to.result, ET_NOTE,
           "Cost is forward passes, as a multiple of those of nonoverlapping windows of the same length.");
    et_say(to.result, ET_METHOD,
           "With window L and stride S, windows start at multiples of S and each token takes the earliest "
           "that holds it. The early-token curse is the nonoverlapping loss less the loss at the finest "
           "stride available.");
    return to;
}

et_result *et_present_windows(const et_model_windows *const *models, size_t count, et_dump_list shown,
                              const et_name *names)
{
    output to = start_output(models[0]->options.unit);
    for (; to.models < count; to.models++)
        present(&to, models[to.models], shown, names);
    /* These come last, so that each model's two lines stay side by side in the legend. */
    for (to.models = 0; to.models < count; to.models++) {
        const et_model_windows *found = models[to.models];
        add_coarse_points(&to, et_model_name(&found->base, names, shown), found);
    }
    return to.result;
}
