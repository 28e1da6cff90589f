/* What each of a report's dumps is: baseline, candidate, another model, or more scores of one of them. */
#ifndef ET_ANALYSIS_REPORT_ROSTER_H
#define ET_ANALYSIS_REPORT_ROSTER_H

#include "analysis/bridge.h"

/* More lines than this cannot be told apart in a figure. */
enum { ET_MOST_FEATURED = 8 };

typedef struct et_entrant {
    et_dump *dump;
    const char *name;
    int64_t window, stride;
    bool has_protocol; /* it has context and one score a token; the rest is set only then */
    size_t model;      /* the same number for dumps of one model */
    bool shares_text;  /* with the baseline */
    bool is_extra;     /* a sliding run that only supplies more scores of a model that has another */
    bool is_replicate; /* another training seed of an earlier run */
    bool is_featured;  /* its model is among those that the detailed sections show */
    bool is_on_curve;
    double step;                     /* of a checkpoint in a series; else NaN */
    const struct et_entrant *series; /* the first run given of its series, or NULL */
} et_entrant;

typedef struct et_roster {
    et_entrant *at, *end;
    const et_entrant *baseline, *candidate; /* NULL if there are too few runs */
    size_t checkpoints;                     /* runs that are in a series */
    et_dump **chosen;                       /* room for a list of the dumps */
    const et_options *options;
} et_roster;

/* perplexities is et_ppl's result for the dumps. Fails if a run is out of step with the baseline. Free the
 * roster even then. */
int et_roster_make(et_roster *roster, et_dump *const *dumps, const et_name *names, size_t count,
                   const et_result *perplexities, const et_options *options, et_error *error);
void et_roster_free(et_roster *roster);

/* Two checkpoints are a baseline and a candidate. With more, the series is the report's main subject. */
static inline bool et_is_series(const et_roster *roster)
{
    return roster->checkpoints > 2;
}

/* These fill roster->chosen, and return how many dumps it holds. */
size_t et_choose_runs(const et_roster *roster, bool (*is_wanted)(const et_entrant *run));
/* The baseline, this run, and the other runs of their models on their text. */
size_t et_choose_pair(const et_roster *roster, const et_entrant *candidate);
/* The same, with the runs of those models' other training seeds. */
size_t et_choose_seeds(const et_roster *roster, const et_entrant *candidate);

#endif
