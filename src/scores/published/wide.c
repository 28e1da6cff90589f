/* The header of such a table is numbers, like its rows, so formats/csv/table.h could not find it. */
#include "scores/published/wide.h"

#include "base/text.h"
#include "formats/csv/split.h"
#include "formats/format.h"
#include "scores/published/heading.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_BYTES = 1 << 20, MOST_TITLE_LINES = 100, MOST_COLUMNS = 1024 };

#define NOWHERE SIZE_MAX
#define MODEL_WORDS "model models method name system architecture run"

typedef struct window_column {
    size_t place, status_place;
    et_heading heading;
} window_column;

typedef struct header {
    et_csv_dialect dialect;
    uint64_t line;
    et_span below;
    size_t model, stride, train_length; /* places in a row, or NOWHERE */
    bool has_corner; /* the cell over the models is empty or has a word for them, as no title or model does */
    bool splits_number; /* a cell starts with 0, as in 1,024 without quotes */
    size_t window_count;
    window_column windows[MOST_COLUMNS];
} header;

/* Finding the header. */

static void note_window(header *self, size_t place, et_heading heading)
{
    window_column *last = self->window_count ? &self->windows[self->window_count - 1] : NULL;
    if (!heading.is_status)
        self->windows[self->window_count++] = (window_column){place, NOWHERE, heading};
    else if (last && last->heading.window == heading.window && last->heading.stride == heading.stride)
        last->status_place = place;
}

static void note_name(header *self, size_t place, et_span cell)
{
    char name[ET_NAME_SIZE];
    et_format_into(name, sizeof name, "%.*s", ET_SHOW_SPAN(cell));
    if (et_is_one_of(name, MODEL_WORDS) && self->model == NOWHERE)
        self->model = place;
    else if (et_table_column_named(name) == ET_STRIDE_COLUMN)
        self->stride = place;
    else if (et_table_column_named(name) == ET_TRAINING_COLUMN)
        self->train_length = place;
}

static int take_header(void *context, const et_csv_row *row)
{
    header *self = context;
    /* A Markdown table's rows start with their delimiter. */
    size_t corner = self->dialect.delimiter == '|' && row->count > 1 && !row->cells[0].length;
    for (size_t place = corner; place < ET_MIN(row->count, MOST_COLUMNS); place++) {
        et_span cell = et_span_trim(row->cells[place]);
        et_heading heading;
        if (place > corner && et_parse_heading(cell, &heading))
            note_window(self, place, heading);
        else
            note_name(self, place, cell);
        self->splits_number |= cell.length == 3 && *cell.at == '0';
    }
    self->dialect.columns = row->count;
    self->has_corner = self->model != NOWHERE || !et_span_trim(row->cells[corner]).length;
    if (self->model == NOWHERE)
        self->model = corner;
    return 1;
}

/* The line as a header, with the delimiter that gives it the most windows. */
static void read_as_header(header *best, et_span line, char newline)
{
    best->window_count = 0;
    for (const char *delimiter = "\t;|, "; *delimiter; delimiter++) {
        header next = {.dialect = {.delimiter = *delimiter, .newline = newline},
                       .model = NOWHERE,
                       .stride = NOWHERE,
                       .train_length = NOWHERE};
        et_error ignored;
        et_csv_split(&(et_csv_splitter){.dialect = next.dialect, .handle = take_header, .context = &next},
                     line, &ignored);
        if (next.window_count > best->window_count)
            *best = next;
    }
}

/* It is the first line with several windows or a corner. But a title may list windows too, so a line with no
 * corner gives way to the next if that has one. */
static bool find_header(header *found, et_span text)
{
    char newline = et_find_newline(text.at, text.length);
    bool is_found = false;
    for (uint64_t line = 1; line <= MOST_TITLE_LINES && text.length; line++) {
        header next;
        et_span words = et_take_line(&text, newline);
        read_as_header(&next, words, newline);
        if (!next.window_count && is_found && !et_span_trim(words).length)
            continue;
        bool has_corner = next.window_count && next.has_corner && next.dialect.delimiter != ' ';
        if (has_corner || (!is_found && next.window_count > 1)) {
            *found = next;
            found->line = line;
            found->below = text;
        }
        if (has_corner || is_found)
            return true;
        is_found = next.window_count > 1;
    }
    return is_found;
}

static int check_header(const header *self, et_error *error)
{
    if (self->splits_number) {
        et_fail(error, "a window seems to be split at its comma");
        return et_remedy(error, "write 1024 or \"1,024\"");
    }
    for (const window_column *column = self->windows; column < self->windows + self->window_count; column++)
        for (const window_column *earlier = self->windows; earlier < column; earlier++)
            if (earlier->heading.window == column->heading.window &&
                earlier->heading.stride == column->heading.stride) {
                long long window = column->heading.window;
                et_fail(error, "two columns have the window %lld", window);
                return et_remedy(error, "head a column of sliding windows with its stride, as in %lld/1",
                                 window);
            }
    return 0;
}

