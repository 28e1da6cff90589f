/* Planning a split: the horizon, which model each dump is, and which terms the dumps can measure. */
#include "analysis/split/pass.h"

#include "api/options.h"

#include <stdlib.h>

enum { BOTH_MODELS = ET_OF_BASELINE | ET_OF_CANDIDATE, LOWEST_DOUBLING = -3, MOST_WHOLE_PASSES = 8 };

const char *et_standing_name(et_standing standing)
{
    return (const char *[]){"measured", "estimated", "unidentified", "untested"}[standing];
}

const char *et_term_name(et_term term)
{
    return (const char *[]){"baseline_beyond", "model", "early", "long_range"}[term];
}

void et_split_free(et_split *split)
{
    et_paired_close(&split->paired);
    free(split->supplies);
    free(split->dumps);
    free(split->bins.at);
    *split = (et_split){0};
}

static int64_t largest_context(const et_split *split, size_t dump)
{
    return et_scan_facts(split->paired.scan, dump)->selected_largest;
}

static int64_t choose_horizon(et_split *split, int64_t given)
{
    int64_t horizon = given ? given : largest_context(split, 0);
    split->horizon_source = given ? "--horizon" : "the baseline's largest context";
    for (size_t i = 0; i < split->paired.count && !given; i++) {
        int64_t length = split->paired.dumps[i]->metadata.train_length;
        if (length && length <= horizon) {
            horizon = length;
            split->horizon_source = "the training length";
        }
    }
    return ET_MAX(horizon, 1);
}

/* The model that a further dump's model= names. A name that the user gave outranks one from a file. */
static unsigned named_model(const et_split *split, const char *name)
{
    unsigned given = 0, stated = 0;
    for (size_t side = 0; side < 2; side++) {
        const et_dump *dump = split->paired.dumps[side];
        unsigned model = split->dumps[side].model;
        given |= strcmp(name, dump->keys.metadata.model) == 0 || et_names_side(name, side) ? model : 0;
        stated |= strcmp(name, dump->metadata.model) == 0 || strcmp(name, split->paired.names[side].text) == 0
                      ? model
                      : 0;
    }
    unsigned found = given ? given : stated;
    return found == BOTH_MODELS && split->dumps[0].model != BOTH_MODELS ? 0 : found;
}

static unsigned further_model(const et_split *split, size_t dump)
{
    const char *name = split->paired.dumps[dump]->keys.metadata.model;
    const double *to = split->dumps[dump].distances;
    if (*name)
        return named_model(split, name);
    if (split->dumps[0].model == BOTH_MODELS)
        return et_is_near(fmin(to[0], to[1]), INFINITY) ? BOTH_MODELS : 0;
    return et_is_near(to[0], to[1]) ? ET_OF_BASELINE : et_is_near(to[1], to[0]) ? ET_OF_CANDIDATE : 0;
}

/* Decides which model each dump is from the last pass. Returns whether what any dump supplies has changed. */
static bool assign_models(const et_split_pass *pass, int64_t horizon)
{
    et_split *split = pass->split;
    const et_paired *paired = &split->paired;
    for (size_t dump = 1; dump < paired->count; dump++)
        for (size_t side = 0; side < 2; side++)
            split->dumps[dump].distances[side] =
                et_distance(et_scan_groups(paired->scan), et_distance_column(pass, dump, side));
    split->dumps[0].distances[1] = split->dumps[1].distances[0];
    split->dumps[1].distances[1] = 0;
    bool is_one = et_is_one_model(paired->dumps[0], paired->dumps[1], split->dumps[1].distances[0]),
         has_changed = false;
    for (size_t dump = 0; dump < paired->count; dump++) {
        unsigned model = dump > 1 ? further_model(split, dump) : is_one ? BOTH_MODELS : 1U << dump;
        /* With prefixes=no, losses from a window past the horizon are not those of a model kept within it. */
        bool is_usable = paired->dumps[dump]->metadata.prefixes != ET_PREFIXES_NO ||
                         et_scan_facts(paired->scan, dump)->largest <= horizon;
        uint8_t supplies = (uint8_t)(is_usable ? model : 0) | (dump == 0 && is_one ? ET_IS_ONE_MODEL : 0);
        has_changed |= supplies != split->supplies[dump];
        split->dumps[dump].model = model;
        split->supplies[dump] = supplies;
    }
    return has_changed;
}

