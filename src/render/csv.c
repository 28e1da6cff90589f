/* One table, with every column and every digit. */
#include "io/csv_field.h"
#include "render/renderers.h"

static void put_cell(et_output *out, et_cell cell, et_kind kind)
{
    if (cell.text) {
        et_output visible = {0};
        et_put_visible(&visible, cell.text, "\n\t");
        et_put_csv_field(out, et_output_text(&visible), visible.bytes.count);
        et_output_discard(&visible, out);
    } else if (!et_cell_is_null(cell) && kind == ET_FLAG) {
        et_put(out, cell.number != 0 ? "true" : "false");
    } else if (!et_cell_is_null(cell)) {
        et_put_exact(out, cell.number);
    }
}

static bool has_column(const et_table *table, const char *key)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].key, key) == 0)
            return true;
    return false;
}

void et_render_csv(et_output *out, const et_selection *selection)
{
    const et_table *table = selection->table;
    /* There is no room for a verdict, so generated tokens are marked in a last column. */
    bool is_marked = selection->result->is_generated && !has_column(table, "scored");
    for (size_t i = 0; i < table->column_count; i++) {
        for (const char *key = table->columns[i].key; *key; key++)
            et_put_bytes(out, *key == '.' ? "_" : key, 1);
        et_put(out, i + 1 < table->column_count || is_marked ? "," : "");
    }
    et_put(out, is_marked ? "scored\n" : "\n");
    for (size_t row = 0; row < et_table_row_count(table); row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            put_cell(out, et_table_row(table, row)[i], table->columns[i].kind);
            et_put(out, i + 1 < table->column_count || is_marked ? "," : "");
        }
        et_put(out, is_marked ? "generated\n" : "\n");
    }
}
