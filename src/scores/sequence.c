#include "scores/sequence.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SUSPICIOUS_ZEROS = 8 };

void et_sequencer_free(et_sequencer *sequencer)
{
    free(sequencer->output.at);
    free(sequencer->bookmarks.at);
    free(sequencer->occurrences.at);
    free(sequencer->held_zeros.at);
    free(sequencer->last_window.at);
    et_index_free(&sequencer->fingerprints);
}

static int at_run(const et_arrival *parcel, const et_strip *run, et_error *error)
{
    return et_file_locate(parcel->file, parcel->first_row + run->row, error);
}

/* Passes on the held window. A last window that is short was filled backwards, unless it is also the first.
 */
static int flush_window(et_sequencer *sequencer, bool is_last, et_error *error)
{
    et_entries *held = &sequencer->last_window;
    if (!held->count)
        return 0;
    const et_segment *last = &held->at[held->count - 1].segment;
    int64_t window = sequencer->dump->protocol.window;
    int64_t refill = is_last && last->pos > window ? window - et_last_context(last) : 0;
    for (size_t i = 0; i < held->count; i++) {
        held->at[i].segment.context += (uint32_t)refill;
        if (!et_push(&sequencer->output, held->at[i]))
            return et_fail_memory(error);
    }
    held->count = 0;
    return 0;
}

static int emit(et_sequencer *sequencer, et_entry entry, et_error *error)
{
    et_entries *to = &sequencer->output;
    if (sequencer->dump->protocol.refills_last) {
        if (entry.segment.context == 1 && flush_window(sequencer, false, error))
            return -1;
        to = &sequencer->last_window;
    }
    return et_push(to, entry) ? 0 : et_fail_memory(error);
}

/* Cuts an entry at the protocol's windows. One whose pos was counted steps over tokens that are not scored.
 */
static int emit_in_windows(et_sequencer *sequencer, et_entry entry, bool is_counted, bool is_scored,
                           et_error *error)
{
    const et_dump *dump = sequencer->dump;
    et_segment *segment = &entry.segment;
    for (uint32_t left = segment->count; left; left -= segment->count) {
        if (is_counted && dump->preset)
            segment->pos = et_protocol_next_scored(&dump->protocol, segment->pos);
        int64_t room;
        int step;
        segment->context = (uint32_t)et_protocol_context(&dump->protocol, segment->pos, &room, &step);
        if (!segment->context && is_scored) {
            et_fail(error, "protocol=%s does not score position %lld", et_preset_names[dump->preset],
                    (long long)segment->pos);
            return et_remedy(error, "check window= and stride=, or count from the first score with pos=none");
        }
        segment->step = (uint16_t)step;
        segment->count = (uint32_t)ET_MIN(room, left);
        if (is_scored && emit(sequencer, entry, error))
            return -1;
        segment->pos += segment->count;
        segment->cell += segment->count;
    }
    if (is_counted)
        sequencer->next_pos = segment->pos;
    return 0;
}

static bool counts_pos(const et_dump *dump, const et_strip *run)
{
    return run->pos == ET_POS_NEXT || dump->flattens_rows;
}

static int64_t first_pos(const et_sequencer *sequencer, const et_strip *run)
{
    const et_dump *dump = sequencer->dump;
    if (counts_pos(dump, run))
        return ET_MAX(sequencer->next_pos, 1);
    if (run->pos == ET_POS_IN_WINDOW)
        return sequencer->row_start + run->context - sequencer->row_shift;
    return run->pos + dump->pos_offset - sequencer->row_shift;
}

static int rebase(et_sequencer *sequencer, int offset)
{
    sequencer->better_pos_offset = offset;
    return -1;
}

