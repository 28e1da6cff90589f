#include "formats/csv/table.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { SAMPLE_CELLS = 1 << 13, MOST_TITLE_LINES = 1000 };

/* What tells a header from a title or data. */
typedef struct shape {
    size_t count;
    size_t filled;     /* the count without the empty cells at the end */
    uint64_t numerals; /* a bit for each column, modulo 64, that holds a number */
    bool is_known;     /* some cell is a known name */
    bool starts_as_index;
} shape;

/* How likely a line is to be the header. A line that "fits" has as many cells as the data below it. */
typedef enum rank { NO_ROW, ANY_ROW, FITS, KNOWN, KNOWN_IN_WORDS, KNOWN_AND_FITS } rank;

typedef struct candidate {
    rank rank;
    et_csv_dialect dialect;
    uint64_t line;
    et_span text, above, below;
    shape shape, first_row;
    bool has_row_names; /* R's write.table and pandas' to_string give them no name */
} candidate;

typedef struct search {
    et_csv_knows_name *knows;
    const void *context;
    shape *shape;
} search;

/* numpy.savetxt writes its header as a comment. */
static et_span uncomment(et_span line)
{
    return et_span_starts_with(line, "# ") ? (et_span){line.at + 2, line.length - 2} : line;
}

static bool is_known_name(const search *s, et_span cell)
{
    char name[ET_NAME_SIZE];
    cell = et_span_trim(cell);
    if (!cell.length || cell.length >= sizeof name)
        return false;
    memcpy(name, cell.at, cell.length);
    name[cell.length] = '\0';
    return s->knows(name, s->context);
}

static int take_shape(void *context, const et_csv_row *row)
{
    const search *s = context;
    shape *found = s->shape;
    found->count = row->count;
    found->starts_as_index = et_span_is_one_of(row->cells[0], "0 1");
    for (size_t i = 0; i < row->count; i++) {
        if (et_span_trim(row->cells[i]).length)
            found->filled = i + 1;
        found->numerals |= (uint64_t)et_span_is_numeral(row->cells[i]) << i % 64;
        found->is_known = found->is_known || is_known_name(s, row->cells[i]);
    }
    return 1;
}

/* The shape of the first row of text. It is all zero if there is none, or if it is malformed. */
static shape find_shape(search s, et_csv_dialect dialect, et_span text)
{
    shape found = {0};
    s.shape = &found;
    et_error ignored;
    et_csv_split(&(et_csv_splitter){.dialect = dialect, .handle = take_shape, .context = &s}, text, &ignored);
    return found;
}

/* The first row may hold no number: its token is often unscored. */
static bool has_numeral_below(search s, const candidate *c)
{
    et_span rest = c->below;
    if (c->first_row.numerals || !rest.length)
        return c->first_row.numerals;
    et_take_line(&rest, c->dialect.newline);
    return !c->first_row.is_known && find_shape(s, c->dialect, rest).numerals;
}

static bool is_padded(et_span line, char delimiter)
{
    size_t padded = 0;
    for (et_take_field(&line, delimiter); line.length; padded++)
        if (!et_span_starts_with(et_take_field(&line, delimiter), " "))
            return false;
    return padded && delimiter != ' ';
}

static void rank_candidate(search s, candidate *c, bool is_first)
{
    char delimiter = c->dialect.delimiter;

    c->dialect.is_padded = is_padded(c->text, delimiter);
    c->shape = find_shape(s, c->dialect, c->text);
    if (!c->shape.count)
        return;
    c->dialect.columns = c->shape.count;
    c->first_row = find_shape(s, c->dialect, c->below);
    /* Between commas, one cell too many is more often a decimal comma, so there R's quotes must show. */
    bool starts_with_name =
        et_span_starts_with(c->below, "\"") || (delimiter != ',' && c->first_row.starts_as_index);
    c->has_row_names = c->first_row.count == c->shape.count + 1 && c->first_row.filled > c->shape.count &&
                       starts_with_name &&
                       et_span_starts_with(c->text, "\"") == et_span_starts_with(c->below, "\"");
    bool fits =
        c->has_row_names || (c->first_row.count >= c->shape.filled && c->first_row.filled <= c->shape.count);
    fits = fits && !c->shape.numerals && has_numeral_below(s, c);

    if (c->shape.is_known && fits)
        c->rank = delimiter == ' ' ? KNOWN_IN_WORDS : KNOWN_AND_FITS;
    else if (c->shape.is_known && (is_first || !c->shape.numerals) && delimiter != ' ')
        c->rank = KNOWN;
    else if (fits && c->shape.count > 1)
        c->rank = FITS;
    else if (delimiter != ' ')
        c->rank = ANY_ROW;
}

