/* The functions here work on a copy of a strip, and take cells off its front as they find what they are.
 * Those that return int give an et_sequence_status. */
#include "scores/sequence.h"

#include "scores/documents.h"
#include "scores/placement.h"
#include "scores/values.h"

#include <math.h>
#include <stdlib.h>

static void take_off(const et_arrival *arrival, et_strip *strip, uint32_t count)
{
    *strip = et_strip_part(*strip, count, strip->count);
    et_count_zeros(arrival->batch, strip);
}

static int ask_for_restart(et_sequencer *sequencer, int pos_offset)
{
    sequencer->better_pos_offset = pos_offset;
    return ET_SEQUENCE_RESTARTS;
}

/* What all layouts share */

/* Returns whether the strip is padding at the left of its row, as its kind or left= says. Hiding only the
 * first input says nothing of padding. */
static bool is_left_padding(et_sequencer *sequencer, const et_strip *strip, bool holds_first_input)
{
    et_left_edge *left = &sequencer->left;
    if (left->is_passed)
        return false;
    bool is_hidden = strip->kind == ET_STRIP_HIDDEN || strip->flags & ET_FOLLOWS_HIDDEN;
    if (strip->kind == ET_STRIP_PADDING || (is_hidden && sequencer->dump->keys.left == ET_LEFT_PADDING))
        return true;
    left->is_passed = !is_hidden;
    left->is_ambiguous |= is_hidden && strip->count > holds_first_input;
    return false;
}

static int refuse_bare_mask(const et_arrival *arrival, et_error *error)
{
    const char *name = arrival->file->info.source[ET_FIELD_MASK];
    et_fail(error, "'%s' hides the left of the row or document, which could be padding or context",
            *name ? name : "mask");
    return et_remedy(error,
                     "add left=padding if the model did not see those tokens, or left=context if it did");
}

static void take_off_first_input(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip)
{
    sequencer->counts.unscored++;
    sequencer->has_met_first_input = true;
    take_off(arrival, strip, 1);
}

/* counted is how many positions they use up. */
static int skip_cells(et_sequencer *sequencer, uint64_t count, uint64_t counted, et_error *error)
{
    sequencer->counts.skipped += count;
    et_zeros_interrupt(&sequencer->zeros);
    return et_pass_positions(sequencer, counted, error);
}

static int add_faulty(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                      et_error *error)
{
    bool is_counted = strip->pos == ET_POS_NEXT;
    if (strip->kind != ET_STRIP_WRONG_SIGN && sequencer->dump->keys.invalid == ET_INVALID_SKIP)
        return skip_cells(sequencer, strip->count, is_counted ? strip->count : 0, error);
    int64_t pos = is_counted ? et_first_pos(sequencer, strip) : strip->pos + sequencer->dump->pos_offset;
    return strip->kind == ET_STRIP_NULL ? et_refuse_null(pos, error)
                                        : et_refuse_value(arrival->batch, strip, pos, error);
}

/* Takes a strip that holds scores, or ought to. */
static int add_values(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    int pos_offset = sequencer->dump->pos_offset;
    if (!strip->count)
        return ET_SEQUENCE_GOES_ON;
    if (strip->kind != ET_STRIP_SCORES)
        return add_faulty(sequencer, arrival, strip, error);
    if (strip->pos != ET_POS_NEXT) {
        if (!strip->pos && !pos_offset && !sequencer->has_met_first_input)
            return ask_for_restart(sequencer, 1);
        strip->pos += pos_offset;
        if (strip->pos < 1) {
            et_fail(error, "a document's first token has a score here, and is unscored elsewhere");
            return et_remedy(error, "count positions the same way throughout, with 0 for the first input");
        }
    }
    if (et_zeros_judge_strip(&sequencer->zeros, strip, arrival->first_row, error))
        return ET_SEQUENCE_FAILED;
    return et_place_scores(sequencer, arrival, strip, et_trailing_padding(&sequencer->zeros, strip), error);
}

static bool is_at_position_0(const et_sequencer *sequencer, const et_strip *strip)
{
    return !strip->pos && !sequencer->dump->pos_offset;
}

/* Lists and tables */

