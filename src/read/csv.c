/* CSV and TSV: a row a score. */
#include "render/csv.h"
#include "core/number.h"
#include "core/text.h"
#include "read/csv/table.h"
#include "read/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PENDING_ROWS = 256 };
enum { FAILED_IN_FLUSH = -2 }; /* which has set batch->row to the row at fault */

static const et_field masks[] = {ET_FIELD_ATTENTION_MASK, ET_FIELD_LOSS_MASK, ET_FIELD_MASK};

typedef struct csv_reader {
    et_csv_table table;
    int column[ET_FIELDS]; /* or -1 */
    int value_column;
    char point; /* the decimal mark of the first scores, or 0 */
    bool has_mask, has_token_text;
} csv_reader;

/* The text last seen in a column of labels, and its label. */
typedef struct last_label {
    et_bytes text;
    uint32_t label;
} last_label;

typedef struct decoder {
    const csv_reader *reader;
    et_batch *batch;
    et_error *error;
    last_label last_doc, last_group;
    bool ends_file;
    double sum;    /* of the values' sizes so far, if the piece ends the file */
    bool is_total; /* the last row so far sums up the others */

    /* Rows on consecutive lines, from batch->row, that are not in the batch yet. */
    size_t count;
    double value[PENDING_ROWS];
    int64_t pos[PENDING_ROWS], context[PENDING_ROWS];
    uint32_t doc[PENDING_ROWS], group[PENDING_ROWS];
    uint32_t token[PENDING_ROWS], token_text[PENDING_ROWS], bytes[PENDING_ROWS];
} decoder;

static int flush(decoder *d)
{
    et_batch *batch = d->batch;
    const int *column = d->reader->column;
    size_t first = batch->loss.count;
    size_t count = d->count;
    d->count = 0;
    if (!count)
        return 0;
    if (!et_batch_add_values(batch, d->value, ET_FLOAT64, count))
        return et_fail_memory(d->error);
    if (batch->columns & ET_WANT_TOKEN)
        memcpy(batch->token.at + first, d->token, count * sizeof *d->token);
    if (batch->columns & ET_WANT_TOKEN_TEXT)
        memcpy(batch->token_text.at + first, d->token_text, count * sizeof *d->token_text);
    if (batch->columns & ET_WANT_BYTES)
        memcpy(batch->bytes.at + first, d->bytes, count * sizeof *d->bytes);
    et_table_rows rows = {.count = count,
                          .doc = column[ET_FIELD_DOC] >= 0 ? d->doc : NULL,
                          .group = batch->columns & ET_WANT_GROUP ? d->group : NULL,
                          .pos = column[ET_FIELD_POS] >= 0 ? d->pos : NULL,
                          .context = column[ET_FIELD_CONTEXT] >= 0 ? d->context : NULL};
    return et_batch_add_rows(batch, &rows, d->error);
}

static int refuse_cell(const decoder *d, const et_csv_row *row, et_field field, const char *expected)
{
    int column = d->reader->column[field];
    et_fail(d->error, "'%.*s' in column '%s' is not %s", ET_SHOW_SPAN(row->cells[column]),
            d->reader->table.names.at[column], expected);
    const char *key = et_field_name(field);
    return et_remedy(d->error, "correct it, or if the column means something else, add %s=NAME or %s=none",
                     key, key);
}

static bool is_missing(et_span cell)
{
    double value = 0;
    return et_span_number(cell, 0, &value) && isnan(value);
}

static inline bool read_digits(et_span cell, int64_t *number)
{
    if (cell.length - 1 >= 18)
        return false;
    int64_t sum = 0;
    for (size_t i = 0; i < cell.length; i++) {
        if (!et_is_digit(cell.at[i]))
            return false;
        sum = sum * 10 + (cell.at[i] - '0');
    }
    *number = sum;
    return true;
}

static inline bool read_whole(const decoder *d, et_span cell, int64_t *number)
{
    return read_digits(cell, number) || et_span_whole_number(cell, d->reader->point, number);
}

