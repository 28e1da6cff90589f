#include "analysis/report/gain_runs.h"

typedef enum run_kind { NO_KIND, NONOVERLAPPING, SLIDING } run_kind;

static bool is_of_kind(const et_entrant *run, run_kind kind)
{
    if (!et_is_sliding(run->protocol))
        return kind == NONOVERLAPPING;
    return run->holds_apart || kind == SLIDING;
}

/* Whether a run is taken in the nonoverlapping windows that it holds, to stand beside runs of a kind. */
static bool goes_apart(const et_entrant *run, run_kind kind)
{
    return kind == NONOVERLAPPING && run->holds_apart;
}

/* A split needs all its seeds to have been scored alike, and takes them in one way. */
static bool matches_end(const et_entrant *run, const et_entrant *other, run_kind kind)
{
    return et_competes_for(run, other->place.contender) && et_are_scored_alike(run, other) &&
           goes_apart(run, kind) == goes_apart(other, kind);
}

/* NULL if the model has none. */
static et_entrant *find_match(const et_roster *roster, size_t model, const et_entrant *other, run_kind kind)
{
    for (et_entrant *run = roster->at; run < roster->end; run++)
        if (run->model == model && matches_end(run, other, kind))
            return run;
    return NULL;
}

static size_t count_matches(const et_roster *roster, const et_entrant *other, run_kind kind)
{
    size_t count = 0;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        count += matches_end(run, other, kind);
    return count;
}

/* Of two runs with one window, that which more seeds share. */
static bool serves_better(const et_roster *roster, const et_entrant *a, const et_entrant *b, run_kind kind,
                          int64_t window)
{
    if (et_window_of(a) == et_window_of(b) &&
        count_matches(roster, a, kind) != count_matches(roster, b, kind))
        return count_matches(roster, a, kind) > count_matches(roster, b, kind);
    return et_is_nearer(et_asked_protocol(a), et_asked_protocol(b), window);
}

/* NULL if the contender has no such run on the text. */
static const et_entrant *find_nearest(const et_roster *roster, size_t contender, run_kind kind,
                                      int64_t window)
{
    const et_entrant *nearest = NULL;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (et_competes_for(run, contender) && is_of_kind(run, kind) &&
            (!nearest || serves_better(roster, run, nearest, kind, window)))
            nearest = run;
    return nearest;
}

/* The first kind in which the contender has two windows. Both ends of a gain are of one kind, or
 * sliding would count as a gain or a loss from the window. */
static run_kind find_kind_of_gain(const et_roster *roster, size_t contender)
{
    for (run_kind kind = NONOVERLAPPING; kind <= SLIDING; kind++) {
        const et_entrant *longest = find_nearest(roster, contender, kind, ET_WINDOW_FULL);
        if (longest && et_window_of(longest) > et_window_of(find_nearest(roster, contender, kind, 0)))
            return kind;
    }
    return NO_KIND;
}

bool et_has_gain(const et_roster *roster, size_t contender)
{
    return find_kind_of_gain(roster, contender) != NO_KIND;
}

void et_choose_gain(const et_roster *roster, size_t contender, int64_t horizon)
{
    run_kind kind = find_kind_of_gain(roster, contender);
    if (!kind)
        return;
    const et_entrant *longest = find_nearest(roster, contender, kind, ET_WINDOW_FULL);
    const et_entrant *start = find_nearest(roster, contender, kind, horizon);
    if (et_window_of(start) == et_window_of(longest))
        start = find_nearest(roster, contender, kind, 0);
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (!et_competes_for(run, contender))
            continue;
        et_entrant *from = find_match(roster, run->model, start, kind);
        et_entrant *to = find_match(roster, run->model, longest, kind);
        if (!from || !to)
            continue;
        from->place.starts_gain = to->place.ends_gain = true;
        from->place.gain_apart = goes_apart(from, kind) ? from->protocol.window : 0;
        to->place.gain_apart = goes_apart(to, kind) ? to->protocol.window : 0;
    }
}
