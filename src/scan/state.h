/* What a scan holds. scan.c opens it and adds to it, and steps.c takes its accumulators to their ends. */
#ifndef ET_SCAN_STATE_H
#define ET_SCAN_STATE_H

#include "scan/party.h"
#include "scan/survey.h"

struct et_scan {
    et_scan_settings settings;
    et_run *runs; /* one for each dump */
    size_t *numbers;
    size_t count;
    et_party accumulators; /* all, in the order in which they were added */
    et_scan_counts counts;

    /* Of the step in hand. */
    et_party party;
    bool *is_needed; /* for each dump */

    /* Of the latest read from files. */
    ET_VECTOR(et_run) read;
    et_frame_reader *reader;
    et_survey survey;
};

#endif
