/* Which dumps are one model. Scores decide, since a quantised model shares its original's name. */
#ifndef ET_ANALYSIS_COMMON_MODELS_H
#define ET_ANALYSIS_COMMON_MODELS_H

#include "scan/scan.h"

/* The sums behind a distance: the RMS difference of losses where token and context coincide. */
enum { ET_DISTANCE_COUNT, ET_DISTANCE_SQUARES, ET_DISTANCE_OFFSETS, ET_DISTANCE_SUMS };

void et_add_distance(double sums[ET_DISTANCE_SUMS], et_pairs coinciding);

/* From the grand totals at first. Infinite with too few scores to tell. */
double et_distance(const et_groups *groups, size_t first);

/* Whether two dumps are one model: by their distance, or by model= where none of their scores coincide. */
bool et_is_one_model(const et_dump *a, const et_dump *b, double distance);

/* Whether a distance shows the same losses, without even the noise of rounding. */
bool et_are_identical(double distance);

/* Whether a distance leaves it open that two dumps are one model, so that model= may say that they are. */
bool et_may_be_one_model(double distance);

/* Whether a distance is within bfloat16 noise, and well under that to another model. */
bool et_is_near(double distance, double to_other);

/* Whether a model= is the word for a side: "baseline" for 0 and "candidate" for 1. */
bool et_names_side(const char *model, size_t side);

static inline bool et_is_role(const char *model)
{
    return et_names_side(model, 0) || et_names_side(model, 1);
}

/* Whether a dump's model is shown by its model=. A name= that the user gave outranks one from the file. */
static inline bool et_goes_by_model(const et_dump *dump)
{
    return *dump->metadata.model && (!*dump->keys.name || *dump->keys.metadata.model);
}

/* Whether a model takes its name from a dump with this window, and not from an earlier one. Runs of two
 * models may match at short contexts, and only the longer one's name is sure to fit all their losses. */
static inline bool et_outnames(const et_dump *dump, int64_t window, int64_t earlier_window)
{
    return window > earlier_window && !et_is_role(dump->metadata.model);
}

typedef struct et_models {
    et_accumulator base;
    size_t count;
    et_dump_list *dumps; /* of each model, in the order given */
    double *distances;   /* see et_distance_of */
} et_models;

/* Between two of its dumps, by their numbers in the scan. */
double et_distance_of(const et_models *models, size_t dump, size_t other);

/* A dump is a model of its own unless it matches an earlier model in all its runs, or is near one and was
 * scored in another way. The survey usually settles that, and a scan does it once for a list of dumps. */
const et_models *et_add_models(et_scan *scan, et_dump_list dumps, et_error *error);

#endif
