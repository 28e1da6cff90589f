#include "scan/dump_reader.h"

#include "scan/unpack.h"

#include <stdlib.h>

void et_append_buffer(et_buffer_list *list, et_buffer *buffer)
{
    buffer->next = NULL;
    *(list->count++ ? &list->last->next : &list->first) = buffer;
    list->last = buffer;
}

et_buffer *et_pop_buffer(et_buffer_list *list)
{
    et_buffer *buffer = list->first;
    list->first = buffer->next;
    list->count--;
    return buffer;
}

size_t et_buffer_memory(const et_buffer *buffer)
{
    return sizeof *buffer + et_batch_size(&buffer->batch) + buffer->entries.capacity * sizeof(et_entry);
}

void et_buffer_free(et_buffer *buffer)
{
    et_batch_free(&buffer->batch);
    free(buffer->entries.at);
    free(buffer);
}

void et_kept_batches_free(et_kept_batches *kept)
{
    for (size_t i = 0; i < kept->list.count; i++) {
        et_batch_free(kept->list.at[i]);
        free(kept->list.at[i]);
    }
    free(kept->list.at);
}

static void close_shard(et_open_shard *shard)
{
    if (shard)
        et_file_close(&shard->file);
    free(shard);
}

/* Cutting. The functions that return int give 1 for a piece, 0 for an end, or -1. */

static int open_shard(et_dump_reader *reader, et_error *error)
{
    et_open_shard *shard = reader->shard = calloc(1, sizeof *shard);
    if (!shard)
        return et_fail_memory(error);
    shard->number = reader->next_shard++;
    struct et_digest *digest = reader->digests ? reader->digests[shard->number] : NULL;
    int status = et_file_open(&shard->file, reader->dump, shard->number, reader->wants, reader->piece_size,
                              digest, error);
    shard->file.loose_rules = reader->loose_rules;
    return status;
}

/* The buffer takes the shard with it, to close it once the pieces before have been decoded. */
static int end_shard(et_dump_reader *reader, et_buffer *buffer)
{
    buffer->shard = reader->shard;
    reader->shard = NULL;
    return 0;
}

static int cut_next(et_dump_reader *reader, et_piece *piece, et_buffer *buffer)
{
    if (!reader->shard && open_shard(reader, &buffer->error))
        return -1;
    buffer->shard = reader->shard;
    int status = et_file_cut(&reader->shard->file, piece, &buffer->error);
    buffer->start = piece->start;
    return status ? status : end_shard(reader, buffer);
}

static int cut_in_turn(et_dump_reader *reader, et_piece *piece, et_buffer *buffer)
{
    const et_dump *dump = reader->dump;
    int status = cut_next(reader, piece, buffer);
    if (status < 0)
        return -1;
    double share = (double)dump->shards.at[buffer->shard->number].size / (double)ET_MAX(dump->shards.size, 1);
    buffer->progress = reader->progress_before + share * (status ? piece->progress : 1);
    if (!status) {
        reader->progress_before = buffer->progress;
        buffer->is_last = reader->next_shard == dump->shards.count;
    }
    return status;
}

static int begin_stint(et_dump_reader *reader, const et_stint *stint, et_error *error)
{
    reader->next_stint++;
    reader->pieces_left = stint->piece_count;
    if (!reader->shard) {
        reader->next_shard = stint->start.shard;
        if (open_shard(reader, error))
            return -1;
    }
    return et_file_seek(&reader->shard->file, &stint->start.cursor, error);
}

static int cut_stint(et_dump_reader *reader, et_piece *piece, et_buffer *buffer)
{
    const et_stints *stints = reader->stints;
    buffer->progress = (double)reader->next_stint / (double)(stints->count + 1);
    if (!reader->pieces_left) {
        const et_stint *next = &stints->at[reader->next_stint];
        buffer->is_last = reader->next_stint == stints->count;
        if (buffer->is_last || (reader->shard && reader->shard->number != next->start.shard))
            return end_shard(reader, buffer);
        buffer->begins = next;
        if (begin_stint(reader, next, &buffer->error))
            return -1;
    }
    if (!reader->shard && reader->next_shard == reader->dump->shards.count) {
        et_fail(&buffer->error, "the file changed while it was being read");
        return et_in_file(&buffer->error, reader->dump->path);
    }
    int status = cut_next(reader, piece, buffer);
    if (status > 0 && !--reader->pieces_left)
        buffer->ends = &stints->at[reader->next_stint - 1];
    return status;
}

