/* Token-weighted perplexity of one run, in all and by domain. */
#ifndef ET_ANALYSIS_PPL_H
#define ET_ANALYSIS_PPL_H

#include "scan/scan.h"
#include "stats/jackknife.h"

typedef struct et_mean_loss {
    double tokens, loss_sum;
    double bytes; /* NaN unless every token has them */
    et_estimate nats_per_token, nats_per_byte;
} et_mean_loss;

typedef struct et_domain_loss {
    char *label;
    et_mean_loss loss;
} et_domain_loss;

typedef struct et_run_loss {
    et_accumulator base;
    double confidence;
    et_mean_loss whole;
    ET_VECTOR(et_domain_loss) domains; /* in the natural order of their labels */
} et_run_loss;

const et_run_loss *et_add_ppl(et_scan *scan, size_t dump, double confidence, et_error *error);

#endif
