#include "formats/csv/scores.h"

#include "base/kernels.h"
#include "base/number.h"
#include "base/text.h"
#include "io/csv_field.h"

#include <math.h>
#include <stdlib.h>

enum { PENDING_ROWS = 2 * ET_CSV_BLOCK_ROWS };

/* The text last seen in a column of labels, and its label. */
typedef struct last_label {
    et_bytes text;
    uint32_t label;
} last_label;

typedef struct decoder {
    const et_csv_scores *file;
    et_batch *batch;
    et_error *error;
    bool is_placed; /* batch->row is the line of the error */
    last_label last_doc, last_group;

    bool ends_file;
    double sum;    /* of the values' sizes so far, if the piece ends the file */
    bool is_total; /* the last row so far sums up the others */

    /* The rows being read: a block, or else one row. */
    et_csv_block block;
    const et_csv_row *row;
    et_span cells[ET_CSV_BLOCK_ROWS];

    /* Rows that are not in the batch yet. The next go after them. */
    size_t count;
    uint32_t line[PENDING_ROWS];
    double value[PENDING_ROWS];
    int64_t pos[PENDING_ROWS], context[PENDING_ROWS];
    uint32_t doc[PENDING_ROWS], group[PENDING_ROWS];
    uint32_t token[PENDING_ROWS], token_text[PENDING_ROWS], bytes[PENDING_ROWS];
} decoder;

/* Moves pending rows from consecutive lines to the batch. */
static int add_stretch(decoder *d, size_t first, size_t count)
{
    et_batch *batch = d->batch;
    const int *column = d->file->column;
    size_t cell = batch->loss.count;
    if (!et_batch_add_values(batch, d->value + first, ET_FLOAT64, count))
        return et_fail_memory(d->error);
    if (et_has_field(batch->fields, ET_FIELD_TOKEN))
        memcpy(((uint32_t *)batch->carried[ET_FIELD_TOKEN].at) + cell, d->token + first,
               count * sizeof *d->token);
    if (et_has_field(batch->fields, ET_FIELD_TOKEN_TEXT))
        memcpy(((uint32_t *)batch->carried[ET_FIELD_TOKEN_TEXT].at) + cell, d->token_text + first,
               count * sizeof *d->token_text);
    if (et_has_field(batch->fields, ET_FIELD_BYTES))
        memcpy(((uint32_t *)batch->carried[ET_FIELD_BYTES].at) + cell, d->bytes + first,
               count * sizeof *d->bytes);
    et_table_rows rows = {.count = count,
                          .doc = column[ET_FIELD_DOC] >= 0 ? d->doc + first : NULL,
                          .group = et_has_field(batch->fields, ET_FIELD_DOMAIN) ? d->group + first : NULL,
                          .pos = column[ET_FIELD_POS] >= 0 ? d->pos + first : NULL,
                          .context = column[ET_FIELD_CONTEXT] >= 0 ? d->context + first : NULL};
    batch->row = d->line[first];
    return et_batch_add_rows(batch, &rows, d->error);
}

static int flush(decoder *d)
{
    size_t count = d->count;
    d->count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        bool has_gap = d->line[count - 1] - d->line[first] != count - 1 - first;
        for (end = has_gap ? first + 1 : count; end < count && d->line[end] == d->line[end - 1] + 1;)
            end++;
        if (add_stretch(d, first, end - first)) {
            d->is_placed = true;
            return -1;
        }
    }
    return 0;
}

/* Makes room for more rows, and notes their lines. */
static int start_rows(decoder *d, const uint32_t *lines, size_t rows)
{
    if (d->count + rows > PENDING_ROWS && flush(d))
        return -1;
    memcpy(d->line + d->count, lines, rows * sizeof *lines);
    return 0;
}

/* The cells of the rows being read. They last until the next call. */
static const et_span *get_column(decoder *d, int column)
{
    if (d->row)
        return &d->row->cells[column];
    et_csv_get_column(&d->block, (size_t)column, d->cells);
    return d->cells;
}

static int refuse_cell(decoder *d, et_field field, size_t row, const char *expected)
{
    int column = d->file->column[field];
    et_span cell = get_column(d, column)[row];
    const char *key = et_field_name(field);
    d->batch->row = d->line[d->count + row];
    d->is_placed = true;
    et_fail(d->error, "'%.*s' in column '%s' is not %s", ET_SHOW_SPAN(cell), d->file->table.names.at[column],
            expected);
    return et_remedy(d->error, "correct it, or if the column means something else, add %s=NAME or %s=none",
                     key, key);
}

