/* Arrays in the caller's memory. */
#include "base/kernels.h"
#include "formats/arrays/arrays.h"

static int list(void *state, et_listing *listing, et_error *error)
{
    (void)state;
    for (size_t i = 0; i < listing->request->array_count; i++) {
        const char *name = listing->request->arrays[i].name;
        if (et_listing_add(listing, name, strlen(name), i, error))
            return -1;
    }
    return 0;
}

static int describe(void *state, uint64_t tag, et_dataset *dataset, et_error *error)
{
    (void)state;
    const et_array *array = &dataset->request->arrays[tag];
    dataset->type = array->type;
    dataset->item_size = et_type_size(array->type);
    dataset->memory = array->data;
    return et_dataset_set_shape(dataset, array->columns ? 2 : 1, (uint64_t[]){array->rows, array->columns},
                                error);
}

static int open_memory(const et_request *request, et_offer *offer, void **reader, et_error *error)
{
    static const et_container container = {"arrays in memory", 0, list, describe, NULL, NULL};
    return et_arrays_open(&container, request, offer, reader, error);
}

const et_format et_memory_format = ET_ARRAYS_FORMAT(NULL, open_memory);
