/* The interface of the formats that write a table: named, typed columns, whose meaning they do not know. */
#ifndef ET_FORMATS_WRITE_TARGET_H
#define ET_FORMATS_WRITE_TARGET_H

#include "base/error.h"
#include "formats/chunk.h"
#include "formats/spellings.h"

#include <earlytok/pairs.h>

enum { ET_MOST_ATTRIBUTES = 24 };

typedef enum et_column_type {
    ET_REALS,  /* a double for each row, or NaN for none */
    ET_WHOLES, /* an int32_t for each row, which is negative for none */
    ET_TEXTS,  /* a string for each row */
    ET_TOKENS, /* likewise, but they repeat, and most may be given by an id. A sheet has one at most */
    ET_RAMPS,  /* whole numbers that rise evenly through some rows */
    ET_NAMES   /* one name for some rows */
} et_column_type;

typedef struct et_heading {
    const char *name;
    et_column_type type;
    const et_spellings *spellings; /* for ET_TOKENS */
} et_heading;

typedef struct et_attribute {
    const char *name;
    const char *text; /* NULL if the value is the number */
    int64_t number;
} et_attribute;

/* A table to be written: everything about it but its rows. */
typedef struct et_sheet {
    const char *path;
    et_heading columns[ET_SLOTS];
    size_t column_count;
    et_attribute attributes[ET_MOST_ATTRIBUTES];
    size_t attribute_count;
    bool needs_attributes;         /* if not, a format that has no natural place for them leaves them out */
    bool shortens_floats;          /* in text, a real that a float32 holds gets only that type's digits */
    const et_spellings *spellings; /* for the native format, or NULL */
    et_receiver receiver;          /* if not NULL, it takes the native format's datasets in place of a file */
    void *receiver_user;
} et_sheet;

/* One column's values in some rows, as its type says. */
typedef union et_column_values {
    const void *items; /* of the first three types */
    struct {
        const char *const *texts; /* NULL for a row whose text is the heading's spelling of its id */
        const uint32_t *ids;
    } tokens;
    struct {
        uint32_t first, step;
    } ramp;
    struct {
        const char *text;
        bool is_number; /* the text is that of an int32_t, and may be stored as one */
    } name;
} et_column_values;

typedef struct et_sheet_rows {
    size_t count;
    et_column_values columns[ET_SLOTS];
} et_sheet_rows;

typedef enum et_write_status {
    ET_WRITE_FAILED = -1,
    ET_WRITTEN,
    /* The rows need wider types than the file has. Abandon it and give all the rows again. */
    ET_WRITE_AGAIN
} et_write_status;

/* A target has a file, and blocks of rows that are ready for it. Both start zeroed. */
typedef struct et_target {
    size_t file_size, block_size;
    /* Adds rows to a block, on any thread. False when memory is short. */
    bool (*add)(const et_sheet *sheet, void *block, const et_sheet_rows *rows);
    /* Appends a block to the file, and empties it. */
    et_write_status (*write)(const et_sheet *sheet, void *file, void *block, et_error *error);
    int (*finish)(const et_sheet *sheet, void *file, et_error *error);
    /* Removes what was written and not finished, and frees its memory. The file can then be written again. */
    void (*abandon)(void *file);
    void (*free_block)(void *block);
} et_target;

extern const et_target et_csv_target, et_native_target;

#endif
