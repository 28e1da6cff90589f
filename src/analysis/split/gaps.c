#include "analysis/split/gaps.h"

#include "analysis/split/split.h"
#include "base/assert.h"

#include <math.h>

enum { LAST_EIGHTHS = 4 };

static void add_stratum(et_gap_layout *layout, int64_t last_context)
{
    ET_ASSERT(layout->strata < ET_MOST_STRATA);
    if (last_context > (layout->strata ? layout->last_contexts[layout->strata - 1] : 0))
        layout->last_contexts[layout->strata++] = last_context;
}

static size_t take_columns(et_gap_layout *layout, size_t count)
{
    layout->end += count;
    return layout->end - count;
}

et_gap_layout et_lay_out_gaps(size_t first_column, int64_t horizon, size_t run_count, bool reads_samples)
{
    et_gap_layout layout = {.horizon = horizon, .reads_samples = reads_samples, .end = first_column};
    for (int64_t last = 1; last < horizon / 2; last *= 2)
        add_stratum(&layout, last);
    for (int64_t eighths = LAST_EIGHTHS; eighths <= 8; eighths++)
        add_stratum(&layout, horizon * eighths / 8);
    layout.near_strata = layout.strata;
    for (int doubling = 1; doubling < ET_DOUBLINGS_BEYOND; doubling++)
        add_stratum(&layout, horizon << doubling);
    add_stratum(&layout, INT64_MAX);

    for (et_leg leg = 0; leg < ET_LEGS; leg++) {
        layout.own[leg] = take_columns(&layout, layout.strata * ET_STRATUM_SUMS);
        layout.sampled[leg] = take_columns(&layout, layout.strata * ET_STRATUM_SUMS);
    }
    layout.cells = take_columns(&layout, reads_samples ? layout.near_strata * layout.strata : 0);
    layout.differing = take_columns(&layout, layout.strata);
    layout.stand_ins = take_columns(&layout, 2 * ET_GAP_SIDE_SUMS);
    layout.phases = take_columns(&layout, run_count * ET_PHASES);
    return layout;
}

/* The first stratum from that one on that reaches the context. */
static size_t stratum_of(const et_gap_layout *layout, size_t from, int64_t context)
{
    while (context > layout->last_contexts[from])
        from++;
    return from;
}

/* What a sample's score needs to know of its token. Arrays of two are for the sides. */
typedef struct token {
    double losses[2];
    uint8_t strata[2];
    bool is_shared, has_context_leg;
} token;

static double *stratum_at(double *sums, size_t first_column, size_t stratum)
{
    return sums + first_column + stratum * ET_STRATUM_SUMS;
}

/* Counts a link's tokens for one side's leg, and notes them for the samples. */
static void add_side(const et_gap_layout *layout, const et_link *link, size_t side, token *tokens,
                     double *sums)
{
    const et_segment *own = side ? &link->pair.b : &link->pair.a;
    size_t capped = side ? ET_TERMS - 1 : 1;
    const double *losses = et_losses(own);
    double *stand_ins = sums + layout->stand_ins + side * ET_GAP_SIDE_SUMS;
    for (size_t i = 0, stratum = 0; i < own->count; i++) {
        stratum = stratum_of(layout, stratum, et_context_at(own, own->pos + (int64_t)i));
        tokens[i].losses[side] = losses[i];
        tokens[i].strata[side] = (uint8_t)stratum;
        stratum_at(sums, layout->sampled[side], stratum)[ET_STRATUM_TOKENS]++;
        if (stratum < layout->near_strata)
            continue;
        stratum_at(sums, layout->own[side], stratum)[ET_STRATUM_TOKENS]++;
        et_observe(stratum_at(sums, layout->own[side], stratum), link->losses[capped][i] - losses[i]);
        if (link->contexts[capped][i]) {
            stand_ins[ET_GAP_SHORTFALLS] += (double)layout->horizon - link->contexts[capped][i];
            stand_ins[ET_GAP_STAND_INS]++;
        }
    }
}

