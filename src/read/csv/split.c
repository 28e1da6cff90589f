#include "read/csv/split.h"

#include "core/kernels.h"
#include "read/source.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SSE2__) && !defined(ET_PORTABLE)
#include <emmintrin.h>
#endif

enum { BLOCK = 64 };

typedef struct split {
    et_csv_splitter *splitter;
    et_csv_dialect dialect;
    et_error *error;
    et_span rest; /* starts at a row */
    ET_VECTOR(et_span) cells;

    struct csv_parser parser;
    et_bytes parsed; /* the text of the cells that libcsv gave, end to end */
    bool row_is_parsed, lacks_memory;
} split;

static int make_room(split *s, size_t count)
{
    if (count > ET_CSV_MOST_COLUMNS + 1 + BLOCK)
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

static bool is_blank(const split *s, const et_span *cells, size_t count)
{
    /* pandas writes the NaN of a lone column as "". */
    if (count == 1)
        return !et_span_trim(cells[0]).length && s->rest.at[0] != '"';
    while (count && !cells[count - 1].length)
        count--;
    return !count;
}

static inline int deliver(split *s, size_t count)
{
    et_span *cells = s->cells.at;
    if (s->dialect.delimiter == ' ')
        count = drop_empty_cells(cells, count);
    if ((count <= 1 || !cells[0].length) && is_blank(s, cells, count))
        return 0;
    et_csv_row row = {cells, count, s->splitter->line};
    return s->splitter->handle(s->splitter->context, &row);
}

static void unpad(et_span *cells, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (cells[i].length && cells[i].at[0] == ' ')
            cells[i] = (et_span){cells[i].at + 1, cells[i].length - 1};
}

/* Bit i says whether block[i] is byte. */
static inline uint64_t find_byte(const char *block, char byte)
{
    uint64_t bits = 0;
#if defined(__SSE2__) && !defined(ET_PORTABLE)
    for (int i = 0; i < BLOCK; i += 16) {
        __m128i matches = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(block + i)), _mm_set1_epi8(byte));
        bits |= (uint64_t)_mm_movemask_epi8(matches) << i;
    }
#else
    unsigned char matches[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        matches[i] = (unsigned char)((block[i] == byte) << i % 8);
    for (int i = 0; i < BLOCK; i += 8) {
        uint64_t word;
        memcpy(&word, matches + i, sizeof word);
        bits |= word * UINT64_C(0x0101010101010101) >> 56 << i; /* the sum of the eight bytes */
    }
#endif
    return bits;
}

/* What the last byte of one block passes to the first of the next. */
typedef struct carry {
    uint64_t inside; /* all ones or 0 */
    uint64_t separator, closing, closing_return;
} carry;

typedef struct marks {
    uint64_t separators, newlines;
    bool has_quotes;
    bool is_last; /* the separators stop short of something that only libcsv can read */
} marks;

static inline marks mark_block(const char *block, et_csv_dialect dialect, carry *last)
{
    marks found = {.newlines = find_byte(block, dialect.newline)};
    found.separators = find_byte(block, dialect.delimiter) | found.newlines;
    uint64_t quotes = find_byte(block, '"');
    found.has_quotes = quotes | last->inside | last->closing | last->closing_return;
    if (!found.has_quotes) {
        last->separator = found.separators >> 63;
        return found;
    }
    uint64_t inside = quotes; /* from each opening quote to just before its closing one */
    for (int shift = 1; shift < BLOCK; shift *= 2)
        inside ^= inside << shift;
    inside ^= last->inside;
    found.separators &= ~inside;

    uint64_t closing = quotes & ~inside;
    uint64_t after_closing = closing << 1 | last->closing;
    uint64_t closing_returns = after_closing & find_byte(block, '\r') & ~found.newlines;
    uint64_t irregular = (quotes & inside & ~(found.separators << 1 | last->separator)) |
                         (after_closing & ~(found.separators | closing_returns)) |
                         ((closing_returns << 1 | last->closing_return) & ~found.newlines) |
                         (found.newlines & inside);
    *last = (carry){-(inside >> 63), found.separators >> 63, closing >> 63, closing_returns >> 63};
    found.is_last = irregular;
    found.separators &= (irregular & -irregular) - 1;
    return found;
}

static inline int end_scanned_row(split *s, size_t count, bool has_quotes)
{
    et_span *cells = s->cells.at;
    et_span *last = &cells[count - 1];
    while (last->length && last->at[last->length - 1] == '\r')
        last->length--;
    if (s->dialect.is_padded)
        unpad(cells, count);
    for (size_t i = 0; has_quotes && i < count; i++)
        cells[i] = et_span_unquote(cells[i]);
    return deliver(s, count);
}

