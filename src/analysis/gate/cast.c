#include "analysis/gate/cast.h"

#include "analysis/common/horizon.h"
#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"
#include "analysis/common/tokenizers.h"

#include <math.h>

/* The owner of a dump that may be an extra run, until its scores have been looked at. */
#define UNKNOWN SIZE_MAX

bool et_start_cast(et_cast *cast, et_scan *scan, et_arena *arena)
{
    *cast = (et_cast){.scan = scan, .count = et_every_dump(scan).count};
    cast->owners = et_arena_take(arena, cast->count, sizeof *cast->owners);
    cast->is_foreign = et_arena_take(arena, cast->count, sizeof *cast->is_foreign);
    for (size_t dump = 0; cast->owners && dump < cast->count; dump++)
        cast->owners[dump] = dump;
    return cast->owners && cast->is_foreign;
}

/* Reads the dumps to their ends, since short documents at the start would make any two protocols look alike.
 * This also settles their shifts, which distances depend on. */
static const et_run *read_protocols(const et_cast *cast, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_accumulator), .needs_no_groups = true};
    et_accumulator *reading = et_scan_add(cast->scan, &type, et_every_dump(cast->scan), error);
    if (!reading || et_require_context(reading->runs, cast->count, error))
        return NULL;
    for (size_t dump = 1; dump < cast->count; dump++) {
        if (cast->is_foreign[dump])
            continue;
        const et_text_check *check = et_add_text_check(cast->scan, 0, dump, true, error);
        if (!check || et_scan_rely_on(reading, &check->pair.base, error))
            return NULL;
    }
    return et_scan_await(reading, error) ? NULL : reading->runs;
}

/* Windows that outlast the horizon and do not overlap give few tokens a loss at the horizon. Such a run is
 * there to be judged, as when one model is tried at several windows. */
static bool may_be_extra(const et_run *runs, size_t dump, int64_t horizon)
{
    et_run_protocol protocol = et_protocol_of(&runs[dump]);
    if (protocol.is_sample)
        return true;
    if (et_is_same_protocol(protocol, et_protocol_of(&runs[1])))
        return false;
    return et_is_sliding(protocol) || protocol.window <= horizon;
}

static bool are_one_model(const et_cast *cast, size_t a, size_t b)
{
    return a == b || et_is_one_model(et_scan_dump(cast->scan, a), et_scan_dump(cast->scan, b),
                                     et_distance_of(cast->models, a, b));
}

static size_t nearest_owner(const et_cast *cast, size_t dump)
{
    size_t nearest = 0;
    for (size_t other = 1; other < cast->count; other++)
        if (cast->owners[other] == other && other != dump &&
            et_distance_of(cast->models, dump, other) < et_distance_of(cast->models, dump, nearest))
            nearest = other;
    return nearest;
}

/* With one candidate its split settles a doubtful run, or refuses it. With more, a run that served the wrong
 * one would pass it on another's merits. */
static int check_owner(const et_cast *cast, size_t dump, et_error *error)
{
    size_t owner = cast->owners[dump], candidates = 0;
    double to_other = INFINITY;
    for (size_t other = 0; other < cast->count; other++) {
        if (cast->owners[other] != other)
            continue;
        candidates += other > 0;
        if (!are_one_model(cast, owner, other))
            to_other = fmin(to_other, et_distance_of(cast->models, dump, other));
    }
    if (candidates == 1 || et_is_near(et_distance_of(cast->models, dump, owner), to_other))
        return 0;
    et_fail(error, "it is scored as an extra run, but its scores do not tell which of the models it is");
    et_remedy(error, "score it with the very model and settings of one of them, or gate its candidate alone");
    return et_in_file(error, et_scan_dump(cast->scan, dump)->path);
}

int et_find_extra_runs(et_cast *cast, int64_t horizon, et_error *error)
{
    for (size_t dump = 1; dump < cast->count; dump++) {
        bool is_shared;
        if (et_share_tokenizer(cast->scan, 0, dump, &is_shared, error))
            return -1;
        cast->is_foreign[dump] = !is_shared;
    }
    const et_run *runs = read_protocols(cast, error);
    if (!runs || !(cast->models = et_add_models(cast->scan, et_every_dump(cast->scan), error)))
        return -1;
    if (et_scan_await(&cast->models->base, error))
        return -1;
    if (!horizon) {
        et_horizon usual = {et_protocol_of(runs).window, ET_HORIZON_BASELINE_WINDOW};
        et_lower_horizon(&usual, runs->dump->metadata.train_length);
        horizon = usual.context;
    }
    for (size_t dump = 2; dump < cast->count; dump++)
        if (may_be_extra(runs, dump, horizon))
            cast->owners[dump] = UNKNOWN;
    /* A whole run of yet another model is a candidate, whatever its protocol. */
    for (size_t dump = 2; dump < cast->count; dump++)
        if (!et_protocol_of(&runs[dump]).is_sample &&
            !et_may_be_one_model(et_distance_of(cast->models, dump, nearest_owner(cast, dump))))
            cast->owners[dump] = dump;
    for (size_t dump = 2; dump < cast->count; dump++) {
        if (cast->owners[dump] != UNKNOWN)
            continue;
        cast->owners[dump] = nearest_owner(cast, dump);
        if (check_owner(cast, dump, error))
            return -1;
    }
    return 0;
}

et_dump_list et_dumps_of_candidate(const et_cast *cast, size_t candidate, size_t *room)
{
    size_t count = 0;
    room[count++] = 0;
    room[count++] = candidate;
    for (size_t dump = 2; dump < cast->count; dump++) {
        size_t owner = cast->owners[dump];
        if (owner != dump && (are_one_model(cast, owner, 0) || are_one_model(cast, owner, candidate)))
            room[count++] = dump;
    }
    return (et_dump_list){room, count};
}
