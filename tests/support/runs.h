/* Runs of random losses in memory, and a scan of them. */
#ifndef ET_TESTS_RUNS_H
#define ET_TESTS_RUNS_H

#include "scan/scan.h"

enum { MOST_RUNS = 6 };

/* Documents of equal length, with ids from first_doc. */
typedef struct shape {
    size_t documents, length;
    int32_t first_doc;
    const char *window; /* 64 if NULL */
    const char *stride; /* may be NULL */
    uint64_t text;      /* runs on one text have correlated losses */
    uint64_t model;     /* runs of one model have equal losses; 0 for a model of its own */
    bool has_tokens;
} shape;

/* Starts zeroed. */
typedef struct runs {
    size_t count;
    et_dump *dumps[MOST_RUNS];
    double *losses[MOST_RUNS];
    int32_t *docs[MOST_RUNS], *tokens[MOST_RUNS];
    size_t sizes[MOST_RUNS];
    et_scan *scan;
    et_error error;
} runs;

/* The dump borrows the arrays, so a test may still change them. */
et_dump *add_run(runs *self, shape form);

/* Closes any earlier scan. */
void open_with(runs *self, et_scan_settings settings);

void free_runs(runs *self);

#endif
