#include "scan/pass.h"

#include "base/assert.h"
#include "scan/documents.h"
#include "scan/first_window.h"
#include "scan/padding.h"
#include "scan/tidy.h"
#include "scan/tiling.h"

#include <stdlib.h>

enum { MOST_SHARES = 2048, LEAST_SLOTS = 4 };

/* What the pass keeps for one of the dumps that are read. */
typedef struct observed {
    bool is_used; /* a survey may hold dumps that nobody in the party sees */
    int64_t shift;
    et_tidying seen;
    et_window_watch watch;
    et_pad_watch pads;
    uint64_t documents;
    uint32_t last_doc;
    et_tiling tiling;
} observed;

/* What the pass keeps for one accumulator. */
typedef struct member {
    et_accumulator *accumulator;
    size_t *places; /* of its runs among those that are read */
    int64_t origin; /* how much further its positions are shifted than if it were alone */
    et_units units;
    et_tally tally;
    et_document_total document;
    et_next_step step; /* anything but ET_GO_ON means that it has left the pass */
} member;

/* One accumulator's share of a slot. */
typedef struct share {
    ET_VECTOR(et_frame) frames;
    size_t added; /* of the frames */
    et_work work;
    bool is_out;      /* it adds no more */
    et_error refusal; /* from add. It waits for the merge, so that the first in the input is reported */
} share;

typedef struct slot {
    const et_bundle *bundle;
    et_scores *scores;   /* of the frame in hand, for each dump */
    et_tidying *tidying; /* for each dump */
    share *shares;
    et_arena tidied, scratch;
} slot;

struct et_pass {
    const et_run *runs;
    observed *dumps;
    member *members;
    slot *slots;
    size_t dump_count, member_count, slot_count;
    bool is_whole;
};

static bool admit(et_pass *pass, member *joining, et_accumulator *accumulator)
{
    joining->accumulator = accumulator;
    if (!(joining->places = calloc(accumulator->run_count, sizeof *joining->places)))
        return false;
    for (size_t i = 0; i < accumulator->run_count; i++) {
        const et_run *read = et_find_run(pass->runs, pass->dump_count, accumulator->runs[i].number);
        ET_ASSERT(read);
        joining->places[i] = (size_t)(read - pass->runs);
        pass->dumps[joining->places[i]].is_used = true;
        accumulator->runs[i].shift = read->shift;
    }
    joining->origin = et_least_shift(accumulator->runs, accumulator->run_count) -
                      et_least_shift(pass->runs, pass->dump_count);
    /* The whole text has blocks at least as long as those that a trial on its start came to. */
    joining->units.level = accumulator->attempts ? accumulator->block_level : 0;
    if (accumulator->type->plan && accumulator->type->plan(accumulator, &accumulator->refusal))
        joining->step = ET_REFUSE;
    return true;
}

static bool furnish_slot(const et_pass *pass, slot *own)
{
    own->scores = calloc(pass->dump_count, sizeof *own->scores);
    own->tidying = calloc(pass->dump_count, sizeof *own->tidying);
    own->shares = calloc(pass->member_count, sizeof *own->shares);
    if (!own->scores || !own->tidying || !own->shares)
        return false;
    for (size_t i = 0; i < pass->member_count; i++) {
        size_t size = pass->members[i].accumulator->type->partial_size;
        own->shares[i].is_out = pass->members[i].step != ET_GO_ON;
        own->shares[i].work.arena = &own->scratch;
        if (size && !(own->shares[i].work.partial = calloc(1, size)))
            return false;
    }
    return true;
}

static bool furnish(et_pass *pass, const et_party *party, size_t slot_count)
{
    pass->dumps = calloc(pass->dump_count, sizeof *pass->dumps);
    pass->members = calloc(party->count, sizeof *pass->members);
    pass->slots = calloc(slot_count, sizeof *pass->slots);
    if (!pass->dumps || !pass->members || !pass->slots)
        return false;
    pass->member_count = party->count;
    for (size_t i = 0; i < pass->dump_count; i++)
        pass->dumps[i].shift = pass->runs[i].shift - et_least_shift(pass->runs, pass->dump_count);
    for (size_t i = 0; i < party->count; i++)
        if (!admit(pass, &pass->members[i], party->at[i]))
            return false;
    pass->slot_count = slot_count;
    for (size_t i = 0; i < slot_count; i++)
        if (!furnish_slot(pass, &pass->slots[i]))
            return false;
    return true;
}

