#include "formats/arrow/as_csv.h"

#include "formats/arrow/items.h"
#include "formats/arrow/stream.h"
#include "formats/records.h"
#include "io/atomic.h"
#include "io/csv_field.h"
#include "io/temporary.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

enum { BATCH_ITEMS = 1 << 10, MOST_ROWS = 100000 };

typedef struct copier {
    et_arrow_columns columns;
    et_arrow_room room;
    et_output text;
} copier;

static bool sets_nothing_aside(const char *name)
{
    (void)name;
    return false;
}

static int ignore_attribute(void *self, const char *key, const char *text, et_error *error)
{
    (void)self, (void)key, (void)text, (void)error;
    return 0;
}

static int keep_plain_columns(et_arrow_columns *columns, et_error *error)
{
    size_t kept = 0;
    for (size_t i = 0; i < columns->count; i++)
        if (!columns->at[i].lists && columns->at[i].values.storage != ET_ARROW_UNUSABLE)
            columns->at[kept++] = columns->at[i];
    columns->count = kept;
    return kept ? 0 : et_fail(error, "the table has no column of plain numbers or text");
}

static void end_field(copier *self, size_t column)
{
    et_put(&self->text, column + 1 < self->columns.count ? "," : "\n");
}

static int put_row(copier *self, const et_arrow_batch *batch, size_t row, et_error *error)
{
    for (size_t column = 0; column < self->columns.count; column++) {
        et_arrow_view view;
        et_items item;
        if (et_arrow_view_of(&self->columns.at[column], &batch->array, &view, error) ||
            et_arrow_read_items(&view, (et_arrow_range){row, 1}, ET_USE_AS_REAL, &self->room, &item, error))
            return -1;
        double number;
        if (item.type == ET_STRING && et_item_text(&item, 0).at)
            et_put_csv_field(&self->text, et_item_text(&item, 0).at, et_item_text(&item, 0).length);
        else if (et_item_real(&item, 0, &number) && !isnan(number))
            et_put_exact(&self->text, number);
        end_field(self, column);
    }
    return 0;
}

static int put_rows(copier *self, et_arrow_stream *stream, et_error *error)
{
    et_arrow_batch *batch;
    int status = 0;
    while (!status && !(status = et_arrow_next_batch(stream, &batch, error)) && batch) {
        if (stream->rows > MOST_ROWS) {
            et_fail(error, "the table has more than the limit of %d rows", MOST_ROWS);
            status = et_remedy(error, "if it holds per-token scores, give it to compare");
        }
        for (size_t row = 0; !status && row < (size_t)batch->array.length; row++)
            status = put_row(self, batch, row, error);
        et_arrow_drop(&batch);
    }
    return status;
}

static int put_table(copier *self, const et_input *input, et_error *error)
{
    const et_record_rules rules = {.sets_aside = sets_nothing_aside};
    const et_request request = {input, .records = &rules, .take_attribute = ignore_attribute};
    et_arrow_columns *columns = &self->columns;
    et_arrow_file file;
    if (et_arrow_file_open(&request, &file, error) || et_arrow_read_schema(&file, columns, error))
        return -1;
    if (keep_plain_columns(columns, error))
        return -1;
    for (size_t i = 0; i < columns->count; i++) {
        et_put_csv_field(&self->text, columns->at[i].name, strlen(columns->at[i].name));
        end_field(self, i);
    }
    et_arrow_stream stream;
    int status = et_arrow_stream_open(&stream, &file, columns->at, columns->count, BATCH_ITEMS, error);
    if (!status)
        status = put_rows(self, &stream, error);
    et_arrow_stream_close(&stream);
    return !status && self->text.failed ? et_fail_memory(error) : status;
}

static int replace_input(et_input *input, et_bytes text, et_error *error)
{
    close(input->fd);
    *input = (et_input){.path = input->path, .fd = et_temporary_file(input->path, error), .size = text.count};
    if (input->fd < 0)
        return -1;
    if (et_write_all(input->fd, text.at, text.count))
        return et_fail_system(error, "copy it to a temporary file in TMPDIR", input->path);
    return 0;
}

int et_arrow_replace_with_csv(et_input *input, et_error *error)
{
    et_arrow_container container;
    if (!et_arrow_find_container(input, &container))
        return 0;
    copier self = {0};
    int status = put_table(&self, input, error);
    if (!status)
        status = replace_input(input, self.text.bytes, error);
    et_arrow_columns_free(&self.columns);
    et_arrow_room_free(&self.room);
    free(self.text.bytes.at);
    return status;
}
