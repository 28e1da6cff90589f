#include "analysis/split/chain.h"

#include "base/kernels.h"

#include <math.h>

bool et_look_up(et_arena *arena, const et_frame *frame, const et_role *roles, size_t run_count,
                et_lookup *lookup)
{
    et_segments baseline = frame->dumps[0].selected;
    et_pairs *at_baseline = et_arena_take(arena, run_count, sizeof *at_baseline);
    *lookup = (et_lookup){.frame = frame, .run_count = run_count, .roles = roles, .at_baseline = at_baseline};
    if (!at_baseline || !et_pair_tokens(arena, baseline, frame->dumps[1].selected, &lookup->pairs))
        return false;
    at_baseline[0] = (et_pairs){0};
    for (size_t dump = 1; dump < run_count; dump++)
        if (!et_pair_scores(arena, baseline, frame->dumps[dump].all, &at_baseline[dump]))
            return false;
    if (et_are_one_model(lookup->roles))
        return true;

    double *losses = et_arena_take(arena, frame->length, sizeof *losses);
    if (!losses)
        return false;
    et_fill(losses, NAN, frame->length);
    for (size_t dump = run_count; dump-- > 1;) /* so that the earliest dump wins */
        for (size_t i = 0; (roles[dump].supplies & ET_OF_CANDIDATE) && i < at_baseline[dump].count; i++) {
            const et_segment *found = &at_baseline[dump].at[i].b;
            memcpy(losses + (found->pos - frame->pos), et_losses(found), found->count * sizeof *losses);
        }
    lookup->candidate_at_baseline = losses;
    return true;
}

bool et_mirror(et_arena *arena, const et_lookup *lookup, et_lookup *mirrored)
{
    static const unsigned exchanged[] = {
        [ET_OF_BASELINE] = ET_OF_CANDIDATE, [ET_OF_CANDIDATE] = ET_OF_BASELINE, [ET_OF_BOTH] = ET_OF_BOTH};
    size_t count = lookup->run_count;
    et_frame *frame = et_arena_take(arena, 1, sizeof *frame);
    et_scores *dumps = et_arena_take(arena, count, sizeof *dumps);
    et_role *roles = et_arena_take(arena, count, sizeof *roles);
    if (!frame || !dumps || !roles)
        return false;
    for (size_t run = 0; run < count; run++) {
        size_t source = run < 2 ? 1 - run : run;
        dumps[run] = lookup->frame->dumps[source];
        roles[run] = lookup->roles[source];
        roles[run].model = exchanged[roles[run].model];
        roles[run].supplies = exchanged[roles[run].supplies];
    }
    *frame = *lookup->frame;
    frame->dumps = dumps;
    return et_look_up(arena, frame, roles, count, mirrored);
}

/* A model's losses at each token's largest context in a range, which may be NaN, and those contexts. */
typedef struct stand_ins {
    const double *losses, *contexts;
} stand_ins;

/* The sides get different arrays, since equal pointers would mean equal losses. */
static stand_ins no_stand_ins(size_t side)
{
    static const double missing[] = {[0 ... ET_FRAME_LENGTH] = NAN};
    static double zeros[ET_FRAME_LENGTH]; /* never written */
    return (stand_ins){missing + side, zeros};
}

static bool has_scores_within(et_segments scores, int64_t least, int64_t most)
{
    for (size_t i = 0; i < scores.count; i++)
        if (et_segment_within(&scores.at[i], least, most).count)
            return true;
    return false;
}

/* Finds a side's stand-ins from least to most. If is_for_beyond, only those of its tokens that pass the
 * horizon are needed, and its own run has none for them unless it has spare scores. */
static bool find_nearest(et_arena *arena, const et_lookup *lookup, size_t side, bool is_for_beyond,
                         int64_t least, int64_t most, stand_ins *found)
{
    const et_frame *frame = lookup->frame;
    et_nearest nearest = {0};
    for (size_t dump = 0; dump < lookup->run_count; dump++) {
        const et_scores *scores = &frame->dumps[dump];
        if (!(lookup->roles[dump].supplies & (side ? ET_OF_CANDIDATE : ET_OF_BASELINE)))
            continue;
        if (is_for_beyond && dump == side &&
            et_count_scores(scores->all) == et_count_scores(scores->selected))
            continue;
        if (nearest.losses)
            et_nearest_add(nearest, frame, scores->all, least, most);
        else if (has_scores_within(scores->all, least, most) &&
                 !et_nearest_of(arena, frame, NAN, scores->all, least, most, &nearest))
            return false;
    }
    *found = nearest.losses ? (stand_ins){nearest.losses, nearest.contexts} : no_stand_ins(side);
    return true;
}

/* Adds each token's fall from the lower loss to the nearer one, and the distance in context over which it
 * falls, unless a loss is missing. */
ET_VECTORISED
static void add_falls(et_slope_sums *slope, stand_ins lower, stand_ins near, size_t first, size_t end)
{
    enum { STEP = 256 };
    double falls[STEP], distances[STEP];
    for (size_t count; first < end; first += count) {
        count = ET_MIN(STEP, end - first);
        for (size_t i = 0; i < count; i++) {
            double fall = lower.losses[first + i] - near.losses[first + i];
            double distance = near.contexts[first + i] - lower.contexts[first + i];
            falls[i] = isnan(fall) ? 0 : fall;
            distances[i] = isnan(fall) ? 0 : distance;
        }
        slope->fall += et_sum(falls, count);
        slope->distance += et_sum(distances, count);
    }
}

