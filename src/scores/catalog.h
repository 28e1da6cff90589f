/* The numbers that documents and domains have throughout a scan, whichever dump they come from. */
#ifndef ET_SCORES_CATALOG_H
#define ET_SCORES_CATALOG_H

#include "base/index.h"
#include "scores/batch.h"

enum { ET_MOST_DOMAINS = 4096 };

/* Starts zeroed. */
typedef struct et_catalog {
    et_index docs;
    et_index label_keys;
    char *labels[ET_MOST_DOMAINS]; /* never moves, since a fold may read one while another is added */
    bool uses_fingerprints;        /* else documents without ids pair in order */
} et_catalog;

/* The number that segments carry for one of a batch's labels. */
int et_number_domain(et_catalog *catalog, const et_batch *batch, uint32_t label, uint16_t *domain,
                     et_error *error);

void et_catalog_free(et_catalog *catalog);

#endif
