/* The part of a sequencer that takes loose strips (scores/loose.h). Their scores make no entries. */
#ifndef ET_SCORES_LOOSE_SCORES_H
#define ET_SCORES_LOOSE_SCORES_H

#include "scores/sequencer.h"

/* Numbers the strip's documents and domains in the sequencer's `loose`. */
int et_sequence_loose_strip(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                            et_error *error);

/* The scores of a loose strip that has been sequenced. Each array has an item for each. */
typedef struct et_loose_scores {
    const et_batch *batch;
    uint32_t cell, count;
    const et_loose_place *places;
    const uint32_t *docs;    /* in the catalog */
    const et_label *ids;     /* or NULL */
    const uint16_t *domains; /* or NULL */
} et_loose_scores;

et_loose_scores et_loose_scores_of(const et_loose_numbers *numbers, const et_strip *strip);

static inline et_segment et_loose_segment(const et_loose_scores *scores, uint32_t index)
{
    const et_loose_place *place = &scores->places[index];
    return (et_segment){.pos = place->pos,
                        .batch = scores->batch,
                        .cell = scores->cell + index,
                        .count = 1,
                        .context = place->context,
                        .domain = scores->domains ? scores->domains[index] : 0,
                        .step = place->step};
}

#endif
