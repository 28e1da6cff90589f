#include "scores/dump.h"

#include "base/kernels.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static et_dump *new_dump(const char *path, size_t length, et_error *error)
{
    et_dump *dump = malloc(sizeof *dump);
    char *copy = strndup(path, length);
    if (!dump || !copy) {
        free(dump);
        free(copy);
        et_fail_memory(error);
        return NULL;
    }
    *dump = (et_dump){.path = copy, .keys = ET_NO_KEYS, .shards.spool = -1};
    return dump;
}

static et_dump *finish(et_dump *dump, int status)
{
    if (status)
        et_dump_close(dump);
    return status ? NULL : dump;
}

static void forget_description(et_dump *dump)
{
    dump->is_described = false;
    dump->pos_offset = 0;
    dump->sentinels.count = 0;
    et_forget_text_extents(&dump->text_extents);
}

void et_dump_close(et_dump *dump)
{
    if (!dump)
        return;
    et_forget_text_extents(&dump->text_extents);
    et_shards_free(&dump->shards);
    for (size_t i = 0; i < dump->arrays.count; i++)
        free((char *)dump->arrays.at[i].name);
    free(dump->arrays.at);
    free(dump->path);
    free(dump);
}

int et_dump_set(et_dump *dump, const char *key, const char *value, et_error *error)
{
    forget_description(dump);
    dump->window_is_default &= strcasecmp(key, "window") != 0;
    dump->stride_is_default &= strcasecmp(key, "stride") != 0;
    return et_keys_set(&dump->keys, key, value, error) ? et_in_file(error, dump->path) : 0;
}

int et_dump_set_default(et_dump *dump, const char *key, const char *value, et_error *error)
{
    et_keys alone = ET_NO_KEYS;
    if (et_keys_set(&alone, key, value, error))
        return -1;
    bool gives_sign = alone.field_given[ET_FIELD_NLL] || alone.field_given[ET_FIELD_LOGPROB];
    bool has_sign = dump->keys.field_given[ET_FIELD_NLL] || dump->keys.field_given[ET_FIELD_LOGPROB];
    if (et_keys_given(&dump->keys, key) || (gives_sign && has_sign))
        return 0;
    int status = et_dump_set(dump, key, value, error);
    dump->window_is_default |= alone.metadata.window != 0;
    dump->stride_is_default |= alone.metadata.stride != 0;
    return status;
}

/* The longest part of spec, ending at a comma or at its end, that names something; else the first part. */
static size_t path_length(const char *spec)
{
    size_t length = strcspn(spec, ",");
    char *path = strdup(spec);
    for (char *end = path ? path + strlen(path) : NULL; end; end = strrchr(path, ',')) {
        *end = '\0';
        if (access(path, F_OK) == 0) {
            length = (size_t)(end - path);
            break;
        }
    }
    free(path);
    return length;
}

static int set_keys(et_dump *dump, const char *list, et_error *error)
{
    char *copy = strdup(list), *rest = NULL;
    int status = copy ? 0 : et_fail_memory(error);
    for (char *key = copy ? strtok_r(copy, ",", &rest) : NULL; key && !status;
         key = strtok_r(NULL, ",", &rest)) {
        char *equals = strchr(key, '=');
        if (equals)
            *equals = '\0';
        status = et_dump_set(dump, key + strspn(key, " "), equals ? equals + 1 : NULL, error);
    }
    free(copy);
    return status;
}

et_dump *et_dump_open(const char *spec, et_error *error)
{
    size_t length = path_length(spec);
    et_dump *dump = new_dump(spec, length, error);
    if (dump)
        et_format_into(dump->given_keys, sizeof dump->given_keys, "%s", spec + length);
    return finish(dump, !dump || set_keys(dump, spec + length, error) ||
                            et_find_shards(dump->path, &dump->shards, error));
}

static int add_arrays(et_dump *dump, const et_array *arrays, size_t count, et_error *error)
{
    for (size_t i = 0; i < count; i++) {
        et_array array = arrays[i];
        if (array.type > ET_STRING || (array.rows && !array.data))
            return et_fail(error, "array %zu has no data or an unknown type", i);
        array.name = strdup(array.name ? array.name : "");
        if (!array.name || !et_push(&dump->arrays, array)) {
            free((char *)array.name);
            return et_fail_memory(error);
        }
    }
    return 0;
}

et_dump *et_dump_from_arrays(const et_array *arrays, size_t count, et_error *error)
{
    if (!count) {
        et_fail(error, "a dump needs at least one array");
        return NULL;
    }
    et_dump *dump = new_dump("arrays", SIZE_MAX, error);
    return finish(dump, !dump || add_arrays(dump, arrays, count, error) ||
                            et_add_shard(&dump->shards, dump->path, 0, error));
}

uint64_t et_dump_size(const et_dump *dump)
{
    uint64_t size = dump->shards.size;
    for (size_t i = 0; i < dump->arrays.count; i++) {
        const et_array *array = &dump->arrays.at[i];
        size += array->rows * ET_MAX(array->columns, 1) * et_type_size(array->type);
    }
    return size;
}

et_dump *et_dump_copy(const et_dump *dump, et_error *error)
{
    et_dump *copy = new_dump(dump->path, SIZE_MAX, error);
    if (!copy)
        return NULL;
    copy->keys = dump->keys;
    copy->window_is_default = dump->window_is_default;
    copy->stride_is_default = dump->stride_is_default;
    int status = add_arrays(copy, dump->arrays.at, dump->arrays.count, error);
    for (size_t i = 0; i < dump->shards.count && !status; i++)
        status = et_add_shard(&copy->shards, dump->shards.at[i].path, dump->shards.at[i].size, error);
    if (!status && dump->shards.spool >= 0 &&
        (copy->shards.spool = fcntl(dump->shards.spool, F_DUPFD_CLOEXEC, 0)) < 0)
        status = et_fail_system(error, "reopen it", dump->path);
    return finish(copy, status);
}

int et_dump_open_shard(const et_dump *dump, size_t shard, et_input *input, et_error *error)
{
    const et_shard *file = &dump->shards.at[shard];
    *input = (et_input){.path = file->path, .fd = -1, .size = file->size};
    if (dump->arrays.count)
        return 0;
    if (et_is_folder(dump))
        input->name_in_folder = et_name_in_folder(dump, shard);
    input->fd = dump->shards.spool >= 0 ? fcntl(dump->shards.spool, F_DUPFD_CLOEXEC, 0)
                                        : open(file->path, O_RDONLY | O_CLOEXEC);
    return input->fd < 0 ? et_fail_system(error, "open it", file->path) : 0;
}