static unsigned missing_terms(const et_split_pass *pass, size_t horizon)
{
    unsigned missing = 0;
    for (et_term term = 0; term < ET_TERMS; term++)
        missing |= (unsigned)isnan(
                       et_total(et_scan_groups(pass->split->paired.scan), et_horizon_column(horizon) + term))
                   << term;
    return missing;
}

static bool has_true_prefixes(const et_paired *paired)
{
    size_t dump = 0;
    while (dump < paired->count && paired->dumps[dump]->metadata.prefixes != ET_PREFIXES_NO)
        dump++;
    return dump == paired->count;
}

/* Every doubling and halving of the horizon may be measurable until a pass shows otherwise. */
static et_split_plan fresh_plan(const et_split *split, int64_t horizon)
{
    et_split_plan plan = {.horizon_count = 1, .horizons = {horizon}};
    for (int doubling = LOWEST_DOUBLING;
         plan.horizon_count < ET_MOST_HORIZONS && has_true_prefixes(&split->paired); doubling++) {
        int64_t other = doubling < 0 ? horizon >> -doubling : horizon << doubling;
        if (other >= largest_context(split, 1))
            break;
        if (doubling && other > 1)
            plan.horizons[plan.horizon_count++] = other;
    }
    return plan;
}

/* Updates the plan from what the last pass showed, and returns whether that pass's sums can be used. */
static bool revise(et_split_pass *pass, int64_t given_horizon)
{
    et_split *split = pass->split;
    et_split_plan old = pass->plan, *plan = &pass->plan;
    int64_t horizon = choose_horizon(split, given_horizon), a = largest_context(split, 0),
            b = largest_context(split, 1);
    bool is_fresh = assign_models(pass, horizon) || !old.horizon_count || horizon != old.horizons[0] ||
                    et_scan_started_over(split->paired.scan);
    if (is_fresh)
        *plan = fresh_plan(split, horizon);
    plan->is_untested = b <= horizon;
    if (is_fresh)
        return false;

    plan->fitted = ET_MAX(a, b) > 2 * horizon ? missing_terms(pass, 0) : 0;
    plan->largest[0] = plan->fitted ? ET_MAX(a, horizon) : 0;
    plan->largest[1] = plan->fitted ? ET_MAX(b, horizon) : 0;
    if (et_scan_is_whole(split->paired.scan) && plan->fitted == old.fitted &&
        plan->is_untested == old.is_untested && plan->largest[0] == old.largest[0] &&
        plan->largest[1] == old.largest[1])
        return true;
    plan->horizon_count = 1;
    for (size_t i = 1; i < old.horizon_count; i++)
        if (!missing_terms(pass, i))
            plan->horizons[plan->horizon_count++] = old.horizons[i];
    return false;
}

static int check_assignment(const et_split *split, et_error *error)
{
    for (size_t dump = 2; dump < split->paired.count; dump++) {
        const et_dump *further = split->paired.dumps[dump];
        const double *to = split->dumps[dump].distances;
        if (split->dumps[dump].model)
            continue;
        if (*further->keys.metadata.model)
            et_fail(error, "model=%s does not name just one of the baseline and the candidate",
                    further->keys.metadata.model);
        else if (isinf(to[0]) && isinf(to[1]))
            et_fail(
                error,
                "too few of its scores share a token and context with the others to tell which model it is");
        else
            et_fail(error,
                    "its scores do not tell which model it is: they differ from the baseline's by %.3g nats "
                    "and from the candidate's by %.3g (RMS)",
                    to[0], to[1]);
        et_remedy(error,
                  "add model=baseline or model=candidate to it, or leave it out if it is a third model");
        return et_in_file(error, further->path);
    }
    return 0;
}

