/* Comparing runs whose tokenizers differ. Their tokens do not pair, but their documents do. */
#ifndef ET_ANALYSIS_SPLIT_BYTES_H
#define ET_ANALYSIS_SPLIT_BYTES_H

#include "scan/scan.h"
#include "stats/jackknife.h"

/* The estimates are in bits per byte, over the documents that both runs scored. */
typedef struct et_byte_gain {
    et_accumulator base;
    double confidence;
    bool is_one_text; /* there are such documents, and each has the same bytes in both. Else nothing holds */
    struct et_unequal_document {
        char name[64]; /* empty if there is none */
        double bytes[2];
    } unequal;        /* the first that has not */
    et_groups groups; /* of whole documents, where the scan's would be of the frames that both runs are in */
    et_estimate baseline, candidate, gain;
} et_byte_gain;

const et_byte_gain *et_add_byte_gain(et_scan *scan, size_t baseline, size_t candidate, double confidence,
                                     et_error *error);

#endif
