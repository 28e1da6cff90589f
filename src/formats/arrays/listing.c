#include "formats/arrays/listing.h"

#include "base/text.h"

#include <stdlib.h>

int et_listing_add(et_listing *listing, const char *path, size_t length, uint64_t tag, et_error *error)
{
    et_listed entry = {.path = strndup(path, length), .tag = tag};
    if (entry.path && et_push(&listing->entries, entry))
        return 0;
    free(entry.path);
    return et_fail_memory(error);
}

static int compare_entries(const void *a, const void *b)
{
    return et_compare_versions(((const et_listed *)a)->path, ((const et_listed *)b)->path);
}

et_listed *et_listing_find(const et_listing *listing, const char *path)
{
    et_listed wanted = {.path = (char *)path + (*path == '/')};
    return bsearch(&wanted, listing->entries.at, listing->entries.count, sizeof wanted, compare_entries);
}

int et_listing_describe(const et_listing *listing, const et_listed *entry, et_dataset *dataset,
                        et_error *error)
{
    *dataset = (et_dataset){.request = listing->request, .name = entry->path};
    return listing->container->describe(listing->state, entry->tag, dataset, error);
}

static int offer_scalar(const et_request *request, const char *key, et_items value, et_error *error)
{
    char text[ET_ATTRIBUTE_SIZE];
    if (value.type == ET_STRING) {
        et_span span = et_item_text(&value, 0);
        et_format_into(text, sizeof text, "%.*s", (int)ET_MIN(span.length, sizeof text), span.at);
    } else {
        int64_t number;
        et_items_wholes(&value, 0, 1, &number);
        if (number <= ET_NOT_WHOLE)
            return 0;
        et_format_into(text, sizeof text, "%lld", (long long)number);
    }
    return request->take_attribute(request->self, key, text, error);
}

/* numpy.savez has no attributes, so people save them as scalars. */
static int take_as_attribute(et_dataset *dataset, et_error *error)
{
    if (et_dataset_start(dataset, error))
        return -1;
    et_slice slice = {0};
    et_workspace work = {0};
    int status = et_dataset_read(dataset, 0, 1, &slice, &work, error);
    if (!status)
        status = offer_scalar(dataset->request, dataset->name, et_slice_items(&slice, ET_PER_FILE), error);
    et_slice_free(&slice);
    et_workspace_free(&work);
    return status;
}

static int keep_fault(et_listed *entry, const et_error *fault, et_error *error)
{
    entry->fault = malloc(sizeof *entry->fault);
    if (!entry->fault)
        return et_fail_memory(error);
    *entry->fault = *fault;
    return 0;
}

static int learn(et_listed *entry, et_dataset *dataset, et_error *error)
{
    entry->type = dataset->type;
    entry->dimensions = et_dimensions_of(dataset);
    entry->is_scalar = dataset->rank == 0;
    entry->is_float =
        et_is_float(dataset->type) || (dataset->request->takes_bfloat16 && dataset->item_size == 2);
    bool is_attribute = entry->is_scalar && !dataset->is_ragged && !strchr(entry->path, '/');
    return is_attribute ? take_as_attribute(dataset, error) : 0;
}

int et_listing_probe(const et_listing *listing, et_listed *entry, et_error *error)
{
    if (entry->is_probed)
        return 0;
    entry->is_probed = true;
    et_dataset dataset;
    et_error fault;
    int status = et_listing_describe(listing, entry, &dataset, &fault) ? keep_fault(entry, &fault, error)
                                                                       : learn(entry, &dataset, error);
    et_dataset_close(&dataset);
    return status;
}

int et_listing_open(et_listing *listing, const et_container *container, const et_request *request,
                    et_error *error)
{
    *listing = (et_listing){container, calloc(1, container->state_size + 1), .request = request};
    if (!listing->state)
        return et_fail_memory(error);
    if (request->input->fd >= 0 && et_refuse_compressed(request->input, container->format, error))
        return -1;
    if (container->list(listing->state, listing, error))
        return -1;
    if (!listing->entries.count) {
        et_fail(error, "the file holds no arrays");
        return et_remedy(error, "check that the run that wrote it finished");
    }
    qsort(listing->entries.at, listing->entries.count, sizeof(et_listed), compare_entries);
    for (size_t i = 0; i < ET_MIN(listing->entries.count, ET_MOST_PROBED); i++)
        if (et_listing_probe(listing, &listing->entries.at[i], error))
            return -1;
    return 0;
}

void et_listing_close(et_listing *listing)
{
    if (listing->state && listing->container->close)
        listing->container->close(listing->state);
    free(listing->state);
    for (size_t i = 0; i < listing->entries.count; i++) {
        free(listing->entries.at[i].path);
        free(listing->entries.at[i].fault);
    }
    free(listing->entries.at);
}
