#include "analysis/report/contenders.h"

#include <stdlib.h>

et_run_protocol et_asked_protocol(const et_entrant *run)
{
    et_run_protocol protocol = run->protocol;
    if (protocol.is_whole_prefix)
        protocol.window = protocol.stride = ET_WINDOW_FULL;
    return protocol;
}

static int64_t window_of(const et_entrant *run)
{
    return et_asked_protocol(run).window;
}

static bool are_scored_alike(const et_entrant *a, const et_entrant *b)
{
    return et_is_same_protocol(et_asked_protocol(a), et_asked_protocol(b));
}

/* Grouping models into contenders. */

static bool is_superseded(const et_roster *roster, size_t model)
{
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->model == model && et_has_later_checkpoint(roster, run))
            return true;
    return false;
}

static bool has_seed(const et_roster *roster, size_t contender, const char *seed)
{
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->place.contender == contender && strcmp(run->dump->metadata.seed, seed) == 0)
            return true;
    return false;
}

/* A quantised copy has its original's name and seed, and so starts a contender of its own. */
static size_t find_contender(const et_roster *roster, const et_entrant *run)
{
    const et_metadata *own = &run->dump->metadata;
    for (const et_entrant *other = roster->at; other < roster->end; other++) {
        if (other->place.contender == ET_NO_CONTENDER || !et_is_other_seed_of(run, other))
            continue;
        bool is_alike = other->shares_text == run->shares_text &&
                        strcmp(other->dump->metadata.precision, own->precision) == 0;
        if (is_alike && !has_seed(roster, other->place.contender, own->seed))
            return other->place.contender;
    }
    return roster->contenders;
}

static void group_models(et_roster *roster)
{
    for (const et_entrant *first = roster->at; first < roster->end; first++) {
        if (!first->has_protocol || first->place.contender != ET_NO_CONTENDER)
            continue;
        if (is_superseded(roster, first->model))
            continue;
        size_t contender = find_contender(roster, first);
        roster->contenders += contender == roster->contenders;
        for (et_entrant *run = roster->at; run < roster->end; run++)
            if (run->model == first->model && (run->has_protocol || run->protocol.is_sample))
                run->place.contender = contender;
    }
}

/* Choosing among a contender's runs. */

static bool competes(const et_entrant *run)
{
    return run->place.contender != ET_NO_CONTENDER && run->has_protocol && et_is_comparable(run);
}

bool et_stands_for_seed(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *earlier = roster->at; earlier < run; earlier++)
        if (earlier->model == run->model && competes(earlier))
            return false;
    return competes(run);
}

static bool competes_for(const et_entrant *run, size_t contender)
{
    return competes(run) && run->place.contender == contender;
}

static et_run_protocol apart_protocol(const et_entrant *run)
{
    return (et_run_protocol){.window = window_of(run), .stride = window_of(run)};
}

/* The contender's first run that was scored in the protocol, or else its first that holds it, or NULL. */
static const et_entrant *find_holder(const et_roster *roster, size_t contender, et_run_protocol protocol)
{
    const et_entrant *holder = NULL;
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (!competes_for(run, contender))
            continue;
        if (et_is_same_protocol(et_asked_protocol(run), protocol))
            return run;
        if (!holder && run->holds_apart && et_is_same_protocol(apart_protocol(run), protocol))
            holder = run;
    }
    return holder;
}

/* Whether a's window is nearer than b's to the one wanted, or is as near and slides less. */
static bool is_nearer(et_run_protocol a, et_run_protocol b, int64_t window)
{
    int64_t a_gap = llabs(a.window - window), b_gap = llabs(b.window - window);
    return a_gap != b_gap ? a_gap < b_gap : a.stride > b.stride;
}

typedef enum run_kind { NO_KIND, NONOVERLAPPING, SLIDING, ANY_KIND = NONOVERLAPPING | SLIDING } run_kind;

static bool is_of_kind(const et_entrant *run, run_kind kind)
{
    if (!et_is_sliding(run->protocol))
        return kind & NONOVERLAPPING;
    return run->holds_apart || (kind & SLIDING);
}

/* NULL if the contender has no such run on the text. */
static const et_entrant *find_nearest(const et_roster *roster, size_t contender, run_kind kind,
                                      int64_t window)
{
    const et_entrant *nearest = NULL;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (competes_for(run, contender) && is_of_kind(run, kind) &&
            (!nearest || is_nearer(et_asked_protocol(run), et_asked_protocol(nearest), window)))
            nearest = run;
    return nearest;
}

static bool is_first_alike(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *earlier = roster->at; earlier < run; earlier++)
        if (competes(earlier) && are_scored_alike(earlier, run) && earlier->holds_apart == run->holds_apart)
            return false;
    return true;
}

typedef struct favourite {
    et_run_protocol protocol;
    size_t holders;
} favourite;

static void consider(const et_roster *roster, et_run_protocol protocol, int64_t horizon, favourite *best)
{
    size_t holders = 0;
    for (size_t contender = 0; contender < roster->contenders; contender++)
        holders += find_holder(roster, contender, protocol) != NULL;
    if (holders > best->holders || (holders == best->holders && is_nearer(protocol, best->protocol, horizon)))
        *best = (favourite){protocol, holders};
}

