#include "analysis/report/further.h"

#include <stdlib.h>

/* Of each model, in any split but the candidate's. */
enum { MOST_FURTHER_RUNS = 4 };

/* Whether a has more of the losses that a split lacks, which are those at contexts close to its horizon. */
static bool supplies_more(const et_entrant *a, const et_entrant *b, int64_t horizon)
{
    if (a->dump->keys.at_all != b->dump->keys.at_all)
        return a->dump->keys.at_all;
    if (et_has_overlap(a) != et_has_overlap(b))
        return et_has_overlap(a);
    int64_t a_gap = llabs(a->protocol.window - horizon), b_gap = llabs(b->protocol.window - horizon);
    if (a_gap != b_gap)
        return a_gap < b_gap;
    if (a->protocol.is_sample != b->protocol.is_sample)
        return b->protocol.is_sample;
    return a->protocol.stride < b->protocol.stride;
}

/* Takes out of a list the model's run that supplies least, or the last of several such. */
static void drop_poorest(const et_roster *roster, size_t model, int64_t horizon, size_t *list, size_t count)
{
    size_t poorest = count;
    for (size_t i = 0; i < count; i++) {
        const et_entrant *run = &roster->at[list[i]];
        if (run->model != model)
            continue;
        if (poorest == count || !supplies_more(run, &roster->at[list[poorest]], horizon))
            poorest = i;
    }
    memmove(list + poorest, list + poorest + 1, (count - poorest - 1) * sizeof *list);
}

/* A sliding run that has the very losses of another model, within its window, serves that model too. */
static bool serves(const et_roster *roster, const et_entrant *run, const et_entrant *main)
{
    if (run->model == main->model)
        return true;
    return et_is_sliding(run->protocol) && run->protocol.window <= main->protocol.window &&
           strcmp(run->dump->metadata.seed, main->dump->metadata.seed) == 0 &&
           et_are_identical(et_distance_of(roster->models, run->number, main->number));
}

/* Whether a longer run of own's model is the one to differ from other, where own does not. A split takes own
 * and other for one model, so it would count that difference as noise and widen every interval. */
static bool parts_from(const et_roster *roster, const et_entrant *run, const et_entrant *own,
                       const et_entrant *other)
{
    const et_models *models = roster->models;
    return own->model != other->model &&
           et_are_identical(et_distance_of(models, own->number, other->number)) &&
           run->protocol.window > own->protocol.window &&
           !et_are_identical(et_distance_of(models, run->number, other->number));
}

size_t et_choose_further(const et_roster *roster, const et_entrant *first, const et_entrant *second,
                         int64_t horizon, bool takes_all, size_t *room)
{
    size_t count = 0, seen[2] = {0};
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        size_t side = !serves(roster, run, first);
        if (!run->shares_text || run == first || run == second || (side && !serves(roster, run, second)))
            continue;
        if (side ? parts_from(roster, run, second, first) : parts_from(roster, run, first, second))
            continue;
        room[count++] = run->number;
        if (++seen[side] > MOST_FURTHER_RUNS && !takes_all)
            drop_poorest(roster, run->model, horizon, room, count--);
    }
    return count;
}

/* Whether a model is another seed of either side, and has a run that was scored as that side was. */
static bool has_counterpart(const et_roster *roster, size_t model, const et_entrant *rival)
{
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->model == model && run->shares_text &&
            (et_is_replicate_of(run, roster->baseline) || et_is_replicate_of(run, rival)))
            return true;
    return false;
}

size_t et_choose_compared(const et_roster *roster, const et_entrant *rival, int64_t horizon, size_t *room)
{
    const et_entrant *baseline = roster->baseline;
    size_t count = 0;
    room[count++] = baseline->number;
    room[count++] = rival->number;
    if (!rival->shares_text)
        return count;
    count += et_choose_further(roster, baseline, rival, horizon, rival == roster->candidate, room + count);
    if (et_is_replicate_of(rival, baseline))
        return count;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->shares_text && !serves(roster, run, baseline) && !serves(roster, run, rival) &&
            has_counterpart(roster, run->model, rival))
            room[count++] = run->number;
    return count;
}
