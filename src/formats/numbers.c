/* Bare numbers: one a line, which makes a table, or a list a line. */
#include "base/number.h"
#include "formats/fixed.h"
#include "formats/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_BYTES = 1 << 16,
    LONGEST_NUMBER = 1 << 20,
    LINES_AT_ONCE = 256,
    WIDEST_TABLE = 16, /* that is looked for among files with no header */
    ROWS_THAT_CONVINCE = 8
};

typedef struct style {
    char newline, point;
} style;

typedef struct numbers_reader {
    et_text_file text;
    et_fixed_columns columns;
    style style;
    bool has_lists;
    bool is_inside_line; /* where the last piece ended */
} numbers_reader;

/* Two of these in a row enclose an empty field, which two spaces do not. */
static bool is_delimiter(char c, style s)
{
    return c == '\t' || c == ';' || (c == ',' && s.point != ',');
}

static bool is_separator(char c, style s)
{
    return c == ' ' || c == '\r' || is_delimiter(c, s);
}

typedef struct item {
    double value;
    size_t delimiters; /* between it and the last */
    et_span text;
} item;

/* Takes a number off line: 1, or 0 at the line's end, or -1 at anything else. */
static inline int next_item(et_span *line, style s, item *found)
{
    const char *at = line->at;
    const char *end = at + line->length;
    for (found->delimiters = 0; at < end && is_separator(*at, s); at++)
        found->delimiters += is_delimiter(*at, s);
    if (at == end)
        return 0;
    const char *stop = et_parse_number(at, end, s.point, &found->value);
    bool is_plain = stop && (stop == end || is_separator(*stop, s));
    for (stop = is_plain ? stop : at; stop < end && !is_separator(*stop, s);)
        stop++;
    found->text = (et_span){at, (size_t)(stop - at)};
    *line = (et_span){stop, (size_t)(end - stop)};
    return is_plain || et_span_number(et_span_unquote(found->text), 0, &found->value) ? 1 : -1;
}

static bool holds_no_numbers(et_span line)
{
    line = et_span_trim(line);
    size_t delimiters = 0;
    while (delimiters < line.length && (line.at[delimiters] == ',' || line.at[delimiters] == ';'))
        delimiters++;
    return delimiters == line.length || et_span_is_comment(line) || et_span_starts_with(line, "sep=");
}

/* Takes lines off text up to the first that is not blank or a comment. Its length is 0 if there is none. */
static et_span next_data_line(et_span *text, char newline)
{
    while (text->length) {
        et_span line = et_take_line(text, newline);
        if (!holds_no_numbers(line))
            return line;
    }
    return *text;
}

/* Whether a comment is the header that numpy.savetxt writes, which makes the file a table. */
static bool names_columns(et_span comment, size_t columns, style s, const et_request *request)
{
    bool names_values = false;
    size_t names = 0;
    item word;
    comment = (et_span){comment.at + 1, comment.length - 1};
    for (; next_item(&comment, s, &word); names++) {
        char name[ET_NAME_SIZE] = "";
        memcpy(name, word.text.at, ET_MIN(word.text.length, sizeof name - 1));
        names_values |= request->classify(request->self, name) == ET_NAME_LEADS;
    }
    return names_values && names == columns;
}

static bool recognises_numbers(const et_head *head)
{
    et_span text = {head->bytes, head->size};
    style s = {et_find_newline(text.at, text.length), '.'};
    et_span above = {text.at, 0};
    et_span line = above;
    do {
        above = line;
        line = et_take_line(&text, s.newline);
    } while (holds_no_numbers(line) && text.length);

    size_t count = 0;
    item found;
    for (int status = 0; !holds_no_numbers(line) && (status = next_item(&line, s, &found)); count++) {
        bool may_be_cut = count && line.at == head->bytes + head->size;
        bool follows_index_name = !count && found.delimiters && found.value == 0; /* pandas: ",0" */
        if ((status < 0 && !may_be_cut) || follows_index_name)
            return false;
    }
    return count && !(et_span_starts_with(above, "# ") && names_columns(above, count, s, head->request));
}

