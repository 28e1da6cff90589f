/* Samples: some of a sliding run's windows, with all positions kept, standing for all of them.
 *
 * An analysis divides its tokens into strata, such as the doublings of their context. For each stratum it
 * counts all the tokens, and sums its measure over the scores that the sample has. These are ordinary group
 * sums, so a jackknife of et_stratified_total takes in the noise of sampling too.
 */
#ifndef ET_ANALYSIS_COMMON_SAMPLE_H
#define ET_ANALYSIS_COMMON_SAMPLE_H

#include "scan/frame.h"
#include "stats/groups.h"
#include "stats/octave.h"

/* A sample takes one in this many of the windows at an eighth of their length apart. An odd number makes
 * their starts visit every eighth. */
enum { ET_ONE_WINDOW_IN = 9, ET_PHASES = 8 };

/* The longest stride that leaves no early tokens to speak of. */
static inline int64_t et_fine_stride(int64_t window)
{
    return ET_MAX(1, window / 8);
}

/* The columns of one stratum. */
enum { ET_STRATUM_TOKENS, ET_STRATUM_SUM, ET_STRATUM_SAMPLED, ET_STRATUM_SUMS };

/* Adds to a stratum how far each of a sample's losses lies above its token's own. NaN stands for a loss that
 * the sample lacks. Returns how many it had. */
double et_observe(double stratum[ET_STRATUM_SUMS], const double *sampled, const double *own, size_t count);

/* The sample's mean in one of count strata. One that it missed takes the mean of the nearest that it reached.
 * NaN if it reached none. */
double et_stratum_mean(const double *strata, size_t count, size_t own);

/* The measure's total over all the strata's tokens. */
double et_stratified_total(const double *strata, size_t count);

/* Whether the sample reaches enough groups, and every stratum that holds 1% of all_tokens. */
bool et_reaches_strata(const et_groups *groups, size_t first_column, size_t count, double all_tokens);

/* Counts the scores at the end of a window of that length by the eighth of it in which their window starts.
 */
void et_add_phases(double phases[ET_PHASES], const et_scores *scores, int64_t window);

/* Whether the windows start all over the eighths. Those that do not are locked to the phase of a
 * nonoverlapping run, and so meet only tokens that it treats in one way. */
bool et_has_every_phase(const et_groups *groups, size_t first_column, int64_t window);

#endif
