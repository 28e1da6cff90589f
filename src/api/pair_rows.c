#include "api/pair_rows.h"

#include "analysis/split/chain.h"
#include "analysis/tokens/vocabulary.h"
#include "base/assert.h"

#include <stdlib.h>

/* The places in the chain of the two losses that may be taken near the horizon. */
enum { BASELINE_CAPPED = ET_MODEL, CANDIDATE_CAPPED = ET_LONG_RANGE };

/* What a thread makes of a bundle.
 *
 * Where a bundle starts inside a character, only the bundle before knows how that began. Such frames are
 * held, and their rows are made in merge.
 */
typedef struct pair_partial {
    const et_target *target; /* of the block */
    void *block;
    et_text_carry carry;
    et_codes ids;
    ET_VECTOR(et_frame) held;
    et_arena held_scores;
} pair_partial;

/* Columns. */

static void add_column(et_sheet *sheet, const char *name, et_column_type type)
{
    sheet->columns[sheet->column_count++] = (et_heading){.name = name, .type = type};
}

/* add_link fills them in this order. */
static void list_columns(et_pair_writer *self)
{
    static const char *const losses[ET_TERMS + 1] = {"baseline_nll", "baseline_capped_nll",
                                                     "candidate_at_baseline_nll", "candidate_capped_nll",
                                                     "candidate_nll"};
    et_sheet *sheet = &self->writer.sheet;
    add_column(sheet, "doc", ET_NAMES);
    add_column(sheet, "pos", ET_RAMPS);
    if (self->has_domains)
        add_column(sheet, "group", ET_NAMES);
    if (self->has_ids)
        add_column(sheet, "token", ET_WHOLES);
    if (self->text.speller.source)
        sheet->columns[sheet->column_count++] = (et_heading){"text", ET_TOKENS, &self->text.speller.table};
    add_column(sheet, "baseline_context", ET_RAMPS);
    add_column(sheet, "candidate_context", ET_RAMPS);
    add_column(sheet, "baseline_capped_context", ET_WHOLES);
    add_column(sheet, "candidate_capped_context", ET_WHOLES);
    for (size_t place = 0; place < ET_LENGTH(losses); place++)
        add_column(sheet, losses[place], ET_REALS);
}

/* Rows. */

/* stand_ins is NULL where the run's own contexts are within the horizon. */
static void find_capped_contexts(const et_segment *own, const double *stand_ins, int32_t *contexts)
{
    for (uint32_t i = 0; i < own->count; i++) {
        int32_t context = stand_ins ? (int32_t)stand_ins[i] : (int32_t)(own->context + i * own->step);
        contexts[i] = context ? context : -1;
    }
}

/* What is known of each of a frame's tokens, whatever its scores. */
typedef struct frame_columns {
    const et_frame *frame;
    et_column_values document;
    const uint32_t *ids;
    const char *const *texts;
} frame_columns;

static bool add_link(const et_pair_writer *self, const frame_columns *known, const et_link *link, void *block)
{
    const et_segment *a = &link->pair.a, *b = &link->pair.b;
    int64_t offset = a->pos - known->frame->pos;
    int32_t capped[2][ET_FRAME_LENGTH];
    find_capped_contexts(a, link->contexts[BASELINE_CAPPED], capped[0]);
    find_capped_contexts(b, link->contexts[CANDIDATE_CAPPED], capped[1]);

    et_sheet_rows rows = {.count = a->count};
    et_column_values *next = rows.columns;
    *next++ = known->document;
    *next++ = (et_column_values){.ramp = {(uint32_t)a->pos, 1}};
    if (self->has_domains)
        *next++ = et_domain_column(&self->writer, b->domain ? b->domain : a->domain);
    if (self->has_ids)
        *next++ = (et_column_values){known->ids + offset};
    if (self->text.speller.source)
        *next++ = (et_column_values){.tokens = {known->texts + offset, known->ids + offset}};
    *next++ = (et_column_values){.ramp = {a->context, a->step}};
    *next++ = (et_column_values){.ramp = {b->context, b->step}};
    *next++ = (et_column_values){capped[0]};
    *next++ = (et_column_values){capped[1]};
    for (size_t place = 0; place <= ET_TERMS; place++)
        *next++ = (et_column_values){link->losses[place]};
    ET_ASSERT(next == rows.columns + self->writer.sheet.column_count);
    return self->writer.target->add(&self->writer.sheet, block, &rows);
}

/* False when memory is short. */
static bool add_frame(const et_pair_writer *self, et_work *work, const et_frame *frame, et_text_carry *carry,
                      void *block)
{
    const et_accumulator *base = &self->writer.base;
    et_codes *ids = &((pair_partial *)work->partial)->ids;
    ids->count = 0;
    if (self->text.run < base->run_count && !et_append_codes(ids, frame, self->text.run))
        return false;
    char digits[ET_ID_DIGITS_SIZE];
    frame_columns known = {frame, et_document_column(base->runs[1].dump, frame, digits), .ids = ids->at};
    if (self->text.speller.source) {
        known.texts = et_join_frame(&self->text, self->whole_ids, frame, ids->at, carry, work->arena);
        if (!known.texts)
            return false;
    }
    et_lookup lookup;
    et_chain chain;
    if (!et_look_up(work->arena, frame, self->split->roles, base->run_count, &lookup) ||
        !et_make_chain(work->arena, &lookup, self->split->terms.horizon, &chain))
        return false;
    for (size_t i = 0; i < chain.count; i++)
        if (!add_link(self, &known, &chain.links[i], block))
            return false;
    return true;
}

