#include "analysis/split/gaps.h"

#include "analysis/split/split.h"
#include "base/assert.h"
#include "base/kernels.h"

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

/* Consecutive scores of a segment whose contexts lie in one stratum. */
typedef struct layer {
    int64_t pos, end;
    size_t stratum;
} layer;

/* Moves to the layer that starts where this one ends, and stops by end. Returns whether there is one. */
static inline bool next_layer(const et_gap_layout *layout, const et_segment *segment, int64_t end,
                              layer *part)
{
    part->pos = part->end;
    if (part->pos == end)
        return false;
    int64_t context = et_context_at(segment, part->pos), count = end - part->pos;
    part->stratum = stratum_of(layout, part->stratum, context);
    if (segment->step)
        count = ET_MIN(count, layout->last_contexts[part->stratum] - context + 1);
    part->end += count;
    return true;
}

/* Tokens of a link that all have a context leg, or all lack it. */
typedef struct stretch {
    const et_link *link;
    int64_t pos, end;
    bool has_context_leg;
} stretch;

/* A token lacks the leg where a' is b. If only one of the two rises, that is so for one token at most. */
static stretch stretch_from(const et_gap_layout *layout, const et_link *link, int64_t pos)
{
    const et_segment *a = &link->pair.a, *b = &link->pair.b;
    int64_t gap = ET_MIN(et_context_at(a, pos), layout->horizon) - et_context_at(b, pos);
    int64_t closing = b->step - (a->context > layout->horizon ? 0 : a->step), end = et_segment_end(a);
    if (closing && gap * closing >= 0)
        end = ET_MIN(end, pos + ET_MAX(gap * closing, 1));
    return (stretch){link, pos, end, gap != 0};
}

static const et_segment *side_of(const et_link *link, size_t side)
{
    return side ? &link->pair.b : &link->pair.a;
}

static double *stratum_at(double *sums, size_t first_column, size_t stratum)
{
    return sums + first_column + stratum * ET_STRATUM_SUMS;
}

/* Adds a stretch's tokens to one side's leg. */
static void add_side(const et_gap_layout *layout, const stretch *tokens, size_t side, double *sums)
{
    const et_link *link = tokens->link;
    const et_segment *own = side_of(link, side);
    size_t capped = side ? ET_TERMS - 1 : 1;
    double *stand_ins = sums + layout->stand_ins + side * ET_GAP_SIDE_SUMS;
    for (layer part = {.end = tokens->pos}; next_layer(layout, own, tokens->end, &part);) {
        size_t first = (size_t)(part.pos - own->pos), count = (size_t)(part.end - part.pos);
        stratum_at(sums, layout->sampled[side], part.stratum)[ET_STRATUM_TOKENS] += (double)count;
        if (side && tokens->has_context_leg)
            sums[layout->differing + part.stratum] += (double)count;
        if (part.stratum < layout->near_strata)
            continue;
        double *stratum = stratum_at(sums, layout->own[side], part.stratum);
        double known = et_observe(stratum, link->losses[capped] + first, et_losses(own) + first, count);
        stratum[ET_STRATUM_TOKENS] += (double)count;
        stand_ins[ET_GAP_STAND_INS] += known;
        stand_ins[ET_GAP_SHORTFALLS] +=
            known * (double)layout->horizon - et_sum(link->contexts[capped] + first, count);
    }
}

static void add_context_leg(const et_gap_layout *layout, const stretch *tokens, double *sums)
{
    const et_link *link = tokens->link;
    for (layer part = {.end = tokens->pos}; next_layer(layout, &link->pair.a, tokens->end, &part);) {
        size_t first = (size_t)(part.pos - link->pair.a.pos), count = (size_t)(part.end - part.pos);
        size_t stratum = ET_MIN(part.stratum, layout->near_strata - 1);
        double *own = stratum_at(sums, layout->own[ET_LEG_CONTEXT], stratum);
        own[ET_STRATUM_TOKENS] += (double)count;
        et_observe(own, link->losses[ET_EARLY] + first, link->losses[ET_TERMS] + first, count);
        stratum_at(sums, layout->sampled[ET_LEG_CONTEXT], stratum)[ET_STRATUM_TOKENS] += (double)count;
    }
}

