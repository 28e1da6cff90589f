/* The sequencer turns strips into segments: the half of meaning that depends on what came before.
 *
 * It numbers documents, counts positions, applies the dump's protocol, and judges the NaN and zeros at the
 * edges of documents and rows. It takes one dump's batches in the order of their pieces, on one thread at a
 * time, and knows nothing of who decodes them.
 */
#ifndef ET_SCORES_SEQUENCE_H
#define ET_SCORES_SEQUENCE_H

#include "scores/sequencer.h"

/* Appends the batch's entries to the output, but for any that later cells could still change. */
et_sequence_status et_sequence_batch(et_sequencer *sequencer, const et_arrival *arrival, et_error *error);

/* The same for the batch's strips from first up to end. What the batch itself counted is left out. */
et_sequence_status et_sequence_strips(et_sequencer *sequencer, const et_arrival *arrival, size_t first,
                                      size_t end, et_error *error);

/* Says that the next strip is one of the `starts` that an earlier sequencer listed, with the same catalog.
 * That is how a document is known that has no id. The strips before it need not have been seen. */
void et_sequence_resume(et_sequencer *sequencer, uint32_t doc);

/* Says that the current document has no more strips for now, so that nothing of it is held back. */
int et_sequence_end_document(et_sequencer *sequencer, et_error *error);

/* After a shard's last batch. is_last says that no shard follows, and nothing is then held back, and the dump
 * is judged as a whole. */
et_sequence_status et_sequence_end_shard(et_sequencer *sequencer, bool is_last, et_error *error);

static inline bool et_sequence_has_restarted(const et_sequencer *sequencer)
{
    return sequencer->better_pos_offset || sequencer->new_sentinel != 0 || sequencer->text_extents.are_known;
}

/* Tells the dump what made its sequencer ask for a restart. */
void et_sequence_amend(et_sequencer *sequencer, et_dump *dump);

/* The owner of the earliest batch from which cells are held back, or NULL. That batch and the later ones
 * must be kept, as must those of the entries in use. */
void *et_sequencer_held_owner(const et_sequencer *sequencer);

void et_sequencer_free(et_sequencer *sequencer);

#endif
