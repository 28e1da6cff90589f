/* For formats whose columns are always the same, each with an item for every cell. */
#ifndef ET_FORMATS_FIXED_H
#define ET_FORMATS_FIXED_H

#include "formats/format.h"

enum { ET_MOST_FIXED_COLUMNS = 4 };

typedef struct et_fixed_column {
    const char *name;
    et_type type;
} et_fixed_column;

typedef struct et_fixed_columns {
    const et_fixed_column *at;
    size_t count;
    et_choice choice; /* set by et_offer_fixed */
} et_fixed_columns;

int et_offer_fixed(et_fixed_columns *columns, const et_request *request, const et_offer *offer,
                   et_error *error);

/* Fills a chunk's slots from the items of each column. */
void et_fill_fixed(const et_fixed_columns *columns, const void *const *items, et_chunk *chunk);

int et_offer_number(const et_request *request, const char *key, int64_t number, et_error *error);

#endif