static bool is_missing(et_span cell)
{
    double value = 0;
    return et_span_number(cell, 0, &value) && isnan(value);
}

static bool read_whole(const decoder *d, et_span cell, int64_t *number)
{
    /* Such as 3.0, from pandas. */
    size_t zero =
        cell.length > 2 && cell.at[cell.length - 1] == '0' && cell.at[cell.length - 2] == '.' ? 2 : 0;
    return et_parse_integer(cell.at, cell.length - zero, number) ||
           et_span_whole_number(cell, d->file->point, number);
}

static int read_places(decoder *d, et_field field, int64_t *numbers, size_t rows)
{
    const et_span *cells = get_column(d, d->file->column[field]);
    numbers += d->count;
    if (et_read_wholes(cells, rows, numbers))
        return 0;
    for (size_t i = 0; i < rows; i++) {
        if (read_whole(d, cells[i], &numbers[i]))
            continue;
        /* An unscored token need not say where it is. */
        if (!isnan(d->value[d->count + i]) || !is_missing(cells[i]))
            return refuse_cell(d, field, i, "a whole number");
        numbers[i] = 0;
    }
    return 0;
}

/* Undoes what keeps a spreadsheet from running text as a formula. */
static inline et_span unguard(et_span cell)
{
    bool is_guarded = cell.length && cell.at[0] == '\'' && et_csv_is_formula(cell.at, cell.length);
    return (et_span){cell.at + is_guarded, cell.length - is_guarded};
}

/* pandas saves the id 3 as 3.0 once a column has held a NaN. */
static bool add_label(et_batch *batch, et_span name, uint32_t *label)
{
    int64_t number = 0;
    if (memchr(name.at, '.', name.length) && et_span_whole_number(name, '.', &number))
        return et_batch_add_number_label(batch, number, label);
    return et_batch_add_label(batch, name.at, name.length, label);
}

static int change_label(decoder *d, et_span cell, last_label *last)
{
    et_span name = et_span_trim(unguard(cell));
    last->label = ET_NO_LABEL;
    if (!et_reserve(&last->text, cell.length + ET_SLACK) ||
        (name.length && !add_label(d->batch, name, &last->label)))
        return et_fail_memory(d->error);
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): reserving a byte or more allocates
    memcpy(last->text.at, cell.at, cell.length);
    last->text.count = cell.length;
    return 0;
}

static inline bool is_same_text(et_span a, et_span b)
{
    if (a.length != b.length)
        return false;
    size_t i = 0;
    for (; i + 8 < a.length; i += 8)
        if (et_load_word(a.at + i) != et_load_word(b.at + i))
            return false;
    return !et_keep_bytes(et_load_word(a.at + i) ^ et_load_word(b.at + i), a.length - i);
}

ET_VECTORISED static int read_labels(decoder *d, et_field field, last_label *last, uint32_t *labels,
                                     size_t rows)
{
    const et_span *cells = get_column(d, d->file->column[field]);
    et_span text = {last->text.at, last->text.count};
    uint32_t label = last->label;
    labels += d->count;
    for (size_t i = 0; i < rows; i++) {
        if (!text.at || !is_same_text(cells[i], text)) {
            if (change_label(d, cells[i], last))
                return -1;
            text = cells[i];
            label = last->label;
            if (field == ET_FIELD_DOC && label == ET_NO_LABEL)
                return refuse_cell(d, field, i, "a document's id");
        }
        labels[i] = label;
    }
    return 0;
}

static uint32_t code_token(const decoder *d, et_span cell)
{
    bool is_text = d->file->has_token_text;
    int64_t id = 0;
    if (!is_text && read_whole(d, cell, &id) && id >= 0 && id < ET_TEXT_TOKEN)
        return (uint32_t)id;
    return !cell.length || (!is_text && is_missing(cell)) ? ET_MISSING : et_token_code(cell.at, cell.length);
}

