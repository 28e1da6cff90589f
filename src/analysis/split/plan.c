/* The runs that give a measured split, and what each costs. */
#include "analysis/split/split.h"
#include "api/options.h"

#define MOST_TOKENS INT64_C(1000000000000000)

typedef struct planned_run {
    const char *role, *model;
    int64_t window, stride;
} planned_run;

/* Windows start at every multiple of the stride, even after one has reached the end of the text: the
 * baseline's last window starts there too. */
static int64_t count_windows(planned_run run, int64_t tokens)
{
    return (tokens + run.stride - 1) / run.stride;
}

/* Each window that the end of the text cuts short is a stride shorter than the one before. */
static double count_positions(planned_run run, int64_t tokens)
{
    int64_t whole = tokens < run.window ? 0 : (tokens - run.window) / run.stride + 1;
    double cut = (double)(count_windows(run, tokens) - whole),
           longest = (double)(tokens - whole * run.stride);
    return (double)whole * (double)run.window + cut * (longest - (cut - 1) * (double)run.stride / 2);
}

/* Returns the cost, as a multiple of the text's length. tokens is 0 if that is not known. */
static double add_run(et_table *table, planned_run run, int64_t tokens)
{
    double positions = tokens ? count_positions(run, tokens) : NAN;
    double cost = tokens ? positions / (double)tokens : (double)run.window / (double)run.stride;
    et_add_row(table, ET_T(run.role), ET_T(run.model), ET_N(run.window), ET_N(run.stride),
               ET_N(run.stride < run.window), ET_N(tokens ? (double)count_windows(run, tokens) : NAN),
               ET_N(positions), ET_N(cost));
    return cost;
}

static et_result *present(int64_t window, int64_t horizon, int64_t tokens)
{
    static const et_column columns[] = {{"role", "run", ET_TEXT},
                                        {"model", "model", ET_TEXT},
                                        {"window", "window", ET_INDEX},
                                        {"stride", "stride", ET_INDEX},
                                        {"all_positions", "keep all positions", ET_FLAG},
                                        {"windows", "forward passes", ET_COUNT},
                                        {"positions", "positions", ET_COUNT},
                                        {"cost", "cost", ET_REAL}};
    int64_t stride = et_measuring_stride(horizon, horizon);
    const planned_run runs[] = {{"baseline", "baseline", horizon, horizon},
                                {"candidate", "candidate", window, window},
                                {"extra", "candidate", horizon, stride}};
    et_result *result = et_result_new("plan", "Runs for a measured split");
    et_table *table =
        et_add_table(result, "runs", "Runs for a measured split", "runs[]", columns, ET_LENGTH(columns));
    double cost = 0;
    for (size_t i = 0; i < ET_LENGTH(runs); i++)
        cost += add_run(table, runs[i], tokens);
    et_say(result, ET_VERDICT,
           "Score the baseline at window %lld and the candidate at window %lld, both nonoverlapping. Then "
           "score the candidate at window %lld and stride %lld with all positions kept, and go on starting "
           "windows up to each document's end. That costs %.3g passes over the text in all. Give the three "
           "dumps to compare in that order.",
           (long long)horizon, (long long)window, (long long)horizon, (long long)stride, cost);
    et_say(result, ET_NOTE,
           "Cost is the positions computed, as a multiple of the text's length. It takes the text as one "
           "document, and leaves out that attention costs more in a longer window.");
    if (8 * stride < horizon / 2)
        et_say(result, ET_NOTE,
               "The stride must divide the horizon and be at most an eighth of it, so a multiple of 8, such "
               "as %lld, would cost less.",
               (long long)horizon / 8 * 8);
    return result;
}

static int read_lengths(const et_options *options, int64_t *window, int64_t *horizon, int64_t *tokens,
                        et_error *error)
{
    if (et_options_allow(options, "window horizon tokens", error) ||
        et_option_integer(options, "window", 1, ET_MOST_CONTEXT, window, error) ||
        et_option_integer(options, "horizon", 1, ET_MOST_CONTEXT, horizon, error) ||
        et_option_integer(options, "tokens", 1, MOST_TOKENS, tokens, error))
        return -1;
    if (!*window || !*horizon) {
        et_fail(error, "a plan needs --%s", *window ? "horizon" : "window");
        return et_remedy(error,
                         "give the candidate's window with --window, and the baseline's with --horizon");
    }
    if (*window <= *horizon || (*tokens && *tokens <= *horizon)) {
        const char *name = *window <= *horizon ? "window" : "tokens";
        et_fail(error, "--%s %s does not exceed the horizon of %lld, so no context would be long range", name,
                et_option_text(options, name), (long long)*horizon);
        return et_remedy(error, "give a larger --%s or a smaller --horizon", name);
    }
    return 0;
}

et_result *et_plan(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    (void)dumps;
    int64_t window = 0, horizon = 0, tokens = 0;
    int status = count ? et_fail(error, "a plan reads no dumps")
                       : read_lengths(options, &window, &horizon, &tokens, error);
    return et_result_finish(status ? NULL : present(window, horizon, tokens), status, error);
}
