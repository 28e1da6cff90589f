/* Whether two runs scored the same text: by their tokens if both have them, else by how their losses
 * correlate. Any two language models find much the same tokens hard. */
#ifndef ET_ANALYSIS_COMMON_AGREEMENT_H
#define ET_ANALYSIS_COMMON_AGREEMENT_H

#include "scan/scan.h"

/* Starts zeroed. */
typedef struct et_agreement {
    double shared, compared, mismatched; /* tokens */
    /* Over the first tokens of each frame, centred in the frame. */
    double freedom, a_squares, b_squares, products;
    double sampled, difference;
    double judged, alike, strange; /* frames long enough to judge alone */
    char doc[64];                  /* where they first differ */
    int64_t pos;
} et_agreement;

bool et_agreement_add(et_agreement *agreement, et_arena *arena, const et_frame *frame, size_t a, size_t b);

/* Adds a later part, and zeroes it. */
void et_agreement_merge(et_agreement *whole, et_agreement *part);

typedef enum { ET_TEXTS_DIFFER, ET_TEXTS_UNCLEAR, ET_TEXTS_AGREE } et_agreeing;

et_agreeing et_judge_agreement(const et_agreement *agreement, const et_dump *a, const et_dump *b);

/* NaN if either run's losses do not vary. */
double et_loss_correlation(const et_agreement *agreement);

#endif