/* An unscored token need not say where it is. */
static inline int read_place(const decoder *d, const et_csv_row *row, et_field field, int64_t *number)
{
    int column = d->reader->column[field];
    if (column < 0 || read_whole(d, row->cells[column], number))
        return 0;
    *number = 0;
    if (isnan(d->value[d->count]) && is_missing(row->cells[column]))
        return 0;
    return refuse_cell(d, row, field, "a whole number");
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
    if (!et_reserve(&last->text, cell.length + 1) ||
        (name.length && !add_label(d->batch, name, &last->label)))
        return et_fail_memory(d->error);
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): reserving a byte or more allocates
    memcpy(last->text.at, cell.at, cell.length);
    last->text.count = cell.length;
    return 0;
}

static inline int read_label(decoder *d, et_span cell, last_label *last, uint32_t *label)
{
    bool is_same =
        last->text.at && cell.length == last->text.count && !memcmp(cell.at, last->text.at, cell.length);
    if (!is_same && change_label(d, cell, last))
        return -1;
    *label = last->label;
    return 0;
}

static int read_token(decoder *d, et_span cell)
{
    bool is_text = d->reader->has_token_text;
    uint32_t *token = &d->token[d->count];
    int64_t id = 0;
    if (!is_text && read_whole(d, cell, &id) && id >= 0 && id < ET_TEXT_TOKEN)
        *token = (uint32_t)id;
    else if (!cell.length || (!is_text && is_missing(cell)))
        *token = ET_NO_TOKEN;
    else
        *token = et_token_code(cell.at, cell.length);
    if ((d->batch->columns & ET_WANT_TOKEN_TEXT) &&
        !et_batch_add_text(d->batch, cell.at, cell.length, &d->token_text[d->count]))
        return et_fail_memory(d->error);
    return 0;
}

static int read_bytes(decoder *d, const et_csv_row *row)
{
    et_span cell = row->cells[d->reader->column[ET_FIELD_BYTES]];
    int64_t bytes = 0;
    if (read_whole(d, cell, &bytes) && bytes >= 0 && bytes < ET_NO_BYTES)
        d->bytes[d->count] = (uint32_t)bytes;
    else if (is_missing(cell))
        d->bytes[d->count] = ET_NO_BYTES;
    else
        return refuse_cell(d, row, ET_FIELD_BYTES, "a length");
    return 0;
}

static int read_wanted_columns(decoder *d, const et_csv_row *row)
{
    const int *column = d->reader->column;
    unsigned wanted = d->batch->columns;
    if ((wanted & (ET_WANT_TOKEN | ET_WANT_TOKEN_TEXT)) &&
        read_token(d, unguard(row->cells[column[ET_FIELD_TOKEN]])))
        return -1;
    if ((wanted & ET_WANT_BYTES) && read_bytes(d, row))
        return -1;
    if (wanted & ET_WANT_GROUP)
        return read_label(d, row->cells[column[ET_FIELD_GROUP]], &d->last_group, &d->group[d->count]);
    return 0;
}

/* 1 if the masks keep the row, 0 if one hides it, or -1. */
static int read_masks(decoder *d, const et_csv_row *row)
{
    for (size_t i = 0; i < ET_LENGTH(masks); i++) {
        int column = d->reader->column[masks[i]];
        if (column < 0)
            continue;
        et_span cell = et_span_trim(row->cells[column]);
        int64_t flag = et_span_is_one_of(cell, "true") ? 1 : et_span_is_one_of(cell, "false") ? 0 : -1;
        if (flag < 0 && (!read_whole(d, cell, &flag) || flag < 0 || flag > 1))
            return refuse_cell(d, row, masks[i], "0, 1, true or false");
        if (!flag) {
            d->batch->masked++;
            return 0;
        }
    }
    return 1;
}

