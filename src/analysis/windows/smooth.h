/* Sliding loss as estimated from one nonoverlapping run. Tokens in a document's first window keep their loss,
 * and the rest take the mean, over the window's last eighth, of a spline that is fitted to them. */
#ifndef ET_ANALYSIS_WINDOWS_SMOOTH_H
#define ET_ANALYSIS_WINDOWS_SMOOTH_H

#include "scores/segment.h"
#include "stats/jackknife.h"
#include "stats/regression.h"

/* These return false when memory is short. */

bool et_smooth_design(et_design *design, int64_t window);

/* How many columns of sums the fit takes. */
size_t et_smooth_width(const et_design *design);

/* shift is that of et_scores. The cache holds some of the sums back until it is settled. */
bool et_smooth_add(const et_design *design, et_shape_cache *cache, et_segments scores, int64_t shift,
                   double *sums);
void et_smooth_settle(const et_design *design, et_shape_cache *cache, double *sums);

/* From the sums at the column first. Gives no estimates if no later window is filled to near its end. */
bool et_smooth_estimate(const et_design *design, const et_groups *groups, size_t first, double confidence,
                        et_estimate *sliding, et_estimate *curse);

#endif
