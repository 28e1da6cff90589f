#include "analysis/report/roster.h"

#include "analysis/common/models.h"
#include "analysis/report/series.h"
#include "analysis/report/texts.h"

#include <math.h>

/* Choosing runs. */

static bool comes_before(const et_roster *roster, const et_entrant *a, const et_entrant *b)
{
    if (a->protocol.is_sample != b->protocol.is_sample)
        return b->protocol.is_sample;
    double a_step = a->series ? a->step : INFINITY, b_step = b->series ? b->step : INFINITY;
    return et_is_series(roster) && a_step != b_step ? a_step < b_step : a < b;
}

static size_t count_before(const et_roster *roster, const et_entrant *run,
                           bool (*is_wanted)(const et_entrant *run))
{
    size_t count = 0;
    for (const et_entrant *other = roster->at; other < roster->end; other++)
        count += is_wanted(other) && comes_before(roster, other, run);
    return count;
}

size_t et_choose_runs(const et_roster *roster, bool (*is_wanted)(const et_entrant *run), size_t *room)
{
    size_t count = 0;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (is_wanted(run)) {
            room[count_before(roster, run, is_wanted)] = run->number;
            count++;
        }
    return count;
}

bool et_is_other_seed_of(const et_entrant *run, const et_entrant *main)
{
    const et_metadata *own = &run->dump->metadata, *other = &main->dump->metadata;
    return *own->seed && *other->seed && strcmp(own->seed, other->seed) != 0 &&
           strcmp(own->model, other->model) == 0 && strcmp(own->step, other->step) == 0;
}

bool et_has_later_checkpoint(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *other = roster->at; other < roster->end; other++)
        if (other->series == run->series && other->step > run->step)
            return true;
    return false;
}

bool et_is_rival(const et_roster *roster, const et_entrant *run)
{
    if (run == roster->baseline || !run->has_protocol || run->is_extra || run->is_replicate)
        return false;
    return et_is_comparable(run) && (run == roster->candidate || !et_has_later_checkpoint(roster, run));
}

/* The baseline and the candidate. */

static bool adds_to(const et_entrant *run, const et_entrant *main)
{
    bool is_sliding_twin = run->model == main->model && run->protocol.window == main->protocol.window &&
                           run->protocol.stride < main->protocol.stride;
    return is_sliding_twin || et_is_other_seed_of(run, main);
}

/* The first two runs, as for compare, unless the order is that of a shell's wildcard: then a run is followed
 * by its sliding twin or its other seeds, and step 10 comes before step 2. */
static void choose_pair(et_roster *roster, et_pairing pairing)
{
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        if (!run->has_protocol)
            continue;
        if (!roster->baseline)
            roster->baseline = run;
        else if (!roster->candidate ||
                 (adds_to(roster->candidate, roster->baseline) && !adds_to(run, roster->baseline) &&
                  run->model != roster->baseline->model))
            roster->candidate = run;
        if (roster->candidate && pairing == ET_PAIR_FIRST)
            return;
    }
    if (!et_is_series(roster) || isnan(roster->baseline->step))
        return;
    roster->candidate = roster->baseline;
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        if (run->series == roster->baseline->series && run->step < roster->baseline->step)
            roster->baseline = run;
        if (run->series == roster->baseline->series && run->step > roster->candidate->step)
            roster->candidate = run;
    }
}

/* A further dump's model= may name a role or a run, as for compare. */
static void obey_roles(et_roster *roster)
{
    const et_entrant *pair[] = {roster->baseline, roster->candidate};
    for (et_entrant *run = roster->at; run < roster->end; run++)
        for (size_t side = 0; side < 2 && run != pair[0] && run != pair[1]; side++) {
            const char *given = run->dump->keys.metadata.model;
            if (et_names_side(given, side) || (*given && strcmp(given, pair[side]->name) == 0))
                run->model = pair[side]->model;
        }
}

/* The other runs. */

static bool has_plainer_run(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *other = roster->at; other < roster->end; other++)
        if (other != run && other->model == run->model && other->has_protocol &&
            (other < run || !et_has_overlap(other)))
            return true;
    return false;
}

static bool has_earlier_seed(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *other = roster->at; other < run; other++)
        if (other->has_protocol && et_is_replicate_of(run, other))
            return true;
    return false;
}

static void mark_supporting_runs(const et_roster *roster)
{
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        if (run == roster->baseline || run == roster->candidate)
            continue;
        run->is_extra = run->dump->has_context && et_has_overlap(run) && has_plainer_run(roster, run);
        run->is_replicate = run->has_protocol && has_earlier_seed(roster, run);
    }
}

