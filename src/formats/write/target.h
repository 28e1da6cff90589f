/* The interface of the formats that et_convert writes. */
#ifndef ET_FORMATS_WRITE_TARGET_H
#define ET_FORMATS_WRITE_TARGET_H

#include "scan/scan.h"

typedef struct et_attribute {
    const char *name;
    char text[ET_ATTRIBUTE_SIZE];
} et_attribute;

/* What is being converted. */
typedef struct et_conversion {
    const char *path;
    const et_dump *dump;
    const et_scan *scan;
    bool has_context, has_token, has_token_text, has_bytes, has_group;
    et_attribute attributes[16]; /* what the file is to remember; see scores/remembered.h */
    size_t attribute_count;
    bool has_metadata; /* the attributes tell something that the scores do not */
} et_conversion;

/* Segments of one frame, and their document's id. */
typedef struct et_excerpt {
    et_segments segments;
    uint32_t doc;
    const char *doc_text; /* NULL if the id is doc_number */
    int64_t doc_number;
} et_excerpt;

typedef struct et_target {
    size_t file_size, block_size; /* of its two kinds of state, which start zeroed */
    /* Prepares scores for writing, on any thread. False when memory is short. */
    bool (*add)(const et_conversion *job, void *block, const et_excerpt *excerpt);
    /* Writes a block and empties it. Returns 1 if the file must be written again from the start. */
    int (*write)(const et_conversion *job, void *file, void *block, et_error *error);
    int (*finish)(const et_conversion *job, void *file, et_error *error);
    /* Removes what was written and not finished. The file's state can then be written to again. */
    void (*abandon)(void *file);
    void (*free_block)(void *block);
} et_target;

extern const et_target et_csv_target, et_native_target;

/* The text of a segment's index-th token, with digits as room for an id. Empty if it has none. */
const char *et_token_text(const et_segment *segment, size_t index, char digits[12]);

#endif
