#include "render/csv.h"

#include "base/number.h"
#include "render/formats.h"

#include <csv.h>
#include <math.h>
#include <string.h>

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

bool et_csv_is_formula(const char *text, size_t length)
{
    const char *end = text + length;
    while (text < end && is_one_of(*text, "' \t\r\n"))
        text++;
    if (text == end || !is_one_of(*text, "=+-@"))
        return false;
    double number;
    return et_parse_number(text, end, '.', &number) != end || !isfinite(number);
}

static bool needs_quotes(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (is_one_of(text[i], ",;\"\t\r\n"))
            return true;
    return length == 0 || text[0] == ' ' || text[length - 1] == ' ';
}

static void put_field(et_output *out, const char *text, size_t length)
{
    if (!needs_quotes(text, length)) {
        et_put_bytes(out, text, length);
        return;
    }
    size_t size = csv_write(NULL, 0, text, length);
    char *room = et_put_room(out, size);
    if (room)
        csv_write(room, size, text, length);
}

void et_put_csv_field(et_output *out, const char *text, size_t length)
{
    if (!et_csv_is_formula(text, length)) {
        put_field(out, text, length);
        return;
    }
    et_output guarded = {0};
    et_put(&guarded, "'");
    et_put_bytes(&guarded, text, length);
    put_field(out, et_output_text(&guarded), guarded.bytes.count);
    et_output_discard(&guarded, out);
}

static void put_cell(et_output *out, et_cell cell, et_kind kind)
{
    if (cell.text) {
        et_output visible = {0};
        et_put_visible(&visible, cell.text, "\n\t");
        et_put_csv_field(out, et_output_text(&visible), visible.bytes.count);
        et_output_discard(&visible, out);
    } else if (!et_is_null(cell) && kind == ET_FLAG) {
        et_put(out, cell.number != 0 ? "true" : "false");
    } else if (!et_is_null(cell)) {
        et_put_exact(out, cell.number);
    }
}

void et_render_csv(et_output *out, const et_selection *selection)
{
    const et_table *table = selection->table;
    for (size_t i = 0; i < table->column_count; i++) {
        for (const char *key = table->columns[i].key; *key; key++)
            et_put_bytes(out, *key == '.' ? "_" : key, 1);
        et_put(out, i + 1 < table->column_count ? "," : "\n");
    }
    for (size_t row = 0; row < et_table_row_count(table); row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            put_cell(out, et_table_row(table, row)[i], table->columns[i].kind);
            et_put(out, i + 1 < table->column_count ? "," : "\n");
        }
    }
}
