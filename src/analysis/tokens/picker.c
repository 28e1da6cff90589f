#include "analysis/tokens/picker.h"

#include "analysis/common/ranking.h"
#include "analysis/tokens/ngrams.h"

#include <stdlib.h>

/* A block is judged once the next has ended, so its first margin is still needed two blocks later. */
enum { SCORE_RING = 64 };

_Static_assert(ET_EXCERPT_MARGIN + 2 * ET_EXCERPT_BLOCK <= SCORE_RING, "the ring holds what is needed");

/* What is kept of the document in hand. Both rings go by position. */
struct et_picker {
    et_excerpts *excerpts;
    uint32_t doc;
    char name[ET_NAME_SIZE];
    uint64_t key;
    int64_t first, end; /* the positions so far; end is 0 between documents */
    double gains[3];    /* of the block before the one to be judged, of that, and of the open one */
    et_two_scores scores[SCORE_RING];
    uint32_t ids[ET_LOOK_BACK_RING];
};

et_picker *et_new_picker(et_excerpts *excerpts)
{
    et_picker *picker = calloc(1, sizeof *picker);
    if (picker)
        picker->excerpts = excerpts;
    return picker;
}

/* Making an excerpt. */

static uint32_t id_at(const et_picker *picker, int64_t pos)
{
    return pos < picker->first ? ET_MISSING : picker->ids[pos & (ET_LOOK_BACK_RING - 1)];
}

/* Whether the excerpt's token at index also stood that far back, and inside the peak's context. */
static bool stood_before(const et_picker *picker, const et_excerpt *excerpt, size_t index, int64_t distance)
{
    int64_t pos = excerpt->pos + (int64_t)index - distance;
    int64_t context_start = excerpt->pos + (int64_t)excerpt->peak - excerpt->scores[excerpt->peak].context;
    uint32_t id = excerpt->ids[index];
    return id == id_at(picker, pos) && id != ET_MISSING && pos >= context_start;
}

static void find_phrase(const et_picker *picker, et_excerpt *excerpt)
{
    int64_t reach = ET_MIN(excerpt->scores[excerpt->peak].context, ET_MOST_LOOK_BACK);
    for (int64_t distance = 1; distance <= reach; distance++) {
        size_t first = excerpt->peak, end = first + 1;
        if (!stood_before(picker, excerpt, first, distance))
            continue;
        while (first && stood_before(picker, excerpt, first - 1, distance))
            first--;
        while (end < ET_EXCERPT_LENGTH && stood_before(picker, excerpt, end, distance))
            end++;
        if (end - first > excerpt->phrase_end - excerpt->phrase_first) {
            excerpt->phrase_first = first;
            excerpt->phrase_end = end;
            excerpt->distance = distance;
        }
    }
    for (int64_t i = 0; i < ET_EXCERPT_LENGTH; i++)
        excerpt->earlier_ids[i] = id_at(picker, excerpt->pos + i - excerpt->distance);
}

static void fill_excerpt(const et_picker *picker, et_excerpt *excerpt)
{
    memcpy(excerpt->doc, picker->name, sizeof excerpt->doc);
    for (int64_t i = 0, pos = excerpt->pos; i < ET_EXCERPT_LENGTH; i++, pos++) {
        excerpt->ids[i] = id_at(picker, pos);
        if (pos >= picker->first)
            excerpt->scores[i] = picker->scores[pos % SCORE_RING];
    }
    double sign = excerpt->gain > 0 ? 1 : -1;
    excerpt->peak = ET_EXCERPT_MARGIN;
    for (size_t i = ET_EXCERPT_MARGIN; i < ET_EXCERPT_MARGIN + ET_EXCERPT_BLOCK; i++)
        if (sign * et_gain_of(&excerpt->scores[i]) > sign * et_gain_of(&excerpt->scores[excerpt->peak]))
            excerpt->peak = i;
    find_phrase(picker, excerpt);
}

/* Choosing them. */

/* Keys break ties, so that the order of documents does not. */
static bool is_more_extreme(const void *item, const void *other)
{
    const et_excerpt *a = item, *b = other;
    return a->gain == b->gain ? a->doc_key > b->doc_key : fabs(a->gain) > fabs(b->gain);
}

/* Judges the block before the one that has just ended. */
static void judge_block(const et_picker *picker)
{
    et_excerpts *excerpts = picker->excerpts;
    double before = picker->gains[0], gain = picker->gains[1], after = picker->gains[2];
    double sign = gain > 0 ? 1 : -1;
    if (gain == 0 || sign * gain <= sign * before || sign * gain < sign * after)
        return;
    et_excerpt_ranking *side = gain > 0 ? &excerpts->best : &excerpts->worst;
    if (side->count == excerpts->most && fabs(gain) < fabs(side->at[side->count - 1].gain))
        return;
    et_excerpt next = {
        .doc_key = picker->key, .pos = picker->end - 2 * ET_EXCERPT_BLOCK - ET_EXCERPT_MARGIN, .gain = gain};
    et_excerpt *ranked = et_rank(side->at, &side->count, excerpts->most, &next, sizeof next, is_more_extreme);
    if (ranked)
        fill_excerpt(picker, ranked);
}

/* Blocks are counted from position 1. */
static inline void take_token(et_picker *picker, uint32_t id, const et_two_scores *scores)
{
    uint64_t pos = (uint64_t)picker->end++;
    picker->ids[pos % ET_LOOK_BACK_RING] = id;
    picker->scores[pos % SCORE_RING] = *scores;
    picker->gains[2] += et_gain_of(scores);
    if (pos % ET_EXCERPT_BLOCK)
        return;
    judge_block(picker);
    picker->gains[0] = picker->gains[1];
    picker->gains[1] = picker->gains[2];
    picker->gains[2] = 0;
}

static void skip_to(et_picker *picker, int64_t pos)
{
    while (picker->end < pos)
        take_token(picker, ET_MISSING, &(et_two_scores){0});
}

void et_end_picked_document(et_picker *picker)
{
    if (picker->end)
        skip_to(picker, picker->end + 2 * ET_EXCERPT_BLOCK);
    picker->end = 0;
    memset(picker->gains, 0, sizeof picker->gains);
}

static void move_to_frame(et_picker *picker, const et_frame *frame)
{
    if (picker->end && frame->doc == picker->doc && frame->pos - picker->end < ET_MOST_LOOK_BACK) {
        skip_to(picker, frame->pos);
        return;
    }
    et_end_picked_document(picker);
    picker->doc = frame->doc;
    picker->key = frame->doc_key;
    picker->first = picker->end = frame->pos;
    et_frame_doc_name(frame, picker->name, sizeof picker->name);
}

void et_pick_in_frame(et_picker *picker, const et_frame *frame, const uint32_t *ids,
                      const et_two_scores *scores)
{
    move_to_frame(picker, frame);
    for (size_t i = 0; i < frame->length; i++)
        take_token(picker, ids[i], &scores[i]);
}