et_pass *et_pass_begin(const et_party *party, const et_run *runs, size_t run_count, size_t slot_count)
{
    ET_ASSERT(party->count);
    et_pass *pass = calloc(1, sizeof *pass);
    if (!pass)
        return NULL;
    pass->runs = runs;
    pass->dump_count = run_count;
    /* Every slot has sums and caches for every accumulator, so a large party makes do with few slots. */
    size_t affordable = ET_MAX(MOST_SHARES / party->count, LEAST_SLOTS);
    if (furnish(pass, party, ET_MIN(slot_count, affordable)))
        return pass;
    et_pass_free(pass);
    return NULL;
}

static void free_slot(const et_pass *pass, slot *own)
{
    for (size_t i = 0; own->shares && i < pass->member_count; i++) {
        const et_accumulator_type *type = pass->members[i].accumulator->type;
        et_work *work = &own->shares[i].work;
        if (work->partial && type->release_partial)
            type->release_partial(work->partial);
        free(work->partial);
        et_sums_free(&work->group_sums);
        et_sums_free(&work->document_sums);
        free(own->shares[i].frames.at);
    }
    et_arena_free(&own->tidied);
    et_arena_free(&own->scratch);
    free(own->scores);
    free(own->tidying);
    free(own->shares);
}

void et_pass_free(et_pass *pass)
{
    for (size_t i = 0; i < pass->slot_count; i++)
        free_slot(pass, &pass->slots[i]);
    for (size_t i = 0; i < pass->member_count; i++) {
        free(pass->members[i].places);
        free(pass->members[i].document.sums.at);
        et_tally_free(&pass->members[i].tally);
    }
    for (size_t i = 0; pass->dumps && i < pass->dump_count; i++)
        et_pad_watch_free(&pass->dumps[i].pads);
    free(pass->dumps);
    free(pass->members);
    free(pass->slots);
    free(pass);
}

/* Receiving a bundle: each accumulator's frames are marked out and given their units. */

typedef enum presence { NO_RUNS, SOME_RUNS, REQUIRED_RUNS } presence;

/* Which of the member's runs have scores in a part of one of the bundle's frames. */
static presence find_presence(const et_pass *pass, const member *own, const et_bundle *bundle,
                              const et_frame *part)
{
    const et_accumulator *accumulator = own->accumulator;
    size_t leading = 0, present = 0;
    for (size_t i = 0; i < accumulator->run_count; i++) {
        et_segments scores = et_bundle_segments(bundle, pass->dump_count, part->original, own->places[i]);
        present += et_has_scores_between(scores, part->pos, part->pos + part->length);
        leading += present == i + 1;
    }
    if (!present)
        return NO_RUNS;
    return leading >= accumulator->required_runs ? REQUIRED_RUNS : SOME_RUNS;
}

/* How many tokens from the start of a part have scores in each of the runs that a group requires. */
static int64_t count_covered(const et_pass *pass, const member *own, const et_bundle *bundle,
                             const et_frame *part)
{
    int64_t count = part->length;
    for (size_t run = 0; run < ET_MAX(own->accumulator->required_runs, 1); run++) {
        et_segments scores = et_bundle_segments(bundle, pass->dump_count, part->original, own->places[run]);
        int64_t end = part->pos;
        for (size_t i = 0; i < scores.count && scores.at[i].pos <= end; i++)
            end = ET_MAX(end, et_segment_end(&scores.at[i]));
        count = ET_MIN(count, end - part->pos);
    }
    return count;
}