static bool is_better(const candidate *c, const candidate *best)
{
    if (c->rank != best->rank)
        return c->rank > best->rank;
    return c->rank != NO_ROW && (c->rank == KNOWN || c->line == best->line) &&
           c->shape.count > best->shape.count;
}

static candidate find_header(search s, et_span text)
{
    char delimiters[] = "\t;,| ";
    candidate best = {.rank = NO_ROW};
    candidate next = {.dialect.newline = et_find_newline(text.at, text.length), .below = text};
    et_span line = {text.at, 0};
    for (; next.line < MOST_TITLE_LINES && next.below.length && best.rank != KNOWN_AND_FITS; next.line++) {
        next.above = line;
        line = et_take_line(&next.below, next.dialect.newline);
        next.text = uncomment(line);
        if (line.length == strlen("sep=;") && et_span_starts_with(line, "sep=") && line.at[4] != '"') {
            delimiters[0] = line.at[4];
            delimiters[1] = '\0';
            continue;
        }
        bool is_first = best.rank == NO_ROW;
        for (const char *delimiter = delimiters; *delimiter; delimiter++) {
            candidate c = next;
            c.dialect.delimiter = *delimiter;
            rank_candidate(s, &c, is_first);
            if (is_better(&c, &best))
                best = c;
        }
    }
    return best;
}

/* Passing over such a line as a title would lose data. */
static bool has_data_above(search s, const candidate *header)
{
    if (et_span_starts_with(header->above, "#") || !header->first_row.numerals)
        return false;
    shape above = find_shape(s, header->dialect, header->above);
    return above.count == header->first_row.count && !(header->first_row.numerals & ~above.numerals);
}

static bool add_name(et_csv_table *table, et_span name)
{
    name = et_span_trim(name);
    char *copy = strndup(name.at, name.length);
    if (copy && et_push(&table->names, copy))
        return true;
    free(copy);
    return false;
}

static int take_names(void *context, const et_csv_row *row)
{
    et_csv_table *table = context;
    size_t filled = row->count;
    while (filled > 1 && !et_span_trim(row->cells[filled - 1]).length)
        filled--;
    for (size_t i = 0; i < filled; i++)
        if (!add_name(table, row->cells[i]))
            return -1;
    return 0;
}

/* Leaves some rows to the next piece, so that a file's last row can be judged beside those before it. */
static size_t most_whole_rows(const void *dialect, const char *text, size_t size)
{
    size_t whole = et_csv_whole_rows(dialect, text, size - size / 128);
    return whole ? whole : et_csv_whole_rows(dialect, text, size);
}

static int adopt_header(et_csv_table *table, const candidate *header, et_error *error)
{
    table->dialect = header->dialect;
    table->dialect.columns = header->shape.count + header->has_row_names;
    table->lines_before = header->line + 1;
    table->sample = header->below;
    et_csv_splitter splitter = {.dialect = table->dialect, .handle = take_names, .context = table};
    if ((header->has_row_names && !add_name(table, (et_span){"", 0})) ||
        et_csv_split(&splitter, header->text, error) ||
        !et_source_unread(table->text.source, header->below.at, header->below.length))
        return et_fail_memory(error);
    table->text.cutter =
        (et_cutter){most_whole_rows, &table->dialect, "row", .longest_unit = ET_CSV_LONGEST_ROW};
    return 0;
}

