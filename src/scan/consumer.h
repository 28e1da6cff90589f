/* What bundles of frames are handed to, whether they come from files or from a survey. */
#ifndef ET_SCAN_CONSUMER_H
#define ET_SCAN_CONSUMER_H

#include "scan/frame.h"
#include "scan/settings.h"

typedef enum et_read_status {
    ET_READ_FAILED = -1,
    ET_READ_OK,      /* from a stage: go on. From a read: it reached the end of the dumps */
    ET_READ_STOPPED, /* short of the end, with nothing wrong */
    /* The dumps turned out not to be in order, or to count positions from another base, so the frames so far
     * were incomplete. Nothing is wrong: forget them and read again. */
    ET_READ_RESTARTS
} et_read_status;

/* Bundles are in flight in this many slots, numbered from 0. Each keeps scratch memory, so few are spare. */
static inline size_t et_slot_count(const et_scan_settings *settings)
{
    return settings->threads + 2;
}

/* Each bundle goes through the three stages, and keeps its slot until the last has returned. */
typedef struct et_consumer {
    void *self;
    /* In order. */
    et_read_status (*receive)(void *self, size_t slot, const et_bundle *bundle, et_error *error);
    /* On any thread, beside other bundles' stages. Optional. */
    et_read_status (*process)(void *self, size_t slot, et_error *error);
    /* In order, but beside the receiving of later bundles. Optional. */
    et_read_status (*merge)(void *self, size_t slot, et_error *error);
    size_t slot_count; /* 0 for et_slot_count */
} et_consumer;

#endif