static bool mark_out_frames(const et_pass *pass, member *own, const et_bundle *bundle, size_t index,
                            share *to)
{
    et_frame part = bundle->frames.at[index];
    part.original = (uint32_t)index;
    int64_t end = part.pos + part.length;
    part.pos = ET_MAX(part.pos, own->origin + 1); /* only other runs can have scores before that */
    if (part.pos >= end)
        return true;
    part.length = (uint32_t)(end - part.pos);
    presence found = find_presence(pass, own, bundle, &part);
    bool may_be_grouped = found == REQUIRED_RUNS && !own->accumulator->type->needs_no_groups;
    if (may_be_grouped && own->units.documents <= 1)
        et_expect_tokens(&own->units, part.doc_key, count_covered(pass, own, bundle, &part));
    for (; part.pos < end; part.pos += part.length) {
        int64_t own_pos = part.pos - own->origin, left = end - part.pos;
        if (may_be_grouped)
            part.length = (uint32_t)ET_MIN(left, et_unit_end(&own->units, part.doc_key, own_pos) - own_pos);
        if (part.length < bundle->frames.at[index].length)
            found = find_presence(pass, own, bundle, &part);
        bool is_grouped = may_be_grouped && found == REQUIRED_RUNS;
        part.unit = is_grouped ? et_unit_for(&own->units, part.doc_key, own_pos) : ET_NO_UNIT;
        if (found != NO_RUNS && !et_push(&to->frames, part))
            return false;
    }
    return true;
}

static et_read_status receive(void *self, size_t index, const et_bundle *bundle, et_error *error)
{
    et_pass *pass = self;
    slot *own = &pass->slots[index];
    own->bundle = bundle;
    for (size_t i = 0; i < pass->member_count; i++) {
        share *to = &own->shares[i];
        to->frames.count = to->added = 0;
        for (size_t frame = 0; frame < bundle->frames.count && !to->is_out; frame++)
            if (!mark_out_frames(pass, &pass->members[i], bundle, frame, to))
                return et_fail_memory(error);
        to->work.frames = to->frames.at;
        to->work.frame_count = to->frames.count;
    }
    return ET_READ_OK;
}

/* Processing a bundle: one frame at a time goes to every accumulator, while its scores are in the cache. */

static bool tidy_frame(const et_pass *pass, slot *own, size_t frame)
{
    et_arena_empty(&own->tidied);
    for (size_t dump = 0; dump < pass->dump_count; dump++) {
        if (!pass->dumps[dump].is_used)
            continue;
        et_scores *scores = &own->scores[dump];
        scores->all = et_bundle_segments(own->bundle, pass->dump_count, frame, dump);
        scores->shift = pass->dumps[dump].shift;
        if (!et_tidy(pass->runs[dump].dump, &own->bundle->frames.at[frame], scores, &own->tidied,
                     &own->tidying[dump]))
            return false;
    }
    return true;
}

static int add_frame(const member *adding, slot *own, et_work *work, et_frame *frame, et_error *error)
{
    const et_accumulator *accumulator = adding->accumulator;
    if (!accumulator->type->add)
        return 0;
    et_arena_empty(&own->scratch);
    et_scores *shown = et_arena_take(&own->scratch, accumulator->run_count, sizeof *shown);
    if (!shown)
        return et_fail_memory(error);
    bool is_cut = frame->length < own->bundle->frames.at[frame->original].length;
    for (size_t i = 0; i < accumulator->run_count; i++) {
        shown[i] = own->scores[adding->places[i]];
        int64_t apart = accumulator->runs[i].apart_window;
        if (apart && !et_select_protocol(&own->scratch, shown[i].all, apart, apart, shown[i].shift,
                                         &shown[i].selected))
            return et_fail_memory(error);
        if (is_cut && !et_crop_scores(&own->scratch, &shown[i], frame->pos, frame->pos + frame->length))
            return et_fail_memory(error);
    }
    frame->dumps = shown;
    return accumulator->type->add(accumulator, work, frame, error);
}

static et_read_status process(void *self, size_t index, et_error *error)
{
    const et_pass *pass = self;
    slot *own = &pass->slots[index];
    for (size_t frame = 0; frame < own->bundle->frames.count; frame++) {
        if (!tidy_frame(pass, own, frame))
            return et_fail_memory(error);
        for (size_t i = 0; i < pass->member_count; i++) {
            share *to = &own->shares[i];
            while (!to->is_out && to->added < to->frames.count && to->frames.at[to->added].original == frame)
                to->is_out =
                    add_frame(&pass->members[i], own, &to->work, &to->frames.at[to->added++], &to->refusal);
        }
    }
    return ET_READ_OK;
}

/* Merging a bundle. */

