#include "scores/sequence.h"

#include "scores/documents.h"
#include "scores/edges.h"
#include "scores/lists.h"
#include "scores/loose_scores.h"
#include "scores/pads.h"
#include "scores/placement.h"
#include "scores/sentinels.h"
#include "scores/windows.h"

#include <math.h>
#include <stdlib.h>

/* Where a table's context starts over, it has been flattened from rows that may each be padded. */
static void end_padded_row(et_sequencer *sequencer)
{
    et_drop_held(sequencer);
    sequencer->left_pads = (et_left_pads){0};
}

static void end_row(et_sequencer *sequencer)
{
    et_end_window(sequencer);
    end_padded_row(sequencer);
    sequencer->dropped_zeros = 0;
    et_zeros_end_row(&sequencer->zeros);
}

/* A first list that fills exactly one window, and a second that holds what the next window would score, may
 * be two windows of one text. That matters only where windows overlap. */
static bool may_be_second_window(const et_sequencer *sequencer, const et_arrival *arrival,
                                 const et_strip *strip, bool is_new)
{
    const et_dump *dump = sequencer->dump;
    const et_protocol *protocol = &dump->protocol;
    if (!dump->preset || dump->keys.rows || protocol->later_least <= protocol->first_least)
        return false;
    bool could_go_on = !is_new || (strip->doc == ET_NO_LABEL && sequencer->documents.counted == 2);
    if (!could_go_on || !strip->count || sequencer->next_pos != protocol->first_most + 1)
        return false;
    return strip->count <= protocol->window - protocol->later_least + 1 ||
           arrival->batch->loss.at[strip->first] == 0;
}

/* Ends whatever the strip does not belong to, and begins what it opens. */
static int move_to(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip, et_error *error)
{
    uint64_t key = 0;
    int is_new = et_find_next_document(sequencer, arrival, strip, &key, error);
    if (is_new < 0)
        return -1;
    bool begins_row = strip->flags & (ET_BEGINS_ROW | ET_BEGINS_LIST);
    /* A table's document may take up again later, and then counts on from after its zeros. */
    if (is_new && !begins_row && et_pass_dropped_zeros(sequencer, error))
        return -1;
    if (is_new || begins_row)
        end_row(sequencer);
    else if (strip->context == 1 && arrival->file->info.layout != ET_LAYOUT_WINDOW)
        end_padded_row(sequencer);
    bool starts_over = strip->flags & ET_BEGINS_LIST && sequencer->dump->keys.rows != ET_ROWS_STREAM;
    if (starts_over && may_be_second_window(sequencer, arrival, strip, is_new)) {
        et_fail(error, "these lists could be windows of protocol=%s, or documents",
                et_preset_names[sequencer->dump->preset]);
        return et_remedy(error, "add rows=stream if each list is a window, or rows=documents");
    }
    if (is_new || starts_over) {
        if (sequencer->last_window.count && et_place_last_window(sequencer, error))
            return -1;
        if (is_new && et_enter_document(sequencer, strip, key, error))
            return -1;
        sequencer->next_pos = starts_over ? 0 : sequencer->next_pos;
        sequencer->has_begun = sequencer->next_pos > 0;
        sequencer->left = (et_left_edge){.is_passed = sequencer->has_begun};
    }
    if (is_new && sequencer->lists_starts) {
        et_document_start start = {sequencer->documents.current,
                                   (uint32_t)(strip - arrival->batch->strips.at)};
        if (!et_push(&sequencer->starts, start))
            return et_fail_memory(error);
    }
    sequencer->documents.is_in_shard = true;
    sequencer->documents.shard = arrival->shard;
    if (strip->flags & ET_BEGINS_ROW)
        return et_begin_window(sequencer, &arrival->file->info, strip->start, is_new, error);
    return 0;
}

static int add_cells(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    if (!strip->count)
        return ET_SEQUENCE_GOES_ON;
    return arrival->file->info.layout == ET_LAYOUT_WINDOW ? et_add_to_window(sequencer, arrival, strip, error)
                                                          : et_add_to_list(sequencer, arrival, strip, error);
}

static int add_strip(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    if (!et_names_pad(&sequencer->dump->keys))
        return add_cells(sequencer, arrival, strip, error);
    if (et_seeks_text_extents(sequencer->dump))
        return et_note_text_extent(sequencer, arrival, strip, error);
    et_strip seen_pads = et_take_off_pads(sequencer, arrival, strip);
    int status = add_cells(sequencer, arrival, &seen_pads, error);
    return status ? status : add_cells(sequencer, arrival, strip, error);
}

static int take_strip(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                      et_error *error)
{
    et_strip rest = *strip;
    int status = move_to(sequencer, arrival, strip, error);
    if (!status)
        status = add_strip(sequencer, arrival, &rest, error);
    if (status == ET_SEQUENCE_FAILED)
        et_file_locate(arrival->file, arrival->first_row + rest.row, error);
    return status;
}

static void move_rows_on(et_strip *row, uint32_t count, uint32_t advance)
{
    row->flags = ET_BEGINS_ROW;
    row->first += count * row->count;
    row->start += count * advance;
    row->row += count;
}

/* Takes a strip of ET_MORE_ROWS. Its first and last rows go the way of any other, and what is checked of them
 * then holds for those between. */
