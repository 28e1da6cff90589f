/* A survey: the frames at the start of some dumps, read once and kept in memory.
 *
 * Accumulators that must guess try their plans on it. Dumps that end within it are never read
 * again. A survey stops at a fixed budget of memory, whatever it holds by then.
 */
#ifndef ET_SCAN_SURVEY_H
#define ET_SCAN_SURVEY_H

#include "scan/frame_reader.h"

/* Tokens count in the frames that every dump is in. Larger dumps get longer surveys. */
enum { ET_LEAST_SURVEYED_TOKENS = 1 << 13, ET_MOST_SURVEYED_TOKENS = 1 << 16 };

/* Zeroed, it holds nothing. */
typedef struct et_survey {
    ET_VECTOR(et_bundle) bundles;
    et_kept_batches batches; /* that the bundles point into */
    bool is_made;
    bool is_whole; /* it reaches the end of the dumps */
} et_survey;

/* Reads into an empty survey, which stays empty if the read fails or restarts. */
et_read_status et_survey_make(et_survey *survey, et_frame_reader *reader, et_run *runs, size_t count,
                              const et_scan_settings *settings, et_error *error);

/* Hands its bundles to a consumer. ET_READ_OK means that they were all that the dumps hold. */
et_read_status et_survey_replay(const et_survey *survey, const et_consumer *consumer,
                                const et_scan_settings *settings, et_error *error);

/* Empties it. */
void et_survey_free(et_survey *survey);

#endif
