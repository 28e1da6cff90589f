#include "formats/arrow/texts.h"

#include "base/text.h"
#include "formats/arrow/items.h"
#include "formats/native.h"
#include "formats/records.h"

enum { BATCH_ITEMS = 1 << 8 };

static int copy_first_text(const et_arrow_column *column, const et_arrow_batch *batch,
                           char text[ET_ATTRIBUTE_SIZE], et_error *error)
{
    et_arrow_view view;
    if (et_arrow_view_of(column, &batch->array, &view, error))
        return -1;
    et_arrow_range start = {0, ET_MIN(view.items.length, BATCH_ITEMS)};
    et_arrow_room room = {0};
    et_items items;
    int status = et_arrow_read_items(&view, start, ET_USE_AS_IT_IS, &room, &items, error);
    for (size_t i = 0; !status && i < start.count && !*text; i++) {
        et_span item = et_item_text(&items, i);
        if (item.length)
            et_format_into(text, ET_ATTRIBUTE_SIZE, "%.*s", (int)ET_MIN(item.length, ET_ATTRIBUTE_SIZE),
                           item.at);
    }
    et_arrow_room_free(&room);
    return status;
}

/* Gives the first text that is neither null nor empty, or "" if there is none near the start. */
static int read_first_text(const et_arrow_file *file, et_arrow_column column, char text[ET_ATTRIBUTE_SIZE],
                           et_error *error)
{
    *text = '\0';
    if (column.values.storage == ET_ARROW_PARTITION) {
        et_format_into(text, ET_ATTRIBUTE_SIZE, "%s", column.partition.at ? column.partition.at : "");
        return 0;
    }
    et_arrow_stream stream;
    et_arrow_batch *batch = NULL;
    int status = et_arrow_stream_open(&stream, file, &column, 1, BATCH_ITEMS, error);
    if (!status)
        status = et_arrow_next_batch(&stream, &batch, error);
    if (batch)
        status = copy_first_text(&column, batch, text, error);
    et_arrow_drop(&batch);
    et_arrow_stream_close(&stream);
    return status;
}

/* Whether it is a column such as `unit` or `meta.unit`. */
static bool speaks_for_run(const et_record_rules *rules, const et_arrow_column *column)
{
    for (et_span path = {column->path, column->name_start}; path.length;)
        if (!et_span_is_one_of(et_take_field(&path, '.'), rules->attribute_objects))
            return false;
    return et_is_one_of(column->name, rules->record_attributes);
}

int et_arrow_offer_stated(const et_arrow_file *file, const et_arrow_columns *columns, et_error *error)
{
    const et_request *request = file->request;
    for (const et_arrow_column *column = columns->at; column < columns->at + columns->count; column++) {
        if (column->lists || column->values.type != ET_STRING)
            continue;
        bool is_native = strcmp(column->path, ET_METADATA_COLUMN) == 0;
        if (!is_native && !speaks_for_run(request->records, column))
            continue;
        char text[ET_ATTRIBUTE_SIZE];
        if (read_first_text(file, *column, text, error))
            return -1;
        if (is_native && et_offer_metadata_cell(request, (et_span){text, strlen(text)}, error))
            return -1;
        /* Nothing reserves the other names, so a value that does not fit means something else. */
        et_error ignored;
        if (!is_native && *text)
            (void)request->take_attribute(request->self, column->name, text, &ignored);
    }
    return 0;
}

int et_arrow_spells_numbers(const et_arrow_file *file, const et_arrow_column *column, bool *answer,
                            et_error *error)
{
    char text[ET_ATTRIBUTE_SIZE];
    if (read_first_text(file, *column, text, error))
        return -1;
    et_span first = et_span_trim((et_span){text, strlen(text)});
    *answer = et_span_is_numeral(first) || et_span_is_one_of(first, "true false");
    return 0;
}