/* Compares each token's stand-in with its loss about an eighth of the horizon lower. */
static bool measure_slope(et_arena *arena, const et_lookup *lookup, size_t side, int64_t horizon,
                          stand_ins near, et_slope_sums *slope)
{
    int64_t top = et_least_stand_in(horizon) - 1, bottom = 2 * top - horizon + 1;
    et_arena before = *arena;
    stand_ins lower;
    if (!find_nearest(arena, lookup, side, true, bottom, top, &lower))
        return false;
    if (lower.losses == no_stand_ins(side).losses)
        return true;
    size_t first = 0, end = 0; /* of tokens beyond the horizon that follow one another */
    for (const et_pair *pair = lookup->pairs.at; pair < lookup->pairs.at + lookup->pairs.count; pair++) {
        et_segment beyond = et_segment_within(side ? &pair->b : &pair->a, horizon + 1, ET_MOST_CONTEXT);
        if (!beyond.count)
            continue;
        size_t offset = (size_t)(beyond.pos - lookup->frame->pos);
        if (offset != end) {
            add_falls(slope, lower, near, first, end);
            first = offset;
        }
        end = offset + beyond.count;
    }
    add_falls(slope, lower, near, first, end);
    et_arena_rewind(arena, before);
    return true;
}

/* Where the link that starts at pos ends: at the segment's end, or where it first passes the horizon. */
static int64_t link_end(const et_segment *segment, int64_t pos, int64_t horizon)
{
    int64_t room = horizon - et_context_at(segment, pos);
    return segment->step && room >= 0 ? ET_MIN(pos + room + 1, et_segment_end(segment))
                                      : et_segment_end(segment);
}

static void take_near(et_link *link, size_t place, const stand_ins *near, int64_t offset)
{
    link->losses[place] = near->losses + offset;
    link->contexts[place] = near->contexts + offset;
}

static void take_same(et_link *link, size_t place, size_t as)
{
    link->losses[place] = link->losses[as];
    link->contexts[place] = link->contexts[as];
}

/* Completes a link that has its pair. */
static void find_losses(const et_lookup *lookup, int64_t horizon, const stand_ins near[2], et_link *link)
{
    enum { A, A_CAPPED, B_AT_A, B_CAPPED, B };
    const et_segment *a = &link->pair.a, *b = &link->pair.b;
    int64_t offset = a->pos - lookup->frame->pos;
    link->losses[A] = link->losses[A_CAPPED] = et_losses(a);
    link->losses[B] = link->losses[B_CAPPED] = et_losses(b);
    memset(link->contexts, 0, sizeof link->contexts);
    if (a->context > horizon)
        take_near(link, A_CAPPED, &near[0], offset);
    if (b->context > horizon)
        take_near(link, B_CAPPED, &near[1], offset);
    bool are_capped_alike = (a->context >= horizon && b->context >= horizon) ||
                            (a->context == b->context && et_last_context(a) == et_last_context(b));
    if (et_are_one_model(lookup->roles))
        take_same(link, B_AT_A, A_CAPPED);
    else if (are_capped_alike)
        take_same(link, B_AT_A, B_CAPPED);
    else if (a->context >= horizon)
        take_near(link, B_AT_A, &near[1], offset);
    else
        link->losses[B_AT_A] = lookup->candidate_at_baseline + offset;
}

static bool find_stand_ins(et_arena *arena, const et_lookup *lookup, int64_t horizon, stand_ins near[2],
                           et_chain *chain)
{
    bool passes[2] = {false, false}, rests_on_horizon = false;
    for (size_t i = 0; i < lookup->pairs.count; i++) {
        passes[0] |= et_last_context(&lookup->pairs.at[i].a) > horizon;
        rests_on_horizon |= lookup->pairs.at[i].a.context == horizon;
        passes[1] |= et_last_context(&lookup->pairs.at[i].b) > horizon;
    }
    for (size_t side = 2; side-- > 0;) {
        /* The candidate's also stand for its loss at the baseline's capped context. */
        bool serves_baseline = side && (passes[0] || rests_on_horizon);
        if (!passes[side] && !serves_baseline)
            continue;
        if (side == 0 && et_are_one_model(lookup->roles))
            near[0] = near[1];
        else if (!find_nearest(arena, lookup, side, !serves_baseline, et_least_stand_in(horizon), horizon,
                               &near[side]))
            return false;
        if (passes[side] && !measure_slope(arena, lookup, side, horizon, near[side], &chain->slopes[side]))
            return false;
    }
    return true;
}

bool et_make_chain(et_arena *arena, const et_lookup *lookup, int64_t horizon, et_chain *chain)
{
    et_link *links = et_arena_take(arena, 3 * lookup->pairs.count, sizeof *links);
    stand_ins near[2] = {{0}};
    *chain = (et_chain){.links = links};
    if (!links || !find_stand_ins(arena, lookup, horizon, near, chain))
        return false;
    for (const et_pair *pair = lookup->pairs.at; pair < lookup->pairs.at + lookup->pairs.count; pair++)
        for (int64_t pos = pair->a.pos, end; pos < et_segment_end(&pair->a); pos = end) {
            int64_t a_end = link_end(&pair->a, pos, horizon), b_end = link_end(&pair->b, pos, horizon);
            end = ET_MIN(a_end, b_end);
            et_link *link = &links[chain->count++];
            link->pair.a = et_segment_part(&pair->a, pos, end);
            link->pair.b = et_segment_part(&pair->b, pos, end);
            find_losses(lookup, horizon, near, link);
        }
    return true;
}