static int cut_spill(et_dump_reader *reader, et_piece *piece, et_buffer *buffer)
{
    if (et_spill_take(reader->spill, reader->piece_size * sizeof(double), &piece->bytes, &buffer->error))
        return -1;
    buffer->progress = et_spill_progress(reader->spill);
    buffer->is_last = !piece->bytes.count;
    return !buffer->is_last;
}

void et_cut_piece(et_dump_reader *reader, et_piece *piece, et_buffer *buffer)
{
    buffer->shard = NULL;
    buffer->begins = buffer->ends = NULL;
    buffer->is_last = false;
    int status;
    if (reader->spill)
        status = cut_spill(reader, piece, buffer);
    else if (reader->stints)
        status = cut_stint(reader, piece, buffer);
    else
        status = cut_in_turn(reader, piece, buffer);
    buffer->has_piece = status > 0;
    buffer->has_failed = status < 0;
    buffer->is_last |= buffer->has_failed;
}

/* Decoding */

static void release_order(void *order)
{
    et_record_order_free(order);
}

static int decode_records(const et_record_layout *layout, et_piece *piece, et_buffer *buffer)
{
    et_record_order *order = et_piece_scratch(piece, sizeof *order, release_order);
    if (!order || !et_sort_records(layout, &piece->bytes, order) ||
        !et_unpack_records(layout, &piece->bytes, order, &buffer->batch, &buffer->entries))
        return et_fail_memory(&buffer->error);
    return 0;
}

void et_decode_piece(const et_dump_reader *reader, et_piece *piece, et_buffer *buffer)
{
    if (reader->spill) {
        buffer->has_failed = decode_records(et_spill_layout(reader->spill), piece, buffer);
        return;
    }
    const et_file *file = &buffer->shard->file;
    buffer->has_failed = et_file_decode(file, piece, &buffer->batch, &buffer->error);
    if (file->input.digest)
        et_digest_keep_up(file->input.digest, file->input.fd, piece->progress);
}

/* Receiving */

static int report_failure(const et_buffer *buffer, et_error *error)
{
    const et_open_shard *shard = buffer->shard;
    *error = buffer->error;
    if (shard && buffer->has_piece)
        return et_file_locate(&shard->file, shard->rows + buffer->batch.row, error);
    return shard && !*error->file ? et_in_file(error, shard->file.input.path) : -1;
}

static size_t size_of(const et_batch *batch, size_t entry_count)
{
    size_t size = batch->loss.count * sizeof(double) + batch->strips.count * sizeof(et_strip) +
                  batch->labels.count * sizeof(et_label) + batch->text.count + entry_count * sizeof(et_entry);
    for (et_field field = 0; field < ET_FIELDS; field++)
        size += batch->carried[field].count;
    return size;
}

/* Moves the batch out of its buffer. NULL when memory is short. */
static const et_batch *keep_batch(et_kept_batches *kept, et_buffer *buffer)
{
    et_batch *batch = malloc(sizeof *batch);
    if (!batch || !et_push(&kept->list, batch)) {
        free(batch);
        return NULL;
    }
    *batch = buffer->batch;
    buffer->batch = (et_batch){0};
    kept->bytes += et_batch_size(batch);
    return batch;
}

static int queue_entries(et_entries *queue, const et_batch *batch, et_buffer *buffer, et_error *error)
{
    if (!et_reserve(queue, queue->count + buffer->entries.count))
        return et_fail_memory(error);
    for (size_t i = 0; i < buffer->entries.count; i++) {
        et_entry *entry = &queue->at[queue->count++];
        *entry = buffer->entries.at[i];
        entry->segment.batch = batch;
        entry->owner = buffer;
    }
    return 0;
}

