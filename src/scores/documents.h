/* The part of a sequencer that knows which document a strip belongs to. */
#ifndef ET_SCORES_DOCUMENTS_H
#define ET_SCORES_DOCUMENTS_H

#include "scores/sequencer.h"

/* Returns 1 and the key if the strip is of another document than the last, else 0, or -1. */
int et_find_next_document(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                          uint64_t *key, et_error *error);

/* Makes that document the current one, and sets next_pos to where it goes on. */
int et_enter_document(et_sequencer *sequencer, const et_strip *strip, uint64_t key, et_error *error);

/* Enters the document of each cell of a loose strip in turn. Gives their numbers, and how many of the cells
 * are of another document than the one before. False when memory is short. */
bool et_pass_through_documents(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                               uint32_t *docs, uint64_t *changes);

void et_documents_free(et_documents *documents);

#endif
