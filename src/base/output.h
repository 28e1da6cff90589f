/* Growing text. A zeroed one is empty. When memory runs short it remembers, and later calls do nothing. */
#ifndef ET_BASE_OUTPUT_H
#define ET_BASE_OUTPUT_H

#include "base/text.h"
#include "base/vector.h"

#include <stdarg.h>

typedef struct et_output {
    et_bytes bytes;
    bool failed;
} et_output;

/* Adds size bytes for the caller to fill, or returns NULL. */
char *et_put_room(et_output *out, size_t size);
void et_put_bytes(et_output *out, const char *bytes, size_t size);
void et_put(et_output *out, const char *text);
void et_put_repeated(et_output *out, char character, size_t count);
/* These format in the C locale. */
void et_print(et_output *out, const char *format, ...) ET_PRINTF(2);
void et_vprint(et_output *out, const char *format, va_list arguments);

/* The shortest digits that read back as the same finite number. A whole number has no point. */
void et_put_exact(et_output *out, double number);

/* Spells out control characters (\n, \x1b), apart from those in kept, and replaces invalid UTF-8. */
void et_put_visible(et_output *out, const char *text, const char *kept);

/* The text so far, valid until the next addition. */
const char *et_output_text(const et_output *out);
/* Empties out and returns its text for the caller to free, or NULL if memory ran short. */
char *et_output_take(et_output *out);
/* Frees scratch, passing on any failure to out. */
void et_output_discard(et_output *scratch, et_output *out);

#endif
