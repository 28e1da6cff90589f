/* The sequencer's numbering of documents and of domain labels. */
#ifndef ET_SCORES_DOCUMENTS_H
#define ET_SCORES_DOCUMENTS_H

#include "scores/sequence.h"

/* Returns 1 and the key if the run starts another document, else 0, or -1. */
int et_find_next_key(et_sequencer *sequencer, const et_parcel *parcel, const et_strip *run, uint64_t *key,
                     et_error *error);

/* is_counted says that the file does not state positions. */
int et_begin_document(et_sequencer *sequencer, uint64_t key, bool is_counted, et_error *error);

/* The number that segments carry for one of a batch's labels. */
int et_number_domain(et_catalog *catalog, const et_batch *batch, uint32_t label, uint16_t *group,
                     et_error *error);

#endif
