/* Our side of opening a file: taking what its format offers, and learning from that what the file is.
 *
 * A field travels in the slot of its own number, and the scores in the lead's whatever their sign.
 */
#ifndef ET_SCORES_REQUEST_H
#define ET_SCORES_REQUEST_H

#include "scores/chooser.h"
#include "scores/fairseq.h"

/* It must not move, and must outlive the reader that it is given to. */
typedef struct et_opening {
    et_request request;
    et_offer offer;

    const et_keys *keys;
    et_field_set wants;
    et_info *info;
    et_chooser chooser;
    et_lead lead;
    et_unit stated_unit;
    bool has_no_padding; /* the scorer wrote the file, or it was judged before it was converted */
    et_fairseq_clues fairseq;
} et_opening;

/* Fills all of the request but its input and arrays. The format's calls on it then fill the zeroed info. */
void et_start_opening(et_opening *opening, const et_keys *keys, et_field_set wants, et_info *info);

/* Once the format has opened the file. */
int et_finish_opening(et_opening *opening, et_error *error);

#endif
