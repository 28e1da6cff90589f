/* The protocols that one model's dumps hold. Which they may hold follows from what a read has shown of them,
 * and the next read refutes any that leaves tokens out. */
#ifndef ET_ANALYSIS_WINDOWS_HELD_H
#define ET_ANALYSIS_WINDOWS_HELD_H

#include "scan/run.h"
#include "stats/jackknife.h"

/* A protocol that one run holds for all its tokens, or that it is a sample of. */
typedef struct et_held {
    size_t run; /* its place among the model's */
    int64_t window, stride;
    bool is_own;   /* the run's selected scores, as they are */
    bool is_cut;   /* from the starts of the run's longer windows */
    bool has_slid; /* some document outlasts the window */
    bool is_sample;
    double tokens, divisor; /* the second is as for et_divisor_of */
    et_estimate loss;
} et_held;

typedef ET_VECTOR(et_held) et_held_list;

/* Overlapping windows that keep all positions hold every shorter window, at any multiple of their stride,
 * unless they stop short of the documents' ends. */
bool et_may_hold(const et_run *run, int64_t window);

/* Fills an empty list, by window and then by stride, with one run for each protocol and one sample for each
 * window. False when memory is short. */
bool et_list_held(const et_run *runs, size_t count, const et_held_list *refuted, et_held_list *list);

bool et_is_same_held(const et_held_list *a, const et_held_list *b);

#endif
