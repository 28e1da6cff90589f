/* Cuts an outlined stretch into pieces.
 *
 * A piece is valid JSON of the file's own shape: a record in which the lists on the plan's paths keep only
 * some of their items, and other large values are null. So one decoder serves values of any size.
 */
#ifndef ET_FORMATS_JSON_SLICE_H
#define ET_FORMATS_JSON_SLICE_H

#include "formats/json/outline.h"
#include "formats/json/plan.h"

/* A container that lacks some of its items. */
typedef struct et_json_gap {
    size_t at;               /* in the piece's text */
    uint64_t skipped, total; /* the items before those present, and all of them */
} et_json_gap;

/* What a piece's text does not say. All zero for a piece of whole records. */
typedef struct et_json_slice {
    ET_VECTOR(et_json_gap) gaps;
    size_t from, to;         /* the part of the text that holds the scores, copied as the file has it */
    uint64_t line, end_line; /* of that part, as the outline counts them */
    uint64_t digest;         /* of a list that spans pieces: see et_json_digest */
    bool has_digest;
} et_json_slice;

/* The parts that the latest piece took, on each axis that it is cut along. A copy moves on by itself. */
typedef struct et_json_slicer {
    const et_json_outline *outline;
    const et_json_plan *plan;
    size_t piece_size;
    unsigned axes;
    struct et_json_cut {
        const et_json_large *large;
        size_t from, to;
    } cuts[ET_JSON_MOST_STEPS];
} et_json_slicer;

void et_json_slicer_start(et_json_slicer *slicer, const et_json_large *stretch);

/* Replaces text and slice with the next piece's: 1, or 0 at the end of the stretch, or -1. */
int et_json_slice_next(et_json_slicer *slicer, et_bytes *text, et_json_slice *slice, et_error *error);

/* Whether the latest piece ends in the middle of a list of scores, and whether it starts in the middle. */
bool et_json_list_goes_on(const et_json_slicer *slicer);
bool et_json_list_went_on(const et_json_slicer *slicer);

/* Writes the start of every value in a stretch, which is enough to make a plan from. */
int et_json_slice_sample(const et_json_outline *outline, const et_json_large *stretch, et_bytes *text,
                         et_error *error);

#endif