/* Reading the rows. */

typedef struct reader {
    et_cell_reader cells;
    const header *header;
} reader;

static et_span cell_at(const et_csv_row *row, size_t place)
{
    return place < row->count ? et_span_trim(row->cells[place]) : (et_span){"", 0};
}

/* A heading within the table, a footnote or a Markdown rule has none. */
static bool has_figures(const header *columns, const et_csv_row *row)
{
    for (size_t i = 0; i < columns->window_count; i++) {
        et_span cell = cell_at(row, columns->windows[i].place);
        for (size_t at = 0; at < cell.length; at++)
            if (!strchr("-:", cell.at[at]))
                return true;
    }
    return false;
}

static bool repeats_header(const header *columns, const et_csv_row *row)
{
    for (const window_column *column = columns->windows; column < columns->windows + columns->window_count;
         column++) {
        et_heading heading;
        if (!et_parse_heading(cell_at(row, column->place), &heading) ||
            heading.window != column->heading.window)
            return false;
    }
    return true;
}

static int check_width(const reader *self, const et_csv_row *row)
{
    size_t count = row->count, columns = self->header->dialect.columns;
    while (count > columns && !cell_at(row, count - 1).length)
        count--;
    if (count <= columns && count > self->header->windows[self->header->window_count - 1].place)
        return 0;
    et_fail(self->cells.error, "the row has %zu cells and the header has %zu", count, columns);
    return et_remedy(self->cells.error,
                     "put a dash in each empty cell, and quotes around any that holds the delimiter");
}

/* A row's own stride is for the columns that give none. It is 0 for nonoverlapping windows. */
static int read_stride(const reader *self, const et_csv_row *row, int64_t *stride)
{
    et_span cell = cell_at(row, self->header->stride);
    *stride = 0;
    if (et_is_vacant(cell) || et_span_is_one_of(cell, "l window nonoverlapping non-overlapping"))
        return 0;
    return et_read_tokens(&self->cells, cell, ET_STRIDE_COLUMN, stride);
}

static int take_row(void *context, const et_csv_row *row)
{
    reader *self = context;
    const header *columns = self->header;
    if (!has_figures(columns, row) || repeats_header(columns, row))
        return 0;
    et_perplexity_row next = {.line = columns->line + row->line + 1};
    int64_t stride;
    if (check_width(self, row) || read_stride(self, row, &stride))
        return -1;
    if (et_read_tokens(&self->cells, cell_at(row, columns->train_length), ET_TRAINING_COLUMN,
                       &next.train_length))
        return -1;
    for (const window_column *column = columns->windows; column < columns->windows + columns->window_count;
         column++) {
        next.window = column->heading.window;
        next.stride = column->heading.stride ? column->heading.stride : stride;
        next.stride = next.stride ? next.stride : next.window;
        if (et_read_perplexity(&self->cells, cell_at(row, column->place), cell_at(row, column->status_place),
                               &next) ||
            et_add_perplexity(&self->cells, cell_at(row, columns->model), next))
            return -1;
    }
    return 0;
}

/* Plain windows are taken to be nonoverlapping, which a title or a heading within the table may belie. */
static int check_strides(const et_perplexities *rows, const char *text, et_error *error)
{
    for (size_t i = 0; i < rows->count; i++)
        if (rows->at[i].stride < rows->at[i].window)
            return 0;
    if (!et_find_in_any_case(text, "sliding"))
        return 0;
    et_fail(error, "the table speaks of sliding windows, but gives no stride");
    return et_remedy(error,
                     "add a column named stride, or head their columns as in 512/1; or remove the word");
}

static int read_table(const header *columns, const char *text, et_perplexities *rows, et_error *error)
{
    if (check_header(columns, error))
        return et_place(error, "line %" PRIu64, columns->line);
    reader self = {{.rows = rows, .error = error}, columns};
    et_csv_splitter splitter = {.dialect = columns->dialect, .handle = take_row, .context = &self};
    if (et_csv_split(&splitter, columns->below, error))
        return et_place(error, "line %" PRIu64, columns->line + splitter.line + 1);
    return check_strides(rows, text, error);
}

static int read_text(const et_bytes *text, et_perplexities *rows, et_error *error)
{
    header columns;
    if (!find_header(&columns, (et_span){text->at, text->count}))
        return 0;
    if (text->count > MOST_BYTES)
        return et_fail(error, "a table with a column for each window may have at most %d bytes", MOST_BYTES);
    return read_table(&columns, text->at, rows, error) ? -1 : 1;
}

int et_read_wide_table(const et_input *input, et_perplexities *rows, et_error *error)
{
    et_source *source = et_source_open(input, error);
    et_bytes text = {0};
    int status = source && et_source_read(source, &text, MOST_BYTES + 1, error) >= 0
                     ? read_text(&text, rows, error)
                     : -1;
    free(text.at);
    et_source_close(source);
    return status;
}
