/* Building a result's tables, and reading their cells. */
#include "base/assert.h"
#include "result/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void copy_columns(et_table *table, const et_column *columns)
{
    for (size_t i = 0; i < table->given_count; i++) {
        table->is_kept[i] = columns[i].key != NULL;
        if (!table->is_kept[i])
            continue;
        et_column *copy = &table->columns[table->column_count++];
        copy->key = et_keep_visible(table->owner, columns[i].key);
        copy->label = columns[i].label ? et_keep_visible(table->owner, columns[i].label) : NULL;
        copy->kind = columns[i].kind;
    }
}

et_table *et_add_table_of(et_result *result, const char *name, const char *title, const char *path,
                          const et_column *columns, size_t count)
{
    if (!result)
        return NULL;
    et_table *table = malloc(sizeof *table);
    et_column *copies = calloc(count, sizeof *copies);
    bool *is_kept = calloc(count, sizeof *is_kept);
    if (!table || !copies || !is_kept || !et_push(&result->tables, table)) {
        et_allocated(result, false);
        free(copies);
        free(is_kept);
        free(table);
        return NULL;
    }
    *table = (et_table){.owner = result,
                        .name = et_keep_visible(result, name),
                        .title = et_keep_visible(result, title),
                        .path = et_keep_visible(result, path),
                        .columns = copies,
                        .is_kept = is_kept,
                        .given_count = count};
    copy_columns(table, columns);
    return table;
}

void et_table_free(et_table *table)
{
    free(table->columns);
    free(table->is_kept);
    free(table->cells.at);
    free(table);
}

void et_add_cells(et_table *table, const et_cell *cells, size_t count)
{
    if (!table)
        return;
    ET_ASSERT(count == table->given_count);
    if (!et_allocated(table->owner, et_reserve(&table->cells, table->cells.count + count)))
        return;
    for (size_t i = 0; i < count; i++) {
        if (!table->is_kept[i])
            continue;
        et_kind kind = table->columns[table->cells.count % table->column_count].kind;
        et_cell cell = {.number = NAN, .mark = cells[i].mark};
        if (cells[i].text)
            cell.text = et_keep(table->owner, strdup(cells[i].text));
        else if (kind != ET_TEXT && isfinite(cells[i].number))
            cell.number = cells[i].number;
        table->cells.at[table->cells.count++] = cell;
    }
}

void et_fold_table(et_table *table)
{
    if (table)
        table->is_folded = true;
}

const et_table *et_find_table(const et_result *result, const char *name)
{
    const et_table *table;
    for (size_t i = 0; (table = et_table_at(result, i)); i++)
        if (strcmp(table->name, name) == 0)
            break;
    return table;
}

size_t et_table_row_count(const et_table *table)
{
    return table && table->column_count ? table->cells.count / table->column_count : 0;
}

const et_cell *et_table_row(const et_table *table, size_t row)
{
    ET_ASSERT(row < et_table_row_count(table));
    return table->cells.at + row * table->column_count;
}

et_cell et_table_cell(const et_table *table, size_t row, const char *key)
{
    if (row < et_table_row_count(table))
        for (size_t i = 0; i < table->column_count; i++)
            if (strcmp(table->columns[i].key, key) == 0)
                return et_table_row(table, row)[i];
    return (et_cell){.number = NAN};
}

bool et_table_is_visible(const et_table *table)
{
    for (size_t i = 0; i < table->cells.count; i++)
        if (table->columns[i % table->column_count].label && !et_cell_is_null(table->cells.at[i]))
            return true;
    return false;
}

bool et_cell_is_null(et_cell cell)
{
    return !cell.text && isnan(cell.number);
}