static int run_until_settled(et_split_pass *pass, int64_t given_horizon, et_error *error)
{
    /* One sample finds the horizon and the models, and a second what they measure. Small dumps are decoded
     * once instead, in the first round. */
    enum { SAMPLES = 2 };
    bool is_kept = et_scan_keep_if_small(pass->split->paired.scan);
    for (int round = 0; round < SAMPLES + MOST_WHOLE_PASSES; round++) {
        if (et_split_pass_run(pass, round < SAMPLES && (round || !is_kept), error))
            return -1;
        bool is_settled = revise(pass, given_horizon);
        if (et_scan_is_whole(pass->split->paired.scan) && check_assignment(pass->split, error))
            return -1;
        if (is_settled)
            return et_split_conclude(pass, error);
    }
    return et_fail(error, "the dumps changed while they were being read");
}

int et_split_run(et_split *split, et_dump *const *dumps, size_t count, unsigned wants,
                 const et_options *options, et_error *error)
{
    *split = (et_split){0};
    et_split_pass pass = {.split = split};
    int64_t horizon = 0;
    if (et_option_integer(options, "horizon", 1, ET_MOST_CONTEXT, &horizon, error) ||
        et_bins_from_options(options, &pass.bins, error) ||
        et_paired_open(&split->paired, dumps, count, 2, wants, options, error) ||
        et_require_one_score(dumps, 2, "a split", error))
        return -1;
    split->supplies = calloc(count, sizeof *split->supplies);
    split->dumps = calloc(count, sizeof *split->dumps);
    int status =
        split->supplies && split->dumps ? run_until_settled(&pass, horizon, error) : et_fail_memory(error);
    et_design_free(&pass.design);
    return status;
}

int64_t et_measuring_stride(int64_t horizon, int64_t spacing)
{
    int64_t most = ET_MAX(1, horizon / 8), best = spacing ? 1 : most;
    for (int64_t divisor = 1; divisor * divisor <= spacing && divisor <= most; divisor++)
        if (spacing % divisor == 0)
            best = ET_MAX(best, spacing / divisor <= most ? spacing / divisor : divisor);
    return best;
}

static bool is_missing(const et_split *split, et_term term)
{
    return split->terms.standings[term] == ET_ESTIMATED || split->terms.standings[term] == ET_UNIDENTIFIED;
}

size_t et_split_advise(const et_split *split, et_advice advice[2])
{
    const et_dump *baseline = split->paired.dumps[0];
    const et_facts *facts = et_scan_facts(split->paired.scan, 0);
    int64_t horizon = split->terms.horizon, loose = et_measuring_stride(horizon, 0);
    bool is_one = split->dumps[0].model == BOTH_MODELS;
    bool lacks_baseline = is_missing(split, ET_BASELINE_BEYOND);
    size_t count = 0;
    if (is_one && (lacks_baseline || is_missing(split, ET_LONG_RANGE))) {
        advice[count++] = (et_advice){ET_OF_CANDIDATE, horizon, loose};
    } else if (is_missing(split, ET_EARLY) || is_missing(split, ET_LONG_RANGE) ||
               (is_missing(split, ET_MODEL) && !lacks_baseline)) {
        /* The candidate is needed at each of the baseline's contexts that is short of the horizon. */
        int64_t spacing = baseline->keys.at_window ? baseline->keys.at_stride : facts->spacing;
        bool repeats_baseline =
            !is_missing(split, ET_LONG_RANGE) && facts->selected_largest <= horizon && spacing;
        if (repeats_baseline)
            advice[count++] = (et_advice){ET_OF_CANDIDATE, facts->selected_largest,
                                          ET_MIN(spacing, facts->selected_largest)};
        else
            advice[count++] =
                (et_advice){ET_OF_CANDIDATE, horizon,
                            et_measuring_stride(horizon, facts->later_least < horizon ? spacing : 0)};
        if (repeats_baseline && spacing > facts->selected_largest) /* its windows skip a token */
            advice[0].window = advice[0].stride = spacing;
    }
    if (lacks_baseline && !is_one)
        advice[count++] = (et_advice){ET_OF_BASELINE, horizon, loose};
    return count;
}
