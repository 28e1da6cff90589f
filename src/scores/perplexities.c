#include "scores/perplexities.h"

#include "formats/csv/table.h"
#include "scores/choice.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MODEL, WINDOW, STRIDE, PPL, TRAIN_LENGTH, COLUMNS, MOST_ROWS = 1000000, PIECE_CELLS = 1 << 13 };

static const char *const column_names[COLUMNS] = {"model", "window", "stride", "ppl", "train_length"};

typedef struct reader {
    et_csv_table table;
    size_t place[COLUMNS]; /* SIZE_MAX for a column that is absent */
    char point;            /* the decimal mark, once a perplexity has shown it */
    uint64_t lines;        /* before the piece being split */
    et_perplexities *rows;
    et_error *error;
} reader;

static size_t column_named(const char *name)
{
    static const char *const spellings[COLUMNS] = {"model", "window", "stride", "ppl perplexity",
                                                   "trainlength traininglength"};
    size_t column = 0;
    while (column < COLUMNS && !et_is_among(name, spellings[column]))
        column++;
    return column;
}

static bool is_column(const char *name, const void *unused)
{
    (void)unused;
    return column_named(name) < COLUMNS;
}

static int find_columns(reader *self)
{
    for (size_t column = 0; column < COLUMNS; column++) {
        self->place[column] = SIZE_MAX;
        for (size_t i = 0; i < self->table.names.count; i++) {
            if (column_named(self->table.names.at[i]) != column)
                continue;
            if (self->place[column] != SIZE_MAX) {
                et_fail(self->error, "two columns give %s", column_names[column]);
                return et_remedy(self->error, "rename or remove one");
            }
            self->place[column] = i;
        }
        if (self->place[column] == SIZE_MAX && column != TRAIN_LENGTH) {
            et_fail(self->error, "no column is named %s", column_names[column]);
            return et_remedy(self->error, "the header should be model,train_length,window,stride,ppl");
        }
    }
    return 0;
}

static et_span cell_of(const reader *self, const et_csv_row *row, size_t column)
{
    return self->place[column] == SIZE_MAX ? (et_span){"", 0} : et_span_trim(row->cells[self->place[column]]);
}

static int refuse_cell(const reader *self, et_span cell, size_t column, const char *remedy)
{
    et_fail(self->error, "'%.*s' is not a valid %s", ET_SHOW_SPAN(cell), column_names[column]);
    return et_remedy(self->error, "%s", remedy);
}

static int read_length(const reader *self, const et_csv_row *row, size_t column, int64_t *value)
{
    et_span cell = cell_of(self, row, column);
    double number = 0;
    if (column == TRAIN_LENGTH && et_span_number(cell, '.', &number) && isnan(number))
        return 0;
    if (et_span_whole_number(cell, self->point ? self->point : '.', value) && *value >= 1 &&
        *value <= ET_MOST_CELLS)
        return 0;
    return refuse_cell(
        self, cell, column,
        "give a whole number of tokens; nonoverlapping rows have a stride equal to the window");
}

static int read_ppl(reader *self, const et_csv_row *row, double *ppl)
{
    et_span cell = cell_of(self, row, PPL);
    *ppl = NAN;
    if (et_span_is_one_of(cell, "- -- \xe2\x80\x93 \xe2\x80\x94 oom n/a"))
        return 0;
    if (!self->point)
        self->point = et_span_point(cell);
    if (et_span_number(cell, self->point, ppl) && !(*ppl < 1) && !isinf(*ppl))
        return 0;
    return refuse_cell(self, cell, PPL, "give a perplexity of 1 or more, or leave the cell empty");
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
    if (self->rows->count == MOST_ROWS)
        return et_fail(self->error, "the table has more than %d rows", MOST_ROWS);
    et_perplexity_row next = {.line = self->lines + row->line + 1};
    if (read_ppl(self, row, &next.ppl) || read_length(self, row, WINDOW, &next.window) ||
        read_length(self, row, STRIDE, &next.stride) ||
        read_length(self, row, TRAIN_LENGTH, &next.train_length))
        return -1;
    et_span model = cell_of(self, row, MODEL);
    if (!model.length)
        return refuse_cell(self, model, MODEL, "name the model in every row");
    next.model = strndup(model.at, model.length);
    if (next.model && et_push(self->rows, next))
        return 0;
    free(next.model);
    return et_fail_memory(self->error);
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

int et_perplexities_read(const et_input *input, et_perplexities *rows, et_error *error)
{
    reader self = {.rows = rows, .error = error};
    int status = et_csv_open(&self.table, input, is_column, NULL, error);
    if (!status)
        status = find_columns(&self);
    if (!status)
        status = read_rows(&self);
    et_csv_close(&self.table);
    return status;
}

void et_perplexities_free(et_perplexities *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free(rows->at[i].model);
    free(rows->at);
}
