/* The lead goes out as numbers, since it tells data from other rows. So does a column of whole numbers or
 * ids, where a block holds plain digits only. Everything else goes out as text. */
#include "formats/csv/decode.h"

#include "base/arena.h"
#include "io/csv_field.h"

#include <math.h>

enum { ROWS = ET_CSV_BLOCK_ROWS };

/* A spreadsheet's closing row would pass for data. */
typedef struct total_watch {
    double sum;    /* of the sizes of the lead's values so far */
    char word[8];  /* "total" or the like, if the last row starts so */
    bool is_total; /* the last row so far sums up the others */
    uint32_t line;
} total_watch;

typedef struct decoder {
    const et_csv_file *file;
    const et_sink *sink;
    et_error *error;
    bool has_apostrophes, ends_file, sink_has_failed;
    total_watch total;

    /* The slots other than the lead's that have a column. */
    size_t slots[ET_SLOTS], slot_count;

    /* The rows of the next chunk: a block, or rows that came one at a time, whose text is in copies. */
    et_chunk chunk;
    et_arena copies;
    uint32_t lines[ROWS];
    double values[ROWS];
    struct {
        et_span texts[ROWS];
        int64_t wholes[ROWS];
    } columns[ET_SLOTS];
} decoder;

static void release_decoder(void *memory)
{
    et_arena_free(&((decoder *)memory)->copies);
}

static size_t column_of(const decoder *self, size_t slot)
{
    return (size_t)self->file->choice.slots[slot].column;
}

/* Drops the apostrophes that keep a spreadsheet from running text as a formula. */
static void unguard(et_span *cells, size_t count)
{
    for (et_span *cell = cells; cell < cells + count; cell++)
        if (cell->length && cell->at[0] == '\'' && et_csv_is_formula(cell->at, cell->length))
            *cell = (et_span){cell->at + 1, cell->length - 1};
}

static et_items convert_column(decoder *self, size_t slot, size_t count)
{
    et_span *texts = self->columns[slot].texts;
    int64_t *wholes = self->columns[slot].wholes;
    if (self->file->choice.slots[slot].use == ET_USE_AS_WHOLE && et_read_wholes(texts, count, wholes))
        return (et_items){wholes, ET_INT64, .extent = ET_PER_CELL};
    if (self->has_apostrophes)
        unguard(texts, count);
    return (et_items){texts, ET_STRING, ET_PER_CELL, self->file->point};
}

static et_items read_column(decoder *self, const et_csv_block *block, size_t slot)
{
    et_use use = self->file->choice.slots[slot].use;
    size_t column = column_of(self, slot);
    int64_t *wholes = self->columns[slot].wholes;
    bool is_id = use == ET_USE_AS_ID; /* the id 007 is not 7 */
    if ((is_id || use == ET_USE_AS_WHOLE) && et_csv_get_wholes(block, column, !is_id, wholes))
        return (et_items){wholes, ET_INT64, .extent = ET_PER_CELL};
    et_csv_get_column(block, column, self->columns[slot].texts);
    return convert_column(self, slot, block->rows);
}

/* Hands over the rows of a block, or with NULL those that came one at a time. */
static int hand_over(decoder *self, const et_csv_block *block)
{
    et_chunk *chunk = &self->chunk;
    if (!chunk->cell_count)
        return 0;
    for (size_t i = 0; i < self->slot_count; i++) {
        size_t slot = self->slots[i];
        chunk->slots[slot] =
            block ? read_column(self, block, slot) : convert_column(self, slot, chunk->cell_count);
    }
    chunk->cell_rows = block ? block->lines : self->lines;
    self->sink_has_failed = self->sink->take(self->sink->self, chunk, self->error);
    chunk->cell_count = 0;
    et_arena_empty(&self->copies);
    return self->sink_has_failed ? -1 : 0;
}

static double size_of(double value)
{
    return isnan(value) ? 0 : fabs(value);
}

static void watch_row(decoder *self, et_span first_cell, double value, uint32_t line)
{
    total_watch *watch = &self->total;
    char word[sizeof watch->word] = "";
    first_cell = et_span_trim(first_cell);
    if (et_span_is_one_of(first_cell, "total totals sum mean average"))
        memcpy(word, first_cell.at, first_cell.length);
    /* Such a word may also be an id, which has several rows, or a token, which has an ordinary value. */
    bool stands_out =
        self->file->id_column == 0 ? strcmp(word, watch->word) != 0 : size_of(value) >= 0.999 * watch->sum;
    watch->is_total = *word && stands_out && watch->sum > 0;
    memcpy(watch->word, word, sizeof word);
    watch->sum += size_of(value);
    watch->line = line;
}

static void watch_block(decoder *self, const et_csv_block *block)
{
    for (size_t row = 0; row < block->rows; row++) {
        if (row + 2 < block->rows)
            self->total.sum += size_of(self->values[row]);
        else
            watch_row(self, et_csv_get_cell(block, row, 0), self->values[row], block->lines[row]);
    }
}

static bool is_missing(et_span cell)
{
    double value = 0;
    return et_span_number(cell, 0, &value) && isnan(value);
}

