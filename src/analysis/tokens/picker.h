/* Goes through the text in order, and keeps the most extreme excerpts. */
#ifndef ET_ANALYSIS_TOKENS_PICKER_H
#define ET_ANALYSIS_TOKENS_PICKER_H

#include "analysis/tokens/excerpts.h"

typedef struct et_picker et_picker;

/* It adds to the rankings of excerpts. NULL when memory is short. Release it with free. */
et_picker *et_new_picker(et_excerpts *excerpts);

/* Takes the next frame, with an id and the scores for each of its tokens. */
void et_pick_in_frame(et_picker *picker, const et_frame *frame, const uint32_t *ids,
                      const et_two_scores *scores);

/* Call after the last frame. */
void et_end_picked_document(et_picker *picker);

#endif
