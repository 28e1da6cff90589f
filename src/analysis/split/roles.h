/* Which of the two models each run of a split is. The first two runs are the baseline and the candidate. */
#ifndef ET_ANALYSIS_SPLIT_ROLES_H
#define ET_ANALYSIS_SPLIT_ROLES_H

#include "scan/run.h"
#include "scores/names.h"
#include "stats/jackknife.h"

/* Sets of models. When the baseline and the candidate are one model, each run is of both. */
enum { ET_OF_BASELINE = 1, ET_OF_CANDIDATE = 2, ET_OF_BOTH = ET_OF_BASELINE | ET_OF_CANDIDATE };

typedef struct et_role {
    double distances[2]; /* to the baseline and the candidate; infinite where unknown */
    unsigned model;      /* which it is, or 0 if nothing tells */
    unsigned supplies;   /* whose losses may be taken from it: its model's, unless its prefixes are unsound */
    et_estimate offset;  /* of a further run: its mean loss less that of its model, where they coincide */
    bool is_sample;      /* its windows are spread as common/sample.h asks */
} et_role;

static inline bool et_are_one_model(const et_role *roles)
{
    return roles[0].model == ET_OF_BOTH;
}

/* Fills in the roles from their distances, and returns whether that changes any loss that would be taken. A
 * further run's model= may refer to one of the first two by its name. is_one says whether those two are one
 * model. */
bool et_assign_roles(et_role *roles, const et_run *runs, size_t count, const et_name names[2],
                     int64_t horizon, bool is_one);

/* Refuses a run whose model is not known. */
int et_check_roles(const et_role *roles, const et_run *runs, size_t count, et_error *error);

#endif