static void observe_dump(et_pass *pass, slot *own, size_t dump)
{
    observed *to = &pass->dumps[dump];
    et_tidying_merge(&to->seen, &own->tidying[dump]);
    for (size_t i = 0; i < own->bundle->frames.count; i++) {
        const et_frame *frame = &own->bundle->frames.at[i];
        et_segments scores = et_bundle_segments(own->bundle, pass->dump_count, i, dump);
        if (!scores.count)
            continue;
        if (!to->documents || frame->doc != to->last_doc) {
            to->documents++;
            et_tile_document(&to->tiling);
        }
        to->last_doc = frame->doc;
        et_tile(&to->tiling, scores, to->shift);
        et_watch_frame(&to->watch, pass->runs[dump].dump, frame, scores, to->shift);
        et_watch_pads(&to->pads, pass->runs[dump].dump, frame, scores);
    }
}

static et_next_step merge_share(member *own, share *from)
{
    et_accumulator *accumulator = own->accumulator;
    et_error *refusal = &accumulator->refusal;
    if (from->is_out) {
        *refusal = from->refusal;
        return ET_REFUSE;
    }
    if (from->frames.count && accumulator->type->merge) {
        et_next_step step = accumulator->type->merge(accumulator, &from->work, refusal);
        if (step != ET_GO_ON)
            return step;
    }
    if (!et_tally_add(&own->tally, &own->units, &from->work.group_sums))
        return et_fail_memory(refusal);
    return et_add_to_documents(accumulator, &own->document, &from->work, refusal) ? ET_REFUSE : ET_GO_ON;
}

static et_read_status merge(void *self, size_t index, et_error *error)
{
    (void)error;
    et_pass *pass = self;
    slot *own = &pass->slots[index];
    for (size_t dump = 0; dump < pass->dump_count; dump++)
        if (pass->dumps[dump].is_used)
            observe_dump(pass, own, dump);
    size_t remaining = 0;
    for (size_t i = 0; i < pass->member_count; i++) {
        member *next = &pass->members[i];
        if (next->step == ET_GO_ON)
            next->step = merge_share(next, &own->shares[i]);
        own->shares[i].is_out = next->step != ET_GO_ON;
        remaining += next->step == ET_GO_ON;
    }
    return remaining ? ET_READ_OK : ET_READ_STOPPED;
}

et_consumer et_pass_consumer(et_pass *pass)
{
    return (et_consumer){pass, receive, process, merge, .slot_count = pass->slot_count};
}

int et_pass_end(et_pass *pass, bool is_whole, et_error *error)
{
    pass->is_whole = is_whole;
    for (size_t dump = 0; dump < pass->dump_count; dump++) {
        observed *own = &pass->dumps[dump];
        et_facts *facts = &own->seen.facts;
        const et_facts *read = &pass->runs[dump].facts;
        facts->documents = own->documents;
        et_tiling_finish(&own->tiling, facts);
        facts->later_window_gap = et_watch_finish(&own->watch);
        facts->cells = read->cells;
        facts->access = read->access;
        if (!is_whole || !own->is_used)
            continue;
        if (et_refuse_padding(&own->pads, pass->runs[dump].dump, error) ||
            et_tidying_check(&own->seen, pass->runs[dump].dump, error))
            return -1;
    }
    return 0;
}

et_next_step et_pass_finish(et_pass *pass, size_t index)
{
    member *own = &pass->members[index];
    et_accumulator *accumulator = own->accumulator;
    et_error *refusal = &accumulator->refusal;
    if (own->step != ET_GO_ON)
        return own->step;
    if (et_end_document(accumulator, &own->document, refusal))
        return ET_REFUSE;
    if (!et_tally_groups(&own->tally, &own->units, &accumulator->groups))
        return et_fail_memory(refusal);
    for (size_t i = 0; i < accumulator->run_count; i++)
        accumulator->runs[i].facts = pass->dumps[own->places[i]].seen.facts;
    accumulator->block_level = own->units.level;
    accumulator->is_whole = pass->is_whole;
    et_next_step step =
        accumulator->type->finish ? accumulator->type->finish(accumulator, refusal) : ET_GO_ON;
    et_groups_free(&accumulator->groups);
    return step;
}
