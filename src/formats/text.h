/* Cutting a text file into pieces of whole rows, lines or numbers. */
#ifndef ET_FORMATS_TEXT_H
#define ET_FORMATS_TEXT_H

#include "formats/format.h"

/* How much text a piece takes for each cell that it is asked to hold. */
enum { ET_BYTES_A_CELL = 8 };

typedef struct et_cutter {
    /* The length of the whole units that text starts with, or 0 if there is none. */
    size_t (*whole_units)(const void *context, const char *text, size_t size);
    const void *context;
    const char *unit;    /* for a message: "row" */
    size_t longest_unit; /* in bytes */
} et_cutter;

/* Reads about size bytes into the piece, and returns as a format's cut does. The piece's start is an offset
 * for et_source_seek. */
int et_cut_text(et_source *source, const et_cutter *cutter, size_t size, et_piece *piece, et_error *error);

/* A whole_units for lines. context points to the byte that ends one. */
size_t et_whole_lines(const void *context, const char *text, size_t size);

static inline et_span et_piece_text(const et_piece *piece)
{
    return (et_span){piece->bytes.at, piece->bytes.count};
}

#endif