/* Whether the first cell of a strip of NaN is a token that nothing predicts. */
static bool starts_with_first_input(const et_sequencer *sequencer, const et_strip *strip, bool is_first)
{
    const et_dump *dump = sequencer->dump;
    if (strip->pos == ET_POS_NEXT)
        return is_first;
    int64_t pos = strip->pos + dump->pos_offset;
    if (pos == 0 || strip->flags & ET_BEGINS_LIST || (dump->info.gives_context && !strip->context))
        return true;
    return dump->protocol.window && et_protocol_next_scored(&dump->protocol, pos) != pos;
}

/* A file that opens with an unscored token at position 1 counts from 1. */
static bool counts_from_1(const et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip)
{
    const et_dump *dump = sequencer->dump;
    bool opens_dump = !arrival->shard && !arrival->first_row && !strip->first;
    return opens_dump && strip->pos == 1 && !dump->pos_offset && !dump->preset && !dump->info.is_response;
}

static int take_off_leading_zeros(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip,
                                  et_error *error)
{
    uint32_t padding = et_leading_padding(&sequencer->zeros, strip);
    if (!padding)
        return 0;
    sequencer->counts.masked += padding;
    take_off(arrival, strip, padding);
    bool take_positions = sequencer->dump->keys.left == ET_LEFT_CONTEXT && strip->pos == ET_POS_NEXT;
    return take_positions ? et_pass_positions(sequencer, padding, error) : 0;
}

static int add_to_list(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    const et_dump *dump = sequencer->dump;
    bool is_first = !sequencer->has_begun;
    bool holds_first_input =
        is_first && et_is_unscored(strip) && isnan(arrival->batch->loss.at[strip->first]);
    if (is_left_padding(sequencer, strip, holds_first_input)) {
        sequencer->counts.masked += strip->count;
        return ET_SEQUENCE_GOES_ON;
    }
    sequencer->has_begun = true;
    if (is_first)
        et_zeros_begin_row(&sequencer->zeros, strip->leading_zeros && !dump->info.is_response);
    if (et_is_unscored(strip)) {
        sequencer->counts.masked += strip->count;
        return et_pass_positions(sequencer, strip->count - holds_first_input, error);
    }
    /* A table's perplexity is the same either way, so it is asked only where its contexts depend on it. */
    if (sequencer->left.is_ambiguous && (dump->info.layout == ET_LAYOUT_LIST || dump->protocol.window))
        return refuse_bare_mask(arrival, error);

    bool could_open = strip->pos <= 1 || dump->info.layout == ET_LAYOUT_LIST;
    bool is_opening = is_first && could_open && !dump->info.is_response && !dump->info.gives_context;
    if (is_opening)
        et_zeros_note_opening(&sequencer->zeros, strip);
    bool is_placeholder =
        et_is_placeholder(&sequencer->zeros, strip, is_opening, is_at_position_0(sequencer, strip));
    if (is_placeholder || strip->kind == ET_STRIP_NULL) {
        if (counts_from_1(sequencer, arrival, strip))
            return ask_for_restart(sequencer, -1);
        if (is_placeholder || starts_with_first_input(sequencer, strip, is_first))
            take_off_first_input(sequencer, arrival, strip);
    }
    if (take_off_leading_zeros(sequencer, arrival, strip, error))
        return ET_SEQUENCE_FAILED;
    return add_values(sequencer, arrival, strip, error);
}

/* Windows: a cell's context is its distance from the row's first real cell. Where a tool's protocol flattens
 * the rows, that only serves to find their ends, and the scores are counted into place. */

static void begin_window(et_sequencer *sequencer, const et_info *info, uint32_t start)
{
    const et_dump *dump = sequencer->dump;
    et_window_row *row = &sequencer->row;
    *row = (et_window_row){.start = start, .context = !info->rules.keeps_first_input};
    sequencer->left = (et_left_edge){0};
    et_zeros_begin_row(&sequencer->zeros, true);
    if (dump->flattens_rows)
        return;
    if (start == ET_START_FOLLOWS) {
        row->start = ET_MAX(sequencer->next_pos, 1) - 1;
        row->follows = true;
    } else if (start == ET_START_BY_STRIDE) {
        row->start = sequencer->next_pos;
        sequencer->next_pos += dump->metadata.stride ? dump->metadata.stride : info->width;
    }
}

static void end_window(et_sequencer *sequencer)
{
    et_window_row *row = &sequencer->row;
    sequencer->counts.masked += row->nulls;
    if (row->follows && row->real_end)
        sequencer->next_pos = row->start + row->real_end;
    row->nulls = 0;
    row->follows = false;
}

