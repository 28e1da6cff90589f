#include "result/slopes.h"

#include "base/text.h"
#include "result/phrase.h"
#include "result/runs.h"

static const et_column head_columns[] = {{"head", "head", ET_INDEX},
                                         {"slope", "slope", ET_REAL},
                                         {"halving_distance", "attention halves in", ET_REAL},
                                         {"share_beyond", "beyond the horizon", ET_SHARE}};

static const et_column setting_columns[] = {{"window", "window", ET_INDEX},
                                            {"horizon", "horizon", ET_INDEX},
                                            {"share_beyond", "mean share beyond it", ET_SHARE}};

static const et_figure_style style = {
    .plot = ET_BARS, .title = "Each head's reach", .x_label = "Distance that halves attention (tokens)"};

static void say_reach(et_result *result, double least_slope, double mean_share, et_slope_options options)
{
    if (least_slope > 0)
        et_say(result, ET_VERDICT, "The farthest-reaching head's attention halves every %.1f tokens.",
               et_halving_distance(least_slope));
    if (options.horizon)
        et_say(result, ET_VERDICT,
               "On average over the heads, %.1f%% of content-blind attention lies beyond %lld tokens%s.",
               100 * mean_share, (long long)options.horizon,
               options.window ? "" : " in a window of unlimited length");
    else
        et_say(result, ET_NOTE, "Give --horizon and --window for the share of attention beyond a horizon.");
    et_say(result, ET_NOTE,
           "These describe the penalty alone, for a window's last token. A strong match of query and key can "
           "overcome it.");
}

et_result *et_present_slopes(et_head_slopes slopes, et_slope_options options)
{
    et_result *result = et_result_new("slopes", "ALiBi's slopes");
    et_table *heads = et_add_table(result, "heads", "Heads", "heads[]", head_columns);
    et_table *setting = et_add_table(result, "setting", "Setting", "", setting_columns);
    et_figure *figure = et_add_figure(result, "reach", &style);
    double mean_share = 0, least_slope = INFINITY;
    for (size_t head = 0; head < slopes.heads; head++) {
        double slope = et_slope_at(slopes, head);
        double distance = et_halving_distance(slope), share = et_share_beyond(slope, options);
        et_phrase label = et_phrase_of("head %zu", head + 1);
        et_add_row(heads, ET_N(head + 1), ET_N(slope), ET_N(distance), ET_N(share));
        et_add_point(figure, (et_point){.y = distance, .low = NAN, .high = NAN, .label = label.text});
        mean_share += share / (double)slopes.heads;
        least_slope = fmin(least_slope, slope);
    }
    et_add_row(setting, ET_N(et_unless_zero(options.window)), ET_N(et_unless_zero(options.horizon)),
               ET_N(mean_share));
    say_reach(result, least_slope, mean_share, options);
    return result;
}

et_result *et_present_run_slopes(const et_metadata *metadata, const char *name, et_slope_options options)
{
    et_head_slopes slopes = et_slopes_of(metadata);
    et_result *result = et_present_slopes(slopes, options);
    et_say(result, ET_NOTE,
           "The slopes are %s for the %zu heads of %s. The loss curve has a tick where each "
           "head's attention halves.",
           slopes.listed ? "those recorded" : "the ALiBi paper's", slopes.heads, name);
    return result;
}

bool et_mark_head_reach(et_figure *figure, const et_metadata *metadata)
{
    et_head_slopes slopes = et_slopes_of(metadata);
    for (size_t head = 0; head < slopes.heads; head++)
        if (et_slope_at(slopes, head) > 0)
            et_add_mark(figure, et_halving_distance(et_slope_at(slopes, head)),
                        "where an ALiBi head's attention halves", true);
    return slopes.heads;
}