static size_t leading_digits(const char *at, const char *end)
{
    const char *stop = at;
    while (stop < end && et_is_digit(*stop))
        stop++;
    return (size_t)(stop - at);
}

/* What a line with no point says of its commas: ',' if they are decimal, '.' if they separate, else 0. */
static char read_commas(et_span line)
{
    const char *end = line.at + line.length;
    const char *comma = memchr(line.at, ',', line.length);
    if (!comma)
        return 0;
    size_t digits = leading_digits(comma + 1, end);
    const char *after = comma + 1 + digits;
    if (!digits || (after < end && *after == ','))
        return '.';
    bool is_fraction = digits > 2 || (digits == 2 && comma[1] == '0') || !et_is_digit(line.at[0]);
    return is_fraction || after < end ? ',' : 0;
}

static int find_point(et_span text, style *s, et_error *error)
{
    bool has_comma = false;
    char verdict = 0;
    s->point = '.';
    for (et_span line; (line = et_span_trim(next_data_line(&text, s->newline))).length;) {
        if (memchr(line.at, '.', line.length))
            return 0;
        has_comma = has_comma || memchr(line.at, ',', line.length);
        if (!verdict)
            verdict = read_commas(line);
    }
    if (verdict)
        s->point = verdict;
    if (verdict || !has_comma)
        return 0;
    et_fail(error, "the commas could be decimal commas or could separate numbers");
    return et_remedy(error, "write decimal points, or put the line nll or logprob above a single column");
}

/* What the first lines have in common. */
typedef struct preview {
    size_t lines, least, most; /* numbers on a line */
    struct {
        double last;
        size_t fractions, nonzeros, counts; /* counts: values one more than the last */
    } columns[WIDEST_TABLE];
} preview;

static preview take_preview(et_span text, style s)
{
    preview seen = {.least = SIZE_MAX};
    for (et_span line; (line = next_data_line(&text, s.newline)).length;) {
        size_t count = 0;
        for (item found; next_item(&line, s, &found) > 0; count++) {
            if (count >= WIDEST_TABLE)
                continue;
            seen.columns[count].fractions += found.value != floor(found.value);
            seen.columns[count].nonzeros += found.value != 0;
            seen.columns[count].counts += seen.lines && found.value == seen.columns[count].last + 1;
            seen.columns[count].last = found.value;
        }
        seen.lines += count > 0;
        seen.least = count ? ET_MIN(seen.least, count) : seen.least;
        seen.most = ET_MAX(seen.most, count);
    }
    return seen;
}

/* Rows of doc, pos and loss would pass for documents of three tokens. */
static int refuse_table(const preview *seen, et_error *error)
{
    if (seen->least != seen->most || seen->most > WIDEST_TABLE || seen->lines < 3)
        return 0;
    size_t index_column = 0;
    bool has_scores = false;
    for (size_t i = seen->most; i > 0; i--) {
        has_scores |= seen->columns[i - 1].fractions > 0;
        bool is_telling = seen->lines >= ROWS_THAT_CONVINCE || seen->columns[i - 1].counts >= 2;
        if (!seen->columns[i - 1].fractions && seen->columns[i - 1].nonzeros && is_telling)
            index_column = i;
    }
    if (!has_scores || !index_column)
        return 0;
    et_fail(error, "this looks like a table with no header: column %zu holds only whole numbers",
            index_column);
    return et_remedy(error, "add a header such as doc,pos,nll, or rows=documents if each line is a document");
}

