#include "result/windows.h"

#include "analysis/split/advice.h"
#include "base/text.h"
#include "result/terms.h"

enum { MOST_VERDICTS = 4 };

static const et_column window_columns[] = {{"name", "model", ET_TEXT},
                                           {"window", "window", ET_INDEX},
                                           {"nonoverlapping.ppl", "nonoverlapping", ET_PPL},
                                           {"nonoverlapping.low", NULL, ET_PPL},
                                           {"nonoverlapping.high", NULL, ET_PPL},
                                           {"nonoverlapping.status", NULL, ET_TEXT},
                                           {"sliding.ppl", "sliding", ET_PPL},
                                           {"sliding.low", NULL, ET_PPL},
                                           {"sliding.high", NULL, ET_PPL},
                                           {"sliding.stride", "stride", ET_INDEX},
                                           {"sliding.cost", NULL, ET_REAL},
                                           ET_ESTIMATE_COLUMNS("curse.", "nats", "curse", ET_NATS),
                                           {"sliding.status", "status", ET_TEXT}};

static const et_column stride_columns[] = {
    {"name", "model", ET_TEXT},  {"window", "window", ET_INDEX}, {"stride", "stride", ET_INDEX},
    {"cost", "cost", ET_REAL},   {"tokens", NULL, ET_COUNT},     {"ppl", "perplexity", ET_PPL},
    {"low", "interval", ET_LOW}, {"high", "", ET_HIGH},          {"run", "from", ET_TEXT}};

typedef struct output {
    et_result *result;
    et_table *windows, *strides;
    et_figure *figure;
    size_t models;
} output;

static void add_window(const output *to, const char *model, const et_window *row)
{
    et_estimate apart = et_perplexity(row->nonoverlapping ? row->nonoverlapping->loss : ET_NO_ESTIMATE),
                sliding = et_perplexity(row->sliding);
    double stride = isnan(sliding.value) ? NAN : (double)row->stride;
    et_add_row(to->windows, ET_T(model), ET_N(row->window), ET_INTERVAL_CELLS(apart),
               ET_T(et_standing_name(row->nonoverlapping ? ET_MEASURED : ET_UNIDENTIFIED)),
               ET_INTERVAL_CELLS(sliding), ET_N(stride), ET_N((double)row->window / stride),
               ET_ESTIMATE_CELLS(row->curse), ET_T(et_standing_name(row->standing)));
    if (row->standing == ET_ESTIMATED) {
        et_say(to->result, ET_NOTE,
               "An estimated sliding perplexity is a smooth fit to one nonoverlapping run and stands for a "
               "stride of an eighth of the window. It cannot see a model that is worse in just its last "
               "positions, so measure where you can.");
        et_say(to->result, ET_METHOD,
               "Where only a nonoverlapping run was available, sliding perplexity is an estimate: tokens "
               "past a document's first window take the mean, over the window's last eighth, of a quadratic "
               "spline in log context fitted to them.");
    }
    if (row->finest && row->stride > et_measuring_stride(row->window, 0))
        et_say(to->result, ET_NOTE,
               "A stride over an eighth of the window still leaves some early tokens, so it can understate "
               "the curse.");
    if (row->standing == ET_UNTESTED)
        et_say(to->result, ET_NOTE,
               "Where no document outlasts the window nothing slid, and the status is untested.");
    if (row->standing == ET_UNIDENTIFIED)
        et_say(to->result, ET_NOTE,
               "Where no later window is filled to near its end, sliding perplexity cannot be estimated.");
}

/* No bands: they would show the spread of documents, which the two lines share, and hide the gap. */
static void add_lines(const output *to, const char *model, const et_model_windows *found)
{
    for (int is_sliding = 0; is_sliding < 2; is_sliding++) {
        char name[sizeof(et_name) + 24];
        et_format_into(name, sizeof name, "%s, %s", model, is_sliding ? "sliding" : "nonoverlapping");
        et_add_series(to->figure, name, to->models, is_sliding);
        for (const et_window *row = found->windows.at; row < found->windows.at + found->windows.count;
             row++) {
            double loss = is_sliding            ? row->sliding.value
                          : row->nonoverlapping ? row->nonoverlapping->loss.value
                                                : NAN;
            et_add_point(to->figure, (et_point){.x = (double)row->window,
                                                .y = exp(loss),
                                                .low = NAN,
                                                .high = NAN,
                                                .is_estimate = is_sliding && row->standing == ET_ESTIMATED});
        }
    }
}

/* Speaks of the shortest window that was really scored, where the curse is worst. */
static void say_curse(const output *to, const char *model, const et_model_windows *found)
{
    const et_window *row = found->windows.at, *end = row + found->windows.count;
    while (row < end && (isnan(row->curse.value) ||
                         !(row->nonoverlapping->is_own || (row->finest && row->finest->is_own))))
        row++;
    if (row == end || to->models >= MOST_VERDICTS)
        return;
    const char *how = row->standing == ET_ESTIMATED ? "an estimated " : "";
    et_say(to->result, ET_VERDICT,
           "At window %lld, %s has perplexity %s in nonoverlapping windows and %s%s at stride %lld, %s gap "
           "of %s.",
           (long long)row->window, model, et_number_phrase(exp(row->nonoverlapping->loss.value), 2).text, how,
           et_number_phrase(exp(row->sliding.value), 2).text, (long long)row->stride,
           *how ? "an estimated" : "a", et_estimate_phrase(row->curse, 3, "nats").text);
}

static void say_one_model(et_result *result, const char *model, et_dump_list dumps, const et_name *names)
{
    char runs[1024] = "";
    for (size_t i = 0; i + 1 < dumps.count; i++)
        et_append(runs, sizeof runs, "%s%s", i ? ", " : "", names[dumps.at[i]].text);
    if (dumps.count > 1)
        et_say(result, ET_NOTE, "%s and %s are taken to be one model, %s.", runs,
               names[dumps.at[dumps.count - 1]].text, model);
}

static void present(const output *to, const et_model_windows *found, et_dump_list shown, const et_name *names)
{
    const char *model = et_model_name(found->base.scan, names, found->dumps, shown);
    for (size_t i = 0; i < found->windows.count; i++)
        add_window(to, model, &found->windows.at[i]);
    for (const et_held *held = found->held.at; held < found->held.at + found->held.count; held++) {
        et_estimate ppl = et_perplexity(held->loss);
        et_add_row(to->strides, ET_T(model), ET_N(held->window), ET_N(held->stride),
                   ET_N((double)held->window / (double)held->stride), ET_N(held->tokens),
                   ET_INTERVAL_CELLS(ppl), ET_T(et_run_name(names, &found->base.runs[held->run])));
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
    et_say_intervals(to->result, &found->base.groups, found->confidence);
}

static output start_output(void)
{
    static const et_figure_style style = {.plot = ET_LINES,
                                          .title = "Perplexity by window length",
                                          .x_label = "Window (tokens)",
                                          .y_label = "Perplexity",
                                          .log_x = true,
                                          .log_y = true};
    output to = {.result = et_result_new("windows", "Sliding against nonoverlapping windows")};
    to.windows = et_add_table(to.result, "windows", "Perplexity by window, and the curse in nats",
                              "models[].windows[]", window_columns, ET_LENGTH(window_columns));
    to.strides = et_add_table(to.result, "strides", "Every measured stride", "models[].strides[]",
                              stride_columns, ET_LENGTH(stride_columns));
    to.figure = et_add_figure(to.result, "perplexity", &style);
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
    output to = start_output();
    for (; to.models < count; to.models++)
        present(&to, models[to.models], shown, names);
    return to.result;
}