/* tokens starts at the link's first. */
static void add_link(const et_gap_layout *layout, const et_link *link, token *tokens, double *sums)
{
    add_side(layout, link, 0, tokens, sums);
    add_side(layout, link, 1, tokens, sums);
    const et_segment *a = &link->pair.a, *b = &link->pair.b;
    for (size_t i = 0; i < a->count; i++) {
        int64_t pos = a->pos + (int64_t)i;
        tokens[i].is_shared = true;
        tokens[i].has_context_leg = ET_MIN(et_context_at(a, pos), layout->horizon) != et_context_at(b, pos);
        if (!tokens[i].has_context_leg)
            continue;
        size_t stratum = ET_MIN(tokens[i].strata[0], layout->near_strata - 1);
        double *own = stratum_at(sums, layout->own[ET_LEG_CONTEXT], stratum);
        own[ET_STRATUM_TOKENS]++;
        et_observe(own, link->losses[ET_EARLY][i] - link->losses[ET_TERMS][i]);
        stratum_at(sums, layout->sampled[ET_LEG_CONTEXT], stratum)[ET_STRATUM_TOKENS]++;
        sums[layout->differing + tokens[i].strata[1]]++;
    }
}

/* Adds some scores that a sample has of one side's model, all with contexts up to the horizon. tokens starts
 * at their first. */
static void add_sampled(const et_gap_layout *layout, const et_segment *scores, size_t side,
                        const token *tokens, double *sums)
{
    const double *losses = et_losses(scores);
    size_t last = layout->near_strata - 1, fifth = stratum_of(layout, 0, layout->horizon / 2 + 1);
    for (size_t i = 0, stratum = 0; i < scores->count; i++) {
        if (!tokens[i].is_shared)
            continue;
        int64_t context = et_context_at(scores, scores->pos + (int64_t)i);
        stratum = stratum_of(layout, stratum, context);
        size_t own_stratum = tokens[i].strata[side];
        double gain = losses[i] - tokens[i].losses[side];
        if (stratum == last)
            et_observe(stratum_at(sums, layout->sampled[side], own_stratum), gain);
        if (side && tokens[i].has_context_leg) {
            et_observe(stratum_at(sums, layout->sampled[ET_LEG_CONTEXT], stratum), gain);
            sums[layout->cells + stratum * layout->strata + own_stratum]++;
        }
        if (own_stratum > last && (stratum == last || stratum == fifth)) {
            double *eighth = sums + layout->stand_ins + side * ET_GAP_SIDE_SUMS + ET_GAP_EIGHTHS +
                             (stratum == last) * ET_GAP_EIGHTH_SUMS;
            eighth[ET_GAP_EIGHTH_SCORES]++;
            eighth[ET_GAP_EIGHTH_GAINS] += gain;
            eighth[ET_GAP_EIGHTH_CONTEXTS] += (double)context;
        }
    }
}

static void add_run(const et_gap_layout *layout, const et_lookup *lookup, size_t run, const token *tokens,
                    double *sums)
{
    const et_scores *scores = &lookup->frame->dumps[run];
    const et_role *role = &lookup->roles[run];
    et_add_phases(sums + layout->phases + run * ET_PHASES, scores, layout->horizon);
    for (size_t i = 0; role->is_sample && i < scores->all.count; i++) {
        et_segment near = et_segment_within(&scores->all.at[i], 1, layout->horizon);
        for (size_t side = 0; near.count && side < 2; side++)
            if (role->supplies & (side ? ET_OF_CANDIDATE : ET_OF_BASELINE))
                add_sampled(layout, &near, side, tokens + (near.pos - lookup->frame->pos), sums);
    }
}

bool et_add_gap_sums(const et_gap_layout *layout, et_arena *arena, const et_lookup *lookup,
                     const et_chain *chain, double *sums)
{
    const et_frame *frame = lookup->frame;
    token *tokens = et_arena_take(arena, frame->length, sizeof *tokens);
    if (!tokens)
        return false;
    memset(tokens, 0, frame->length * sizeof *tokens);
    for (const et_link *link = chain->links; link < chain->links + chain->count; link++)
        add_link(layout, link, tokens + (link->pair.a.pos - frame->pos), sums);
    for (size_t run = 2; layout->reads_samples && run < lookup->run_count; run++)
        add_run(layout, lookup, run, tokens, sums);
    return true;
}

bool et_is_spread(const et_gap_layout *layout, const et_groups *groups, size_t run)
{
    return et_has_every_phase(groups, layout->phases + run * ET_PHASES, layout->horizon);
}