static int read_tokens(decoder *d, size_t rows)
{
    const et_span *cells = get_column(d, d->file->column[ET_FIELD_TOKEN]);
    int64_t ids[ET_CSV_BLOCK_ROWS];
    bool are_ids = !d->file->has_token_text && et_read_wholes(cells, rows, ids);
    for (size_t i = 0; i < rows; i++) {
        et_span cell = unguard(cells[i]);
        d->token[d->count + i] = are_ids && ids[i] < ET_TEXT_TOKEN ? (uint32_t)ids[i] : code_token(d, cell);
        if (et_has_field(d->batch->fields, ET_FIELD_TOKEN_TEXT) &&
            !et_batch_add_text(d->batch, cell.at, cell.length, &d->token_text[d->count + i]))
            return et_fail_memory(d->error);
    }
    return 0;
}

static int read_bytes(decoder *d, size_t rows)
{
    const et_span *cells = get_column(d, d->file->column[ET_FIELD_BYTES]);
    int64_t bytes[ET_CSV_BLOCK_ROWS];
    bool are_whole = et_read_wholes(cells, rows, bytes);
    for (size_t i = 0; i < rows; i++) {
        bool is_length =
            (are_whole || read_whole(d, cells[i], &bytes[i])) && bytes[i] >= 0 && bytes[i] < ET_MISSING;
        if (!is_length && !is_missing(cells[i]))
            return refuse_cell(d, ET_FIELD_BYTES, i, "a length");
        d->bytes[d->count + i] = is_length ? (uint32_t)bytes[i] : ET_MISSING;
    }
    return 0;
}

/* 1 or 0, or -1 if the cell is no flag. */
static int read_flag(const decoder *d, et_span cell)
{
    int64_t flag = 0;
    if (cell.length == 1 && (cell.at[0] == '0' || cell.at[0] == '1'))
        return cell.at[0] - '0';
    if (et_span_is_one_of(et_span_trim(cell), "true false"))
        return et_span_is_one_of(et_span_trim(cell), "true");
    return read_whole(d, cell, &flag) && flag >= 0 && flag <= 1 ? (int)flag : -1;
}

/* Cuts *rows at the first that a mask hides. */
static int apply_masks(decoder *d, size_t *rows)
{
    static const et_field masks[] = {ET_FIELD_ATTENTION_MASK, ET_FIELD_LOSS_MASK, ET_FIELD_MASK};
    for (const et_field *mask = masks; mask < masks + ET_LENGTH(masks); mask++) {
        int column = d->file->column[*mask];
        const et_span *cells = column < 0 ? NULL : get_column(d, column);
        for (size_t i = 0; cells && i < *rows; i++) {
            bool is_label = *mask == ET_FIELD_LOSS_MASK && d->file->mask_is_labels;
            int flag = is_label ? !et_span_is_one_of(et_span_trim(cells[i]), "-100 -100.0 -100,0")
                                : read_flag(d, cells[i]);
            if (!flag && is_label && d->file->counts_rows)
                return refuse_cell(d, *mask, i, "a token id, unless a pos or context column places the rows");
            if (flag < 0)
                return refuse_cell(d, *mask, i, "0, 1, true or false");
            if (!flag)
                *rows = i;
        }
    }
    return 0;
}

/* A spreadsheet's closing row would pass for a document of one token. */
static void watch_for_total(decoder *d, size_t rows, uint32_t doc_before)
{
    size_t last = d->count + rows - 1;
    for (size_t i = d->count; i < last; i++)
        d->sum += isnan(d->value[i]) ? 0 : fabs(d->value[i]);
    double size = isnan(d->value[last]) ? 0 : fabs(d->value[last]);
    et_span first_cell = et_span_trim(get_column(d, 0)[rows - 1]);
    d->is_total = d->sum > 0 && et_span_is_one_of(first_cell, "total totals sum mean average");
    if (d->file->column[ET_FIELD_DOC] == 0)
        d->is_total &= d->doc[last] != (rows > 1 ? d->doc[last - 1] : doc_before);
    else
        d->is_total &= size >= 0.999 * d->sum;
    d->sum += size;
}

/* Reads the other fields of rows whose values are in place. Returns how many rows that made pending, or -1.
 */