/* What the detailed sections show. */

static void feature_model(const et_roster *roster, const et_entrant *of, size_t *featured)
{
    if (!of || of->is_featured || *featured == ET_MOST_FEATURED)
        return;
    if (of->is_replicate || of->protocol.is_sample || !of->dump->has_context || of->lacks_unit)
        return;
    ++*featured;
    for (et_entrant *run = roster->at; run < roster->end; run++)
        run->is_featured |= run->model == of->model && !run->lacks_unit;
}

static bool is_checkpoint(const et_entrant *run)
{
    return run->series;
}

/* Whether the run is the first checkpoint to reach one of ET_MOST_FEATURED even marks over them all. */
static bool is_milestone(const et_roster *roster, const et_entrant *run)
{
    size_t rank = count_before(roster, run, is_checkpoint), gaps = ET_MOST_FEATURED - 1,
           last = roster->checkpoints - 1;
    return !rank || rank * gaps / last > (rank - 1) * gaps / last;
}

static void choose_featured(const et_roster *roster)
{
    size_t featured = 0;
    feature_model(roster, roster->baseline, &featured);
    feature_model(roster, roster->candidate, &featured);
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (!run->series || is_milestone(roster, run))
            feature_model(roster, run, &featured);
}

static void place_featured_models(const et_roster *roster)
{
    size_t count = 0;
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        const et_entrant *first = roster->at;
        while (first < run && !(first->is_featured && first->model == run->model))
            first++;
        if (run->is_featured)
            run->featured_place = first == run ? count++ : first->featured_place;
    }
}

static bool has_longer_line(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *other = roster->at; other < roster->end; other++)
        if (other->is_on_curve && other->model == run->model && other->protocol.window > run->protocol.window)
            return true;
    return false;
}

/* A model's curve at one window is the start of its curve at a longer one, so those go first from a crowded
 * figure. */
static void choose_lines(const et_roster *roster)
{
    size_t count = 0;
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        run->is_on_curve = run->is_featured && !run->is_extra && !run->protocol.is_sample;
        count += run->is_on_curve;
    }
    for (et_entrant *run = roster->at; count > ET_MOST_FEATURED && run < roster->end; run++)
        if (run != roster->baseline && run != roster->candidate && has_longer_line(roster, run))
            run->is_on_curve = false;
}

int et_cast_roster(et_roster *roster, et_pairing pairing, et_scan *scan, et_error *error)
{
    if (et_find_series(roster, error))
        return -1;
    choose_pair(roster, pairing);
    if (roster->candidate)
        obey_roles(roster);
    mark_supporting_runs(roster);
    if (roster->baseline && et_compare_texts(roster, scan, error))
        return -1;
    choose_featured(roster);
    place_featured_models(roster);
    choose_lines(roster);
    return 0;
}

static bool is_same_run(const et_entrant *a, const et_entrant *b)
{
    return a && b ? a->number == b->number : a == b;
}

static bool is_same_place(et_place_on_board a, et_place_on_board b)
{
    return a.contender == b.contender && a.is_ranked == b.is_ranked && a.starts_gain == b.starts_gain &&
           a.ends_gain == b.ends_gain && a.ranked_apart == b.ranked_apart && a.gain_apart == b.gain_apart;
}

static bool has_same_part(const et_entrant *a, const et_entrant *b)
{
    /* That window is the horizon of the gain's split. */
    if (a->place.starts_gain && a->protocol.window != b->protocol.window)
        return false;
    /* Seeds are matched by their protocols. */
    if (*a->dump->metadata.seed && !et_is_same_protocol(a->protocol, b->protocol))
        return false;
    return a->has_protocol == b->has_protocol && a->model == b->model && a->shares_text == b->shares_text &&
           a->tokenizer == b->tokenizer && a->is_extra == b->is_extra && a->is_replicate == b->is_replicate &&
           a->is_featured == b->is_featured && a->is_on_curve == b->is_on_curve &&
           is_same_run(a->series, b->series) && is_same_place(a->place, b->place);
}

bool et_is_same_cast(const et_roster *a, const et_roster *b)
{
    for (size_t i = 0; i < et_roster_size(a); i++)
        if (!has_same_part(&a->at[i], &b->at[i]))
            return false;
    return is_same_run(a->baseline, b->baseline) && is_same_run(a->candidate, b->candidate);
}