/* Gives a run its positions and contexts. One that is not scored only uses up its positions. */
static int place_run(et_sequencer *sequencer, const et_arrival *parcel, const et_strip *run, bool is_scored,
                     et_error *error)
{
    const et_dump *dump = sequencer->dump;
    if (!et_reserve(&sequencer->output, sequencer->output.count + 1))
        return et_fail_memory(error);
    /* Built in its place: this is the one step that every segment takes on a single thread. */
    et_entry *entry = &sequencer->output.at[sequencer->output.count];
    entry->segment.pos = first_pos(sequencer, run);
    entry->segment.batch = parcel->batch;
    entry->segment.cell = run->first;
    entry->segment.count = run->count;
    entry->segment.context = run->context - sequencer->row_shift;
    entry->segment.domain = 0;
    entry->segment.step = run->context && run->step;
    entry->owner = parcel->owner;
    entry->doc = sequencer->doc;
    entry->label = run->doc;
    if (is_scored && entry->segment.pos < 1) {
        if (run->pos == 0 && !dump->pos_offset && !sequencer->has_unscored)
            return rebase(sequencer, 1);
        et_fail(error, "a document's first token has a score here, and is unscored elsewhere");
        return et_remedy(error, "count positions the same way throughout, with 0 for the first input");
    }
    if (et_segment_end(&entry->segment) > ET_MOST_POS)
        return et_fail(error, "the document is longer than the limit of %lld tokens", (long long)ET_MOST_POS);
    if (run->group != ET_NO_LABEL &&
        et_number_domain(sequencer->catalog, parcel->batch, run->group, &entry->segment.domain, error))
        return -1;
    if (dump->protocol.window)
        return emit_in_windows(sequencer, *entry, counts_pos(dump, run), is_scored, error);
    if (counts_pos(dump, run))
        sequencer->next_pos = et_segment_end(&entry->segment);
    if (is_scored && dump->has_context && !entry->segment.context) {
        et_fail(error, "a score has context 0, but a prediction needs at least one input");
        return et_remedy(error,
                         "count every input that the model saw, BOS included, or use context=none,window=L");
    }
    sequencer->output.count += is_scored;
    return 0;
}

/* Zeros that were held as possible padding are scores after all, or else are dropped. */
static int settle_zeros(et_sequencer *sequencer, bool are_scores, et_error *error)
{
    for (size_t i = 0; i < sequencer->held_zeros.count; i++) {
        struct et_held_run *held = &sequencer->held_zeros.at[i];
        if (are_scores && place_run(sequencer, &held->parcel, &held->run, true, error))
            return -1;
        sequencer->counts.masked += are_scores ? 0 : held->run.count;
    }
    sequencer->held_zeros.count = 0;
    return 0;
}

static bool doubts_zeros(const et_sequencer *sequencer, const et_info *info)
{
    return !sequencer->dump->keys.zeros && !info->is_response && !info->zeros_are_real;
}

static int end_row(et_sequencer *sequencer, const et_file *file, et_error *error)
{
    /* The count goes on into the next row, since unwritten rows may each be too short to be suspicious. */
    uint64_t zeros = sequencer->zeros;
    if (zeros < SUSPICIOUS_ZEROS || !doubts_zeros(sequencer, &file->info))
        return settle_zeros(sequencer, false, error);
    et_fail(error, "the scores end in %llu exact zeros, which look like padding or unwritten data",
            (unsigned long long)zeros);
    et_remedy(error, "use zeros=padding to drop them, or zeros=keep if they are real");
    return et_file_locate(file, sequencer->zeros_row, error);
}

/* Judges the zeros that a list or a table's document starts with, and takes any padding off the run. The
 * reader of a window's row does this itself, since it gives the cells their contexts. */
static int pass_leading_zeros(et_sequencer *sequencer, const et_arrival *parcel, et_strip *run,
                              et_error *error)
{
    const et_keys *keys = &sequencer->dump->keys;
    uint32_t zeros = 0;
    while (zeros < run->count && parcel->batch->loss.at[run->first + zeros] == 0)
        zeros++;
    sequencer->leading_zeros += zeros;
    sequencer->has_only_zeros = zeros == run->count;
    if (!sequencer->has_only_zeros && sequencer->leading_zeros >= SUSPICIOUS_ZEROS &&
        doubts_zeros(sequencer, &parcel->file->info)) {
        et_fail(error, "the scores start with %llu exact zeros, which look like padding or unwritten data",
                (unsigned long long)sequencer->leading_zeros);
        return et_remedy(error, "use zeros=padding to drop them, with left=context if the model saw those "
                                "tokens, or zeros=keep if they are real");
    }
    if (keys->zeros != ET_ZEROS_PADDING || !zeros)
        return 0;
    et_strip padding = et_strip_part(*run, 0, zeros);
    *run = et_strip_part(*run, zeros, run->count);
    sequencer->counts.masked += zeros;
    return keys->left == ET_LEFT_CONTEXT ? place_run(sequencer, parcel, &padding, false, error) : 0;
}