static void pass_cells(et_window_row *row, uint32_t count, bool are_real)
{
    row->context += count;
    row->real_end = are_real ? row->context : row->real_end;
}

/* Takes the row's first strip of values. Zeros at its front may yet show that the row has not begun. */
static int open_window(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    const et_dump *dump = sequencer->dump;
    const et_info *info = &arrival->file->info;
    et_window_row *row = &sequencer->row;
    uint32_t padding = et_leading_padding(&sequencer->zeros, strip);
    if (padding) {
        sequencer->counts.masked += padding;
        take_off(arrival, strip, padding);
        row->context = dump->keys.left == ET_LEFT_CONTEXT ? row->context + padding : 1;
        if (!strip->count)
            return 0;
    }
    if (sequencer->left.is_ambiguous)
        return refuse_bare_mask(arrival, error);
    /* With no mask to say which, left=padding means whatever comes before the first score. */
    if (dump->keys.left == ET_LEFT_PADDING && !info->has[ET_FIELD_MASK] &&
        !info->has[ET_FIELD_ATTENTION_MASK])
        row->context = 1;
    row->has_scores = true;
    et_zeros_begin_row(&sequencer->zeros, row->context == 1);
    if (row->context == 1)
        et_zeros_note_opening(&sequencer->zeros, strip);

    int64_t scored_in_a_window = dump->protocol.window - dump->protocol.later_least + 1;
    if (!dump->flattens_rows || !sequencer->next_pos || strip->count <= scored_in_a_window)
        return 0;
    et_fail(error, "the row has %u scores, more than a window of protocol=%s scores", strip->count,
            et_preset_names[dump->preset]);
    return et_remedy(error, "if rows keep every position, give stride= and no protocol=; if they are "
                            "documents, rows=documents");
}

/* More values have come, so the NaN before them were not the end of the row. */
static int settle_nulls(et_sequencer *sequencer, const et_arrival *arrival, et_error *error)
{
    et_window_row *row = &sequencer->row;
    uint64_t count = row->nulls;
    row->nulls = 0;
    if (sequencer->dump->keys.invalid == ET_INVALID_SKIP)
        return skip_cells(sequencer, count, sequencer->dump->flattens_rows ? count : 0, error);
    et_refuse_null(row->nulls_pos, error);
    return et_file_locate(arrival->file, row->nulls_row, error);
}

static void place_in_window(const et_sequencer *sequencer, const et_info *info, et_strip *strip)
{
    const et_window_row *row = &sequencer->row;
    if (sequencer->dump->flattens_rows)
        strip->pos = ET_POS_NEXT;
    else if (strip->pos == ET_POS_NEXT)
        strip->pos = row->start + row->context;
    if (!info->has[ET_FIELD_CONTEXT])
        strip->context = (uint32_t)row->context;
}

static int add_to_window(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip, et_error *error)
{
    et_window_row *row = &sequencer->row;
    if (is_left_padding(sequencer, strip, !row->context)) {
        sequencer->counts.masked += strip->count;
        return ET_SEQUENCE_GOES_ON;
    }
    if (et_is_unscored(strip) || (strip->kind == ET_STRIP_NULL && !row->has_scores)) {
        sequencer->counts.masked += strip->count;
        pass_cells(row, strip->count, strip->kind != ET_STRIP_PADDING);
        return ET_SEQUENCE_GOES_ON;
    }
    if (!row->context) {
        /* The first input has no score, whatever its cell holds. */
        sequencer->counts.masked++;
        take_off(arrival, strip, 1);
        pass_cells(row, 1, true);
    } else if (et_is_placeholder(&sequencer->zeros, strip, false, is_at_position_0(sequencer, strip))) {
        take_off_first_input(sequencer, arrival, strip);
    }
    if (strip->count && !row->has_scores && open_window(sequencer, arrival, strip, error))
        return ET_SEQUENCE_FAILED;
    if (!strip->count)
        return ET_SEQUENCE_GOES_ON;
    place_in_window(sequencer, &arrival->file->info, strip);
    pass_cells(row, strip->count, true);
    if (strip->kind == ET_STRIP_NULL) {
        if (!row->nulls) {
            row->nulls_pos = et_first_pos(sequencer, strip);
            row->nulls_row = arrival->first_row + strip->row;
        }
        row->nulls += strip->count;
        return ET_SEQUENCE_GOES_ON;
    }
    if (row->nulls && settle_nulls(sequencer, arrival, error))
        return ET_SEQUENCE_FAILED;
    return add_values(sequencer, arrival, strip, error);
}

