/* CSV and TSV: a row a score. */
#include "formats/csv/scores.h"
#include "scores/choice.h"
#include "scores/remembered.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

/* Learns from the first rows how numbers and tokens are written. */
static int sample_row(void *context, const et_csv_row *row)
{
    et_csv_scores *reader = context;
    if (row->count < reader->table.names.count || !et_span_is_numeral(row->cells[reader->value_column]))
        return 0;
    et_span value = row->cells[reader->value_column];
    while (!reader->point && value.length--)
        if (value.at[value.length] == ',' || value.at[value.length] == '.')
            reader->point = value.at[value.length];
    int token = reader->column[ET_FIELD_TOKEN];
    double id = 0;
    if (token >= 0 && !et_span_number(row->cells[token], '.', &id))
        reader->has_token_text = true;
    return reader->point && (token < 0 || reader->has_token_text);
}

typedef struct recollection {
    size_t column;
    et_info *info;
    et_error *error;
    int status;
} recollection;

static int recall_row(void *context, const et_csv_row *row)
{
    recollection *found = context;
    if (found->column < row->count)
        found->status = et_recall_cell(found->info, et_span_trim(row->cells[found->column]), found->error);
    return 1;
}

static int recall_metadata(const et_csv_table *table, et_info *info, et_error *error)
{
    recollection found = {.info = info, .error = error};
    while (found.column < table->names.count &&
           strcmp(table->names.at[found.column], ET_METADATA_COLUMN) != 0)
        found.column++;
    if (found.column == table->names.count)
        return 0;
    et_error ignored;
    et_csv_splitter splitter = {.dialect = table->dialect, .handle = recall_row, .context = &found};
    et_csv_split(&splitter, table->sample, &ignored);
    return found.status;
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
static bool counts_rows(const et_keys *keys, const et_info *info)
{
    return keys->metadata.window && !info->has[ET_FIELD_POS] && !info->has[ET_FIELD_CONTEXT];
}

static void take_labels_as_mask(et_csv_scores *reader, const et_keys *keys, const et_info *info)
{
    if (keys->field_given[ET_FIELD_LOSS_MASK] || info->has[ET_FIELD_LOSS_MASK])
        return;
    reader->counts_rows = counts_rows(keys, info);
    for (size_t i = 0; i < reader->table.names.count; i++)
        if (strcasecmp(reader->table.names.at[i], "labels") == 0) {
            reader->column[ET_FIELD_LOSS_MASK] = (int)i;
            reader->mask_is_labels = true;
        }
}

static int check_masks(const et_keys *keys, const et_info *info, et_error *error)
{
    et_field mask = info->has[ET_FIELD_LOSS_MASK] ? ET_FIELD_LOSS_MASK : ET_FIELD_MASK;
    if (!info->has[mask] || !counts_rows(keys, info))
        return 0;
    et_fail(error, "column '%s' hides tokens, and no column says where the others are", info->source[mask]);
    return et_remedy(error, "add a pos or context column");
}

static int check_packing(const et_info *info, et_error *error)
{
    if (!info->has[ET_FIELD_POSITION_IDS] || info->has[ET_FIELD_DOC])
        return 0;
    et_fail(error, "column '%s' may pack several documents, and no column names them",
            info->source[ET_FIELD_POSITION_IDS]);
    return et_remedy(error, "add a doc column, or position_ids=none if the rows are one document");
}

static int open_csv(const et_input *input, et_info *info, void **opened, et_error *error)
{
    et_csv_scores *reader = *opened = calloc(1, sizeof *reader);
    if (!reader)
        return et_fail_memory(error);
    et_csv_table *table = &reader->table;
    if (et_csv_open(table, input, names_scores, input->keys, error))
        return -1;
    reader->value_column = et_choose_fields((const char *const *)table->names.at, table->names.count,
                                            input->keys, reader->column, info, error);
    if (reader->value_column < 0 || check_lone_name(table, input->keys, error) ||
        check_masks(input->keys, info, error) || check_packing(info, error) ||
        recall_metadata(table, info, error))
        return -1;
    take_labels_as_mask(reader, input->keys, info);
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
    return et_csv_cut(&((et_csv_scores *)reader)->table, piece, error);
}

static void close_csv(void *reader)
{
    et_csv_close(&((et_csv_scores *)reader)->table);
    free(reader);
}

static bool takes_anything(const et_head *head)
{
    (void)head;
    return true;
}

const et_format et_csv_format = {takes_anything, open_csv, cut_csv, et_csv_decode, close_csv};