static size_t whole_lines_of_any_kind(const void *context, const char *text, size_t size)
{
    (void)context;
    char newline = et_find_newline(text, size);
    return et_whole_lines(&newline, text, size);
}

static int read_start(et_csv_table *table, et_error *error)
{
    table->text.cutter =
        (et_cutter){whole_lines_of_any_kind, NULL, "row", .longest_unit = ET_CSV_LONGEST_ROW};
    et_piece piece = {0};
    int status = et_text_cut(table, SAMPLE_CELLS, &piece, error);
    table->start = piece.bytes;
    if (status < 0)
        return -1;
    const char *text = table->start.at;
    size_t size = table->start.count;
    if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2) ||
                      (size >= 4 && !text[0] != !text[1] && !text[0] == !text[2] && !text[1] == !text[3]))) {
        et_fail(error, "the file is UTF-16 text");
        return et_remedy(error, "save it as UTF-8 (\"CSV UTF-8\" in Excel), or run iconv -f UTF-16 -t UTF-8");
    }
    return 0;
}

int et_csv_open(et_csv_table *table, const et_input *input, et_csv_knows_name *knows, const void *context,
                et_error *error)
{
    *table = (et_csv_table){.text.source = et_source_open(input, error)};
    if (!table->text.source || read_start(table, error))
        return -1;
    search s = {knows, context, NULL};
    et_span text = {table->start.at, table->start.count};
    if (!et_span_trim(text).length)
        return et_fail(error, "the file is empty, so it has no scores");
    candidate header = find_header(s, text);
    if (header.rank < KNOWN && memchr(text.at, '\0', text.length))
        return et_fail(error, "the file is binary, and in no format that earlytok reads");
    if (header.rank == NO_ROW || (header.rank < KNOWN && header.text.length > ET_CSV_MOST_COLUMNS))
        return et_fail(error, "the file has no header, or one with more fields than the limit of %d",
                       ET_CSV_MOST_COLUMNS);
    if (header.rank >= KNOWN && has_data_above(s, &header)) {
        et_fail(error, "the line above the header looks like data");
        et_place(error, "line %" PRIu64, header.line);
        return et_remedy(error, "move the header to the top, or start the line with # if it is a title");
    }
    return adopt_header(table, &header, error);
}

static bool repeats_header(const et_csv_table *table, const et_csv_row *row)
{
    size_t column = table->names.count > row->count; /* past R's row names */
    if (row->count + column < table->names.count)
        return false;
    for (const et_span *cell = row->cells; column < table->names.count; column++, cell++) {
        const char *name = table->names.at[column];
        et_span text = et_span_trim(uncomment(*cell));
        if (text.length != strlen(name) || strncasecmp(text.at, name, text.length) != 0)
            return false;
    }
    return true;
}

static bool is_comment(const et_csv_row *row, size_t columns)
{
    et_span first = row->cells[0];
    if (row->count == 1)
        return et_span_is_comment(first);
    return row->count != columns && et_span_starts_with(first, "# ");
}

int et_csv_check_row(const et_csv_table *table, const et_csv_row *row, et_error *error)
{
    size_t columns = table->dialect.columns;
    if (repeats_header(table, row) || is_comment(row, columns))
        return 0;
    size_t count = row->count;
    while (count > columns && !et_span_trim(row->cells[count - 1]).length)
        count--;
    if (count >= table->names.count && count <= columns)
        return 1;
    et_fail(error, "the row has %zu field%s and the header has %zu", count, count == 1 ? "" : "s", columns);
    if (count < columns)
        return et_remedy(error, "the file may be cut short, or a token with a line end may lack quotes");
    return et_remedy(error, "put quotes around any token or number that holds the delimiter");
}

void et_csv_close(et_csv_table *table)
{
    for (size_t i = 0; i < table->names.count; i++)
        free(table->names.at[i]);
    free((void *)table->names.at);
    free(table->start.at);
    et_source_close(table->text.source);
}
