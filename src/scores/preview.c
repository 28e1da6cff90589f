#include "scores/preview.h"

#include "base/kernels.h"
#include "scores/masks.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLE_CELLS = 1 << 13,
    CELLS_FOR_LENGTHS = 1 << 20, /* a piece, when nothing else of it is read */
    CONVINCING_ROWS = 256        /* that start with one NaN; the later rows are checked as they are decoded */
};

#define ALL_SLOTS (~0U)

typedef struct preview {
    const et_format *format;
    void *reader;
    et_info *info;
    et_cells cells;
    et_doubles loss;
    bool is_in_long_row; /* that the next piece continues */

    uint64_t rows, lone_nans;
    uint64_t short_rows, zero_ends; /* rows that a length cuts short, and those whose last cell is then 0 */
    bool first_real_is_nan;         /* in every row */
    bool column_0_is_nan;           /* likewise */
    bool some_row_is_full;          /* it has no padding at the left */
} preview;

/* Lengths that count tokens overrun a full row by one. */
static int take_lengths(void *context, const et_chunk *chunk, et_error *error)
{
    preview *self = context;
    self->cells.chunk = chunk;
    for (size_t list = 0; chunk->width && chunk->slots[ET_FIELD_LENGTH].extent && list < chunk->list_count;
         list++) {
        int64_t length;
        if (et_read_length(&self->cells, list, 0, &length, error))
            return -1;
        if ((uint64_t)length > chunk->width + 1) {
            et_fail(error, "'%s' holds %lld, but a row has %llu cells", self->info->source[ET_FIELD_LENGTH],
                    (long long)length, (unsigned long long)chunk->width);
            return et_remedy(
                error, "save the number of scores in each row, or add length=none if it is something else");
        }
        self->info->rules.length_excess |= (uint64_t)length > chunk->width;
    }
    return 0;
}

static bool is_padding(const et_cells *cells, size_t cell)
{
    int padding = ET_CELL_PADDING |
                  (cells->keys->left == ET_LEFT_PADDING ? ET_CELL_HIDDEN | ET_CELL_FOLLOWS_HIDDEN : 0);
    return et_cell_state(cells, cell) & padding;
}

/* Where no row is full, lengths that count tokens show by taking in one cell of padding. */
static void note_end(preview *self, size_t first, size_t end)
{
    const et_cells *cells = &self->cells;
    bool is_whole_row = end - first == cells->chunk->width;
    if (!is_whole_row || !et_field_items(cells, ET_FIELD_LENGTH) ||
        et_field_items(cells, ET_FIELD_ATTENTION_MASK))
        return;
    size_t real_end = end;
    while (real_end > first && et_cell_state(cells, real_end - 1) & ET_CELL_PADDING)
        real_end--;
    self->short_rows += real_end < end;
    self->zero_ends += real_end < end && cells->loss[real_end - 1] == 0;
}

static void note_row(preview *self, size_t first, size_t end)
{
    const et_cells *cells = &self->cells;
    size_t real = first;
    while (real < end && is_padding(cells, real))
        real++;
    if (real == end)
        return;
    if (!self->rows++ && cells->chunk->slots[ET_FIELD_POSITION_IDS].extent == ET_PER_CELL)
        self->info->rules.first_position_id = cells->position_ids.at[real] == 1;
    bool is_nan = isnan(cells->loss[real]);
    self->first_real_is_nan &= is_nan;
    self->column_0_is_nan &= isnan(cells->loss[first]) != 0;
    self->some_row_is_full |= real == first;
    self->lone_nans +=
        is_nan && real + 1 < end && et_cell_is_scored(cells, real + 1) && !isnan(cells->loss[real + 1]);
    note_end(self, first, end);
}