/* A piece at either end of a stint has other documents too, and these are left out. */
static et_sequence_status sequence_stint(et_sequencer *sequencer, const et_buffer *buffer,
                                         const et_arrival *arrival, et_error *error)
{
    size_t first = buffer->begins ? buffer->begins->start.strip : 0, end = arrival->batch->strips.count;
    if (buffer->begins)
        et_sequence_resume(sequencer, buffer->begins->first_doc);
    if (buffer->ends)
        end = ET_MIN(end, buffer->ends->end_strip);
    et_sequence_status status = et_sequence_strips(sequencer, arrival, first, end, error);
    if (status == ET_SEQUENCE_GOES_ON && buffer->ends && et_sequence_end_document(sequencer, error))
        return ET_SEQUENCE_FAILED;
    return status;
}

static et_read_status heed(et_dump_reader *reader, et_sequence_status status)
{
    if (status != ET_SEQUENCE_RESTARTS)
        return status == ET_SEQUENCE_FAILED ? ET_READ_FAILED : ET_READ_OK;
    et_sequence_amend(&reader->sequencer, reader->dump);
    return ET_READ_RESTARTS;
}

static et_read_status sequence(et_dump_reader *reader, const et_batch *batch, et_buffer *buffer,
                               et_error *error)
{
    et_sequencer *sequencer = &reader->sequencer;
    et_open_shard *shard = buffer->shard;
    buffer->first_row = buffer->begins ? buffer->begins->start.first_row : shard->rows;
    shard->rows = buffer->first_row + batch->row;
    et_arrival arrival = {batch, &shard->file, shard->number, buffer->first_row, buffer};
    et_sequence_status status = reader->stints ? sequence_stint(sequencer, buffer, &arrival, error)
                                               : et_sequence_batch(sequencer, &arrival, error);
    return heed(reader, status);
}

static et_read_status receive_piece(et_dump_reader *reader, et_buffer *buffer, et_error *error)
{
    const et_batch *batch = reader->kept ? keep_batch(reader->kept, buffer) : &buffer->batch;
    if (!batch)
        return et_fail_memory(error);
    buffer->size = size_of(batch, reader->spill ? 2 * buffer->entries.count : batch->strips.count);
    if (reader->spill)
        return queue_entries(&reader->sequencer.output, batch, buffer, error);
    return sequence(reader, batch, buffer, error);
}

static et_read_status receive_end(et_dump_reader *reader, et_buffer *buffer, et_error *error)
{
    if (!buffer->shard)
        return ET_READ_OK;
    close_shard(buffer->shard);
    return heed(reader, et_sequence_end_shard(&reader->sequencer, buffer->is_last, error));
}

et_read_status et_receive_buffer(et_dump_reader *reader, et_buffer *buffer, et_buffer_list *unused,
                                 et_error *error)
{
    if (buffer->has_failed)
        return report_failure(buffer, error);
    const et_entries *queue = &reader->sequencer.output;
    size_t first_new = queue->count;
    buffer->reader = reader;
    buffer->size = 0;
    buffer->users = 1;
    et_read_status status =
        buffer->has_piece ? receive_piece(reader, buffer, error) : receive_end(reader, buffer, error);
    if (status != ET_READ_OK)
        return status;
    for (size_t i = first_new; i < queue->count; i++)
        ((et_buffer *)queue->at[i].owner)->users++;
    reader->held_size += buffer->size;
    reader->largest_size = ET_MAX(reader->largest_size, buffer->size);
    reader->progress = buffer->progress;
    reader->has_ended = buffer->is_last;

    et_append_buffer(&reader->sequenced, buffer);
    const et_buffer *needed = et_sequencer_held_owner(&reader->sequencer);
    while (reader->sequenced.count && reader->sequenced.first != needed)
        et_release_buffer(et_pop_buffer(&reader->sequenced), unused);
    return ET_READ_OK;
}

void et_dump_reader_close(et_dump_reader *reader)
{
    while (reader->ahead.count) {
        const et_buffer *buffer = et_pop_buffer(&reader->ahead);
        if (!buffer->has_piece && !buffer->has_failed)
            close_shard(buffer->shard);
    }
    close_shard(reader->shard);
    et_sequencer_free(&reader->sequencer);
}
