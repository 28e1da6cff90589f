/* An accumulator: what an analysis gives to a scan (scan/scan.h) to be shown the frames of some dumps.
 *
 * The scan calls plan, then add for each frame and merge for each bundle of frames, then finish. Frames are
 * added on any thread and in any order, so add only writes to its et_work. Everything after that happens in a
 * fixed order, which gives the same bits for any number of threads. An accumulator has its own jackknife
 * groups and sees only its own dumps, so it need not know what else is in the pass.
 *
 * An analysis embeds et_accumulator as the first member of its own struct, which is the self of each call.
 */
#ifndef ET_SCAN_ACCUMULATOR_H
#define ET_SCAN_ACCUMULATOR_H

#include "base/kernels.h"
#include "scan/frame.h"
#include "scan/run.h"
#include "stats/groups.h"

/* What an accumulator has made of one bundle. */
typedef struct et_work {
    const et_frame *frames; /* its frames of the bundle */
    size_t frame_count;
    et_arena *arena; /* for add; emptied before each frame */
    void *partial;   /* the accumulator's own: zeroed at first, filled by add and emptied by merge */
    et_sums group_sums, document_sums;
} et_work;

/* The next two give width sums, from column first, to add to. They stay valid until the next call of the same
 * function, and are NULL when memory is short. */

/* Those of the frame's jackknife group. A frame that is in no group counts in the grand totals only. */
static inline double *et_frame_sums(et_work *work, const et_frame *frame, size_t first, size_t width)
{
    return et_sums_at(&work->group_sums, frame->unit, first, width);
}

/* Those of the frame's document, whose totals go to end_document. They start at 0 for each frame. */
static inline double *et_document_sums(et_work *work, const et_frame *frame, size_t first, size_t width)
{
    return et_sums_at(&work->document_sums, (uint32_t)(frame - work->frames), first, width);
}

/* Adds values to et_frame_sums. False when memory is short. */
static inline bool et_add_to_group(et_work *work, const et_frame *frame, size_t first, const double *values,
                                   size_t width)
{
    double *sums = et_frame_sums(work, frame, first, width);
    if (sums)
        et_add_into(sums, values, width);
    return sums;
}

/* Whether et_frame_sums may give other sums for the next frame that is added to this work. */
static inline bool et_ends_sums(const et_work *work, const et_frame *frame)
{
    return frame + 1 == work->frames + work->frame_count || frame[1].unit != frame->unit;
}

/* The total of et_document_sums over one document. */
typedef struct et_document_total {
    et_frame id;       /* only the members that name the document are of use */
    size_t first, end; /* the columns that were asked for lie in this range */
    et_doubles sums;   /* from column 0, and 0 outside the range */
    char text[ET_NAME_SIZE];
} et_document_total;

typedef enum et_next_step {
    /* With the error filled. The refusal is held for the owner, and the other accumulators go on. */
    ET_REFUSE = -1,
    /* After a whole pass, its result stands. After a trial, it is ready for the whole pass. */
    ET_GO_ON,
    /* The frames showed that another plan is needed. */
    ET_PLAN_AGAIN,
    /* The start of the dumps was enough, and no whole pass is needed. */
    ET_SEEN_ENOUGH,
    /* It has changed how a dump is read, as by et_scan_set_shift, so all that are not done start over. */
    ET_START_OVER
} et_next_step;

/* Every function is optional. Those that return int give 0, or -1 with the error filled to refuse. */
typedef struct et_accumulator_type {
    size_t size;         /* of the struct that embeds et_accumulator */
    size_t partial_size; /* of et_work.partial */
    /* A frame is in a jackknife group only if this many of the first runs have scores in it. */
    size_t required_runs;
    bool needs_no_groups; /* so that all its sums are grand totals, and frames need not be cut */
    bool guesses;         /* its plan depends on the scores, and so is tried on a survey first */
    bool is_check; /* it vouches for others (et_scan_rely_on), and joins a survey's trials if there are any */
    /* Its finish changes only itself and looks at no other but its checks, so it may run on any thread. */
    bool finishes_alone;

    /* Before each attempt: forgets any sums of the last. With attempts at 0, it forgets what it learned too.
     */
    int (*plan)(void *self, et_error *error);
    int (*add)(const void *self, et_work *work, const et_frame *frame, et_error *error);
    /* Gives ET_GO_ON to go on. ET_PLAN_AGAIN leaves the pass at once. */
    et_next_step (*merge)(void *self, et_work *work, et_error *error);
    /* In order, for each document that has et_document_sums. */
    int (*end_document)(void *self, const et_document_total *document, et_error *error);
    /* Turns the sums into the typed result, or learns from them what the next plan should be. */
    et_next_step (*finish)(void *self, et_error *error);

    /* These free what the struct points to. */
    void (*release_partial)(void *partial);
    void (*release)(void *self);
} et_accumulator_type;

/* In the order in which an accumulator goes through them. One that is tried needs no more of the survey. */
typedef enum et_stage { ET_UNTRIED, ET_TRIED, ET_DONE, ET_REFUSED } et_stage;

typedef struct et_accumulator {
    const et_accumulator_type *type;
    struct et_scan *scan;
    et_run *runs; /* in the order of a frame's dumps. Set their wants before the scan runs */
    size_t run_count;
    size_t required_runs; /* starts as the type's */
    size_t attempts;      /* that have ended since it last started over */

    /* These and the runs' facts describe the last attempt. The groups hold sums during finish only. */
    et_groups groups;
    bool is_whole; /* it reached the end of the dumps */

    /* Only the scan changes the rest. */
    et_stage stage;
    bool guesses;
    int block_level; /* of et_units, as the last attempt left it */
    ET_VECTOR(struct et_accumulator *) checks, awaited;
    struct et_accumulator *ahead; /* the one that it is queued behind, or NULL */
    et_error refusal;
} et_accumulator;

#endif