static int take_rows(void *context, const et_chunk *chunk, et_error *error)
{
    preview *self = context;
    const et_items *values = &chunk->slots[ET_LEAD];
    bool is_window = self->info->layout == ET_LAYOUT_WINDOW;
    self->is_in_long_row = chunk->column + chunk->cell_count < chunk->width;
    if (!values->extent || !chunk->cell_count)
        return 0;
    if (!et_reserve(&self->loss, chunk->cell_count))
        return et_fail_memory(error);
    et_widen(self->loss.at, values->at, values->type, chunk->cell_count, self->info->scale, INFINITY);
    if (self->cells.keys->stand_in)
        et_make_up_losses(self->loss.at, chunk->cell_count);
    self->cells.chunk = chunk;
    self->cells.loss = self->loss.at;
    if (et_read_masks(&self->cells, error))
        return -1;
    for (size_t list = 0, first = 0, end; list < chunk->list_count; list++, first = end) {
        end = first + et_list_length(chunk, list);
        if (list || !chunk->continues_list || !is_window)
            note_row(self, first, end);
    }
    return 0;
}

static bool has_seen_enough(const preview *self)
{
    if (self->info->layout != ET_LAYOUT_WINDOW)
        return self->rows;
    return (!self->first_real_is_nan && !self->column_0_is_nan) || self->lone_nans >= CONVINCING_ROWS;
}

/* Decodes pieces from the start, until the preview has seen enough, and goes back. */
static int read_pieces(preview *self, size_t size, et_sink sink, et_error *error)
{
    et_piece piece = {0};
    uint64_t rows = self->info->rows_before;
    unsigned skipped_slots = sink.skipped_slots;
    int status = 0;
    while (!has_seen_enough(self) && (status = self->format->cut(self->reader, size, &piece, error)) > 0) {
        self->cells.fault_row = 0;
        status = self->format->decode(self->reader, &piece, &sink, error);
        if (status) {
            if (!*error->place && error->status == ET_ERROR_INPUT)
                et_place(error, "%s %llu", self->info->row_word,
                         (unsigned long long)rows + ET_MAX(piece.rows, self->cells.fault_row) + 1);
            break;
        }
        rows += piece.rows;
        /* The rest of a long row has nothing more to tell. */
        sink.skipped_slots = self->is_in_long_row ? ALL_SLOTS : skipped_slots;
    }
    et_piece_free(&piece);
    return status < 0 ? -1 : self->format->seek(self->reader, NULL, error);
}

static int read_rows(preview *self, et_error *error)
{
    const et_info *info = self->info;
    if (info->has[ET_FIELD_LENGTH] && info->rules.is_matrix &&
        read_pieces(self, ET_MAX(CELLS_FOR_LENGTHS, info->width),
                    (et_sink){take_lengths, self, ~ET_FIELD_BIT(ET_FIELD_LENGTH)}, error))
        return -1;
    et_field_set needed =
        ET_FIELD_BIT(ET_LEAD) | ET_FIELD_BIT(ET_FIELD_POSITION_IDS) | et_fields_in_role(ET_ROLE_MASK);
    return read_pieces(self, SAMPLE_CELLS, (et_sink){take_rows, self, ~needed}, error);
}

int et_preview_rows(const et_format *format, void *reader, const et_keys *keys, et_info *info,
                    et_error *error)
{
    if (info->layout != ET_LAYOUT_WINDOW && !info->has[ET_FIELD_POSITION_IDS])
        return 0;
    if (info->width > ET_MOST_CONTEXT) {
        et_fail(error, "a row has %lld cells, and the limit on context is %lld", (long long)info->width,
                (long long)ET_MOST_CONTEXT);
        return et_remedy(error, "if the row is not one window, save it flat and give window=");
    }
    preview self = {format,
                    reader,
                    info,
                    {.info = info, .keys = keys},
                    .first_real_is_nan = true,
                    .column_0_is_nan = true};
    int status = read_rows(&self, error);
    et_cells_free(&self.cells);
    free(self.loss.at);
    if (status || info->layout != ET_LAYOUT_WINDOW)
        return status;

    et_cell_rules *rules = &info->rules;
    if (self.short_rows > 1 && self.zero_ends == self.short_rows && keys->zeros != ET_ZEROS_KEEP)
        rules->length_excess = 1;
    bool starts_with_nan = self.first_real_is_nan || (self.column_0_is_nan && self.some_row_is_full);
    rules->keeps_first_input = self.rows && starts_with_nan && !rules->has_inputs;
    info->most_context = ET_MAX(info->width - rules->keeps_first_input, 0);
    return 0;
}