static int read_fields(decoder *d, size_t rows)
{
    const int *column = d->file->column;
    unsigned wanted = d->batch->fields;
    uint32_t doc_before = d->last_doc.label;
    if (apply_masks(d, &rows))
        return -1;
    if (!rows)
        return 0;
    d->block.rows = rows;
    if ((column[ET_FIELD_DOC] >= 0 && read_labels(d, ET_FIELD_DOC, &d->last_doc, d->doc, rows)) ||
        (column[ET_FIELD_POS] >= 0 && read_places(d, ET_FIELD_POS, d->pos, rows)) ||
        (column[ET_FIELD_CONTEXT] >= 0 && read_places(d, ET_FIELD_CONTEXT, d->context, rows)) ||
        ((wanted & (ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(ET_FIELD_TOKEN_TEXT))) &&
         read_tokens(d, rows)) ||
        ((wanted & ET_FIELD_BIT(ET_FIELD_BYTES)) && read_bytes(d, rows)) ||
        ((wanted & ET_FIELD_BIT(ET_FIELD_DOMAIN)) &&
         read_labels(d, ET_FIELD_DOMAIN, &d->last_group, d->group, rows)))
        return -1;
    if (d->ends_file)
        watch_for_total(d, rows, doc_before);
    d->count += rows;
    return (int)rows;
}

/* Reads the values up to the first that a program would not write, or whose row may be blank, and counts
 * them. */
static size_t read_plain_values(decoder *d, size_t rows)
{
    const et_span *cells = get_column(d, d->file->value_column);
    double *values = d->value + d->count;
    size_t witness = (size_t)ET_MAX(d->file->column[ET_FIELD_DOC], 0);
    if (et_read_decimals(cells, rows, d->file->point, values))
        return rows;
    for (size_t i = 0; i < rows; i++) {
        const char *end = cells[i].at + cells[i].length;
        if (!isnan(values[i]) || et_parse_number(cells[i].at, end, d->file->point, &values[i]) == end)
            continue;
        if (d->row || !is_missing(cells[i]) || !et_span_trim(et_csv_get_cell(&d->block, i, witness)).length)
            return i;
        values[i] = NAN;
    }
    return rows;
}

static int take_block(void *context, const et_csv_block *block)
{
    decoder *d = context;
    if (start_rows(d, block->lines, block->rows))
        return -1;
    d->block = *block;
    d->row = NULL;
    return read_fields(d, read_plain_values(d, block->rows));
}

/* Whether a row has text only outside the fields, as a remark beside a blank row does. */
static bool is_remark(const et_csv_scores *file, const et_csv_row *row)
{
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (file->column[field] >= 0 && et_span_trim(row->cells[file->column[field]]).length)
            return false;
    return file->column[ET_FIELD_DOC] >= 0;
}

static int take_row(void *context, const et_csv_row *row)
{
    decoder *d = context;
    const et_csv_scores *file = d->file;
    if (start_rows(d, &row->line, 1))
        return -1;
    d->row = row;

    if (row->count != file->table.dialect.columns || !read_plain_values(d, 1)) {
        int is_data = et_csv_check_row(&file->table, row, d->error);
        if (is_data <= 0 || is_remark(file, row))
            return is_data < 0 ? -1 : 0;
        et_span cell = row->cells[file->value_column];
        if (!et_span_number(cell, 0, &d->value[d->count])) {
            et_fail(d->error, "'%.*s' in column '%s' is not a number", ET_SHOW_SPAN(cell),
                    file->table.names.at[file->value_column]);
            return et_remedy(d->error, "correct it, or delete the row if it is not a score");
        }
    }
    int taken = read_fields(d, 1);
    d->batch->masked += !taken;
    return taken < 0 ? -1 : 0;
}

static int decode_rows(decoder *d, et_span text)
{
    et_csv_splitter splitter = {d->file->table.dialect, take_row, take_block, d, .line = 0};
    int status = et_csv_split(&splitter, text, d->error);
    /* An error among the pending rows comes first in the file. */
    if (d->is_placed || flush(d))
        return -1;
    if (!status && d->is_total) {
        d->batch->row--;
        et_fail(d->error, "the last row is a total or a mean, not a score");
        return et_remedy(d->error, "delete it");
    }
    d->batch->row = splitter.line;
    return status;
}

int et_csv_decode(const void *file, et_piece *piece, et_batch *batch, et_error *error)
{
    decoder *d = calloc(1, sizeof *d);
    if (!d)
        return et_fail_memory(error);
    d->file = file;
    d->batch = batch;
    d->error = error;
    d->ends_file = piece->count;
    int status = decode_rows(d, (et_span){piece->bytes.at, piece->bytes.count});
    free(d->last_doc.text.at);
    free(d->last_group.text.at);
    free(d);
    return status;
}