/* Reads the lead up to the first cell that a program would not write, or whose row may be blank, and returns
 * how many rows that is. */
static size_t read_plain_rows(decoder *self, const et_csv_block *block)
{
    et_span *cells = self->columns[ET_LEAD].texts;
    et_csv_get_column(block, column_of(self, ET_LEAD), cells);
    if (et_read_decimals(cells, block->rows, self->file->point, self->values))
        return block->rows;
    size_t witness = (size_t)ET_MAX(self->file->id_column, 0);
    for (size_t row = 0; row < block->rows; row++) {
        if (!isnan(self->values[row]) ||
            et_span_plain_number(cells[row], self->file->point, &self->values[row]))
            continue;
        if (!is_missing(cells[row]) || !et_span_trim(et_csv_get_cell(block, row, witness)).length)
            return row;
        self->values[row] = NAN;
    }
    return block->rows;
}

static int take_block(void *context, const et_csv_block *offered)
{
    decoder *self = context;
    if (hand_over(self, NULL))
        return -1;
    et_csv_block block = *offered;
    block.rows = read_plain_rows(self, offered);
    if (self->ends_file)
        watch_block(self, &block);
    self->chunk.cell_count = block.rows;
    return hand_over(self, &block) ? -1 : (int)block.rows;
}

/* Whether a row has text only outside the chosen columns, as a remark beside a blank row does. */
static bool is_remark(const et_csv_file *file, const et_csv_row *row)
{
    for (size_t slot = 0; slot < ET_SLOTS; slot++) {
        int column = file->choice.slots[slot].column;
        if (column != ET_NO_COLUMN && et_span_trim(row->cells[column]).length)
            return false;
    }
    return file->id_column != ET_NO_COLUMN;
}

/* Returns 1 and the lead's value if the row is data, else 0, or -1. */
static int read_lead(const decoder *self, const et_csv_row *row, double *value)
{
    const et_csv_file *file = self->file;
    size_t column = column_of(self, ET_LEAD);
    if (row->count == file->table.dialect.columns &&
        et_span_plain_number(row->cells[column], file->point, value))
        return 1;
    int is_data = et_csv_check_row(&file->table, row, self->error);
    if (is_data <= 0)
        return is_data;
    if (is_remark(file, row))
        return 0;
    if (et_span_number(row->cells[column], 0, value))
        return 1;
    if (file->lead_takes_truths && et_read_truth(row->cells[column], value))
        return 1;
    et_fail(self->error, "'%.*s' in column '%s' is not a number", ET_SHOW_SPAN(row->cells[column]),
            file->table.names.at[column]);
    return et_remedy(self->error, "correct it, or delete the row if it is not a score");
}

static int take_row(void *context, const et_csv_row *row)
{
    decoder *self = context;
    size_t index = self->chunk.cell_count;
    int is_data = read_lead(self, row, &self->values[index]);
    if (is_data <= 0)
        return is_data;
    if (self->ends_file)
        watch_row(self, row->cells[0], self->values[index], row->line);
    for (size_t i = 0; i < self->slot_count; i++) {
        et_span cell = row->cells[column_of(self, self->slots[i])];
        char *copy = et_arena_take(&self->copies, cell.length + ET_SLACK, 1);
        if (!copy)
            return et_fail_memory(self->error);
        self->columns[self->slots[i]].texts[index] =
            (et_span){memcpy(copy, cell.at, cell.length), cell.length};
    }
    self->lines[index] = row->line;
    return ++self->chunk.cell_count == ROWS ? hand_over(self, NULL) : 0;
}

static void start_piece(decoder *self, const et_csv_file *file, const et_piece *piece)
{
    self->file = file;
    self->has_apostrophes = memchr(piece->bytes.at, '\'', piece->bytes.count);
    self->ends_file = piece->is_last;
    self->sink_has_failed = false;
    self->total = (total_watch){0};
    self->chunk =
        (et_chunk){.list_count = 1, .slots[ET_LEAD] = {self->values, ET_FLOAT64, .extent = ET_PER_CELL}};
    self->slot_count = 0;
    for (size_t slot = ET_LEAD + 1; slot < ET_SLOTS; slot++)
        if (file->choice.slots[slot].column != ET_NO_COLUMN)
            self->slots[self->slot_count++] = slot;
}

int et_csv_decode(const void *opened, et_piece *piece, const et_sink *sink, et_error *error)
{
    decoder *self = et_piece_scratch(piece, sizeof *self, release_decoder);
    if (!self)
        return et_fail_memory(error);
    self->sink = sink;
    self->error = error;
    start_piece(self, opened, piece);
    et_csv_splitter splitter = {self->file->table.dialect, take_row, take_block, .context = self};
    int status = et_csv_split(&splitter, et_piece_text(piece), error);
    piece->rows = splitter.line;
    /* A fault in the rows that are still waiting comes earlier in the file than the splitter's. */
    if (self->sink_has_failed || hand_over(self, NULL) || status)
        return -1;
    if (!self->total.is_total)
        return 0;
    piece->rows = self->total.line;
    et_fail(error, "the last row is a total or a mean, not a score");
    return et_remedy(error, "delete it");
}
