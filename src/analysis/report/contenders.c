#include "analysis/report/contenders.h"

#include "analysis/report/gain_runs.h"
#include "analysis/report/ranked_runs.h"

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

/* Whether there is a leaderboard. */

static bool has_competing_run(const et_roster *roster, size_t contender)
{
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (et_competes_for(run, contender))
            return true;
    return false;
}

typedef struct field {
    size_t ranked, with_gains; /* contenders */
} field;

static field size_up(const et_roster *roster)
{
    field found = {0};
    for (size_t contender = 0; contender < roster->contenders; contender++) {
        found.ranked += has_competing_run(roster, contender);
        found.with_gains += et_has_gain(roster, contender);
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
    et_choose_ranked(roster, horizon);
    for (size_t contender = 0; contender < roster->contenders; contender++)
        et_choose_gain(roster, contender, horizon);
}

bool et_leaderboard_leads(const et_roster *roster, et_pairing pairing)
{
    if (roster->contenders != 2)
        return roster->contenders > 2;
    if (pairing == ET_PAIR_FIRST || et_is_series(roster))
        return false;
    return roster->baseline->model == roster->candidate->model || size_up(roster).with_gains == 2;
}
