/* The pile: a dump's tiny losses, and how many exact zeros they explain.
 *
 * A real zero is a loss too small for the file's precision. From one octave of loss to the next below, the
 * number of losses changes by a nearly steady factor, and the real zeros are all the octaves that lie below
 * the precision. A pile that thins out towards 0 thus explains few zeros, and a flat one many.
 */
#ifndef ET_SCORES_PILE_H
#define ET_SCORES_PILE_H

#include "scores/census.h"

#include <stdbool.h>

/* Here a size is a loss's absolute value, above 0, and a unit is the file's. Both are in nats. */

/* No size from this on can change what a pile says, so it need not be added. It falls as the pile grows. */
double et_pile_limit(const et_pile *pile);
void et_pile_add(et_pile *pile, double size);

/* Looks at how a few losses, of any size, were rounded. */
void et_pile_note_rounding(et_pile *pile, const double *losses, size_t count, double unit);

void et_pile_merge(et_pile *whole, const et_pile *part);

/* The least loss above 0 that the file could hold. */
double et_pile_precision(const et_pile *pile, double unit);

/* Takes in only the octaves that are fitted, since those above are not complete. */
uint64_t et_pile_count_below(const et_pile *pile, double size, double unit);

/* The evidence, in nats, that so many zeros are over `allowance` times what the pile explains. It may be
 * infinite. */
double et_pile_surprise(const et_pile *pile, uint64_t zeros, double allowance, double unit);

#endif
