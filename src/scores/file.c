#include "scores/file.h"

#include <string.h>
#include <unistd.h>

static int name_file(const et_file *file, et_error *error)
{
    return *error->file ? -1 : et_in_file(error, file->input.path);
}

static const char *difference(const et_info *first, const et_info *other)
{
    const et_metadata *a = &first->metadata, *b = &other->metadata;
    if (first->gives_context != other->gives_context || first->has[ET_FIELD_DOC] != other->has[ET_FIELD_DOC])
        return "fields";
    if ((first->layout == ET_LAYOUT_WINDOW) != (other->layout == ET_LAYOUT_WINDOW))
        return "layout";
    if (*a->model && *b->model && strcmp(a->model, b->model) != 0)
        return "model";
    if ((a->window && b->window && a->window != b->window) ||
        (a->stride && b->stride && a->stride != b->stride))
        return "window or stride";
    return NULL;
}

int et_file_open(et_file *file, const et_dump *dump, size_t shard, et_field_set wants, size_t piece_size,
                 et_error *error)
{
    *file = (et_file){0};
    if (et_dump_open_shard(dump, shard, &file->input, error))
        return -1;
    file->input.wants = wants;
    file->input.piece_size = piece_size;
    file->format = et_find_format(&file->input, error);
    if (!file->format || file->format->open(&file->input, &file->info, &file->reader, error))
        return name_file(file, error);

    const et_info *info = &file->info;
    for (et_field field = 0; field < ET_FIELDS; field++)
        if (field == ET_FIELD_TOKEN_TEXT ? info->has_token_text : info->has[field])
            file->fields |= ET_FIELD_BIT(field) & wants & et_fields_in_role(ET_ROLE_DETAIL);
    const char *differs = shard ? difference(&dump->info, info) : NULL;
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

int et_file_decode(const et_file *file, et_piece *piece, et_batch *batch, et_error *error)
{
    et_batch_reset(batch, file->info.scale, file->fields);
    if (file->format->decode(file->reader, piece, batch, error))
        return -1;
    return et_batch_finish(batch, file->input.keys, error);
}

int et_file_locate(const et_file *file, uint64_t row, et_error *error)
{
    if (!*error->place && error->status == ET_ERROR_INPUT)
        et_place(error, "%s %llu", file->info.row_word ? file->info.row_word : "row",
                 (unsigned long long)(file->info.rows_before + row + 1));
    return name_file(file, error);
}