/* Whether scores resume after a stretch of zeros, as when one rank never wrote its part of an array. */
static bool has_unwritten_part(const et_sequencer *sequencer, const et_info *info, const et_strip *run)
{
    et_zeros rule = sequencer->dump->keys.zeros;
    bool is_inside = run->has_zero_stretch && !(sequencer->has_only_zeros && run->begins_with_zero);
    bool resumes =
        sequencer->zeros >= ET_ZERO_STRETCH && run->zeros < run->count && !sequencer->has_only_zeros && !rule;
    return (is_inside || resumes) && rule != ET_ZEROS_KEEP && !info->is_response && !info->zeros_are_real;
}

static int add_scores(et_sequencer *sequencer, const et_arrival *parcel, const et_strip *run, et_error *error)
{
    if (has_unwritten_part(sequencer, &parcel->file->info, run)) {
        et_fail(error,
                "about here, %d or more scores in a row are exact zeros, which looks like unwritten data",
                ET_ZERO_STRETCH);
        return et_remedy(error, "score that part again, or use zeros=keep if they are real");
    }
    et_strip rest;
    if (sequencer->has_only_zeros) {
        rest = *run;
        run = &rest;
        if (pass_leading_zeros(sequencer, parcel, &rest, error))
            return -1;
        if (!run->count)
            return 0;
    }
    uint32_t zeros = ET_MIN(run->zeros, run->count), before = run->count - zeros;
    if (before || !sequencer->zeros) {
        sequencer->zeros = 0;
        sequencer->zeros_row = parcel->first_row + run->row + (uint64_t)before * run->row_step;
    }
    sequencer->zeros += zeros;
    if (sequencer->dump->keys.zeros != ET_ZEROS_PADDING)
        return place_run(sequencer, parcel, run, true, error);

    et_strip head = et_strip_part(*run, 0, before);
    if (before && (settle_zeros(sequencer, true, error) || place_run(sequencer, parcel, &head, true, error)))
        return -1;
    if (zeros && !et_push(&sequencer->held_zeros,
                          (struct et_held_run){et_strip_part(*run, before, run->count), *parcel}))
        return et_fail_memory(error);
    return 0;
}

/* Whether the run's first cell is a token that nothing predicts. */
static bool starts_unscored(const et_sequencer *sequencer, const et_strip *run, bool is_first)
{
    const et_dump *dump = sequencer->dump;
    if (dump->info.layout == ET_LAYOUT_WINDOW)
        return false;
    if (counts_pos(dump, run))
        return is_first;
    int64_t pos = first_pos(sequencer, run);
    return pos == 0 || (run->flags & ET_BEGINS_LIST) || (dump->info.gives_context && !run->context) ||
           (dump->protocol.window && et_protocol_next_scored(&dump->protocol, pos) != pos);
}

static int pass_over(et_sequencer *sequencer, const et_arrival *parcel, const et_strip *run, et_error *error)
{
    return settle_zeros(sequencer, true, error) || place_run(sequencer, parcel, run, false, error) ? -1 : 0;
}

static int add_invalid(et_sequencer *sequencer, const et_arrival *parcel, const et_strip *run,
                       et_error *error)
{
    if (sequencer->dump->keys.invalid == ET_INVALID_SKIP) {
        sequencer->counts.skipped += run->count;
        sequencer->zeros = 0;
        return pass_over(sequencer, parcel, run, error);
    }
    et_fail(error, "the score at position %lld is NaN or empty, which only a document's first may be",
            (long long)first_pos(sequencer, run));
    return et_remedy(error, "score again, in float32, or drop such tokens with invalid=skip");
}

