/* Dropping the padding that pad= names: that token's streak at the end of each row and, under left=, at its
 * start. The same token inside a row is text. scan/padding.h finds padding that the user has not named.
 *
 * Most rows reach the sequencer whole and in order, and lose their padding as they pass. A table that states
 * its positions may be in any order, so it is read twice: the first read finds where each row's text lies.
 */
#ifndef ET_SCORES_PADS_H
#define ET_SCORES_PADS_H

#include "scores/sequencer.h"

/* The functions that take a strip are only for dumps that name a pad. */

/* Sees each strip first, and takes padding off it. Under left=context the padding at a row's start keeps its
 * positions, and is returned as a strip of masked cells that comes before the rest. */
et_strip et_take_off_pads(et_sequencer *sequencer, const et_arrival *arrival, et_strip *strip);

/* How many of a strip's last scores are padding, unless text follows them in their row. */
uint32_t et_count_doubtful_pads(const et_sequencer *sequencer, const et_arrival *arrival,
                                const et_strip *strip);

/* Whether this is the first read of such a table. Its strips then go to et_note_text_extent. */
bool et_seeks_text_extents(const et_dump *dump);

int et_note_text_extent(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                        et_error *error);

#endif