/* 1 if the row is data, 0 if it is not, or -1. */
static inline int read_value(decoder *d, const et_csv_row *row)
{
    const csv_reader *reader = d->reader;
    double *value = &d->value[d->count];
    if (row->count == reader->table.dialect.columns) {
        et_span cell = row->cells[reader->value_column];
        const char *end = cell.at + cell.length;
        if (et_parse_number(cell.at, end, reader->point, value) == end)
            return 1;
    }
    int is_data = et_csv_check_row(&reader->table, row, d->error);
    if (is_data <= 0 || et_span_number(row->cells[reader->value_column], 0, value))
        return is_data;
    et_fail(d->error, "'%.*s' in column '%s' is not a number", ET_SHOW_SPAN(row->cells[reader->value_column]),
            reader->table.names.at[reader->value_column]);
    return et_remedy(d->error, "correct it, or delete the row if it is not a score");
}

/* A spreadsheet's closing row would pass for a document of one token. */
static void watch_for_total(decoder *d, const et_csv_row *row, bool begins_document)
{
    const int *column = d->reader->column;
    double size = fabs(d->value[d->count]);
    d->is_total = et_span_is_one_of(et_span_trim(row->cells[0]), "total totals sum mean average");
    if (column[ET_FIELD_DOC] == 0)
        d->is_total &= begins_document && d->sum > 0;
    else
        d->is_total &= d->sum > 0 && size >= 0.999 * d->sum;
    d->sum += isnan(size) ? 0 : size;
}

/* 1 if the row is now pending, 0 if it holds no score, or -1. */
static inline int read_row(decoder *d, const et_csv_row *row)
{
    int status = read_value(d, row);
    if (status > 0 && d->reader->has_mask)
        status = read_masks(d, row);
    if (status <= 0)
        return status;
    int doc_column = d->reader->column[ET_FIELD_DOC];
    uint32_t last_doc = d->last_doc.label;
    if (doc_column >= 0 && read_label(d, row->cells[doc_column], &d->last_doc, &d->doc[d->count]))
        return -1;
    if (doc_column >= 0 && d->last_doc.label == ET_NO_LABEL)
        return refuse_cell(d, row, ET_FIELD_DOC, "a document's id");
    if (read_place(d, row, ET_FIELD_POS, &d->pos[d->count]) ||
        read_place(d, row, ET_FIELD_CONTEXT, &d->context[d->count]) ||
        (d->batch->columns && read_wanted_columns(d, row)))
        return -1;
    if (d->ends_file)
        watch_for_total(d, row, d->last_doc.label != last_doc);
    return 1;
}

static int take_row(void *context, const et_csv_row *row)
{
    decoder *d = context;
    if (d->count == PENDING_ROWS || row->line != d->batch->row + d->count) {
        if (flush(d))
            return FAILED_IN_FLUSH;
        d->batch->row = row->line;
    }
    int status = read_row(d, row);
    d->count += status > 0;
    return status < 0 ? -1 : 0;
}

static int decode_csv(const void *reader, et_piece *piece, et_batch *batch, et_error *error)
{
    decoder *d = calloc(1, sizeof *d);
    if (!d)
        return et_fail_memory(error);
    d->reader = reader;
    d->batch = batch;
    d->error = error;
    d->ends_file = piece->count;
    d->last_doc.label = ET_NO_LABEL;
    et_csv_splitter splitter = {.dialect = d->reader->table.dialect, .handle = take_row, .context = d};
    int status = et_csv_split(&splitter, (et_span){piece->bytes.at, piece->bytes.count}, error);
    /* An error among the pending rows comes first in the file. */
    if (status != FAILED_IN_FLUSH && flush(d))
        status = FAILED_IN_FLUSH;
    if (!status && d->is_total) {
        et_fail(error, "the last row is a total or a mean, not a score");
        status = et_remedy(error, "delete it");
        batch->row--;
    } else if (status != FAILED_IN_FLUSH) {
        batch->row = splitter.line;
    }
    free(d->last_doc.text.at);
    free(d->last_group.text.at);
    free(d);
    return status ? -1 : 0;
}