static int add_cells(et_sequencer *sequencer, const et_arrival *parcel, const et_strip *run, et_error *error)
{
    const et_dump *dump = sequencer->dump;
    bool is_window = dump->info.layout == ET_LAYOUT_WINDOW, is_first = !sequencer->doc_has_begun;
    et_strip rest;
    sequencer->doc_has_begun = true;
    if (is_first) {
        sequencer->has_only_zeros = !is_window && !dump->info.is_response && run->begins_with_zero;
        sequencer->leading_zeros = 0;
    }
    if (run->flags & ET_STRIP_MASKED) {
        bool holds_first_input = is_first && isnan(parcel->batch->loss.at[run->first]);
        rest = et_strip_part(*run, holds_first_input, run->count);
        run = &rest;
        return pass_over(sequencer, parcel, run, error) ? at_run(parcel, run, error) : 0;
    }

    /* Some tools write 0 for the token that they cannot score. */
    bool opens = is_window ? (run->flags & ET_BEGINS_ROW) && run->context == 1
                           : is_first && !dump->info.is_response && !dump->info.gives_context &&
                                 (run->pos <= 1 || !run->row_step);
    sequencer->openings += opens;
    sequencer->zero_openings += opens && run->begins_with_zero;
    bool is_placeholder =
        run->begins_with_zero && ((opens && dump->keys.zeros == ET_ZEROS_PADDING) ||
                                  (run->pos == 0 && dump->keys.zeros != ET_ZEROS_KEEP && !dump->pos_offset));
    if (is_placeholder || (run->flags & ET_STRIP_NULL)) {
        bool is_very_first = is_first && !sequencer->shard && !parcel->first_row && !run->first;
        if (is_very_first && run->pos == 1 && run->row_step && !dump->pos_offset && !dump->preset)
            return rebase(sequencer, -1);
        sequencer->row_shift |= is_window && is_placeholder;
        if (is_placeholder || starts_unscored(sequencer, run, is_first)) {
            sequencer->counts.unscored++;
            sequencer->has_unscored = true;
            rest = et_strip_part(*run, 1, run->count);
            run = &rest;
        }
    }
    if (!run->count)
        return 0;
    bool is_invalid = run->flags & (ET_STRIP_NULL | ET_STRIP_SKIPPED);
    int status =
        is_invalid ? add_invalid(sequencer, parcel, run, error) : add_scores(sequencer, parcel, run, error);
    return status ? at_run(parcel, run, error) : 0;
}

static int begin_row(et_sequencer *sequencer, const et_arrival *parcel, const et_strip *run, et_error *error)
{
    const et_dump *dump = sequencer->dump;
    const et_protocol *protocol = &dump->protocol;
    sequencer->row_shift = 0;
    if (!dump->flattens_rows) {
        sequencer->row_start = sequencer->next_pos;
        sequencer->next_pos += dump->metadata.stride ? dump->metadata.stride : parcel->file->info.width;
    } else if (sequencer->doc_has_begun && run->count > protocol->window - protocol->later_least + 1) {
        et_fail(error, "the row has %u scores, more than a window of protocol=%s scores", run->count,
                et_preset_names[dump->preset]);
        et_remedy(error, "if rows keep every position, give stride= and no protocol=; if they are documents, "
                         "rows=documents");
        return at_run(parcel, run, error);
    }
    return 0;
}

/* Responses to equal prompts are separate documents. */
static int count_occurrence(et_sequencer *sequencer, uint64_t *key, et_error *error)
{
    uint32_t seen = et_index_add(&sequencer->fingerprints, *key);
    if (seen == ET_NO_INDEX || !et_extend(&sequencer->occurrences, (size_t)seen + 1))
        return et_fail_memory(error);
    *key = et_mix(*key + sequencer->occurrences.at[seen]++);
    return 0;
}

static int find_next_key(et_sequencer *sequencer, const et_arrival *parcel, const et_strip *run,
                         uint64_t *key, et_error *error)
{
    const et_keys *keys = &sequencer->dump->keys;
    const et_info *info = &parcel->file->info;
    if (run->doc != ET_NO_LABEL && !info->fingerprints) {
        *key = parcel->batch->labels.at[run->doc].key;
        if (keys->ids == ET_IDS_PER_SHARD)
            *key = et_mix(*key) + sequencer->shard;
        return !sequencer->has_doc || *key != sequencer->doc_key;
    }
    bool begins = keys->rows == ET_ROWS_DOCUMENTS
                      ? (run->flags & (ET_BEGINS_LIST | ET_BEGINS_ROW)) || !sequencer->is_in_shard
                      : keys->rows != ET_ROWS_STREAM && (run->flags & ET_BEGINS_LIST);
    if (sequencer->has_doc && !begins)
        return 0;
    *key = sequencer->lists++;
    if (run->doc == ET_NO_LABEL || !sequencer->catalog->uses_fingerprints)
        return 1;
    *key = parcel->batch->labels.at[run->doc].key;
    return count_occurrence(sequencer, key, error) ? -1 : 1;
}

