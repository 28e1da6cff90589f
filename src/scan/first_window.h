/* Watches for a model that needs a BOS and gets one only in each document's first window.
 *
 * Such a model is worse throughout the later windows, from the second on. So the late part of a first window
 * is compared with that of the next few; a document's first tokens, which are often easy, play no part. Only
 * the start of a dump is examined, which keeps this cheap enough for every pass.
 */
#ifndef ET_SCAN_FIRST_WINDOW_H
#define ET_SCAN_FIRST_WINDOW_H

#include "scan/frame.h"
#include "scan/run.h"

enum { ET_WATCHED_OCTAVES = 33, ET_WATCHED_WINDOWS = 16 };

typedef struct et_loss_sum {
    double loss, count;
} et_loss_sum;

/* Starts zeroed. */
typedef struct et_window_watch {
    int64_t window; /* 0 until it is known */
    uint64_t examined;
    uint32_t doc;
    struct et_watched_document {
        int64_t largest;                       /* context in the first window */
        et_loss_sum first[ET_WATCHED_OCTAVES]; /* by the octave of the context */
        et_loss_sum later[ET_WATCHED_WINDOWS];
    } open;

    /* Over the documents that have a second window. A gap is the later windows' loss less the first's, a
     * jump the second's less the first's, and a rise the first's less that of the octave before its late
     * part. */
    double documents, gaps, gap_squares, jumps, rises;
    double squares, freedom; /* of later windows about their document's mean */
    double variance_units;   /* the variance of gaps, as a multiple of a window's */
} et_window_watch;

/* Takes a dump's scores in each frame, in order. shift is that of et_scores. */
void et_watch_frame(et_window_watch *watch, const et_dump *dump, const et_frame *frame, et_segments scores,
                    int64_t shift);

/* How much worse later windows are, in nats, if that looks like the fault; else 0. */
double et_watch_finish(et_window_watch *watch);

#endif
