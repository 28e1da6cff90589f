#include "analysis/report/ranked_runs.h"

static et_run_protocol apart_protocol(const et_entrant *run)
{
    return (et_run_protocol){.window = et_window_of(run), .stride = et_window_of(run)};
}

static bool holds(const et_entrant *run, et_run_protocol protocol)
{
    return et_is_same_protocol(et_asked_protocol(run), protocol) ||
           (run->holds_apart && et_is_same_protocol(apart_protocol(run), protocol));
}

static bool contender_holds(const et_roster *roster, size_t contender, et_run_protocol protocol)
{
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (et_competes_for(run, contender) && holds(run, protocol))
            return true;
    return false;
}

/* A run that holds the protocol beats one that does not, and then the nearer window wins. */
static bool is_fitter(const et_entrant *a, const et_entrant *b, et_run_protocol protocol)
{
    if (holds(a, protocol) != holds(b, protocol))
        return holds(a, protocol);
    return et_is_nearer(et_asked_protocol(a), et_asked_protocol(b), protocol.window);
}

static et_entrant *find_fittest(const et_roster *roster, size_t model, et_run_protocol protocol)
{
    et_entrant *best = NULL;
    for (et_entrant *run = roster->at; run < roster->end; run++)
        if (run->model == model && et_competes(run) && (!best || is_fitter(run, best, protocol)))
            best = run;
    return best;
}

typedef struct favourite {
    et_run_protocol protocol;
    size_t contenders, seeds; /* that hold it */
} favourite;

static bool is_favoured(favourite a, favourite b, int64_t horizon)
{
    if (a.contenders != b.contenders)
        return a.contenders > b.contenders;
    return a.seeds != b.seeds ? a.seeds > b.seeds : et_is_nearer(a.protocol, b.protocol, horizon);
}

static void consider(const et_roster *roster, et_run_protocol protocol, int64_t horizon, favourite *best)
{
    favourite next = {.protocol = protocol};
    for (size_t contender = 0; contender < roster->contenders; contender++)
        next.contenders += contender_holds(roster, contender, protocol);
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        next.seeds +=
            et_stands_for_seed(roster, run) && holds(find_fittest(roster, run->model, protocol), protocol);
    if (is_favoured(next, *best, horizon))
        *best = next;
}

static bool is_first_alike(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *earlier = roster->at; earlier < run; earlier++)
        if (et_competes(earlier) && et_are_scored_alike(earlier, run) &&
            earlier->holds_apart == run->holds_apart)
            return false;
    return true;
}

/* The protocol that the most contenders hold, and then the most seeds, and then is nearest to the horizon. */
static et_run_protocol find_commonest(const et_roster *roster, int64_t horizon)
{
    favourite best = {0};
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (!et_competes(run) || !is_first_alike(roster, run))
            continue;
        consider(roster, et_asked_protocol(run), horizon, &best);
        if (run->holds_apart)
            consider(roster, apart_protocol(run), horizon, &best);
    }
    return best.protocol;
}

void et_choose_ranked(const et_roster *roster, int64_t horizon)
{
    et_run_protocol commonest = find_commonest(roster, horizon);
    for (const et_entrant *seed = roster->at; seed < roster->end; seed++) {
        if (!et_stands_for_seed(roster, seed))
            continue;
        et_entrant *run = find_fittest(roster, seed->model, commonest);
        /* Across tokenizers no tokens pair, so only one protocol gives equal context. */
        run->place.is_ranked = roster->unit == ET_NATS_A_TOKEN || holds(run, commonest);
        if (run->holds_apart && !et_is_sliding(commonest))
            run->place.ranked_apart = run->protocol.window;
    }
}
