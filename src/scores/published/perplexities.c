#include "scores/published/perplexities.h"

#include "formats/csv/table.h"
#include "scores/published/wide.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PIECE_CELLS = 1 << 13 };

typedef struct reader {
    et_csv_table table;
    size_t place[ET_OTHER_COLUMN]; /* SIZE_MAX for a column that is absent */
    uint64_t lines;                /* before the piece being split */
    et_cell_reader cells;
    et_error *error;
} reader;

static bool is_column(const char *name, const void *unused)
{
    (void)unused;
    return et_table_column_named(name) != ET_OTHER_COLUMN;
}

/* A wide table may have "perplexity" in its corner, but nowhere else. */
static bool is_long(const et_csv_table *table)
{
    size_t telling = 0;
    for (size_t i = 0; i < table->names.count; i++) {
        et_table_column column = et_table_column_named(table->names.at[i]);
        if (column == ET_PPL_COLUMN && i)
            return true;
        telling += column == ET_PPL_COLUMN || column == ET_WINDOW_COLUMN || column == ET_STRIDE_COLUMN;
    }
    return telling > 1;
}

static int find_columns(reader *self)
{
    for (et_table_column column = 0; column < ET_OTHER_COLUMN; column++) {
        self->place[column] = SIZE_MAX;
        for (size_t i = 0; i < self->table.names.count; i++) {
            if (et_table_column_named(self->table.names.at[i]) != column)
                continue;
            if (self->place[column] != SIZE_MAX) {
                et_fail(self->error, "two columns give %s", et_table_column_names[column]);
                return et_remedy(self->error, "rename or remove one");
            }
            self->place[column] = i;
        }
        if (self->place[column] == SIZE_MAX && column != ET_TRAINING_COLUMN) {
            et_fail(self->error, "no column is named %s", et_table_column_names[column]);
            return et_remedy(self->error, "the header should be model,train_length,window,stride,ppl; or for "
                                          "perplexities with a column for each window, model,512,1024");
        }
    }
    return 0;
}

static et_span cell_of(const reader *self, const et_csv_row *row, et_table_column column)
{
    return self->place[column] == SIZE_MAX ? (et_span){"", 0} : et_span_trim(row->cells[self->place[column]]);
}

static int read_length(const reader *self, const et_csv_row *row, et_table_column column, int64_t *length)
{
    return et_read_tokens(&self->cells, cell_of(self, row, column), column, length);
}

static bool is_blank(const et_csv_row *row)
{
    size_t i = 0;
    while (i < row->count && !et_span_trim(row->cells[i]).length)
        i++;
    return i == row->count;
}

static int take_row(void *context, const et_csv_row *row)
{
    reader *self = context;
    int kind = is_blank(row) ? 0 : et_csv_check_row(&self->table, row, self->error);
    if (kind <= 0)
        return kind;
    et_perplexity_row next = {.line = self->lines + row->line + 1};
    if (et_read_perplexity(&self->cells, cell_of(self, row, ET_PPL_COLUMN), (et_span){"", 0}, &next))
        return -1;
    if (read_length(self, row, ET_WINDOW_COLUMN, &next.window) ||
        read_length(self, row, ET_STRIDE_COLUMN, &next.stride))
        return -1;
    if (read_length(self, row, ET_TRAINING_COLUMN, &next.train_length))
        return -1;
    return et_add_perplexity(&self->cells, cell_of(self, row, ET_MODEL_COLUMN), next);
}

static int read_rows(reader *self)
{
    et_piece piece = {0};
    int status = 0;
    self->lines = self->table.lines_before;
    while (!status && (status = et_text_cut(&self->table, PIECE_CELLS, &piece, self->error)) > 0) {
        et_csv_splitter splitter = {.dialect = self->table.dialect, .handle = take_row, .context = self};
        status = et_csv_split(&splitter, et_piece_text(&piece), self->error);
        self->lines += splitter.line;
        if (status)
            et_place(self->error, "line %" PRIu64, self->lines + 1);
    }
    et_piece_free(&piece);
    return status;
}

/* A file that is in neither layout gets the error of the long one. */
static int read_either_layout(reader *self, const et_input *input)
{
    int status = et_csv_open(&self->table, input, is_column, NULL, self->error);
    if (status || !is_long(&self->table)) {
        int wide = et_read_wide_table(input, self->cells.rows, self->error);
        if (wide || status)
            return wide > 0 ? 0 : -1;
    }
    return find_columns(self) ? -1 : read_rows(self);
}

int et_perplexities_read(const et_input *input, et_perplexities *rows, et_error *error)
{
    reader self = {.cells = {.rows = rows, .error = error}, .error = error};
    int status = read_either_layout(&self, input);
    et_csv_close(&self.table);
    return status;
}

void et_perplexities_free(et_perplexities *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free(rows->at[i].model);
    free(rows->at);
}
