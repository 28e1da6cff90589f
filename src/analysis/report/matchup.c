#include "analysis/report/matchup.h"

#include "analysis/report/further.h"

/* The one that the split is likely to settle on, unless one is given. */
static int64_t expected_horizon(const et_entrant *baseline, const et_entrant *rival)
{
    et_horizon horizon = {baseline->protocol.window, ET_HORIZON_BASELINE_WINDOW};
    et_lower_horizon(&horizon, baseline->dump->metadata.train_length);
    et_lower_horizon(&horizon, rival->dump->metadata.train_length);
    return horizon.context;
}

/* Rounding, as in bfloat16, keeps two runs of one model apart. A split would then take them for two, and
 * refuse a further run that is as near to both. */
static bool must_be_one_model(const et_roster *roster, et_dump_list dumps)
{
    size_t model = roster->at[dumps.at[0]].model;
    if (roster->at[dumps.at[1]].model != model)
        return false;
    for (size_t i = 2; i < dumps.count; i++) {
        double to_first = et_distance_of(roster->models, dumps.at[i], dumps.at[0]);
        double to_second = et_distance_of(roster->models, dumps.at[i], dumps.at[1]);
        bool is_between = !et_is_near(to_first, to_second) && !et_is_near(to_second, to_first);
        if (is_between && roster->at[dumps.at[i]].model == model)
            return true;
    }
    return false;
}

et_memory_cost et_cost_of_long_split(const et_roster *roster, et_dump_list dumps)
{
    for (size_t i = 0; i < dumps.count; i++)
        if (roster->at[dumps.at[i]].protocol.is_sample)
            return ET_SAMPLED_SPLIT;
    return ET_LONG_SPLIT;
}

et_matchup et_match_with_baseline(const et_roster *roster, const et_entrant *rival,
                                  const et_split_options *options, size_t *room)
{
    const et_entrant *baseline = roster->baseline;
    int64_t horizon = options->horizon ? options->horizon : expected_horizon(baseline, rival);
    et_matchup pair = {.dumps = {room, et_choose_compared(roster, rival, horizon, room)},
                       .options = *options};
    bool is_long = ET_MIN(horizon, baseline->protocol.window) <
                   ET_MAX(baseline->protocol.window, rival->protocol.window);
    pair.cost = is_long ? et_cost_of_long_split(roster, pair.dumps) : ET_SHORT_SPLIT;
    pair.options.is_one_model = must_be_one_model(roster, pair.dumps);
    return pair;
}
