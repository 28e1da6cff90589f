#include "analysis/gate/gate.h"

#include "analysis/common/same_text.h"
#include "analysis/gate/cast.h"
#include "analysis/gate/gatherer.h"
#include "analysis/split/splitter.h"

/* Candidates share a pass with the baseline, and each then holds its sums for a thousand groups. */
enum { MOST_CANDIDATES_AT_ONCE = 8 };

static bool has_limit(const et_gate_options *options, et_check_kind first, et_check_kind last)
{
    for (et_check_kind kind = first; kind <= last; kind++)
        if (!isnan(options->limits[kind]))
            return true;
    return false;
}

static bool needs_split(const et_gate_options *options)
{
    return has_limit(options, ET_MIN_LONG_RANGE, ET_MAX_EARLY_SHARE);
}

static int require_only_measures(const et_gate_options *options, et_error *error)
{
    if (!has_limit(options, ET_MAX_INCREASE, ET_MAX_EARLY_SHARE))
        return 0;
    et_fail(error, "only the checks of KL divergence and agreement can judge a dump alone");
    return et_remedy(error, "give a baseline before it");
}

/* Leaves *change NULL where the measure cannot be judged, and its checks then lack evidence. */
static int add_measure(const et_judgement *judgement, const et_gate_options *options, et_check_kind by_bin,
                       const et_change **change, et_error *error)
{
    const et_run *runs = judgement->pair->runs;
    et_change_options wanted = {.bins = options->split.bins,
                                .confidence = options->split.confidence,
                                .bin_limit = options->limits[by_bin],
                                .measure = et_measure_of_check(by_bin)};
    if (isnan(wanted.bin_limit) || judgement->text || !runs[1].dump->info.has[wanted.measure])
        return 0;
    *change = et_add_change(judgement->pair->scan, runs[0].number, runs[1].number, &wanted, error);
    return *change ? 0 : -1;
}

static int add_candidate(et_scan *scan, et_dump_list dumps, const et_gate_options *options,
                         et_judgement *judgement, et_error *error)
{
    et_split_options split = options->split;
    if (et_settle_pair_unit(scan, dumps.at[0], dumps.at[1], &split.unit, error))
        return -1;
    *judgement = (et_judgement){.unit = split.unit};
    if (needs_split(options)) {
        if (!(judgement->split = et_add_split(scan, dumps, &split, error)))
            return -1;
        judgement->pair = &judgement->split->base;
        judgement->text = judgement->split->text;
    }
    /* The change in loss pairs the runs for the checks of measures too, since a candidate may lack those. */
    if (!has_limit(options, ET_MAX_INCREASE, ET_MAX_DECREASE) &&
        !has_limit(options, ET_MAX_KL, ET_MIN_BIN_AGREEMENT))
        return 0;
    et_change_options change = {.bins = split.bins,
                                .confidence = split.confidence,
                                .bin_limit = options->limits[ET_MAX_BIN_INCREASE],
                                .unit = split.unit};
    if (!(judgement->change = et_add_change(scan, dumps.at[0], dumps.at[1], &change, error)))
        return -1;
    judgement->pair = judgement->split ? judgement->pair : &judgement->change->base;
    judgement->text = judgement->change->parts.text;
    if (add_measure(judgement, options, ET_MAX_BIN_KL, &judgement->kl, error))
        return -1;
    return add_measure(judgement, options, ET_MIN_BIN_AGREEMENT, &judgement->agreement, error);
}

static int await_judgement(const et_judgement *judgement, et_error *error)
{
    if (et_scan_await(judgement->pair, error))
        return -1;
    const et_change *changes[] = {judgement->change, judgement->kl, judgement->agreement};
    for (size_t i = 0; i < ET_LENGTH(changes); i++)
        if (changes[i] && et_scan_await(&changes[i]->base, error))
            return -1;
    return 0;
}

static int await_candidate(const et_cast *cast, const et_gate_options *options, size_t *room,
                           et_judgement *judgement, et_error *error)
{
    if (!await_judgement(judgement, error))
        return 0;
    if (!et_may_pair_by_bytes_instead(judgement->pair))
        return -1;
    et_dump_list dumps = et_dumps_of_candidate(cast, judgement->pair->runs[1].number, room);
    return add_candidate(cast->scan, dumps, options, judgement, error) ? -1
                                                                       : await_judgement(judgement, error);
}

static int measure_candidates(const et_cast *cast, const et_gate_options *options, size_t *room,
                              et_judgements *judgements, et_error *error)
{
    for (size_t dump = 1, done = 0; dump < cast->count; dump++) {
        if (cast->owners[dump] == dump && add_candidate(cast->scan, et_dumps_of_candidate(cast, dump, room),
                                                        options, &judgements->at[judgements->count++], error))
            return -1;
        if (judgements->count - done < MOST_CANDIDATES_AT_ONCE && dump + 1 < cast->count)
            continue;
        for (; done < judgements->count; done++)
            if (await_candidate(cast, options, room, &judgements->at[done], error))
                return -1;
    }
    return 0;
}

static int measure_alone(et_scan *scan, const et_gate_options *options, et_judgements *judgements,
                         et_error *error)
{
    et_judgement *judgement = &judgements->at[judgements->count++];
    if (require_only_measures(options, error) ||
        add_candidate(scan, ET_TWO_DUMPS(0, 0), options, judgement, error))
        return -1;
    return await_judgement(judgement, error);
}

/* This takes another pass, so it is done only where a run lacks scores, and few enough that it might pass. */
static int find_pattern(et_scan *scan, et_judgement *judgement, et_error *error)
{
    const et_run *runs = judgement->pair->runs;
    double unpaired[2] = {et_uncovered_share(judgement, 0), et_uncovered_share(judgement, 1)};
    /* Across tokenizers, only the ends of documents and whole ones are ever left out. */
    if (judgement->text || fmax(unpaired[0], unpaired[1]) > ET_MOST_UNPAIRED)
        return 0;
    for (size_t side = 0; side < 2 && !judgement->pattern; side++) {
        if (!unpaired[side])
            continue;
        const et_missing *pattern = et_add_missing(scan, runs[side].number, runs[!side].number, error);
        if (!pattern || et_scan_await(&pattern->base, error))
            return -1;
        if (et_has_pattern(pattern))
            judgement->pattern = pattern;
    }
    return 0;
}

int et_run_gate(et_scan *scan, const et_gate_options *options, et_arena *arena, et_judgements *judgements,
                et_error *error)
{
    size_t count = et_every_dump(scan).count, *room = et_arena_take(arena, count, sizeof *room);
    *judgements = (et_judgements){.at = et_arena_take(arena, count, sizeof(et_judgement))};
    et_cast cast;
    if (!room || !judgements->at || !et_start_cast(&cast, scan, arena))
        return et_fail_memory(error);
    if (count > 2 && needs_split(options) && et_find_extra_runs(&cast, options->split.horizon, error))
        return -1;
    if (count == 1 ? measure_alone(scan, options, judgements, error)
                   : measure_candidates(&cast, options, room, judgements, error))
        return -1;
    for (et_judgement *next = judgements->at; next < judgements->at + judgements->count; next++) {
        next->tokens = next->split ? next->split->tokens : next->change->whole.tokens;
        if (find_pattern(scan, next, error))
            return -1;
        et_judge(next, options->limits);
        judgements->outcome = et_worse_outcome(judgements->outcome, next->outcome);
    }
    return 0;
}
