/* The arrays in a container, such as an HDF5 or .npz file, by their paths. */
#ifndef ET_FORMATS_ARRAYS_LISTING_H
#define ET_FORMATS_ARRAYS_LISTING_H

#include "formats/arrays/dataset.h"

enum {
    ET_MOST_PROBED = 128, /* a file with more arrays than this has them in sections that are all alike */
    ET_MOST_PEEKED = 32   /* to see whether they hold records, unless one does */
};

typedef struct et_listing et_listing;

typedef struct et_container {
    const char *format;
    size_t state_size; /* the state starts zeroed */
    /* Opens the file, calls et_listing_add for each array, and gives the request each attribute. */
    int (*list)(void *state, et_listing *listing, et_error *error);
    /* Fills in a dataset whose request and name are set, reading no more than a header. */
    int (*describe)(void *state, uint64_t tag, et_dataset *dataset, et_error *error);
    /* Frees what the state points to. May be NULL. */
    void (*close)(void *state);
    /* Lets go of what it kept for describing arrays, now that the first ones are open. May be NULL. */
    void (*settle)(void *state);
} et_container;

typedef struct et_dimensions {
    int rank;
    uint64_t rows, width;
    bool is_ragged;
} et_dimensions;

static inline et_dimensions et_dimensions_of(const et_dataset *dataset)
{
    return (et_dimensions){dataset->rank, dataset->rows, dataset->width, dataset->is_ragged};
}

typedef struct et_listed {
    char *path;
    uint64_t tag;

    /* Set by et_listing_probe. */
    bool is_probed, is_scalar, is_float;
    et_type type;
    et_dimensions dimensions;
    et_error *fault; /* an array that cannot be read matters only if it is needed */
} et_listed;

struct et_listing {
    const et_container *container;
    void *state;
    const et_request *request;
    ET_VECTOR(et_listed) entries; /* in natural order */
};

/* Lists the arrays and probes the first ET_MOST_PROBED. The listing must be closed even after a failure. */
int et_listing_open(et_listing *listing, const et_container *container, const et_request *request,
                    et_error *error);

/* A path has '/' between folders. The tag is passed back to describe. */
int et_listing_add(et_listing *listing, const char *path, size_t length, uint64_t tag, et_error *error);

/* Learns an array's type and dimensions, or its fault. Does nothing the second time. */
int et_listing_probe(const et_listing *listing, et_listed *entry, et_error *error);

/* NULL if there is none. */
et_listed *et_listing_find(const et_listing *listing, const char *path);

/* The dataset must be closed even after a failure. */
int et_listing_describe(const et_listing *listing, const et_listed *entry, et_dataset *dataset,
                        et_error *error);

void et_listing_close(et_listing *listing);

#endif
