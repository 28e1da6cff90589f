/* Segments: the scores of consecutive tokens, and the ways of choosing among them and pairing them. */
#ifndef ET_SCORES_SEGMENT_H
#define ET_SCORES_SEGMENT_H

#include "base/arena.h"
#include "scores/batch.h"

typedef struct et_segment {
    int64_t pos;
    const et_batch *batch;
    uint32_t cell, count; /* in the batch's columns */
    uint32_t context;     /* of the first score; 0, with step 0, in a dump that has none */
    uint16_t domain;      /* the number of its domain label, from 1; 0 for none */
    uint16_t step;        /* 1 if context rises with pos, 0 if it stays */
} et_segment;

typedef struct et_segments {
    const et_segment *at;
    size_t count;
} et_segments;

static inline const double *et_losses(const et_segment *segment)
{
    return segment->batch->loss.at + segment->cell;
}

/* A carried field's item for each score, of the type that the table of fields gives. NULL where the dump
 * lacks the field, or the scan did not want it. */
static inline const void *et_segment_column(const et_segment *segment, et_field field)
{
    return et_batch_column(segment->batch, field, segment->cell);
}

static inline int64_t et_segment_end(const et_segment *segment)
{
    return segment->pos + segment->count;
}

static inline int64_t et_context_at(const et_segment *segment, int64_t pos)
{
    return segment->context + (pos - segment->pos) * segment->step;
}

static inline int64_t et_last_context(const et_segment *segment)
{
    return et_context_at(segment, et_segment_end(segment) - 1);
}

/* The part from pos up to end, which both lie within it. */
static inline et_segment et_segment_part(const et_segment *segment, int64_t pos, int64_t end)
{
    return (et_segment){.pos = pos,
                        .batch = segment->batch,
                        .cell = segment->cell + (uint32_t)(pos - segment->pos),
                        .count = (uint32_t)(end - pos),
                        .context = (uint32_t)et_context_at(segment, pos),
                        .domain = segment->domain,
                        .step = segment->step};
}

/* The part with contexts from least to most; its count may be 0. */
static inline et_segment et_segment_within(const et_segment *segment, int64_t least, int64_t most)
{
    int64_t first = ET_MAX(least, (int64_t)segment->context), last = ET_MIN(most, et_last_context(segment));
    if (first > last)
        return (et_segment){0};
    int64_t pos = segment->pos + first - segment->context;
    return et_segment_part(segment, pos, pos + (segment->step ? last - first + 1 : segment->count));
}

/* Whether any of them scores a token from pos up to end. */
static inline bool et_has_scores_between(et_segments segments, int64_t pos, int64_t end)
{
    for (size_t i = 0; i < segments.count; i++)
        if (segments.at[i].pos < end && et_segment_end(&segments.at[i]) > pos)
            return true;
    return false;
}

uint64_t et_count_scores(et_segments segments);
double et_sum_losses(et_segments segments);
/* NaN if any token lacks its bytes. */
double et_sum_bytes(et_segments segments);

/* The functions below allocate from the arena, and return false when memory is short. */

/* The scores of the tokens from pos up to end, in the same order. */
bool et_select_between(et_arena *arena, et_segments segments, int64_t pos, int64_t end,
                       et_segments *selected);

typedef struct et_repeats {
    uint64_t count;
    double squares; /* of the differences */
    double worst;   /* the largest difference, and where it is */
    int64_t worst_pos;
} et_repeats;

/* Keeps one of each (pos, context), the same one in whatever order they come. The result is either disjoint
 * and ascending, or in the order of the windows' starts. */
bool et_remove_repeats(et_arena *arena, et_segments segments, et_segments *distinct, et_repeats *repeats);

/* These take the result of et_remove_repeats, and give segments that are disjoint and ascending. */

/* Each token at its largest context. */
bool et_select_largest(et_arena *arena, et_segments all, et_segments *selected);
/* The scores that window and stride would give. shift is that of et_scores. */
bool et_select_protocol(et_arena *arena, et_segments all, int64_t window, int64_t stride, int64_t shift,
                        et_segments *selected);

/* Two segments over the same tokens. */
typedef struct et_pair {
    et_segment a, b;
} et_pair;

typedef struct et_pairs {
    const et_pair *at;
    size_t count;
} et_pairs;

/* Finds the next tokens that both lists score, and moves the lists on. Each must be disjoint and ascending.
 * False when they share no more. */
static inline bool et_take_pair(et_segments *a, et_segments *b, et_pair *pair)
{
    while (a->count && b->count) {
        const et_segment *of_a = a->at, *of_b = b->at;
        int64_t a_end = et_segment_end(of_a), b_end = et_segment_end(of_b);
        int64_t pos = ET_MAX(of_a->pos, of_b->pos), end = ET_MIN(a_end, b_end);
        if (a_end == end)
            *a = (et_segments){a->at + 1, a->count - 1};
        if (b_end == end)
            *b = (et_segments){b->at + 1, b->count - 1};
        if (pos < end) {
            *pair = (et_pair){et_segment_part(of_a, pos, end), et_segment_part(of_b, pos, end)};
            return true;
        }
    }
    return false;
}

/* How many tokens both score. Both are disjoint and ascending. */
uint64_t et_count_shared(et_segments a, et_segments b);

/* All that et_take_pair would give. */
bool et_pair_tokens(et_arena *arena, et_segments a, et_segments b, et_pairs *pairs);
/* The scores of b that have the token and context of a score of a. Only a must be disjoint and ascending. */
bool et_pair_scores(et_arena *arena, et_segments a, et_segments b, et_pairs *pairs);

#endif