/* Learns from the first rows how numbers and tokens are written. */
static int sample_row(void *context, const et_csv_row *row)
{
    csv_reader *reader = context;
    if (row->count < reader->table.names.count || !et_span_is_numeral(row->cells[reader->value_column]))
        return 0;
    et_span value = row->cells[reader->value_column];
    while (!reader->point && value.length--)
        if (value.at[value.length] == ',' || value.at[value.length] == '.')
            reader->point = value.at[value.length];
    int token = reader->column[ET_FIELD_TOKEN];
    int64_t id = 0;
    if (token >= 0 && !et_span_whole_number(row->cells[token], '.', &id) && !is_missing(row->cells[token]))
        reader->has_token_text = true;
    return reader->point && (token < 0 || reader->has_token_text);
}

static bool names_scores(const char *name, const void *keys)
{
    return et_names_value(name, keys);
}

/* A bare nll or logprob key takes a lone column of any name. That name must not be a damaged first score, or
 * a title above several columns. */
static int check_lone_name(const et_csv_table *table, const et_keys *keys, et_error *error)
{
    const char *name = table->names.at[0];
    if (table->names.count > 1 || et_names_value(name, keys))
        return 0;
    bool starts_as_name = (*name >= 'a' && *name <= 'z') || (*name >= 'A' && *name <= 'Z');
    const char *point = strchr(name, '.');
    if (table->dialect.columns == 1 && starts_as_name && !(point && et_is_digit(point[1])))
        return 0;
    et_fail(error, "'%.40s' is neither a number nor a header", name);
    et_place(error, "line %" PRIu64, table->lines_before);
    return et_remedy(error, "correct it, or put # and a space before it if it is a title");
}

/* A row that a mask hides leaves no trace, so the rows after it could not be counted into place. */
static int check_masks(csv_reader *reader, const et_keys *keys, const et_info *info, et_error *error)
{
    for (size_t i = 0; i < ET_LENGTH(masks); i++) {
        reader->has_mask |= info->has[masks[i]];
        if (info->has[masks[i]] && masks[i] != ET_FIELD_ATTENTION_MASK && keys->metadata.window &&
            !info->has[ET_FIELD_POS] && !info->has[ET_FIELD_CONTEXT]) {
            et_fail(error, "column '%s' hides tokens, and no column says where the others are",
                    info->source[masks[i]]);
            return et_remedy(error, "add a pos or context column");
        }
    }
    return 0;
}

static int open_csv(const et_input *input, et_info *info, void **opened, et_error *error)
{
    csv_reader *reader = *opened = calloc(1, sizeof *reader);
    if (!reader)
        return et_fail_memory(error);
    et_csv_table *table = &reader->table;
    if (et_csv_open(table, input, names_scores, input->keys, error))
        return -1;
    reader->value_column = et_choose_fields((const char *const *)table->names.at, table->names.count,
                                            input->keys, reader->column, info, error);
    if (reader->value_column < 0 || check_lone_name(table, input->keys, error) ||
        check_masks(reader, input->keys, info, error))
        return -1;
    info->has[ET_FIELD_START] = info->has[ET_FIELD_LENGTH] = info->has[ET_FIELD_POSITION_IDS] = false;

    et_error ignored; /* decoding will meet the same fault, and place it */
    et_csv_splitter splitter = {.dialect = table->dialect, .handle = sample_row, .context = reader};
    et_csv_split(&splitter, table->sample, &ignored);
    if (!reader->point)
        reader->point = '.';

    info->format = table->dialect.delimiter == '\t' && table->dialect.columns > 1 ? "TSV" : "CSV";
    info->layout = ET_LAYOUT_TABLE;
    info->gives_context = info->has[ET_FIELD_CONTEXT];
    info->has_token_text = reader->has_token_text;
    info->row_word = "line";
    info->rows_before = table->lines_before;
    return 0;
}

static int cut_csv(void *reader, et_piece *piece, et_error *error)
{
    return et_csv_cut(&((csv_reader *)reader)->table, piece, error);
}

static void close_csv(void *reader)
{
    et_csv_close(&((csv_reader *)reader)->table);
    free(reader);
}

static bool takes_anything(const et_head *head)
{
    (void)head;
    return true;
}

const et_format et_csv_format = {takes_anything, open_csv, cut_csv, decode_csv, close_csv};
