#include "scan/stream.h"

/* A sorted dump has been through a sequencer already. */
static int add_sorted(et_entries *output, et_parcel *parcel, et_error *error)
{
    const et_batch *batch = parcel->batch;
    if (!et_reserve(output, output->count + batch->strips.count))
        return et_fail_memory(error);
    for (const et_strip *run = batch->strips.at; run < batch->strips.at + batch->strips.count; run++) {
        et_segment segment = {run->pos, batch, run->first, run->count, run->context, (uint16_t)run->domain,
                              run->step};
        output->at[output->count++] = (et_entry){segment, parcel, run->row, run->doc};
    }
    return 0;
}

static et_fill_status add_parcel(et_stream *stream, et_parcel *parcel, et_error *error)
{
    et_sequencer *sequencer = &stream->sequencer;
    const et_reading *reading = parcel->reading;
    if (!reading)
        return parcel->batch ? add_sorted(&sequencer->output, parcel, error) : 0;
    if (!parcel->batch)
        return et_sequence_end_shard(sequencer, &reading->file, parcel->is_last, error);
    et_arrival arrival = {parcel->batch, &reading->file, reading->shard, parcel->first_row, parcel};
    et_sequence_status status = et_sequence_batch(sequencer, &arrival, error);
    if (status != ET_SEQUENCE_RESTARTS)
        return status == ET_SEQUENCE_FAILED ? ET_FILL_FAILED : ET_FILL_DONE;
    stream->feed->dump->pos_offset = sequencer->better_pos_offset;
    *stream->must_restart = true;
    return ET_FILL_RESTARTS;
}

static void move_counts(et_stream *stream)
{
    et_cell_counts *counts = &stream->sequencer.counts;
    stream->facts->unscored += counts->unscored;
    stream->facts->masked += counts->masked;
    stream->facts->skipped += counts->skipped;
    stream->facts->noted += counts->noted;
    *counts = (et_cell_counts){0};
}

/* Keeps the parcel for the sequencer, and lets go of those that it has finished with. */
static void hold(et_stream *stream, et_pipeline *pipeline, et_parcel *parcel)
{
    parcel->users++;
    parcel->next = NULL;
    *(stream->first_held ? &stream->last_held->next : &stream->first_held) = parcel;
    stream->last_held = parcel;
    const et_parcel *needed = et_sequencer_held_owner(&stream->sequencer);
    while (stream->first_held && stream->first_held != needed) {
        et_parcel *finished = stream->first_held;
        stream->first_held = finished->next;
        et_release_parcel(pipeline, finished);
    }
}

et_fill_status et_stream_next(et_stream *stream, et_pipeline *pipeline, et_error *error)
{
    et_parcel *parcel = et_pipeline_take(pipeline, stream->feed);
    if (!parcel)
        return ET_FILL_WAITS;
    stream->has_ended = parcel->is_last;
    parcel->users = 0;
    const et_entries *output = &stream->sequencer.output;
    size_t first_new = output->count;
    et_fill_status status =
        et_feed_receive(stream->feed, parcel, error) ? ET_FILL_FAILED : add_parcel(stream, parcel, error);
    for (size_t i = first_new; i < output->count; i++)
        ((et_parcel *)output->at[i].owner)->users++;
    move_counts(stream);
    if (!parcel->batch)
        et_feed_finish_shard(parcel);
    hold(stream, pipeline, parcel);
    return status;
}
