/* Parquet and Arrow IPC, as a stream of record batches. A piece is a part of one batch.
 *
 * In a cursor, `section` is a batch's number, `list` a row of that batch and `column` an item of that row.
 * `hint` is the size of batch that was asked for, which a seek must ask for again.
 */
#include "formats/arrow/decode.h"
#include "formats/detect.h"

#include <stdlib.h>

/* Smaller batches would spend their time in the opener. */
enum { LEAST_BATCH_ITEMS = 1 << 15 };
/* Parquet's usual page. A reader holds one compressed and one plain for each column, and a dictionary. */
enum { PAGE_BYTES = 1 << 20, COLUMN_BYTES = 3 * PAGE_BYTES };
/* Python with pyarrow loaded, and what their allocator keeps. */
enum { HOST_BYTES = 80 << 20 };

typedef struct arrow_reader {
    et_arrow_plan plan;
    et_arrow_stream stream; /* opened at the first cut */
    et_arrow_batch *batch;
    uint64_t batch_count; /* that the stream has given */
    et_cursor next;
} arrow_reader;

static bool recognises(const et_head *head)
{
    et_arrow_container container;
    return et_arrow_recognise((et_span){head->bytes, head->size}, &container);
}

static int open_file(const et_request *request, et_offer *offer, void **reader, et_error *error)
{
    arrow_reader *self = *reader = calloc(1, sizeof *self);
    if (!self)
        return et_fail_memory(error);
    if (et_arrow_file_open(request, &self->plan.file, error))
        return -1;
    offer->format = self->plan.file.format;
    offer->row_word = "row";
    offer->seeks_slowly = true;
    offer->counted_note = "rows have null in place of a list of scores, and were passed over.";
    if (et_arrow_make_plan(&self->plan, offer, error))
        return -1;
    offer->shared_size = HOST_BYTES;
    offer->block_size = PAGE_BYTES;
    offer->cache_size = self->plan.lane_count * ET_MIN(COLUMN_BYTES, 8 * request->input->size);
    return 0;
}

/* Leaves the reader with the batch that its cursor is in, or with none at the end. */
static int reach_batch(arrow_reader *self, size_t size, et_error *error)
{
    et_arrow_plan *plan = &self->plan;
    if (!self->next.hint)
        self->next.hint = ET_MAX(2 * size, LEAST_BATCH_ITEMS);
    if (!self->stream.file && et_arrow_stream_open(&self->stream, &plan->file, plan->columns,
                                                   plan->lane_count, self->next.hint, error))
        return -1;
    while (self->batch_count <= self->next.section) {
        et_arrow_drop(&self->batch);
        if (et_arrow_next_batch(&self->stream, &self->batch, error))
            return -1;
        self->batch_count++;
    }
    return 0;
}

/* Takes whole lists up to size cells, or a part of one that is longer. Returns how many rows end in it. A
 * damaged list counts as empty here, and decode refuses it. */
static size_t cut_lists(arrow_reader *self, const et_arrow_view *lead, size_t size, et_arrow_part *part)
{
    et_error unreported;
    et_arrow_range list;
    size_t first = part->rows.first, done = self->next.column;
    et_arrow_find_list(lead, first, &list, &unreported);
    part->rows.count = 1;
    if (done || (list.count > size && !self->plan.needs_whole_lists)) {
        part->cells = (et_arrow_range){done, ET_MIN(size, list.count - done)};
        self->next.column = (done + part->cells.count) % list.count;
        return !self->next.column;
    }
    for (size_t cells = list.count; first + part->rows.count < lead->rows.length; part->rows.count++) {
        et_arrow_find_list(lead, first + part->rows.count, &list, &unreported);
        cells += ET_MAX(list.count, 1);
        if (cells > size)
            break;
    }
    return part->rows.count;
}

static int cut(void *reader, size_t size, et_piece *piece, et_error *error)
{
    arrow_reader *self = reader;
    et_arrow_part *part = et_arrow_part_of(piece);
    if (!part)
        return et_fail_memory(error);
    if (reach_batch(self, size, error))
        return -1;
    if (!self->batch)
        return 0;
    et_arrow_view lead;
    if (et_arrow_view_of(&self->plan.columns[0], &self->batch->array, &lead, error))
        return -1;

    size_t row_count = (size_t)self->batch->array.length;
    et_arrow_drop(&part->batch);
    *part = (et_arrow_part){et_arrow_hold(self->batch),
                            .rows = {self->next.list, ET_MIN(size, row_count - self->next.list)}};
    piece->start = self->next;
    piece->progress = self->stream.progress;
    piece->count = lead.column->lists ? cut_lists(self, &lead, size, part) : part->rows.count;
    self->next.list += piece->count;
    if (self->next.list == row_count)
        self->next = (et_cursor){.section = self->next.section + 1, .hint = self->next.hint};
    return 1;
}

static int decode(const void *reader, et_piece *piece, const et_sink *sink, et_error *error)
{
    return et_arrow_decode(&((const arrow_reader *)reader)->plan, piece, sink, error);
}

/* A stream only goes forward, so the next cut opens another and reads up to the cursor. */
static int seek(void *reader, const et_cursor *start, et_error *error)
{
    (void)error;
    arrow_reader *self = reader;
    et_arrow_drop(&self->batch);
    et_arrow_stream_close(&self->stream);
    self->batch_count = 0;
    self->next = start ? *start : (et_cursor){0};
    return 0;
}

static void close_file(void *reader)
{
    arrow_reader *self = reader;
    et_arrow_drop(&self->batch);
    et_arrow_stream_close(&self->stream);
    et_arrow_columns_free(&self->plan.all);
    free(self);
}

const et_format et_arrow_format = {recognises, open_file, cut, decode, seek, close_file};
