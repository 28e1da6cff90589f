/* A stream: a feed's parcels put through a sequencer, each kept for as long as anything refers to it. */
#ifndef ET_SCAN_STREAM_H
#define ET_SCAN_STREAM_H

#include "scan/pipeline.h"
#include "scan/run.h"
#include "scores/sequence.h"

/* Zeroed but for the first three members and the start of the sequencer. */
typedef struct et_stream {
    et_feed *feed;
    et_facts *facts;
    bool *must_restart; /* set, with ET_FILL_RESTARTS, when the dump's pos_offset has changed */
    et_sequencer sequencer;

    bool has_ended;
    et_parcel *first_held, *last_held; /* those that the sequencer may still need */
} et_stream;

/* Takes the feed's next parcel and appends its entries to the sequencer's output. Returns ET_FILL_DONE if
 * it did. An entry's owner is its parcel, of which it counts as a user. */
et_fill_status et_stream_next(et_stream *stream, et_pipeline *pipeline, et_error *error);

/* Ends one use of a parcel. */
static inline void et_release_parcel(et_pipeline *pipeline, et_parcel *parcel)
{
    if (--parcel->users == 0)
        et_pipeline_retire(pipeline, parcel);
}

#endif
