/* Arrays in the caller's memory. */
#include "base/kernels.h"
#include "formats/arrays/arrays.h"

#include <string.h>

static int list(void *state, const et_input *input, et_arrays *arrays, et_info *info, et_error *error)
{
    (void)state, (void)info;
    for (size_t i = 0; i < input->array_count; i++) {
        const char *name = input->arrays[i].name ? input->arrays[i].name : "";
        if (et_arrays_add(arrays, name, strlen(name), i, error))
            return -1;
    }
    return 0;
}

static int describe(void *state, uint64_t tag, et_dataset *dataset, et_error *error)
{
    (void)state;
    const et_array *array = &dataset->input->arrays[tag];
    if ((unsigned)array->type > ET_STRING || (array->rows && !array->data))
        return et_fail(error, "the array '%s' has no data or an unknown type", dataset->name);
    dataset->type = array->type;
    dataset->item_size = et_type_size(array->type);
    dataset->memory = array->data;
    return et_dataset_set_shape(dataset, array->columns ? 2 : 1, (uint64_t[]){array->rows, array->columns},
                                error);
}

static bool recognises(const et_head *head)
{
    (void)head;
    return false;
}

static int open_memory(const et_input *input, et_info *info, void **reader, et_error *error)
{
    static const et_container container = {"arrays in memory", 0, list, describe, NULL};
    return et_arrays_open(&container, input, info, reader, error);
}

const et_format et_memory_format = {recognises, open_memory, et_arrays_cut, et_arrays_decode,
                                    et_arrays_close};
