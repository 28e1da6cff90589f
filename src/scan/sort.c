#include "scan/sort.h"

#include "scan/pipeline.h"
#include "scores/loose.h"

#include <stdlib.h>

/* Packing and writing each take one thread at a time, so more slots would only take memory. */
enum { SLOTS = 3 };

typedef struct sorting {
    et_dump_reader *reader;
    size_t read_memory, pile_size;
    et_spill *spill; /* opened with the first scores, which show what fields the dump has */
    et_bytes pile;   /* the records that are being packed */
    struct {
        et_bytes records;
        et_record_order order;
    } slots[SLOTS];
} sorting;

static int open_spill(sorting *self, et_field_set fields, et_error *error)
{
    self->spill =
        et_spill_open(self->reader->dump->path, et_layout_records(fields), self->read_memory, error);
    return self->spill ? 0 : -1;
}

static int pack_entries(sorting *self, et_bytes *records, et_buffer_list *released, et_error *error)
{
    et_sequencer *sequencer = &self->reader->sequencer;
    et_entries *entries = &sequencer->output;
    if (!entries->count)
        return 0;
    if (!self->spill && open_spill(self, entries->at[0].segment.batch->fields, error))
        return -1;
    const et_record_layout *layout = et_spill_layout(self->spill);
    for (size_t i = 0; i < entries->count; i++) {
        if (!et_pack_records(layout, sequencer->catalog, &entries->at[i], records))
            return et_fail_memory(error);
        et_release_buffer(entries->at[i].owner, released);
    }
    entries->count = 0;
    /* A loose strip follows an entry of its batch, whose buffer is not used again before this returns. */
    if (sequencer->loose.batch &&
        !et_pack_loose_scores(layout, sequencer->catalog, &sequencer->loose, records))
        return et_fail_memory(error);
    sequencer->loose.batch = NULL;
    return 0;
}

static et_fill_status fill(void *user, et_pipeline *pipeline, size_t slot, et_error *error)
{
    sorting *self = user;
    et_bytes *records = &self->pile;
    if (self->reader->has_ended)
        return ET_FILL_ENDED;
    /* Growing to this in steps would touch several times as much fresh memory. */
    if (!et_reserve(records, self->pile_size + self->pile_size / 4))
        return et_fail_memory(error);
    et_fill_status status = et_pipeline_advance(pipeline, self->reader, error);
    if (status != ET_FILL_DONE)
        return status;
    if (pack_entries(self, records, et_pipeline_released(pipeline), error))
        return ET_FILL_FAILED;
    if (records->count < (self->reader->has_ended ? 1 : self->pile_size))
        return ET_FILL_WAITS;
    et_bytes emptied = self->slots[slot].records;
    self->slots[slot].records = *records;
    *records = emptied;
    return ET_FILL_DONE;
}

static et_read_status sort_slot(void *user, size_t slot, et_error *error)
{
    sorting *self = user;
    if (!et_sort_records(et_spill_layout(self->spill), &self->slots[slot].records, &self->slots[slot].order))
        return et_fail_memory(error);
    return ET_READ_OK;
}

static et_read_status write_slot(void *user, size_t slot, et_error *error)
{
    sorting *self = user;
    int status = et_spill_add(self->spill, &self->slots[slot].records, &self->slots[slot].order, error);
    self->slots[slot].records.count = 0;
    return status;
}

et_read_status et_sort_dump(et_dump_reader *reader, size_t read_memory, const et_scan_settings *settings,
                            et_spill **spill, et_error *error)
{
    sorting self = {reader, read_memory, .pile_size = et_memory_share(settings, 64)};
    et_consumer consumer = {&self, .process = sort_slot, .merge = write_slot, .slot_count = SLOTS};
    reader->sequencer.documents_recur = true;
    et_loose_rules rules;
    reader->loose_rules = et_find_loose_rules(reader->dump, &rules) ? &rules : NULL;
    et_read_status status = et_pipeline_run(reader, 1, fill, &self, &consumer, settings, error);
    reader->loose_rules = NULL;
    free(self.pile.at);
    for (size_t i = 0; i < SLOTS; i++) {
        free(self.slots[i].records.at);
        et_record_order_free(&self.slots[i].order);
    }
    if (status == ET_READ_OK && !self.spill)
        status = open_spill(&self, 0, error);
    if (status != ET_READ_OK) {
        et_spill_close(self.spill);
        self.spill = NULL;
    }
    *spill = self.spill;
    return status;
}
