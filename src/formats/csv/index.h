/* The vector scan: where the delimiters and line ends of well-formed CSV are. */
#ifndef ET_FORMATS_CSV_INDEX_H
#define ET_FORMATS_CSV_INDEX_H

#include "base/span.h"

typedef ET_VECTOR(uint32_t) et_offsets;

/* What the last byte of 64 passes to the next. */
typedef struct et_csv_carry {
    uint64_t inside; /* all ones or 0 */
    uint64_t separator, closing, closing_return;
} et_csv_carry;

typedef struct et_csv_index {
    et_span text;
    char delimiter, newline;
    bool stays_narrow; /* does without AVX-512 */
    size_t scanned;
    et_csv_carry carry;
    bool has_ended; /* at the end of the text, or at a quote that is out of place */
    bool has_quotes;

    /* The caller removes what it has used. */
    et_offsets separators; /* delimiters and line ends outside quotes, after the -1 of an imagined line end */
    et_offsets newlines, quoted_newlines;
} et_csv_index;

/* Starts at a row, keeping the index's memory. These two return false when memory is short. */
bool et_csv_index_start(et_csv_index *index, et_span text, char delimiter, char newline);

/* Scans size more bytes, a multiple of 64. */
bool et_csv_index_extend(et_csv_index *index, size_t size);

void et_csv_index_free(et_csv_index *index);

#endif
