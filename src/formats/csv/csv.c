/* CSV and TSV: a header, and then a table with a cell in each row. */
#include "base/text.h"
#include "formats/csv/decode.h"
#include "formats/native.h"
#include "formats/records.h"

#include <inttypes.h>
#include <stdlib.h>

/* A look at the first rows. */
typedef struct sample {
    const et_request *request;
    et_csv_file *file;
    et_candidate *columns;
    ET_VECTOR(size_t) watched; /* the columns whose types matter */
    size_t lead, metadata_column;
    et_error *error;
    bool has_failed;
} sample;

static void visit_sample(sample *self, int (*visit)(void *context, const et_csv_row *row))
{
    const et_csv_table *table = &self->file->table;
    et_error ignored; /* decoding will meet the same fault, and place it */
    et_csv_split(&(et_csv_splitter){.dialect = table->dialect, .handle = visit, .context = self},
                 table->sample, &ignored);
}

static int offer_metadata(void *context, const et_csv_row *row)
{
    sample *self = context;
    if (self->metadata_column < row->count && !self->has_failed)
        self->has_failed =
            et_offer_metadata_cell(self->request, row->cells[self->metadata_column], self->error);
    return 1;
}

/* Nothing reserves a name such as `unit`, so a value that does not fit it means something else. */
static int offer_attribute(void *context, const et_csv_row *row)
{
    sample *self = context;
    const char *name = self->file->table.names.at[self->metadata_column];
    if (self->metadata_column >= row->count)
        return 0;
    et_span cell = et_span_trim(row->cells[self->metadata_column]);
    char key[ET_NAME_SIZE] = "", text[ET_ATTRIBUTE_SIZE];
    for (size_t i = 0; name[i] && i + 1 < sizeof key; i++)
        key[i] = et_lower_case(name[i]);
    et_format_into(text, sizeof text, "%.*s", (int)ET_MIN(cell.length, sizeof text), cell.at);
    if (*text)
        (void)self->request->take_attribute(self->request->self, key, text, &(et_error){0});
    return *text != '\0';
}

/* Learns how numbers are written, and which columns hold text. */
static int study_row(void *context, const et_csv_row *row)
{
    sample *self = context;
    if (row->count < self->file->table.names.count || !et_span_is_numeral(row->cells[self->lead]))
        return 0;
    if (!self->file->point)
        self->file->point = et_span_point(row->cells[self->lead]);
    for (size_t i = 0; i < self->watched.count; i++) {
        et_candidate *column = &self->columns[self->watched.at[i]];
        et_span cell = row->cells[self->watched.at[i]];
        double value;
        if (!et_span_number(cell, '.', &value))
            column->type = ET_STRING;
        if (!column->is_mixed)
            column->is_mixed =
                et_span_is_numeral(cell) || et_span_is_one_of(et_span_trim(cell), "true false");
    }
    return self->file->point && !self->watched.count;
}

static bool could_lead(const char *name, const void *context)
{
    const et_request *request = context;
    return request->classify(request->self, name) == ET_NAME_LEADS;
}

/* A lone column of any name may be chosen to lead. That name must not be a damaged first number, or a title
 * above several columns. */
static int check_lone_name(const et_csv_table *table, const et_request *request, et_error *error)
{
    const char *name = table->names.at[0];
    if (table->names.count > 1 || could_lead(name, request))
        return 0;
    bool starts_as_name = et_lower_case(*name) >= 'a' && et_lower_case(*name) <= 'z';
    const char *point = strchr(name, '.');
    if (table->dialect.columns == 1 && starts_as_name && !(point && et_is_digit(point[1])))
        return 0;
    et_fail(error, "'%.40s' is neither a number nor a header", name);
    et_place(error, "line %" PRIu64, table->lines_before);
    return et_remedy(error, "correct it, or put # and a space before it if it is a title");
}

static int list_columns(sample *self)
{
    const et_csv_table *table = &self->file->table;
    for (size_t i = 0; i < table->names.count; i++) {
        const char *name = table->names.at[i];
        self->columns[i] = (et_candidate){name, name, ET_FLOAT64, .extents = ET_PER_CELL};
        bool is_known = self->request->classify(self->request->self, name) == ET_NAME_KNOWN;
        if (is_known && !et_push(&self->watched, i))
            return et_fail_memory(self->error);
        self->metadata_column = i;
        if (strcmp(name, ET_METADATA_COLUMN) == 0)
            visit_sample(self, offer_metadata);
        else if (et_span_is_one_of((et_span){name, strlen(name)}, self->request->records->record_attributes))
            visit_sample(self, offer_attribute);
    }
    return self->has_failed ? -1 : 0;
}

static int offer_columns(sample *self, const et_offer *offer)
{
    const et_request *request = self->request;
    et_csv_file *file = self->file;
    et_candidates columns = {self->columns, file->table.names.count};
    et_lead lead;
    if (list_columns(self) || request->choose_lead(request->self, offer, columns, &lead, self->error))
        return -1;
    if (check_lone_name(&file->table, request, self->error))
        return -1;
    self->lead = (size_t)lead.column;
    visit_sample(self, study_row);
    if (request->choose_rest(request->self, offer, columns, &file->choice, self->error))
        return -1;
    if (!file->point)
        file->point = '.';
    file->lead_takes_truths = request->lead_takes_truths;
    file->id_column = ET_NO_COLUMN;
    for (size_t slot = 0; slot < ET_SLOTS; slot++)
        if (file->choice.slots[slot].use == ET_USE_AS_ID)
            file->id_column = file->choice.slots[slot].column;
    return 0;
}

static int open_csv(const et_request *request, et_offer *offer, void **opened, et_error *error)
{
    et_csv_file *file = *opened = calloc(1, sizeof *file);
    if (!file)
        return et_fail_memory(error);
    const et_csv_table *table = &file->table;
    if (et_csv_open(&file->table, request->input, could_lead, request, error))
        return -1;
    *offer =
        (et_offer){.format = table->dialect.delimiter == '\t' && table->dialect.columns > 1 ? "TSV" : "CSV",
                   .structure = ET_STRUCTURE_TABLE,
                   .is_untyped = true,
                   .rows_before = table->lines_before};
    et_text_start(&file->table.text, offer);
    sample first_rows = {request, file, calloc(table->names.count, sizeof(et_candidate)), .error = error};
    int status = first_rows.columns ? offer_columns(&first_rows, offer) : et_fail_memory(error);
    free(first_rows.columns);
    free(first_rows.watched.at);
    return status;
}

static void close_csv(void *opened)
{
    et_csv_close(&((et_csv_file *)opened)->table);
    free(opened);
}

const et_format et_csv_format = {NULL, open_csv, et_text_cut, et_csv_decode, et_text_seek, close_csv};
