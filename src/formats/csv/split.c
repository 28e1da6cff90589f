#include "formats/csv/split.h"

#include "base/system.h"
#include "formats/csv/index.h"
#include "formats/text.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_STRETCH = 256, LONGEST_STRETCH = 1 << 13 }; /* bytes indexed at a time */

typedef struct split {
    et_csv_splitter *splitter;
    et_csv_dialect dialect;
    et_error *error;
    et_span rest; /* starts at a row */
    ET_VECTOR(et_span) cells;

    et_csv_index index;
    et_offsets lines; /* where each indexed row starts, and the row after them */
    bool has_returns;

    struct csv_parser parser;
    et_bytes parsed; /* the text of cells that differ from the file's */
    bool row_is_parsed, lacks_memory;
} split;

static int make_room(split *s, size_t count)
{
    if (count > ET_CSV_MOST_COLUMNS)
        return et_fail(s->error, "a row has more fields than the limit of %d", ET_CSV_MOST_COLUMNS);
    return et_reserve(&s->cells, count) ? 0 : et_fail_memory(s->error);
}

static size_t drop_empty_cells(et_span *cells, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (cells[i].length)
            cells[kept++] = cells[i];
    return kept;
}

static bool is_blank(const et_span *cells, size_t count, bool starts_with_quote)
{
    /* pandas writes the NaN of a lone column as "". */
    if (count == 1)
        return !et_span_trim(cells[0]).length && !starts_with_quote;
    while (count && !cells[count - 1].length)
        count--;
    return !count;
}

static int deliver(split *s, size_t count, bool starts_with_quote)
{
    et_span *cells = s->cells.at;
    if (s->dialect.delimiter == ' ' && count != s->dialect.columns)
        count = drop_empty_cells(cells, count);
    if ((count <= 1 || !cells[0].length) && is_blank(cells, count, starts_with_quote))
        return 0;
    et_csv_row row = {cells, count, s->splitter->line};
    return s->splitter->handle(s->splitter->context, &row);
}

static void take_cell(void *text, size_t length, void *context)
{
    split *s = context;
    if (s->cells.count > ET_CSV_MOST_COLUMNS)
        return;
    if (!et_reserve(&s->parsed, s->parsed.count + length + ET_SLACK) ||
        !et_push(&s->cells, (et_span){NULL, length})) {
        s->lacks_memory = true;
        return;
    }
    if (length)
        memcpy(s->parsed.at + s->parsed.count, text, length);
    s->parsed.count += length;
}

static void take_row(int terminator, void *context)
{
    (void)terminator;
    ((split *)context)->row_is_parsed = true;
}

static int never(unsigned char c)
{
    (void)c;
    return 0;
}

static int is_space(unsigned char c)
{
    return c == ' ';
}

static int is_line_feed(unsigned char c)
{
    return c == '\n';
}

static int is_return(unsigned char c)
{
    return c == '\r';
}

static void start_parser(split *s)
{
    csv_init(&s->parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&s->parser, (unsigned char)s->dialect.delimiter);
    /* By default libcsv would trim the token " the". */
    csv_set_space_func(&s->parser, s->dialect.is_padded ? is_space : never);
    csv_set_term_func(&s->parser, s->dialect.newline == '\n' ? is_line_feed : is_return);
    csv_set_blk_size(&s->parser, 128 + s->rest.length / 64); /* by which a field's buffer grows */
}

static bool feed(split *s, const char *text, size_t size)
{
    return csv_parse(&s->parser, text, size, take_cell, take_row, s) == size;
}

/* Gives libcsv a line at a time, since it cannot be stopped or asked where it is, until it has a row. Returns
 * how many lines that took off text, or 0 if they are malformed. */
static uint32_t parse_row(split *s, et_span *text, et_span *last_line)
{
    s->cells.count = s->parsed.count = 0;
    s->row_is_parsed = false;
    bool is_inside_quotes = false;
    for (uint32_t lines = 1; text->length; lines++) {
        *last_line = et_take_line(text, s->dialect.newline);
        is_inside_quotes ^= et_count_byte(*last_line, '"') % 2;
        /* Inside quotes, a line's ending is part of the cell, and is passed on unchanged. */
        if (is_inside_quotes ? !feed(s, last_line->at, (size_t)(text->at - last_line->at))
                             : !feed(s, last_line->at, last_line->length) || !feed(s, &s->dialect.newline, 1))
            break;
        if (s->row_is_parsed)
            return lines;
    }
    s->lacks_memory |= csv_error(&s->parser) == CSV_ENOMEM;
    csv_fini(&s->parser, NULL, NULL, NULL);
    return 0;
}

static et_span take_bare_cell(et_span *line, char delimiter)
{
    if (delimiter == ' ')
        *line = et_span_trim(*line);
    return et_take_field(line, delimiter);
}

static size_t count_bare_cells(et_span line, char delimiter)
{
    size_t count = 0;
    for (; line.at; count++)
        take_bare_cell(&line, delimiter);
    return count;
}

