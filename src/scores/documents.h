/* The part of a sequencer that knows which document a strip belongs to. */
#ifndef ET_SCORES_DOCUMENTS_H
#define ET_SCORES_DOCUMENTS_H

#include "scores/sequencer.h"

/* Returns 1 and the key if the strip is of another document than the last, else 0, or -1. */
int et_find_next_document(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                          uint64_t *key, et_error *error);

/* Makes that document the current one, and sets next_pos to where it goes on. */
int et_enter_document(et_sequencer *sequencer, const et_strip *strip, uint64_t key, et_error *error);

void et_documents_free(et_documents *documents);

#endif
