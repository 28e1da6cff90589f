/* A survey: the frames at the start of some dumps, read once and kept in memory.
 *
 * Accumulators that must guess try their plans on it. Small dumps are kept whole, and are then never read
 * again. A survey stops at a fixed budget of memory, whatever it holds by then.
 */
#ifndef ET_SCAN_SURVEY_H
#define ET_SCAN_SURVEY_H

#include "scan/frame_reader.h"

/* The start ends once this many tokens have been seen in frames that every dump is in. */
enum { ET_START_TOKENS = 1 << 16 };

/* Zeroed, it holds nothing. */
typedef struct et_survey {
    ET_VECTOR(et_bundle) bundles;
    et_kept_batches batches; /* that the bundles point into */
    size_t start_count;      /* the bundles that are the start */
    bool is_made;
    bool is_whole; /* it reaches the end of the dumps */
} et_survey;

/* Reads into an empty survey, which stays empty if the read fails or restarts. */
et_read_status et_survey_make(et_survey *survey, et_frame_reader *reader, et_run *runs, size_t count,
                              const et_scan_settings *settings, et_error *error);

/* Hands the first count bundles to a consumer. ET_READ_OK means that they were all that the dumps hold. */
et_read_status et_survey_replay(const et_survey *survey, size_t count, const et_consumer *consumer,
                                const et_scan_settings *settings, et_error *error);

/* Empties it. */
void et_survey_free(et_survey *survey);

#endif