/* Takes rows off s->rest up to the first that libcsv must read. */
static int scan_rows(split *s)
{
    const char *text = s->rest.at;
    size_t size = s->rest.length;
    size_t start = 0;
    size_t count = 0;
    bool has_quotes = false;
    carry last = {.separator = 1};
    for (size_t offset = 0; offset < size; offset += BLOCK) {
        char tail[BLOCK];
        const char *block = text + offset;
        if (size - offset < BLOCK)
            block = memcpy(memset(tail, 0, BLOCK), block, size - offset);
        if (count + BLOCK > s->cells.capacity && make_room(s, count + BLOCK))
            return -1;
        et_span *cells = s->cells.at;
        marks found = mark_block(block, s->dialect, &last);
        has_quotes |= found.has_quotes;
        for (uint64_t bits = found.separators; bits; bits &= bits - 1) {
            unsigned bit = (unsigned)__builtin_ctzll(bits);
            cells[count++] = (et_span){text + start, offset + bit - start};
            start = offset + bit + 1;
            if (!(found.newlines >> bit & 1))
                continue;
            int status = end_scanned_row(s, count, has_quotes);
            if (status)
                return status;
            s->rest = (et_span){text + start, size - start};
            s->splitter->line++;
            count = 0;
            has_quotes = found.has_quotes;
        }
        if (found.is_last)
            break;
    }
    return 0;
}

ET_VECTORISED static bool has_odd_quotes(const char *text, size_t size)
{
    unsigned char odd = 0;
    for (size_t i = 0; i < size; i++)
        odd ^= text[i] == '"';
    return odd;
}

static void take_cell(void *text, size_t length, void *context)
{
    split *s = context;
    if (s->cells.count > ET_CSV_MOST_COLUMNS + 1 + BLOCK)
        return;
    if (!et_reserve(&s->parsed, s->parsed.count + length + 1) ||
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
    csv_set_blk_size(&s->parser, 1 << 16);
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
        is_inside_quotes ^= has_odd_quotes(last_line->at, last_line->length);
        /* There a line's ending belongs to the cell, as it stands. */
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

/* A writer that never quotes makes one row of all the lines from one " token to the next. The lines of such a
 * row are rows themselves, with numbers in the same columns. */
static bool are_both_rows(et_span first, et_span last, et_csv_dialect dialect)
{
    size_t columns = 0;
    bool has_number = false;
    for (; first.at && last.at; columns++) {
        double value = 0;
        bool is_number = et_span_is_numeral(et_take_field(&first, dialect.delimiter));
        if (!et_span_number(et_take_field(&last, dialect.delimiter), 0, &value) && is_number)
            return false;
        has_number |= is_number;
    }
    return has_number && !first.at && !last.at && (!dialect.columns || columns == dialect.columns);
}

static bool opens_a_quote(et_span line, char delimiter)
{
    const char opening[] = {delimiter, '"'};
    return (line.length && line.at[0] == '"') || memmem(line.at, line.length, opening, sizeof opening);
}

/* Reads a line whose quotes are not CSV's, unless they may be quoting that went wrong. */
static int split_bare_line(split *s, et_span line)
{
    if (s->dialect.delimiter != '\t' && s->dialect.delimiter != ' ' &&
        opens_a_quote(line, s->dialect.delimiter)) {
        et_fail(s->error, "a quote is not closed where its field ends");
        return et_remedy(s->error, "write the file with a CSV library, which saves the token \" as \"\"\"\"");
    }
    size_t count = 0;
    while (line.at) {
        if (make_room(s, count + 1))
            return -1;
        s->cells.at[count++] = et_take_field(&line, s->dialect.delimiter);
    }
    return end_scanned_row(s, count, true);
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
    return deliver(s, s->cells.count);
}

/* Takes one row off s->rest. */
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
    et_span after_second = after_line;
    is_bare =
        !lines || (lines > 1 && are_both_rows(line, last_line, s->dialect)) ||
        (lines > 2 && are_both_rows(et_take_line(&after_second, s->dialect.newline), last_line, s->dialect));
    int status = is_bare ? split_bare_line(s, line) : deliver_parsed_row(s);
    if (status)
        return status;
    s->rest = is_bare ? after_line : after_row;
    s->splitter->line += is_bare ? 1 : lines;
    return 0;
}

int et_csv_split(et_csv_splitter *splitter, et_span text, et_error *error)
{
    split s = {.splitter = splitter, .dialect = splitter->dialect, .error = error, .rest = text};
    start_parser(&s);
    splitter->line = 0;
    int status = 0;
    while (!status && s.rest.length) {
        if (!splitter->never_scans)
            status = scan_rows(&s);
        if (!status && s.rest.length)
            status = split_row(&s);
    }
    csv_free(&s.parser);
    free(s.parsed.at);
    free(s.cells.at);
    return status;
}

size_t et_csv_whole_rows(const void *context, const char *text, size_t size)
{
    const char *newline = &((const et_csv_dialect *)context)->newline;
    size_t lines = et_whole_lines(newline, text, size);
    size_t rows = lines;
    for (bool is_inside = has_odd_quotes(text, rows); is_inside;) {
        size_t fewer = et_whole_lines(newline, text, rows - 1);
        is_inside ^= has_odd_quotes(text + fewer, rows - fewer);
        rows = fewer;
    }
    /* A quote that stays open this long is text, or an error that the split will place. */
    return !rows && size > ET_CSV_LONGEST_ROW ? lines : rows;
}