/* Rows, documents and shards */

static int end_row(et_sequencer *sequencer, const et_file *file, et_error *error)
{
    end_window(sequencer);
    if (!sequencer->zeros.trailing)
        return 0;
    et_drop_held(sequencer);
    if (et_zeros_end_row(&sequencer->zeros, error))
        return et_file_locate(file, sequencer->zeros.trailing_row, error);
    return 0;
}

/* Ends whatever the strip does not belong to, and begins what it opens. */
static int move_to(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip, et_error *error)
{
    uint64_t key = 0;
    int is_new = et_find_next_document(sequencer, arrival, strip, &key, error);
    if (is_new < 0)
        return -1;
    if ((is_new || strip->flags & (ET_BEGINS_ROW | ET_BEGINS_LIST)) &&
        end_row(sequencer, arrival->file, error))
        return -1;
    bool starts_over = strip->flags & ET_BEGINS_LIST && sequencer->dump->keys.rows != ET_ROWS_STREAM;
    if (is_new || starts_over) {
        if (sequencer->last_window.count && et_place_last_window(sequencer, error))
            return -1;
        if (is_new && et_enter_document(sequencer, strip, key, error))
            return -1;
        sequencer->next_pos = starts_over ? 0 : sequencer->next_pos;
        sequencer->has_begun = sequencer->next_pos > 0;
        sequencer->left = (et_left_edge){.is_passed = sequencer->has_begun};
    }
    et_document_start start = {sequencer->documents.current, (uint32_t)(strip - arrival->batch->strips.at)};
    if (is_new && sequencer->lists_starts && !et_push(&sequencer->starts, start))
        return et_fail_memory(error);
    sequencer->documents.is_in_shard = true;
    sequencer->documents.shard = arrival->shard;
    if (strip->flags & ET_BEGINS_ROW)
        begin_window(sequencer, &arrival->file->info, strip->start);
    return 0;
}

et_sequence_status et_sequence_strips(et_sequencer *sequencer, const et_arrival *arrival, size_t first,
                                      size_t end, et_error *error)
{
    const et_info *info = &arrival->file->info;
    sequencer->shard = arrival->shard;
    et_zeros_take_file(&sequencer->zeros, &sequencer->dump->keys, info);
    for (size_t i = first; i < end; i++) {
        et_strip strip = arrival->batch->strips.at[i];
        int status = move_to(sequencer, arrival, &arrival->batch->strips.at[i], error);
        if (!status && strip.count)
            status = info->layout == ET_LAYOUT_WINDOW ? add_to_window(sequencer, arrival, &strip, error)
                                                      : add_to_list(sequencer, arrival, &strip, error);
        if (status == ET_SEQUENCE_FAILED)
            et_file_locate(arrival->file, arrival->first_row + strip.row, error);
        if (status)
            return status;
    }
    return ET_SEQUENCE_GOES_ON;
}

et_sequence_status et_sequence_batch(et_sequencer *sequencer, const et_arrival *arrival, et_error *error)
{
    sequencer->counts.masked += arrival->batch->masked;
    sequencer->counts.noted += arrival->batch->noted;
    return et_sequence_strips(sequencer, arrival, 0, arrival->batch->strips.count, error);
}

void et_sequence_resume(et_sequencer *sequencer, uint32_t doc)
{
    sequencer->documents.is_resumed = true;
    sequencer->documents.counted = sequencer->catalog->docs.keys.at[doc];
    et_zeros_interrupt(&sequencer->zeros);
}

int et_sequence_end_document(et_sequencer *sequencer, const et_file *file, et_error *error)
{
    return end_row(sequencer, file, error) ? -1 : et_place_last_window(sequencer, error);
}

int et_sequence_end_shard(et_sequencer *sequencer, const et_file *file, bool is_last, et_error *error)
{
    sequencer->documents.is_in_shard = false;
    if (is_last ? et_sequence_end_document(sequencer, file, error) : end_row(sequencer, file, error))
        return -1;
    et_zeros_interrupt(&sequencer->zeros);
    if (is_last && et_zeros_conclude(&sequencer->zeros, error))
        return et_in_file(error, sequencer->dump->path);
    return 0;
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
    free(sequencer->starts.at);
    free(sequencer->held.at);
    free(sequencer->last_window.at);
    et_documents_free(&sequencer->documents);
}
