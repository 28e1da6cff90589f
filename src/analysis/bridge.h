/* Lets the analyses that are not yet accumulators drive a scan one pass at a time. It goes with the last of
 * them: nothing new should use it. */
#ifndef ET_ANALYSIS_BRIDGE_H
#define ET_ANALYSIS_BRIDGE_H

#include "analysis/common/models.h"
#include "analysis/common/protocol.h"
#include "api/options.h"
#include "result/runs.h"

/* The members are those of et_accumulator_type: begin is plan, reduce is add and fold is merge. */
typedef struct et_bridge_pass {
    void *user;
    size_t required;
    bool is_sample; /* a trial on the survey */
    void (*begin)(void *user);
    int (*reduce)(const void *user, et_work *work, const et_frame *frame, et_error *error);
    int (*fold)(void *user, et_work *work, et_error *error);
    size_t state_size;
    void (*release_state)(void *state);
} et_bridge_pass;

typedef struct et_bridge {
    et_scan *scan;
    et_field_set *wants; /* for each dump */

    /* Of the last pass. */
    const et_accumulator *last;
    et_groups groups;
    bool started_over;
} et_bridge;

et_bridge *et_bridge_open(et_dump *const *dumps, size_t count, et_field_set wants, const et_options *options,
                          et_error *error);
int et_bridge_run(et_bridge *bridge, const et_bridge_pass *pass, et_error *error);
void et_bridge_close(et_bridge *bridge);

/* A bridge whose passes check that the dumps are on one text. Close it even if opening fails. */
typedef struct et_paired {
    et_dump *const *dumps;
    size_t count;
    const et_options *options;
    et_name *names;
    et_bridge *scan;
    bool is_other_text;
} et_paired;

int et_paired_open(et_paired *paired, et_dump *const *dumps, size_t count, size_t least, et_field_set wants,
                   const et_options *options, et_error *error);
int et_paired_run(et_paired *paired, const et_bridge_pass *pass, et_error *error);
/* Runs a split of all the dumps, with the options "horizon" and "bins". */
const et_split *et_paired_split(et_paired *paired, et_error *error);
int et_paired_require_one_score(const et_paired *paired, size_t count, const char *needer, et_error *error);
void et_paired_say(const et_paired *paired, et_result *result);
void et_paired_say_intervals(const et_paired *paired, et_result *result);
void et_paired_close(et_paired *paired);

/* A scan for accumulators that the survey will settle. */
et_scan *et_open_for_survey(et_dump *const *dumps, size_t count, const et_options *options, et_error *error);

#endif
