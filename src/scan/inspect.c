#include "scan/inspect.h"

#include "scan/frontier.h"
#include "scan/pipeline.h"

#include <stdlib.h>

/* So few seeks cost nothing to speak of, however small the dump. */
enum { FREE_SEEKS = 16 };

/* A glance stops once this share of a dump has been in order, with enough documents to rule out chance. */
#define GLANCED_SHARE 0.0625
enum { GLANCED_DOCUMENTS = 8 };

typedef struct inspection {
    et_dump_reader *reader;
    et_stints *stints;
    et_inspection_limits limits;
    et_access access;

    uint64_t piece_count;
    uint64_t wasted; /* the pieces' worth of work that seeking would add */
    bool can_seek;
    uint64_t documents;
    uint32_t last_doc;
    ET_VECTOR(bool) is_seen; /* by document */
    et_token_place frontier;
} inspection;

/* A seek decodes again the piece in which it lands, and throws away what the file had decompressed. */
static uint64_t cost_of_seek(const inspection *self, const et_file *file)
{
    return 1 + file->info.block_size / (self->reader->piece_size * sizeof(float));
}

/* Seeking pays while it would no more than double the work of reading. That is judged on the dump so far, to
 * save inspecting the rest of one that will be spilled. */
static bool seeking_pays(const inspection *self, const et_file *file)
{
    return self->stints->count < self->limits.most_stints &&
           self->wasted <= self->piece_count + FREE_SEEKS * cost_of_seek(self, file);
}

/* False when memory is short. */
static bool note_start(inspection *self, const et_file *file, uint32_t doc, et_location start)
{
    if (!et_extend(&self->is_seen, (size_t)doc + 1))
        return false;
    if (self->is_seen.at[doc])
        self->access = ET_SPILLED_FOR_ROWS;
    else if (self->access == ET_STREAMED && doc < self->last_doc)
        self->access = ET_SOUGHT;
    bool follows_on = self->documents && doc == self->last_doc + 1;
    self->is_seen.at[doc] = true;
    self->documents++;
    self->last_doc = doc;
    if (follows_on || !self->can_seek)
        return true;
    self->wasted += cost_of_seek(self, file);
    self->can_seek = seeking_pays(self, file);
    return et_begin_stint(self->stints, doc, start);
}

static bool note_starts(inspection *self, const et_buffer *buffer)
{
    et_sequencer *sequencer = &self->reader->sequencer;
    const et_file *file = &buffer->shard->file;
    /* A response without an id is known by how many like it came before, so none can be skipped. */
    self->can_seek &= !file->info.seeks_slowly && !file->info.fingerprints;
    et_location start = {buffer->shard->number, buffer->start, buffer->first_row,
                         .piece = self->piece_count++};
    for (size_t i = 0; i < sequencer->starts.count; i++) {
        start.strip = sequencer->starts.at[i].strip;
        if (!note_start(self, file, sequencer->starts.at[i].doc, start))
            return false;
    }
    sequencer->starts.count = 0;
    return true;
}

/* Checks the order within each document, and lets go of the entries. */
static void note_entries(inspection *self, et_buffer_list *released)
{
    et_entries *entries = &self->reader->sequencer.output;
    for (size_t i = 0; i < entries->count; i++) {
        const et_entry *entry = &entries->at[i];
        if (entry->doc != self->frontier.doc)
            self->frontier = (et_token_place){entry->doc, 0};
        if (!et_move_frontier(&self->frontier, self->reader, entry))
            self->access = ET_SPILLED_FOR_ROWS;
        et_release_buffer(entry->owner, released);
    }
    entries->count = 0;
}

static bool is_settled(const inspection *self)
{
    if (self->access != ET_STREAMED)
        return self->access != ET_SOUGHT;
    return self->limits.is_glance && self->documents >= GLANCED_DOCUMENTS &&
           self->reader->progress >= GLANCED_SHARE;
}

static et_fill_status inspect_next(void *user, et_pipeline *pipeline, size_t slot, et_error *error)
{
    (void)slot;
    inspection *self = user;
    const et_buffer *buffer = et_pipeline_peek(pipeline, self->reader);
    et_fill_status status = buffer ? et_pipeline_advance(pipeline, self->reader, error) : ET_FILL_WAITS;
    if (status != ET_FILL_DONE)
        return status;
    if (buffer->has_piece && !note_starts(self, buffer))
        return et_fail_memory(error);
    note_entries(self, et_pipeline_released(pipeline));
    if (self->access == ET_SOUGHT && !self->can_seek)
        self->access = ET_SPILLED_FOR_DOCUMENTS;
    return is_settled(self) || self->reader->has_ended ? ET_FILL_ENDED : ET_FILL_WAITS;
}

et_read_status et_inspect(et_dump_reader *reader, et_inspection_limits limits,
                          const et_scan_settings *settings, et_access *access, et_stints *stints,
                          et_error *error)
{
    inspection self = {reader, stints, limits, ET_STREAMED, .can_seek = true};
    reader->sequencer.lists_starts = true;
    et_read_status status =
        et_pipeline_run(reader, 1, inspect_next, &self, &(et_consumer){0}, settings, error);
    free(self.is_seen.at);
    *access = status == ET_READ_OK ? self.access : ET_STREAMED;
    if (*access == ET_SOUGHT) {
        et_sort_stints(stints, self.piece_count);
    } else {
        free(stints->at);
        *stints = (et_stints){0};
    }
    return status;
}