static int take_more_rows(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *rows,
                          et_error *error)
{
    et_strip row = rows[-1];
    for (uint32_t left = rows->count / row.count; left--;) {
        move_rows_on(&row, 1, rows->start);
        int status = take_strip(sequencer, arrival, &row, error);
        if (status)
            return status;
        if (left > 1 && et_rows_place_themselves(sequencer->dump)) {
            int64_t placed = et_place_more_rows(sequencer, &row, left - 1, error);
            if (placed < 0)
                return ET_SEQUENCE_FAILED;
            move_rows_on(&row, (uint32_t)placed, rows->start);
            left -= (uint32_t)placed;
        }
    }
    return ET_SEQUENCE_GOES_ON;
}

et_sequence_status et_sequence_strips(et_sequencer *sequencer, const et_arrival *arrival, size_t first,
                                      size_t end, et_error *error)
{
    sequencer->shard = arrival->shard;
    et_zeros_take_file(&sequencer->zeros, &sequencer->dump->keys, &arrival->file->info, arrival->shard);
    for (size_t i = first; i < end; i++) {
        const et_strip *strip = &arrival->batch->strips.at[i];
        int status;
        if (strip->flags & ET_MORE_ROWS)
            status = take_more_rows(sequencer, arrival, strip, error);
        else if (strip->flags & ET_IS_LOOSE)
            status = et_sequence_loose_strip(sequencer, arrival, strip, error);
        else
            status = take_strip(sequencer, arrival, strip, error);
        if (status)
            return status;
    }
    return ET_SEQUENCE_GOES_ON;
}

et_sequence_status et_sequence_batch(et_sequencer *sequencer, const et_arrival *arrival, et_error *error)
{
    sequencer->counts.masked += arrival->batch->masked;
    sequencer->counts.noted += arrival->batch->noted;
    sequencer->counts.replaced += arrival->batch->replaced;
    et_zeros_take_file(&sequencer->zeros, &sequencer->dump->keys, &arrival->file->info, arrival->shard);
    et_zeros_take_batch(&sequencer->zeros, arrival->batch, arrival->first_row);
    et_add_far_census(&sequencer->far, &arrival->batch->far);
    return et_sequence_strips(sequencer, arrival, 0, arrival->batch->strips.count, error);
}

void et_sequence_resume(et_sequencer *sequencer, uint32_t doc)
{
    sequencer->documents.is_resumed = true;
    sequencer->documents.counted =
        et_own_key_of(&sequencer->dump->aliases, sequencer->catalog->docs.keys.at[doc]);
    sequencer->reads_parts = true;
}

int et_sequence_end_document(et_sequencer *sequencer, et_error *error)
{
    end_row(sequencer);
    return et_place_last_window(sequencer, error);
}

static et_sequence_status judge_dump(et_sequencer *sequencer, et_error *error)
{
    const et_dump *dump = sequencer->dump;
    const et_zero_judge *zeros = &sequencer->zeros;
    if (et_seeks_text_extents(dump)) {
        sequencer->text_extents.are_known = true;
        return ET_SEQUENCE_RESTARTS;
    }
    sequencer->counts.zero_share = (double)zeros->census.zeros / (double)ET_MAX(zeros->scores, 1);
    if (et_zeros_conclude(zeros, dump, error))
        return ET_SEQUENCE_FAILED;
    if (dump->keys.invalid == ET_INVALID_KEEP || dump->sentinels.count == ET_MOST_SENTINELS)
        return ET_SEQUENCE_GOES_ON;
    /* The next read refuses a sentinel where it first comes, or drops it under invalid=skip. */
    sequencer->new_sentinel = et_find_sentinel(&sequencer->far, zeros->scores, fabs(dump->info.scale));
    return sequencer->new_sentinel != 0 ? ET_SEQUENCE_RESTARTS : ET_SEQUENCE_GOES_ON;
}

et_sequence_status et_sequence_end_shard(et_sequencer *sequencer, bool is_last, et_error *error)
{
    sequencer->documents.is_in_shard = false;
    end_row(sequencer);
    if (!is_last)
        return ET_SEQUENCE_GOES_ON;
    if (et_place_last_window(sequencer, error))
        return ET_SEQUENCE_FAILED;
    return sequencer->reads_parts ? ET_SEQUENCE_GOES_ON : judge_dump(sequencer, error);
}

void et_sequence_amend(et_sequencer *sequencer, et_dump *dump)
{
    if (sequencer->better_pos_offset) {
        dump->pos_offset = sequencer->better_pos_offset;
    } else if (sequencer->new_sentinel != 0) {
        dump->sentinels.at[dump->sentinels.count++] = sequencer->new_sentinel;
    } else {
        et_forget_text_extents(&dump->text_extents);
        dump->text_extents = sequencer->text_extents;
        sequencer->text_extents = (et_text_extents){.are_known = true};
    }
}

void *et_sequencer_held_owner(const et_sequencer *sequencer)
{
    if (sequencer->last_window.count)
        return sequencer->last_window.at[0].owner;
    return sequencer->held.count ? sequencer->held.at[0].arrival.owner : NULL;
}

void et_sequencer_free(et_sequencer *sequencer)
{
    free(sequencer->output.at);
    free(sequencer->loose.docs.at);
    free(sequencer->loose.domains.at);
    free(sequencer->starts.at);
    free(sequencer->held.at);
    free(sequencer->last_window.at);
    et_index_free(&sequencer->text_extents.rows);
    free(sequencer->text_extents.list.at);
    et_documents_free(&sequencer->documents);
}