/* A document's rows may lie apart in a shard and go on counting. In another shard they are a repeat. */
static int begin_document(et_sequencer *sequencer, uint64_t key, bool is_counted, et_error *error)
{
    uint32_t doc = et_index_add(&sequencer->catalog->docs, key);
    if (doc == ET_NO_INDEX)
        return et_fail_memory(error);
    struct et_bookmark mark = {0};
    if (sequencer->documents_recur && is_counted) {
        if (!et_extend(&sequencer->bookmarks, sequencer->catalog->docs.keys.count))
            return et_fail_memory(error);
        if (sequencer->has_doc)
            sequencer->bookmarks.at[sequencer->doc] =
                (struct et_bookmark){sequencer->next_pos, sequencer->doc_shard};
        if (sequencer->bookmarks.at[doc].shard == sequencer->shard)
            mark = sequencer->bookmarks.at[doc];
    }
    sequencer->has_doc = true;
    sequencer->doc = doc;
    sequencer->doc_key = key;
    sequencer->next_pos = mark.next_pos;
    sequencer->doc_has_begun = mark.next_pos > 0;
    return 0;
}

static int add_run(et_sequencer *sequencer, const et_arrival *parcel, const et_strip *run, et_error *error)
{
    uint64_t key = 0;
    int is_new = find_next_key(sequencer, parcel, run, &key, error);
    bool restarts = (run->flags & ET_BEGINS_LIST) && sequencer->dump->keys.rows != ET_ROWS_STREAM;
    bool ends_row = is_new || (run->flags & (ET_BEGINS_ROW | ET_BEGINS_LIST));
    if (is_new < 0 || (ends_row && sequencer->zeros && end_row(sequencer, parcel->file, error)) ||
        ((is_new || restarts) && flush_window(sequencer, true, error)) ||
        (is_new && begin_document(sequencer, key, run->pos < 0 || sequencer->dump->flattens_rows, error)))
        return -1;
    sequencer->is_in_shard = true;
    sequencer->doc_shard = sequencer->shard;
    if (restarts) {
        sequencer->next_pos = 0;
        sequencer->doc_has_begun = false;
    }
    if ((run->flags & ET_BEGINS_ROW) && begin_row(sequencer, parcel, run, error))
        return -1;
    return run->count ? add_cells(sequencer, parcel, run, error) : 0;
}

int et_sequence_end_shard(et_sequencer *sequencer, const et_file *file, bool is_last, et_error *error)
{
    sequencer->is_in_shard = false;
    if (end_row(sequencer, file, error))
        return -1;
    sequencer->zeros = 0;
    if (!is_last)
        return 0;
    if (sequencer->openings > 1 && sequencer->zero_openings == sequencer->openings &&
        doubts_zeros(sequencer, &file->info)) {
        et_fail(error, "every document or row starts with an exact zero, which looks like a placeholder for "
                       "an unscored token");
        et_remedy(error, "use zeros=padding to drop them, or zeros=keep if they are real");
        return et_in_file(error, sequencer->dump->path);
    }
    return flush_window(sequencer, true, error);
}

et_sequence_status et_sequence_batch(et_sequencer *sequencer, const et_arrival *arrival, et_error *error)
{
    const et_batch *batch = arrival->batch;
    sequencer->shard = arrival->shard;
    sequencer->counts.masked += batch->masked;
    sequencer->counts.noted += batch->noted;
    for (size_t i = 0; i < batch->strips.count; i++)
        if (add_run(sequencer, arrival, &batch->strips.at[i], error))
            return sequencer->better_pos_offset ? ET_SEQUENCE_RESTARTS : ET_SEQUENCE_FAILED;
    return ET_SEQUENCE_GOES_ON;
}

void *et_sequencer_held_owner(const et_sequencer *sequencer)
{
    if (sequencer->last_window.count)
        return sequencer->last_window.at[0].owner;
    return sequencer->held_zeros.count ? sequencer->held_zeros.at[0].parcel.owner : NULL;
}
