/* Threads find each token's gain and bin. Where a token was last seen depends on all the text before it, so
 * the fold, which has the frames in order, makes the sums. */
#include "analysis/tokens/gains.h"

#include "analysis/common/agreement.h"
#include "analysis/common/nearest.h"
#include "analysis/common/ranking.h"
#include "base/kernels.h"

#include <stdlib.h>

#define NO_DUMP SIZE_MAX

/* A token's word holds the place where it was last seen, in which documents lie further apart than any
 * context reaches. */
enum { DOCUMENT_SHIFT = 33 };

/* Consecutive tokens whose gain is known. */
typedef struct piece {
    uint32_t offset, count; /* in the frame */
    uint32_t context, step;
} piece;

typedef struct frame_sums {
    double subsets[ET_SEEN_WITHIN * ET_SUBSET];
    size_t pieces;
} frame_sums;

typedef struct block {
    ET_VECTOR(frame_sums) frames;
    ET_VECTOR(piece) pieces;
    et_doubles gains; /* of the pieces' tokens */
    ET_VECTOR(uint16_t) bins;
    ET_VECTOR(uint32_t) codes; /* of the frames' tokens */
} block;

typedef struct gathering {
    et_gains *found;
    const et_split *split;
    size_t token_dump;
    et_units units;
    et_tally tally;
    uint64_t documents;
    et_document_gain open;
} gathering;

static void release_block(void *state)
{
    block *own = state;
    free(own->frames.at);
    free(own->pieces.at);
    free(own->gains.at);
    free(own->bins.at);
    free(own->codes.at);
}

static void begin(void *user)
{
    gathering *self = user;
    et_tally_free(&self->tally);
    et_vocabulary_forget(&self->found->vocabulary);
    self->found->listed = 0;
    *self = (gathering){.found = self->found, .split = self->split, .token_dump = self->token_dump};
}

/* The candidate lacks a loss at the horizon for some tokens if its stride there is coarse. */
static bool add_pieces(block *own, const et_frame *frame, const et_segment *far, et_nearest near)
{
    uint32_t offset = (uint32_t)(far->pos - frame->pos);
    const double *contexts = near.contexts + offset;
    for (uint32_t first = 0, end = 0; first < far->count; first = end + 1) {
        for (end = first; end < far->count && contexts[end] > 0;)
            end++;
        piece next = {offset + first, end - first, far->context + first * far->step, far->step};
        if (!next.count)
            continue;
        if (!et_push(&own->pieces, next))
            return false;
        et_subtract(own->gains.at + own->gains.count, near.losses + next.offset, et_losses(far) + first,
                    next.count);
        own->gains.count += next.count;
    }
    return true;
}

static bool add_to_label(et_work *work, const et_frame *frame, const et_pair *pair, const double *gains,
                         size_t count)
{
    size_t label = pair->b.domain ? pair->b.domain : pair->a.domain;
    double *sums = et_frame_sums(work, frame, (1 + label) * ET_SUBSET, ET_SUBSET);
    if (sums)
        et_add_into(sums, (double[]){et_sum(gains, count), (double)count}, ET_SUBSET);
    return sums;
}

ET_VECTORISED
static void add_helped(const double *restrict gains, size_t count, double *restrict scratch, double *subset)
{
    size_t helped = 0;
    for (size_t i = 0; i < count; i++) {
        scratch[i] = gains[i] > 0 ? gains[i] : 0;
        helped += gains[i] > 0;
    }
    subset[ET_SUBSET_GAIN] = et_sum(scratch, count);
    subset[ET_SUBSET_TOKENS] = (double)helped;
}

static double *subset_in(double *sums, size_t subset)
{
    return sums + subset * ET_SUBSET;
}