/* pandas names unnamed columns 0, 1, 2... Takes such a line off text, if it stands above real scores. */
static bool skip_numbered_header(et_span *text, style s)
{
    et_span below = *text;
    et_span line = et_take_line(&below, s.newline);
    if (memchr(line.at, s.point, line.length))
        return false;
    size_t count = 0;
    for (item found; next_item(&line, s, &found); count++)
        if (!et_is_digit(found.text.at[0]) || found.value != (double)count)
            return false;
    preview rest = take_preview(below, s);
    if (!count || rest.most > count || !memchr(below.at, s.point, below.length))
        return false;
    *text = below;
    return true;
}

/* A long line is cut straight after a number. */
static size_t whole_numbers(const void *context, const char *text, size_t size)
{
    const style *s = context;
    size_t whole = et_whole_lines(&s->newline, text, size);
    if (whole || size < SAMPLE_BYTES)
        return whole;
    for (whole = size - 1; whole && !(is_separator(text[whole], *s) && !is_separator(text[whole - 1], *s));)
        whole--;
    return whole;
}

static int study_start(numbers_reader *reader, et_span text, bool is_all, et_apart lines_are_apart,
                       et_offer *offer, et_error *error)
{
    style *s = &reader->style;
    s->newline = et_find_newline(text.at, text.length);
    size_t whole = is_all ? 0 : et_whole_lines(&s->newline, text.at, text.length);
    /* A line that fills most of the sample is a list, and must be seen. */
    et_span sample = {text.at, whole > text.length / 2 ? whole : text.length};
    if (find_point(sample, s, error))
        return -1;
    if (skip_numbered_header(&sample, *s)) {
        offer->rows_before = 1;
        offer->note = "The first line was taken for the column numbers that pandas writes.";
    }
    preview seen = take_preview(sample, *s);
    if (!lines_are_apart && refuse_table(&seen, error))
        return -1;
    reader->has_lists = seen.most > 1 || lines_are_apart == ET_APART_YES;
    size_t skipped = (size_t)(sample.at - text.at);
    return et_source_unread(reader->text.source, sample.at, text.length - skipped) ? 0
                                                                                   : et_fail_memory(error);
}

static int open_numbers(const et_request *request, et_offer *offer, void **opened, et_error *error)
{
    static const et_fixed_column unnamed = {"", ET_FLOAT64};
    numbers_reader *reader = *opened = calloc(1, sizeof *reader);
    if (!reader)
        return et_fail_memory(error);
    et_source *source = et_source_open(request->input, error);
    reader->text = (et_text_file){
        source, .cutter = {whole_numbers, &reader->style, "number", .longest_unit = LONGEST_NUMBER}};
    et_bytes start = {0};
    int status = -1;
    if (source && et_source_read(source, &start, SAMPLE_BYTES, error) >= 0)
        status = study_start(reader, (et_span){start.at, start.count}, start.count < SAMPLE_BYTES,
                             request->lines_are_apart, offer, error);
    free(start.at);
    if (status)
        return -1;
    et_text_start(&reader->text, offer);
    offer->format = reader->has_lists ? "numbers, a document a line" : "numbers, one a line";
    offer->structure = reader->has_lists ? ET_STRUCTURE_LISTS : ET_STRUCTURE_TABLE;
    reader->columns = (et_fixed_columns){.at = &unnamed, .count = 1};
    return et_offer_fixed(&reader->columns, request, offer, error);
}

/* The column of a piece's start is 1 if that lies inside a line. */
static int cut_numbers(void *opened, size_t size, et_piece *piece, et_error *error)
{
    numbers_reader *reader = opened;
    int status = et_text_cut(reader, size, piece, error);
    piece->start.column = reader->is_inside_line;
    if (status > 0)
        reader->is_inside_line = piece->bytes.at[piece->bytes.count - 1] != reader->style.newline;
    return status;
}

static int seek_numbers(void *opened, const et_cursor *start, et_error *error)
{
    numbers_reader *reader = opened;
    reader->is_inside_line = start && start->column;
    return et_text_seek(reader, start, error);
}

static void release_values(void *values)
{
    free(((et_doubles *)values)->at);
}