/* Holding a frame. Its batches last until the merge, but its lists of segments do not. */

static bool keep_segments(et_arena *arena, et_segments *segments)
{
    if (segments->count)
        segments->at = et_arena_copy(arena, segments->at, segments->count * sizeof *segments->at);
    return !segments->count || segments->at;
}

static bool hold_frame(pair_partial *own, const et_frame *frame, size_t run_count)
{
    et_arena *arena = &own->held_scores;
    et_scores *dumps = et_arena_copy(arena, frame->dumps, run_count * sizeof *dumps);
    if (!dumps)
        return false;
    for (et_scores *scores = dumps; scores < dumps + run_count; scores++)
        if (!keep_segments(arena, &scores->all) || !keep_segments(arena, &scores->largest) ||
            !keep_segments(arena, &scores->selected))
            return false;
    et_frame held = *frame;
    held.dumps = dumps;
    return et_push(&own->held, held);
}

/* The accumulator. */

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_pair_writer *self = user;
    pair_partial *own = work->partial;
    own->target = self->writer.target;
    if (!own->block && !(own->block = calloc(1, own->target->block_size)))
        return et_fail_memory(error);
    bool lacks_carry = frame == work->frames + own->held.count;
    if (lacks_carry && self->text.speller.source && et_starts_inside_character(&self->text, frame))
        return hold_frame(own, frame, self->writer.base.run_count) ? 0 : et_fail_memory(error);
    if (lacks_carry)
        own->carry = (et_text_carry){0};
    return add_frame(self, work, frame, &own->carry, own->block) ? 0 : et_fail_memory(error);
}

static et_next_step write_held_frames(et_pair_writer *self, et_work *work, et_error *error)
{
    pair_partial *own = work->partial;
    for (size_t i = 0; i < own->held.count; i++) {
        et_arena_empty(work->arena);
        if (!add_frame(self, work, &own->held.at[i], &self->carry, self->block))
            return et_fail_memory(error);
    }
    own->held.count = 0;
    et_arena_empty(&own->held_scores);
    return et_write_sheet_block(&self->writer, self->block, error);
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    et_pair_writer *self = user;
    pair_partial *own = work->partial;
    bool has_rows = own->held.count < work->frame_count;
    et_next_step step = own->held.count ? write_held_frames(self, work, error) : ET_GO_ON;
    if (step != ET_GO_ON || !has_rows)
        return step;
    self->carry = own->carry;
    return et_write_sheet_block(&self->writer, own->block, error);
}

static void free_block(const et_target *target, void *block)
{
    if (block)
        target->free_block(block);
    free(block);
}

static int plan(void *user, et_error *error)
{
    et_pair_writer *self = user;
    free_block(self->writer.target, self->block);
    self->carry = (et_text_carry){0};
    self->block = calloc(1, self->writer.target->block_size);
    return self->block ? et_restart_sheet(self, error) : et_fail_memory(error);
}

static void release_partial(void *partial)
{
    pair_partial *own = partial;
    free_block(own->target, own->block);
    free(own->ids.at);
    free(own->held.at);
    et_arena_free(&own->held_scores);
}

static void release(void *user)
{
    et_pair_writer *self = user;
    free_block(self->writer.target, self->block);
    et_close_sheet(&self->writer);
    free(self->whole_ids.at);
    et_speller_close(&self->text.speller);
}

static int choose_columns(et_pair_writer *self, et_error *error)
{
    et_accumulator *base = &self->writer.base;
    for (et_run *run = base->runs; run < base->runs + 2; run++) {
        run->wants = ET_FIELD_BIT(ET_FIELD_DOMAIN);
        self->has_domains |= run->dump->info.has[ET_FIELD_DOMAIN];
    }
    if (et_open_token_text(&self->text, base, error))
        return -1;
    if (!et_find_whole_ids(&self->text.speller.table, &self->whole_ids))
        return et_fail_memory(error);
    const et_run *with_tokens = self->text.run < base->run_count ? &base->runs[self->text.run] : NULL;
    self->has_ids = with_tokens && !with_tokens->dump->info.has_token_text;
    list_columns(self);
    return with_tokens ? et_add_notation_finder(&self->text, base->scan, with_tokens->number, error) : 0;
}

et_pair_writer *et_add_pair_writer(const et_split *split, const et_target *target, const char *path,
                                   et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_pair_writer),
                                             .partial_size = sizeof(pair_partial),
                                             .needs_no_groups = true,
                                             .plan = plan,
                                             .add = add,
                                             .merge = merge,
                                             .finish = et_finish_sheet,
                                             .release_partial = release_partial,
                                             .release = release};
    et_pair_writer *self = et_scan_add_beside(&split->base, &type, error);
    if (!self)
        return NULL;
    self->split = split;
    if (et_open_sheet(&self->writer, target, path, error) || choose_columns(self, error))
        return NULL;
    return et_scan_wait_for(&self->writer.base, &split->base, error) ? NULL : self;
}