static bool have_numbers_alike(et_span first, et_span last, char delimiter)
{
    bool has_number = false;
    while (first.at && last.at) {
        double value = 0;
        bool is_number = et_span_is_numeral(take_bare_cell(&first, delimiter));
        if (!et_span_number(take_bare_cell(&last, delimiter), 0, &value) && is_number)
            return false;
        has_number |= is_number;
    }
    return has_number && !first.at && !last.at;
}

/* A writer that never quotes makes one row of all the lines from one " token to the next. Those lines are
 * rows themselves, with numbers in the same columns. The first may be an unscored token's, so the second is
 * tried too. */
static bool is_several_rows(et_span lines, et_span last_line, et_csv_dialect dialect)
{
    if (dialect.columns && count_bare_cells(last_line, dialect.delimiter) != dialect.columns)
        return false;
    for (int tries = 0; tries < 2 && lines.length; tries++)
        if (have_numbers_alike(et_take_line(&lines, dialect.newline), last_line, dialect.delimiter))
            return true;
    return false;
}

static bool opens_a_quote(et_span line, char delimiter)
{
    const char opening[] = {delimiter, '"'};
    return (line.length && line.at[0] == '"') || et_find_bytes(line.at, line.length, opening, sizeof opening);
}

/* Reads a line whose quotes are not CSV's, unless they may be quoting that went wrong. */
static int split_bare_line(split *s, et_span line)
{
    if (s->dialect.delimiter != '\t' && s->dialect.delimiter != ' ' &&
        opens_a_quote(line, s->dialect.delimiter)) {
        et_fail(s->error, "a quote is not closed where its field ends");
        return et_remedy(s->error, "write the file with a CSV library, which saves the token \" as \"\"\"\"");
    }
    bool starts_with_quote = et_span_starts_with(line, "\"");
    size_t count = 0;
    for (; line.at; count++) {
        if (make_room(s, count + 1))
            return -1;
        et_span cell = et_take_field(&line, s->dialect.delimiter);
        s->cells.at[count] = et_span_unquote(count && s->dialect.is_padded ? et_unpad(cell) : cell);
    }
    return deliver(s, count, starts_with_quote);
}

static int deliver_parsed_row(split *s)
{
    if (make_room(s, s->cells.count))
        return -1;
    const char *at = s->parsed.at;
    for (size_t i = 0; i < s->cells.count; i++) {
        s->cells.at[i].at = at;
        at += s->cells.at[i].length;
    }
    return deliver(s, s->cells.count, s->rest.at[0] == '"');
}

/* Takes one row off s->rest, through libcsv. */
static int split_row(split *s)
{
    et_span after_line = s->rest;
    et_span after_row = s->rest;
    et_span line = et_take_line(&after_line, s->dialect.newline);
    et_span last_line = line;
    /* libcsv would trim more than the padding. */
    bool is_bare = s->dialect.is_padded && !memchr(line.at, '"', line.length);
    uint32_t lines = is_bare ? 0 : parse_row(s, &after_row, &last_line);
    if (s->lacks_memory)
        return et_fail_memory(s->error);
    et_span first_lines = {line.at, (size_t)(last_line.at - line.at)};
    is_bare = !lines || (lines > 1 && is_several_rows(first_lines, last_line, s->dialect));
    int status = is_bare ? split_bare_line(s, line) : deliver_parsed_row(s);
    if (status)
        return status;
    s->rest = is_bare ? after_line : after_row;
    s->splitter->line += is_bare ? 1 : lines;
    return 0;
}

/* Gives each indexed row its line, and ends the index at a row that may be several. */
static void number_rows(split *s)
{
    et_csv_index *index = &s->index;
    const uint32_t *newlines = index->newlines.at;
    const uint32_t *quoted = index->quoted_newlines.at;
    const uint32_t *quoted_end = quoted + index->quoted_newlines.count;
    uint32_t *lines = s->lines.at;
    uint32_t line = lines[0] = s->splitter->line;
    size_t rows = index->newlines.count;
    for (size_t row = 0; row < rows; row++) {
        uint32_t first_line = line;
        for (; quoted < quoted_end && *quoted < newlines[row]; quoted++)
            line++;
        lines[row + 1] = ++line;
        if (line == first_line + 1)
            continue;
        uint32_t start = (row ? newlines[row - 1] : index->separators.at[0]) + 1;
        uint32_t last = quoted[-1] + 1;
        if (is_several_rows((et_span){index->text.at + start, last - start},
                            et_drop_returns((et_span){index->text.at + last, newlines[row] - last}),
                            s->dialect)) {
            index->newlines.count = row;
            index->has_ended = true;
            return;
        }
    }
    index->quoted_newlines.count = (size_t)(quoted_end - quoted);
    memmove(index->quoted_newlines.at, quoted, index->quoted_newlines.count * sizeof *quoted);
    index->has_ended |= index->quoted_newlines.count > LONGEST_STRETCH; /* a quote that may never close */
}

