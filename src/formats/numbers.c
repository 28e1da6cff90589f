/* Bare numbers: one a line, which is a stream, or a document a line. */
#include "base/number.h"
#include "base/span.h"
#include "io/source.h"
#include "scores/choice.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SAMPLE_BYTES = 1 << 16,
    LONGEST_NUMBER = 1 << 20,
    PENDING_VALUES = 512,
    LINES_AT_ONCE = 128,
    WIDEST_TABLE = 16, /* that is looked for among files with no header */
    ROWS_THAT_CONVINCE = 8
};

typedef struct style {
    char newline, point;

} style;

typedef struct numbers_reader {
    et_source *source;
    size_t piece_bytes;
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
    const char *stop = end - at >= ET_SLACK ? et_read_decimal(at, s.point, &found->value) : NULL;
    if (!stop || !is_separator(*stop, s))
        stop = et_parse_number(at, end, s.point, &found->value);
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
static bool names_columns(et_span comment, size_t columns, style s)
{
    bool names_values = false;
    size_t names = 0;
    item word;
    comment = (et_span){comment.at + 1, comment.length - 1};
    for (; next_item(&comment, s, &word); names++) {
        char name[ET_NAME_SIZE] = "";
        memcpy(name, word.text.at, ET_MIN(word.text.length, sizeof name - 1));
        names_values |= et_usual_field(name) <= ET_FIELD_LOGPROB;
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
    return count && !(et_span_starts_with(above, "# ") && names_columns(above, count, s));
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
typedef struct survey {
    size_t lines, least, most; /* numbers on a line */
    struct {
        double last;
        size_t fractions, nonzeros, counts; /* counts: values one more than the last */
    } columns[WIDEST_TABLE];
} survey;

static survey take_survey(et_span text, style s)
{
    survey seen = {.least = SIZE_MAX};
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
static int refuse_table(const survey *seen, et_error *error)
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
    survey rest = take_survey(below, s);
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

static int study_start(numbers_reader *reader, et_span text, bool is_all, const et_keys *keys, et_info *info,
                       et_error *error)
{
    style *s = &reader->style;

    s->newline = et_find_newline(text.at, text.length);
    size_t whole = is_all ? 0 : et_whole_lines(&s->newline, text.at, text.length);
    /* A line that fills most of the sample is a list, and must be seen. */
    et_span sample = {text.at, whole > text.length / 2 ? whole : text.length};
    if (find_point(sample, s, error))
        return -1;
    if (skip_numbered_header(&sample, *s)) {
        info->rows_before = 1;
        info->note = "The first line was taken for the column numbers that pandas writes.";
    }
    survey seen = take_survey(sample, *s);
    if (!keys->rows && refuse_table(&seen, error))
        return -1;
    reader->has_lists = seen.most > 1 || keys->rows == ET_ROWS_DOCUMENTS;
    size_t skipped = (size_t)(sample.at - text.at);
    return et_source_unread(reader->source, sample.at, text.length - skipped) ? 0 : et_fail_memory(error);
}

static int open_numbers(const et_input *input, et_info *info, void **opened, et_error *error)
{
    numbers_reader *reader = *opened = calloc(1, sizeof *reader);
    if (!reader)
        return et_fail_memory(error);
    reader->piece_bytes = 8 * input->piece_size;
    reader->source = et_source_open(input, error);
    et_bytes start = {0};
    int status = -1;
    if (reader->source && et_source_read(reader->source, &start, SAMPLE_BYTES, error) >= 0)
        status = study_start(reader, (et_span){start.at, start.count}, start.count < SAMPLE_BYTES,
                             input->keys, info, error);
    free(start.at);
    int chosen[ET_FIELDS];
    if (status || et_choose_fields((const char *[]){""}, 1, input->keys, chosen, info, error) < 0)
        return -1;
    info->format = reader->has_lists ? "numbers, a document a line" : "numbers, one a line";
    info->layout = reader->has_lists ? ET_LAYOUT_LIST : ET_LAYOUT_TABLE;
    info->row_word = "line";
    return 0;
}

static int cut_numbers(void *opened, et_piece *piece, et_error *error)
{
    numbers_reader *reader = opened;
    et_cutter cutter = {whole_numbers, &reader->style, reader->piece_bytes, "number", LONGEST_NUMBER};
    int status = et_source_cut(reader->source, &cutter, piece, error);
    piece->first = reader->is_inside_line;
    if (status > 0)
        reader->is_inside_line = piece->bytes.at[piece->bytes.count - 1] != reader->style.newline;
    return status;
}

typedef struct decoder {
    const numbers_reader *reader;
    et_batch *batch;
    size_t count;
    double pending[PENDING_VALUES];
} decoder;

static bool flush(decoder *d)
{
    size_t count = d->count;
    d->count = 0;
    return et_batch_add_values(d->batch, d->pending, ET_FLOAT64, count);
}

/* Adds a value to the last run. */
static inline bool add_value(decoder *d, double value)
{
    d->batch->strips.at[d->batch->strips.count - 1].count++;
    d->pending[d->count++] = value;
    return d->count < PENDING_VALUES || flush(d);
}

/* A stream's run goes on for as long as no line is passed over. */
static bool start_run(decoder *d, bool continues_line)
{
    et_batch *batch = d->batch;
    bool is_list = d->reader->has_lists;
    const et_strip *last = batch->strips.count ? &batch->strips.at[batch->strips.count - 1] : NULL;
    if (!is_list && last && last->row + last->count == batch->row)
        return true;
    return flush(d) &&
           et_batch_add_strip(batch, (et_strip){.pos = ET_POS_NEXT,
                                                .first = (uint32_t)batch->loss.count,
                                                .doc = ET_NO_LABEL,
                                                .group = ET_NO_LABEL,
                                                .step = 1,
                                                .flags = is_list && !continues_line ? ET_BEGINS_LIST : 0,
                                                .row_step = !is_list});
}

static int decode_line(decoder *d, et_span line, bool continues_line, et_error *error)
{
    item found;
    for (size_t count = 0;; count++) {
        int status = next_item(&line, d->reader->style, &found);
        if (status <= 0)
            return status ? et_fail(error, "'%.*s' is not a number", ET_SHOW_SPAN(found.text)) : 0;
        bool follows_number = count || continues_line;
        if (follows_number && !d->reader->has_lists) {
            et_fail(error, "the line has several numbers, but the first lines have one each");
            return et_remedy(error, "add rows=documents if each line is a document");
        }
        bool fits = count || start_run(d, continues_line);
        for (size_t i = follows_number; fits && d->reader->has_lists && i < found.delimiters; i++)
            fits = add_value(d, NAN);
        if (!fits || !add_value(d, found.value))
            return et_fail_memory(error);
    }
}

/* Takes some lines off text. Most lines of a stream are plain, and are converted together. */
static int decode_lines(decoder *d, et_span *text, bool continues_line, et_error *error)
{
    style s = d->reader->style;
    et_span lines[LINES_AT_ONCE];
    double values[LINES_AT_ONCE];
    size_t count = 0;
    for (; count < LINES_AT_ONCE && text->length; count++)
        lines[count] = et_take_line(text, s.newline);
    bool is_stream = !d->reader->has_lists && !continues_line;
    if (is_stream)
        et_read_decimals(lines, count, s.point, values);
    for (size_t i = 0; i < count; i++, d->batch->row++) {
        if (is_stream && !isnan(values[i])) {
            if (!start_run(d, false) || !add_value(d, values[i]))
                return et_fail_memory(error);
        } else if (!holds_no_numbers(lines[i]) && decode_line(d, lines[i], continues_line && !i, error)) {
            return -1;
        }
    }
    return 0;
}

static int decode_numbers(const void *reader, et_piece *piece, et_batch *batch, et_error *error)
{
    decoder d = {.reader = reader, .batch = batch};
    et_span text = {piece->bytes.at, piece->bytes.count};
    for (bool continues_line = piece->first; text.length; continues_line = false)
        if (decode_lines(&d, &text, continues_line, error))
            return -1;
    batch->row -= text.at[-1] != d.reader->style.newline;
    return flush(&d) ? 0 : et_fail_memory(error);
}

static void close_numbers(void *reader)
{
    et_source_close(((numbers_reader *)reader)->source);
    free(reader);
}

const et_format et_numbers_format = {recognises_numbers, open_numbers, cut_numbers, decode_numbers,
                                     close_numbers};
