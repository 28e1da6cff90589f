#include "analysis/reach/slopes.h"

#include "api/options.h"
#include "base/number.h"
#include "base/text.h"
#include "result/runs.h"

#include <stdlib.h>

enum { MOST_HEADS = 4096 };

/* The paper's slope for a head, from 0. */
static double alibi_slope(int64_t head, int64_t heads)
{
    int64_t power = INT64_C(1) << (63 - __builtin_clzll((uint64_t)heads));
    /* The heads past a power of two take every other slope of the next power. */
    double steps = head < power ? (double)head + 1 : (double)(head - power) + 0.5;
    return exp2(-8 * steps / (double)power);
}

static double halving_distance(double slope)
{
    return M_LN2 / slope;
}

bool et_mark_head_reach(et_figure *figure, const et_metadata *metadata)
{
    if (!et_find_in_any_case(metadata->position_method, "alibi") || metadata->heads < 1 ||
        metadata->heads > MOST_HEADS)
        return false;
    for (int64_t head = 0; head < metadata->heads; head++)
        et_add_mark(figure, halving_distance(alibi_slope(head, metadata->heads)),
                    "where an ALiBi head's attention halves", true);
    return true;
}

/* A query sees distances 0 to window - 1, each with weight exp(-slope * distance). */
static double share_beyond(double slope, double horizon, double window)
{
    if (window <= horizon)
        return 0;
    if (slope == 0)
        return 1 - horizon / window;
    return exp(-slope * horizon) * expm1(-slope * (window - horizon)) / expm1(-slope * window);
}

/* Takes a list as Python or a shell prints it. */
static int parse_slopes(const char *list, et_doubles *slopes, et_error *error)
{
    static const char gaps[] = ",; \t\r\n[]()";
    for (const char *at = list + strspn(list, gaps), *end; *at; at = end + strspn(end, gaps)) {
        double slope = 0;
        end = at + strcspn(at, gaps);
        if (et_parse_number(at, end, '.', &slope) != end || !(slope >= 0) || isinf(slope)) {
            et_fail(error, "'%.*s' in --slopes is not a slope", (int)ET_MIN(end - at, 40), at);
            return et_remedy(error, "give numbers of 0 or more, such as 0.5,0.25,0.125");
        }
        if (!et_push(slopes, slope))
            return et_fail_memory(error);
    }
    return 0;
}

static int choose_slopes(const et_options *options, et_doubles *slopes, et_error *error)
{
    const char *list = et_option_text(options, "slopes");
    int64_t heads = 0;
    if (et_option_integer(options, "heads", 1, MOST_HEADS, &heads, error) ||
        (list && parse_slopes(list, slopes, error)))
        return -1;
    for (int64_t head = 0; head < heads && !list; head++)
        if (!et_push(slopes, alibi_slope(head, heads)))
            return et_fail_memory(error);
    if (!slopes->count) {
        et_fail(error, "there are no slopes to describe");
        return et_remedy(error, "give --heads N for those of the ALiBi paper, or --slopes LIST");
    }
    if (heads && (size_t)heads != slopes->count) {
        et_fail(error, "--heads is %lld, but --slopes lists %zu", (long long)heads, slopes->count);
        return et_remedy(error, "leave --heads out");
    }
    return 0;
}

/* window is infinite, and horizon NaN, where not given. */
static void add_heads(et_result *result, const et_doubles *slopes, double horizon, double window)
{
    static const et_column columns[] = {{"head", "head", ET_INDEX},
                                        {"slope", "slope", ET_REAL},
                                        {"halving_distance", "attention halves in", ET_REAL},
                                        {"share_beyond", "beyond the horizon", ET_SHARE}};
    static const et_column setting[] = {{"window", "window", ET_INDEX},
                                        {"horizon", "horizon", ET_INDEX},
                                        {"share_beyond", "mean share beyond it", ET_SHARE}};
    static const et_figure_style style = {
        .plot = ET_BARS, .title = "Each head's reach", .x_label = "Distance that halves attention (tokens)"};
    et_table *table = et_add_table(result, "heads", "Heads", "heads[]", columns, ET_LENGTH(columns));
    et_figure *figure = et_add_figure(result, "reach", &style);
    double mean = 0, least = INFINITY;
    for (size_t head = 0; head < slopes->count; head++) {
        double slope = slopes->at[head], share = share_beyond(slope, horizon, window);
        double distance = slope > 0 ? halving_distance(slope) : NAN;
        char label[32];
        et_format_into(label, sizeof label, "head %zu", head + 1);
        et_add_row(table, ET_N(head + 1), ET_N(slope), ET_N(distance), ET_N(share));
        et_add_point(figure, (et_point){.y = distance, .low = NAN, .high = NAN, .label = label});
        mean += share / (double)slopes->count;
        least = fmin(least, slope);
    }
    et_add_row(et_add_table(result, "setting", "Setting", "", setting, ET_LENGTH(setting)), ET_N(window),
               ET_N(horizon), ET_N(mean));
    if (least > 0)
        et_say(result, ET_VERDICT, "The farthest-reaching head's attention halves every %.1f tokens.",
               halving_distance(least));
    if (isnan(horizon))
        et_say(result, ET_NOTE, "Give --horizon and --window for the share of attention beyond a horizon.");
    else
        et_say(result, ET_VERDICT,
               "On average over the heads, %.1f%% of content-blind attention lies beyond %.0f tokens%s.",
               100 * mean, horizon, isinf(window) ? " in a window of unlimited length" : "");
    et_say(result, ET_NOTE,
           "These describe the penalty alone, for a window's last token. A strong match of query and key can "
           "overcome it.");
}

et_result *et_slopes(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    (void)dumps, (void)count;
    et_doubles slopes = {0};
    int64_t window = 0, horizon = 0;
    et_result *result = et_result_new("slopes", "ALiBi's slopes");
    int status = et_options_allow(options, "heads slopes window horizon", error) ||
                 et_option_integer(options, "window", 1, ET_MOST_CONTEXT, &window, error) ||
                 et_option_integer(options, "horizon", 1, ET_MOST_CONTEXT, &horizon, error) ||
                 choose_slopes(options, &slopes, error);
    if (!status)
        add_heads(result, &slopes, et_unless_zero(horizon), window ? (double)window : INFINITY);
    free(slopes.at);
    return et_result_finish(result, status, error);
}