typedef struct decoder {
    const numbers_reader *reader;
    const et_sink *sink;
    et_chunk chunk;
    et_doubles *values; /* of one line */
} decoder;

static int hand_over(decoder *self, const double *values, size_t count, et_error *error)
{
    self->chunk.cell_count = count;
    self->chunk.slots[ET_LEAD] = (et_items){values, ET_FLOAT64, .extent = ET_PER_CELL};
    return count ? self->sink->take(self->sink->self, &self->chunk, error) : 0;
}

static int read_line(const decoder *self, et_span line, bool continues_line, et_error *error)
{
    const numbers_reader *reader = self->reader;
    self->values->count = 0;
    if (holds_no_numbers(line))
        return 0;
    item found;
    for (int status; (status = next_item(&line, reader->style, &found));) {
        if (status < 0)
            return et_fail(error, "'%.*s' is not a number", ET_SHOW_SPAN(found.text));
        bool follows_number = self->values->count || continues_line;
        if (follows_number && !reader->has_lists) {
            et_fail(error, "the line has several numbers, but the first lines have one each");
            return et_remedy(error, "add rows=documents if each line is a document");
        }
        for (size_t i = follows_number; reader->has_lists && i < found.delimiters; i++)
            if (!et_push(self->values, NAN))
                return et_fail_memory(error);
        if (!et_push(self->values, found.value))
            return et_fail_memory(error);
    }
    return 0;
}

/* Each of these takes some lines off the text, and counts them in the piece's rows. */

static int decode_list(decoder *self, et_span *text, bool continues_line, et_piece *piece, et_error *error)
{
    if (read_line(self, et_take_line(text, self->reader->style.newline), continues_line, error))
        return -1;
    self->chunk.continues_list = continues_line;
    self->chunk.row = piece->rows++;
    return hand_over(self, self->values->at, self->values->count, error);
}

/* Most lines of a table are plain, and are converted together. */
static int decode_rows(decoder *self, et_span *text, bool continues_line, et_piece *piece, et_error *error)
{
    style s = self->reader->style;
    et_span lines[LINES_AT_ONCE];
    double values[LINES_AT_ONCE];
    uint32_t rows[LINES_AT_ONCE];
    size_t count = 0, kept = 0;
    for (; count < LINES_AT_ONCE && text->length; count++)
        lines[count] = et_take_line(text, s.newline);
    et_read_decimals(lines, count, s.point, values);
    int status = 0;
    for (size_t i = 0; i < count; i++, piece->rows++) {
        bool is_plain = !isnan(values[i]) && !(continues_line && !i);
        if (!is_plain && (status = read_line(self, lines[i], continues_line && !i, error)))
            break;
        if (is_plain || self->values->count) {
            values[kept] = is_plain ? values[i] : self->values->at[0];
            rows[kept++] = piece->rows;
        }
    }
    self->chunk.cell_rows = rows;
    status |= hand_over(self, values, kept, error);
    self->chunk.cell_rows = NULL;
    return status;
}

static int decode_numbers(const void *opened, et_piece *piece, const et_sink *sink, et_error *error)
{
    const numbers_reader *reader = opened;
    decoder self = {
        reader, sink, {.list_count = 1}, et_piece_scratch(piece, sizeof(et_doubles), release_values)};
    if (!self.values)
        return et_fail_memory(error);
    et_span text = et_piece_text(piece);
    piece->rows = 0;
    for (bool continues_line = piece->start.column; text.length; continues_line = false)
        if ((reader->has_lists ? decode_list : decode_rows)(&self, &text, continues_line, piece, error))
            return -1;
    piece->rows -= text.at[-1] != reader->style.newline;
    return 0;
}

static void close_numbers(void *reader)
{
    et_source_close(((numbers_reader *)reader)->text.source);
    free(reader);
}

const et_format et_numbers_format = {recognises_numbers, open_numbers, cut_numbers,
                                     decode_numbers,     seek_numbers, close_numbers};