/* These are the last two losses of the split's chain. */
static bool add_gains(const et_split *split, et_work *work, const et_frame *frame, frame_sums *sums)
{
    block *own = work->partial;
    size_t first_piece = own->pieces.count;
    int64_t horizon = split->terms.horizon;
    et_pairs pairs;
    et_nearest near;
    if (!et_pair_tokens(work->arena, frame->dumps[0].selected, frame->dumps[1].selected, &pairs) ||
        !et_nearest_make(work->arena, frame, 0, &near))
        return false;
    for (size_t dump = 0; dump < split->base.run_count; dump++)
        if (split->roles[dump].supplies & ET_OF_CANDIDATE)
            et_nearest_add(near, frame, frame->dumps[dump].all, et_least_stand_in(horizon), horizon);
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        et_segment far = et_segment_within(&pair->b, horizon + 1, ET_MOST_CONTEXT);
        size_t first = own->gains.count;
        subset_in(sums->subsets, ET_ALL_SHARED)[ET_SUBSET_TOKENS] += pair->b.count;
        subset_in(sums->subsets, ET_PAST_HORIZON)[ET_SUBSET_TOKENS] += far.count;
        if (far.count && (!add_pieces(own, frame, &far, near) ||
                          !add_to_label(work, frame, pair, own->gains.at + first, own->gains.count - first)))
            return false;
    }
    sums->pieces = own->pieces.count - first_piece;
    double *shared = et_frame_sums(work, frame, 0, ET_SUBSET);
    if (shared)
        et_add_into(shared, sums->subsets, ET_SUBSET);
    return shared;
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const gathering *self = user;
    block *own = work->partial;
    size_t first = own->gains.count, length = frame->length;
    double *scratch = et_arena_take(work->arena, length, sizeof *scratch);
    frame_sums sums = {0};

    if (!scratch || !et_reserve(&own->gains, first + length) || !et_reserve(&own->bins, first + length) ||
        !et_reserve(&own->codes, own->codes.count + length) || !add_gains(self->split, work, frame, &sums))
        return et_fail_memory(error);
    const double *gains = own->gains.at + first;
    size_t count = own->gains.count - first;
    subset_in(sums.subsets, ET_KNOWN)[ET_SUBSET_GAIN] = et_sum(gains, count);
    subset_in(sums.subsets, ET_KNOWN)[ET_SUBSET_TOKENS] = (double)count;
    add_helped(gains, count, scratch, subset_in(sums.subsets, ET_HELPED));
    et_find_bins(gains, count, own->bins.at + first);
    if (self->token_dump != NO_DUMP)
        et_frame_codes(frame, self->token_dump, own->codes.at + own->codes.count);
    own->codes.count += length;
    return et_push(&own->frames, sums) ? 0 : et_fail_memory(error);
}

/* Keys break ties, so that the order of rows does not. */
static bool gains_more(const void *item, const void *other)
{
    const et_document_gain *a = item, *b = other;
    return a->gain == b->gain ? a->key > b->key : a->gain > b->gain;
}

static bool gains_less(const void *item, const void *other)
{
    return !gains_more(item, other);
}

static void end_document(gathering *self)
{
    et_gains *found = self->found;
    size_t listed = found->listed;
    for (size_t side = 0; side < 2 && self->open.tokens > 0; side++) {
        found->listed = listed;
        et_rank(found->extremes[side], &found->listed, ET_LISTED_DOCUMENTS, &self->open, sizeof self->open,
                side ? gains_less : gains_more);
    }
    self->open.gain = self->open.tokens = 0;
}

static void start_document(gathering *self, const et_frame *frame)
{
    end_document(self);
    self->documents++;
    self->open.key = frame->doc_key;
    et_frame_doc_name(frame, self->open.name, sizeof self->open.name);
}

/* Gives each token twice the distance back to its like, plus 1 if it is frequent; or 0 if it has no code. */
static bool look_back(et_vocabulary *vocabulary, const uint32_t *codes, size_t count, uint64_t place,
                      uint64_t *backs)
{
    for (size_t i = 0; i < count; i++) {
        backs[i] = 0;
        if (codes[i] == ET_MISSING)
            continue;
        uint64_t *word = et_word_of(vocabulary, codes[i]);
        if (!word)
            return false;
        uint64_t now = (place + i) << 1 | (*word & 1);
        backs[i] = now - (*word & ~UINT64_C(1));
        *word = now;
    }
    return true;
}

static void add_kinds(const uint64_t *backs, const double *gains, piece part, uint64_t horizon, double *sums)
{
    /* By last sight (none without a code), then by frequency. */
    double cells[4][2][ET_SUBSET] = {{{0}}};
    for (uint64_t i = 0, context = part.context; i < part.count; i++, context += part.step) {
        uint64_t distance = backs[i] >> 1;
        double *cell = cells[(distance > 0) + (distance > horizon) + (distance > context)][backs[i] & 1];
        cell[ET_SUBSET_GAIN] += gains[i];
        cell[ET_SUBSET_TOKENS] += 1;
    }
    for (size_t sum = 0; sum < ET_SUBSET; sum++) {
        subset_in(sums, ET_NO_CODE)[sum] += cells[0][0][sum];
        for (size_t sight = 1; sight < 4; sight++) {
            subset_in(sums, ET_SEEN_WITHIN + sight - 1)[sum] += cells[sight][0][sum] + cells[sight][1][sum];
            subset_in(sums, ET_RARE)[sum] += cells[sight][0][sum];
            subset_in(sums, ET_FREQUENT)[sum] += cells[sight][1][sum];
        }
    }
}