/* How many rows, from the block's first and up to most, have every column. */
static size_t count_full_rows(const split *s, const et_csv_block *block, const uint32_t *newlines,
                              size_t most)
{
    size_t columns = s->dialect.columns;
    size_t indexed = (size_t)(s->index.separators.at + s->index.separators.count - block->ends);
    size_t rows = 0;
    most = ET_MIN(most, ET_MIN(indexed / columns, ET_CSV_BLOCK_ROWS));
    while (rows < most && block->ends[(rows + 1) * columns - 1] == newlines[rows])
        rows++;
    return rows;
}

/* Gives handle the block's first row, whatever its number of cells. */
static int deliver_first_row(split *s, et_csv_block *block, uint32_t newline)
{
    block->rows = block->columns = 1;
    while (block->ends[block->columns - 1] != newline)
        block->columns++;
    if (make_room(s, block->columns))
        return -1;
    for (size_t i = 0; i < block->columns; i++)
        et_csv_get_column(block, i, &s->cells.at[i]);
    return deliver(s, block->columns, block->text[(uint32_t)(block->ends[-1] + 1)] == '"');
}

/* Delivers the whole rows of the index, and leaves it what remains of the next. */
static int deliver_indexed_rows(split *s)
{
    et_csv_splitter *splitter = s->splitter;
    et_csv_index *index = &s->index;
    et_csv_block block = {.text = index->text.at,
                          .ends = index->separators.at + 1,
                          .lines = s->lines.at,
                          .scratch = s->parsed.at,
                          .has_quotes = index->has_quotes,
                          .has_returns = s->has_returns,
                          .is_padded = s->dialect.is_padded};
    bool has_blocks = splitter->handle_block && s->dialect.delimiter != ' ';
    size_t most = ET_CSV_BLOCK_ROWS;
    for (size_t row = 0; row < index->newlines.count;) {
        const uint32_t *newlines = index->newlines.at + row;
        block.columns = s->dialect.columns;
        block.rows =
            has_blocks ? count_full_rows(s, &block, newlines, ET_MIN(most, index->newlines.count - row)) : 0;
        int status = block.rows ? splitter->handle_block(splitter->context, &block) : 0;
        size_t taken = status > 0 ? (size_t)status : 1;
        if (status < 0 || (!status && (status = deliver_first_row(s, &block, *newlines))))
            return status;
        most = 8 * taken; /* a handler that takes few rows is offered few */
        row += taken;
        block.ends += taken * block.columns;
        block.lines += taken;
        splitter->line = *block.lines;
    }
    index->newlines.count = 0;
    index->separators.count -= (size_t)(block.ends - 1 - index->separators.at);
    memmove(index->separators.at, block.ends - 1, index->separators.count * sizeof *block.ends);
    return index->has_ended ? 0 : make_room(s, index->separators.count);
}

/* Takes rows off s->rest up to the first that libcsv must read. */
static int scan_rows(split *s)
{
    et_csv_index *index = &s->index;
    if (!et_csv_index_start(index, s->rest, s->dialect.delimiter, s->dialect.newline))
        return et_fail_memory(s->error);
    /* It starts small, since in some files few rows pass before libcsv is needed again. */
    for (size_t size = FIRST_STRETCH; !index->has_ended; size = ET_MIN(2 * size, LONGEST_STRETCH)) {
        uint32_t start = index->separators.at[0] + 1;
        if (!et_csv_index_extend(index, size) || !et_reserve(&s->lines, index->newlines.count + 1) ||
            !et_reserve(&s->parsed, index->scanned - start + ET_SLACK))
            return et_fail_memory(s->error);
        number_rows(s);
        int status = deliver_indexed_rows(s);
        if (status)
            return status;
    }
    uint32_t taken = index->separators.at[0] + 1;
    s->rest = (et_span){s->rest.at + taken, s->rest.length - taken};
    return 0;
}

int et_csv_split(et_csv_splitter *splitter, et_span text, et_error *error)
{
    split s = {.splitter = splitter, .dialect = splitter->dialect, .error = error, .rest = text};
    s.has_returns = memchr(text.at, '\r', text.length);
    s.index.stays_narrow = splitter->path == ET_CSV_NARROW_SCAN;
    start_parser(&s);
    splitter->line = 0;
    int status = 0;
    while (!status && s.rest.length) {
        if (splitter->path != ET_CSV_LIBCSV)
            status = scan_rows(&s);
        if (!status && s.rest.length)
            status = split_row(&s);
    }
    csv_free(&s.parser);
    free(s.parsed.at);
    free(s.cells.at);
    free(s.lines.at);
    et_csv_index_free(&s.index);
    return status;
}

size_t et_csv_whole_rows(const void *context, const char *text, size_t size)
{
    const char *newline = &((const et_csv_dialect *)context)->newline;
    size_t lines = et_whole_lines(newline, text, size);
    size_t rows = lines;
    bool is_inside = et_count_byte((et_span){text, rows}, '"') % 2;
    while (rows && (is_inside || text[rows - 1] != *newline))
        is_inside ^= text[--rows] == '"';
    /* A quote that stays open this long is text, or an error that the split will place. */
    return !rows && size > ET_CSV_LONGEST_ROW ? lines : rows;
}
