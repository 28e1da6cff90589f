/* A scan: passes over one or more dumps, token by token, on several threads.
 *
 * The dumps' scores are brought together in frames, each a stretch of one document. An analysis reduces every
 * frame to sums, in any order and on any thread, and the sums merge in a fixed order into jackknife groups.
 * Ordered input streams. Other input is found out on the way; the scan then plans a merge of the shards, or
 * sorts a dump in memory, and starts the pass again.
 */
#ifndef ET_SCAN_SCAN_H
#define ET_SCAN_SCAN_H

#include "scores/catalog.h"
#include "scores/dump.h"
#include "scores/segment.h"
#include "stats/groups.h"

#include <earlytok/analysis.h>

enum { ET_FRAME_LENGTH = 4096 };

/* One dump's part of a frame. */
typedef struct et_scores {
    et_segments all;      /* every score, repeats removed */
    et_segments largest;  /* each token once, at its largest context */
    et_segments selected; /* what the dump means: disjoint and ascending, unless it has at=all */
    int64_t shift;        /* how far its positions were moved to pair with the others' */
} et_scores;

typedef struct et_frame {
    uint32_t doc;    /* the same number in each of a document's frames, which follow one another */
    uint32_t length; /* tokens from pos, at most ET_FRAME_LENGTH; some may have no score */
    int64_t pos;
    const char *doc_text; /* the document's id, or NULL if that is doc_number; see et_frame_doc_name */
    int64_t doc_number;
    uint64_t doc_key;       /* the same for the same id, whatever the order */
    uint32_t unit;          /* what its sums are filed under */
    const et_scores *dumps; /* during reduce only */
} et_frame;

const char *et_frame_doc_name(const et_frame *frame, char *buffer, size_t size);

/* What one thread needs to reduce a block of consecutive frames. */
typedef struct et_work {
    const et_frame *frames; /* the block */
    size_t frame_count;
    et_arena arena; /* emptied before each frame */
    et_sums sums;
    void *state; /* the pass's own, zeroed at first and kept between blocks; emptied by its fold */
} et_work;

/* width sums of the frame's jackknife group, from column first, to add to. They stay valid until the next
 * call. NULL when memory is short. Sums from frames that lack a required dump count in the totals only. */
static inline double *et_frame_sums(et_work *work, const et_frame *frame, size_t first, size_t width)
{
    return et_sums_at(&work->sums, frame->unit, first, width);
}

/* Whether the next frame that this work reduces, if any, may have other sums. */
static inline bool et_ends_sums(const et_work *work, const et_frame *frame)
{
    return frame + 1 == work->frames + work->frame_count || frame[1].unit != frame->unit;
}

typedef struct et_pass {
    void *user;
    size_t required; /* a frame is in a group only if this many of the first dumps have scores in it */
    /* Stop after about ET_SAMPLE_TOKENS tokens in groups, to guess at what a whole pass must confirm. */
    bool is_sample;

    /* Called before the first frame, and again if the pass starts over. Optional. */
    void (*begin)(void *user);
    int (*reduce)(const void *user, et_work *work, const et_frame *frame, et_error *error);
    /* Called for one block at a time, in order, after its frames are reduced. Optional. */
    int (*fold)(void *user, et_work *work, et_error *error);

    size_t state_size;
    void (*release_state)(void *state); /* frees what it points to; optional */
} et_pass;

enum { ET_SAMPLE_TOKENS = 1 << 16 };

/* What the last pass saw of a dump. */
typedef struct et_facts {
    uint64_t scores, tokens, selected; /* distinct scores; tokens that have one; selected scores */
    uint64_t documents;
    uint64_t unscored, masked, skipped, repeated, noted;

    int64_t largest;          /* context of any score */
    int64_t spacing;          /* the greatest common divisor of the windows' starts; 0 if all start at 0 */
    int64_t selected_largest; /* context of a selected score */
    int64_t later_least;      /* context of a selected score outside a first window; 0 if there is none */
    bool was_sorted;          /* in memory, because the dump is not ordered */

    double later_window_gap; /* nats, if later windows seem to lack a BOS that the model needs; else 0 */
} et_facts;

typedef struct et_scan et_scan;

/* wants has the details to read, as an et_field_set. The dumps and options must outlive the scan. */
et_scan *et_scan_open(et_dump *const *dumps, size_t count, unsigned wants, const et_options *options,
                      et_error *error);

/* Before the first pass: changes the columns that are read from one dump. */
void et_scan_set_wants(et_scan *scan, size_t dump, unsigned wants);

/* If the dumps are small, has the first whole pass keep them decoded for the later ones, and returns true. */
bool et_scan_keep_if_small(et_scan *scan);

/* A whole pass fails if a dump has no scores, has repeats that conflict or lacks the protocol of its at=. */
int et_scan_run(et_scan *scan, const et_pass *pass, et_error *error);

/* These describe the last pass, and are valid until the next. */
const et_groups *et_scan_groups(const et_scan *scan);
const et_facts *et_scan_facts(const et_scan *scan, size_t dump);
bool et_scan_is_whole(const et_scan *scan); /* it reached the end, though it may have been a sample */
/* The pass found the input out of order, so an earlier sample may have lacked scores of its own tokens. */
bool et_scan_started_over(const et_scan *scan);

/* The names of the domain labels, by et_segment.group, from 1. NULL past the last. During a pass, ask only
 * for those that segments have. */
const char *et_scan_domain(const et_scan *scan, size_t group);

/* What is added to a dump's positions in later passes. It starts as shift=, plus 1 for a tool that does not
 * insert a first token when another dump's tool does. */
int64_t et_scan_shift(const et_scan *scan, size_t dump);
void et_scan_set_shift(et_scan *scan, size_t dump, int64_t shift);

/* Accepts NULL. */
void et_scan_close(et_scan *scan);

#endif