static double *row_for(gathering *self, const et_frame *frame)
{
    size_t unit =
        frame->unit == ET_NO_UNIT ? ET_NO_UNIT : et_unit_for(&self->units, frame->doc_key, frame->pos);
    bool has_room =
        et_extend(&self->tally.rows, unit + 1) && et_extend(&self->tally.rows.at[unit], (size_t)ET_GAIN_SUMS);
    return has_room ? self->tally.rows.at[unit].at : NULL;
}

static int fold(void *user, et_work *work, et_error *error)
{
    gathering *self = user;
    block *own = work->partial;
    const piece *part = own->pieces.at;
    bool has_codes = self->token_dump != NO_DUMP;
    uint64_t backs[ET_FRAME_LENGTH];
    for (size_t i = 0, token = 0, code = 0; i < work->frame_count; code += work->frames[i++].length) {
        const et_frame *frame = &work->frames[i];
        frame_sums *sums = &own->frames.at[i];
        if (!self->documents || frame->doc_key != self->open.key)
            start_document(self, frame);
        double *row = row_for(self, frame);
        if (!row ||
            (has_codes && !look_back(&self->found->vocabulary, own->codes.at + code, frame->length,
                                     (self->documents << DOCUMENT_SHIFT) + (uint64_t)frame->pos, backs)))
            return et_fail_memory(error);
        et_add_into(row, sums->subsets, ET_LENGTH(sums->subsets));
        self->open.gain += subset_in(sums->subsets, ET_KNOWN)[ET_SUBSET_GAIN];
        self->open.tokens += subset_in(sums->subsets, ET_KNOWN)[ET_SUBSET_TOKENS];
        for (const piece *end = part + sums->pieces; part < end; part++) {
            if (has_codes)
                add_kinds(backs + part->offset, own->gains.at + token, *part,
                          (uint64_t)self->split->terms.horizon, row);
            for (size_t last = token + part->count; token < last; token++)
                row[ET_FIRST_GAIN_BIN + own->bins.at[token]] += 1;
        }
    }
    own->frames.count = own->pieces.count = own->gains.count = own->codes.count = 0;
    return 0;
}

/* The candidate's tokens if it has them, else the first that any dump has. */
static size_t choose_token_dump(const et_paired *paired)
{
    for (size_t i = 0; i < paired->count; i++)
        if (paired->dumps[i < 2 ? 1 - i : i]->info.has[ET_FIELD_TOKEN])
            return i < 2 ? 1 - i : i;
    return NO_DUMP;
}

int et_gains_wants(et_dump *const *dumps, unsigned *wants, et_error *error)
{
    if (et_dump_describe(dumps[0], error) || et_dump_describe(dumps[1], error))
        return -1;
    /* Tokens that can be compared are read in any case, and then those of further dumps need not be. */
    *wants = ET_FIELD_BIT(ET_FIELD_DOMAIN) |
             (et_can_compare_tokens(dumps[0], dumps[1]) ? 0 : ET_FIELD_BIT(ET_FIELD_TOKEN));
    return 0;
}

int et_gains_run(et_gains *gains, et_paired *paired, const et_split *split, et_error *error)
{
    *gains = (et_gains){0};
    gathering self = {.found = gains, .split = split, .token_dump = choose_token_dump(paired)};
    if (self.token_dump != NO_DUMP &&
        et_vocabulary_read(&gains->vocabulary, paired->dumps[self.token_dump], paired->options, error))
        return -1;
    for (size_t i = 0; i < paired->count; i++)
        paired->scan->wants[i] = (i < 2 ? ET_FIELD_BIT(ET_FIELD_DOMAIN) : 0) |
                                 (i == self.token_dump ? ET_FIELD_BIT(ET_FIELD_TOKEN) : 0);
    et_bridge_pass pass = {.user = &self,
                           .required = 2,
                           .begin = begin,
                           .reduce = reduce,
                           .fold = fold,
                           .state_size = sizeof(block),
                           .release_state = release_block};
    int status = et_bridge_run(paired->scan, &pass, error);
    end_document(&self);
    if (!status && !et_tally_groups(&self.tally, &self.units, &gains->groups))
        status = et_fail_memory(error);
    et_tally_free(&self.tally);
    return status;
}

void et_gains_free(et_gains *gains)
{
    et_groups_free(&gains->groups);
    et_vocabulary_free(&gains->vocabulary);
}