/* Adds a sample's scores for some tokens whose own contexts lie in one stratum. */
static void add_sampled_layer(const et_gap_layout *layout, const et_segment *scores, size_t side,
                              const stretch *tokens, layer own, double *sums)
{
    const et_segment *whole_run = side_of(tokens->link, side);
    size_t last = layout->near_strata - 1, fifth = stratum_of(layout, 0, layout->horizon / 2 + 1);
    for (layer part = {.end = own.pos}; next_layer(layout, scores, own.end, &part);) {
        double found[ET_STRATUM_SUMS] = {0};
        double count =
            et_observe(found, et_losses(scores) + (part.pos - scores->pos),
                       et_losses(whole_run) + (part.pos - whole_run->pos), (size_t)(part.end - part.pos));
        if (part.stratum == last)
            et_add_into(stratum_at(sums, layout->sampled[side], own.stratum), found, ET_STRATUM_SUMS);
        if (side && tokens->has_context_leg) {
            et_add_into(stratum_at(sums, layout->sampled[ET_LEG_CONTEXT], part.stratum), found,
                        ET_STRATUM_SUMS);
            sums[layout->cells + part.stratum * layout->strata + own.stratum] += count;
        }
        if (own.stratum > last && (part.stratum == last || part.stratum == fifth)) {
            double *eighth = sums + layout->stand_ins + side * ET_GAP_SIDE_SUMS + ET_GAP_EIGHTHS +
                             (part.stratum == last) * ET_GAP_EIGHTH_SUMS;
            int64_t ends = et_context_at(scores, part.pos) + et_context_at(scores, part.end - 1);
            eighth[ET_GAP_EIGHTH_SCORES] += count;
            eighth[ET_GAP_EIGHTH_GAINS] += found[ET_STRATUM_SUM];
            eighth[ET_GAP_EIGHTH_CONTEXTS] += count * (double)ends / 2;
        }
    }
}

/* The first link that ends after pos. */
static const et_link *link_at(const et_chain *chain, int64_t pos)
{
    size_t low = 0, high = chain->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (et_segment_end(&chain->links[middle].pair.a) > pos)
            high = middle;
        else
            low = middle + 1;
    }
    return chain->links + low;
}

/* Adds some scores that a sample has of one side's model, all with contexts up to the horizon. */
static void add_sampled(const et_gap_layout *layout, const et_chain *chain, const et_segment *scores,
                        size_t side, double *sums)
{
    const et_link *link = link_at(chain, scores->pos);
    for (; link < chain->links + chain->count && link->pair.a.pos < et_segment_end(scores); link++) {
        int64_t end = ET_MIN(et_segment_end(&link->pair.a), et_segment_end(scores));
        for (layer own = {.end = ET_MAX(link->pair.a.pos, scores->pos)}; own.end < end;) {
            stretch tokens = stretch_from(layout, link, own.end);
            while (next_layer(layout, side_of(link, side), ET_MIN(tokens.end, end), &own))
                add_sampled_layer(layout, scores, side, &tokens, own, sums);
        }
    }
}

static void add_run(const et_gap_layout *layout, const et_lookup *lookup, const et_chain *chain, size_t run,
                    double *sums)
{
    const et_scores *scores = &lookup->frame->dumps[run];
    const et_role *role = &lookup->roles[run];
    et_add_phases(sums + layout->phases + run * ET_PHASES, scores, layout->horizon);
    for (size_t i = 0; role->is_sample && i < scores->all.count; i++) {
        et_segment near = et_segment_within(&scores->all.at[i], 1, layout->horizon);
        for (size_t side = 0; near.count && side < 2; side++)
            if (role->supplies & (side ? ET_OF_CANDIDATE : ET_OF_BASELINE))
                add_sampled(layout, chain, &near, side, sums);
    }
}

void et_add_gap_sums(const et_gap_layout *layout, const et_lookup *lookup, const et_chain *chain,
                     double *sums)
{
    for (const et_link *link = chain->links; link < chain->links + chain->count; link++)
        for (stretch tokens = {.end = link->pair.a.pos}; tokens.end < et_segment_end(&link->pair.a);) {
            tokens = stretch_from(layout, link, tokens.end);
            add_side(layout, &tokens, 0, sums);
            add_side(layout, &tokens, 1, sums);
            if (tokens.has_context_leg)
                add_context_leg(layout, &tokens, sums);
        }
    for (size_t run = 2; layout->reads_samples && run < lookup->run_count; run++)
        add_run(layout, lookup, chain, run, sums);
}

bool et_is_spread(const et_gap_layout *layout, const et_groups *groups, size_t run)
{
    return et_has_every_phase(groups, layout->phases + run * ET_PHASES, layout->horizon);
}