/* The protocol that the most contenders have. Of several such, it is the nearest to the horizon. */
static et_run_protocol find_commonest(const et_roster *roster, int64_t horizon)
{
    favourite best = {0};
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (!competes(run) || !is_first_alike(roster, run))
            continue;
        consider(roster, et_asked_protocol(run), horizon, &best);
        if (run->holds_apart)
            consider(roster, apart_protocol(run), horizon, &best);
    }
    return best.protocol;
}

/* Whether a run is taken in the nonoverlapping windows that it holds, to stand beside runs of a kind. */
static bool goes_apart(const et_entrant *run, run_kind kind)
{
    return kind == NONOVERLAPPING && run->holds_apart;
}

/* One model's first run that was scored like another, and can be taken in the same way; or NULL. */
static et_entrant *find_in_model(const et_roster *roster, size_t model, const et_entrant *other,
                                 run_kind kind)
{
    for (et_entrant *run = roster->at; run < roster->end; run++)
        if (competes(run) && run->model == model && are_scored_alike(run, other) &&
            goes_apart(run, kind) == goes_apart(other, kind))
            return run;
    return NULL;
}

static void choose_ranked(const et_roster *roster, size_t contender, et_run_protocol commonest)
{
    run_kind kind = et_is_sliding(commonest) ? SLIDING : NONOVERLAPPING;
    const et_entrant *chosen = find_holder(roster, contender, commonest);
    /* Across tokenizers no tokens pair, so only one protocol gives equal context. */
    if (!chosen && roster->unit == ET_NATS_A_TOKEN)
        chosen = find_nearest(roster, contender, ANY_KIND, commonest.window);
    for (et_entrant *run = roster->at; chosen && run < roster->end; run++)
        if (competes_for(run, contender) && run == find_in_model(roster, run->model, chosen, kind)) {
            run->place.is_ranked = true;
            run->place.ranked_apart = goes_apart(run, kind) ? run->protocol.window : 0;
        }
}

/* The first kind in which the contender has two windows. Both ends of a gain are of one kind, or
 * sliding would count as a gain or a loss from the window. */
static run_kind find_kind_of_gain(const et_roster *roster, size_t contender)
{
    for (run_kind kind = NONOVERLAPPING; kind <= SLIDING; kind++) {
        const et_entrant *longest = find_nearest(roster, contender, kind, ET_WINDOW_FULL);
        if (longest && window_of(longest) > window_of(find_nearest(roster, contender, kind, 0)))
            return kind;
    }
    return NO_KIND;
}

/* The gain starts at the window nearest the horizon, unless that is the longest. */
static void choose_gain(const et_roster *roster, size_t contender, int64_t horizon)
{
    run_kind kind = find_kind_of_gain(roster, contender);
    if (!kind)
        return;
    const et_entrant *longest = find_nearest(roster, contender, kind, ET_WINDOW_FULL);
    const et_entrant *start = find_nearest(roster, contender, kind, horizon);
    if (window_of(start) == window_of(longest))
        start = find_nearest(roster, contender, kind, 0);
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (!competes_for(run, contender))
            continue;
        et_entrant *from = find_in_model(roster, run->model, start, kind);
        et_entrant *to = find_in_model(roster, run->model, longest, kind);
        if (!from || !to)
            continue;
        from->place.starts_gain = to->place.ends_gain = true;
        from->place.gain_apart = goes_apart(from, kind) ? from->protocol.window : 0;
        to->place.gain_apart = goes_apart(to, kind) ? to->protocol.window : 0;
    }
}

/* Whether there is a leaderboard. */

typedef struct field {
    size_t ranked, with_gains; /* contenders */
} field;

static field size_up(const et_roster *roster)
{
    field found = {0};
    for (size_t contender = 0; contender < roster->contenders; contender++) {
        found.ranked += find_nearest(roster, contender, ANY_KIND, 0) != NULL;
        found.with_gains += find_kind_of_gain(roster, contender) != NO_KIND;
    }
    return found;
}

/* Whether the baseline and the candidate stand for all the contenders. */
static bool compares_all(const et_roster *roster)
{
    return roster->contenders == 2 && roster->baseline->place.contender != roster->candidate->place.contender;
}

static void clear_places(et_roster *roster)
{
    roster->contenders = 0;
    for (et_entrant *run = roster->at; run < roster->end; run++)
        run->place = (et_place_on_board){.contender = ET_NO_CONTENDER};
}

void et_cast_contenders(et_roster *roster, int64_t horizon)
{
    clear_places(roster);
    group_models(roster);
    field found = size_up(roster);
    if (found.ranked < 2 || (compares_all(roster) && !found.with_gains)) {
        clear_places(roster);
        return;
    }
    et_run_protocol commonest = find_commonest(roster, horizon);
    for (size_t contender = 0; contender < roster->contenders; contender++) {
        choose_ranked(roster, contender, commonest);
        choose_gain(roster, contender, horizon);
    }
}

bool et_leaderboard_leads(const et_roster *roster, et_pairing pairing)
{
    if (roster->contenders != 2)
        return roster->contenders > 2;
    if (pairing == ET_PAIR_FIRST || et_is_series(roster))
        return false;
    return roster->baseline->model == roster->candidate->model || size_up(roster).with_gains == 2;
}
