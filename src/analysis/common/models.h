/* Which dumps are one model. Scores decide, since a quantised model shares its original's name. */
#ifndef ET_ANALYSIS_COMMON_MODELS_H
#define ET_ANALYSIS_COMMON_MODELS_H

#include "analysis/common/runs.h"

/* The sums behind a distance: the RMS difference of losses where token and context coincide. */
enum { ET_DISTANCE_COUNT, ET_DISTANCE_SQUARES, ET_DISTANCE_SUMS };

void et_add_distance(double sums[ET_DISTANCE_SUMS], et_pairs coinciding);

/* From the grand totals at first. Infinite with too few scores to tell. */
double et_distance(const et_groups *groups, size_t first);

/* Whether two dumps are one model: by model= where that settles it, else by their distance. */
bool et_is_one_model(const et_dump *a, const et_dump *b, double distance);

/* Whether a distance is within bfloat16 noise, and well under that to another model. */
bool et_is_near(double distance, double to_other);

/* Sets model_of[i] to the first dump of each dump's model. A dump is a model of its own unless it matches an
 * earlier one, or is near it and was scored in another way. */
int et_group_models(et_dump *const *dumps, size_t count, const et_options *options, size_t *model_of,
                    et_error *error);

/* The name of the model of dumps[first]: its metadata's if no other model has that, else the run's. */
const char *et_model_name(et_dump *const *dumps, const et_name *names, const size_t *model_of, size_t count,
                          size_t first);

#endif
