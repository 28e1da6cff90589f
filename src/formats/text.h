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
    const char *remedy;  /* for a longer one; may be NULL */
} et_cutter;

/* The reader of a text format starts with this, and may then take the two functions below as its own. */
typedef struct et_text_file {
    et_source *source;
    et_cutter cutter;
    uint64_t data_offset; /* after any header */
} et_text_file;

int et_text_cut(void *reader, size_t size, et_piece *piece, et_error *error);
int et_text_seek(void *reader, const et_cursor *start, et_error *error);

/* Takes the source's place for the start of the data, and tells the offer how the file is read. */
void et_text_start(et_text_file *file, et_offer *offer);

/* How often a byte occurs in the text. */
size_t et_count_byte(et_span text, char byte);

/* A whole_units for lines. context points to the byte that ends one. */
size_t et_whole_lines(const void *context, const char *text, size_t size);

static inline et_span et_piece_text(const et_piece *piece)
{
    return (et_span){piece->bytes.at, piece->bytes.count};
}

#endif
