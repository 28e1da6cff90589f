#include "scores/file.h"

#include "base/assert.h"
#include "formats/detect.h"
#include "scores/carried.h"
#include "scores/masks.h"
#include "scores/preview.h"
#include "scores/response_file.h"
#include "scores/strips.h"
#include "scores/values.h"
#include "scores/zeros.h"

#include <unistd.h>

static int name_file(const et_file *file, et_error *error)
{
    return *error->file ? -1 : et_in_file(error, file->input.path);
}

int et_file_prepare(et_file *file, const et_dump *dump, size_t shard, et_field_set wants, size_t piece_size,
                    et_error *error)
{
    *file = (et_file){.piece_size = piece_size, .sentinels = dump->sentinels};
    et_start_opening(&file->opening, &dump->keys, wants, &file->info);
    et_request *request = &file->opening.request;
    request->input = &file->input;
    request->is_one_of_many = piece_size < ET_PIECE_SIZE;
    request->is_glance = !dump->is_described;
    request->arrays = dump->arrays.at;
    request->array_count = dump->arrays.count;
    return et_dump_open_shard(dump, shard, &file->input, error);
}

static int open_reader(et_file *file, et_error *error)
{
    et_opening *opening = &file->opening;
    if (!file->format && !(file->format = et_find_format(&opening->request, error)))
        return -1;
    if (file->format->open(&opening->request, &opening->offer, &file->reader, error) ||
        et_finish_opening(opening, error))
        return -1;
    if (file->info.is_response)
        return et_preview_responses(file->format, file->reader, opening->keys, &file->info, error);
    return et_preview_rows(file->format, file->reader, opening->keys, &file->info, error);
}

int et_file_start(et_file *file, et_error *error)
{
    if (open_reader(file, error))
        return name_file(file, error);
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (field == ET_FIELD_TOKEN_TEXT ? file->info.has_token_text : file->info.has[field])
            file->fields |= ET_FIELD_BIT(field);
    file->fields &= file->opening.wants & et_fields_in_role(ET_ROLE_DETAIL);
    if (file->info.rules.watches_pads)
        file->fields |= ET_FIELD_BIT(ET_FIELD_TOKEN);
    return 0;
}

static const char *difference(const et_info *first, const et_info *other)
{
    const et_metadata *a = &first->metadata, *b = &other->metadata;
    if (first->gives_context != other->gives_context || first->has[ET_FIELD_DOC] != other->has[ET_FIELD_DOC])
        return "fields";
    if ((first->layout == ET_LAYOUT_WINDOW) != (other->layout == ET_LAYOUT_WINDOW))
        return "layout";
    if ((a->scored == ET_SCORED_GENERATED) != (b->scored == ET_SCORED_GENERATED))
        return "tokens, which are generated in only one of them";
    if (*a->model && *b->model && strcmp(a->model, b->model) != 0)
        return "model";
    if (*a->reference && *b->reference && strcmp(a->reference, b->reference) != 0)
        return "reference model";
    if ((a->window && b->window && a->window != b->window) ||
        (a->stride && b->stride && a->stride != b->stride))
        return "window or stride";
    return NULL;
}

int et_file_open(et_file *file, const et_dump *dump, size_t shard, et_field_set wants, size_t piece_size,
                 et_digest *digest, et_error *error)
{
    if (et_file_prepare(file, dump, shard, wants, piece_size, error))
        return -1;
    file->input.digest = digest;
    if (et_file_start(file, error))
        return -1;
    const char *differs = shard ? difference(&dump->info, &file->info) : NULL;
    if (!differs)
        return 0;
    et_fail(error, "this shard differs from %s in its %s", dump->shards.at[0].path, differs);
    et_remedy(error, "a folder must hold the shards of one run; give separate runs as separate dumps");
    return name_file(file, error);
}

void et_file_close(et_file *file)
{
    if (file->reader)
        file->format->close(file->reader);
    if (file->input.fd >= 0)
        close(file->input.fd);
    file->reader = NULL;
    file->input.fd = -1;
}

int et_file_cut(const et_file *file, et_piece *piece, et_error *error)
{
    piece->bytes.count = 0;
    return file->format->cut(file->reader, file->piece_size, piece, error);
}

int et_file_seek(const et_file *file, const et_cursor *start, et_error *error)
{
    return file->format->seek(file->reader, start, error) ? name_file(file, error) : 0;
}

/* A batch being filled. */
typedef struct filling {
    et_cells *cells;
    et_batch *batch;
    bool has_failed;
} filling;

static int give_meaning(et_cells *cells, const et_chunk *chunk, et_batch *batch, et_error *error)
{
    const et_items *values = &chunk->slots[ET_LEAD];
    ET_ASSERT(values->type != ET_STRING && (chunk->list_count || !chunk->cell_count));
    size_t first = batch->loss.count;
    if (!et_batch_add_values(batch, values->at, values->type, chunk->cell_count))
        return et_fail_memory(error);
    if (cells->keys->stand_in && chunk->cell_count)
        et_make_up_losses(batch->loss.at + first, chunk->cell_count);
    batch->noted += chunk->noted;
    cells->chunk = chunk;
    cells->loss = chunk->cell_count ? batch->loss.at + first : NULL;
    if (et_read_masks(cells, error) || et_add_strips(cells, batch, error))
        return -1;
    return et_carry_fields(cells, batch, error);
}

static int take_chunk(void *context, const et_chunk *chunk, et_error *error)
{
    filling *self = context;
    const et_cell_rules *rules = &self->cells->info->rules;
    et_chunk completed;
    int64_t block_context;
    if (rules->has_blocks) {
        completed = *chunk;
        et_add_block_context(rules, &completed, &block_context);
        chunk = &completed;
    }
    self->has_failed = give_meaning(self->cells, chunk, self->batch, error);
    return self->has_failed ? -1 : 0;
}

static int take_response(void *context, const et_chunk *chunk, et_error *error)
{
    filling *self = context;
    self->has_failed =
        et_divide_response(self->cells, chunk, self->batch, &(et_sink){take_chunk, .self = self}, error);
    return self->has_failed ? -1 : 0;
}

static int fill_batch(const et_file *file, et_piece *piece, et_batch *batch, et_error *error)
{
    filling self = {et_piece_scratch(piece, sizeof(et_cells), et_cells_free), .batch = batch};
    if (!self.cells)
        return et_fail_memory(error);
    self.cells->info = &file->info;
    self.cells->keys = file->opening.keys;
    self.cells->loose_rules = file->loose_rules;
    et_sink sink = {file->info.is_response ? take_response : take_chunk, .self = &self};
    int status = file->format->decode(file->reader, piece, &sink, error);
    batch->row = self.has_failed ? self.cells->fault_row : piece->rows;
    return status;
}

int et_file_decode(const et_file *file, et_piece *piece, et_batch *batch, et_error *error)
{
    et_batch_reset(batch, file->info.scale, file->fields);
    if (fill_batch(file, piece, batch, error))
        return -1;
    if (!et_sort_out_values(batch, file->opening.keys, &file->sentinels))
        return et_fail_memory(error);
    et_count_batch_zeros(batch);
    return 0;
}

int et_file_locate(const et_file *file, uint64_t row, et_error *error)
{
    if (!*error->place && error->status == ET_ERROR_INPUT)
        et_place(error, "%s %llu", file->info.row_word,
                 (unsigned long long)(file->info.rows_before + row + 1));
    return name_file(file, error);
}
