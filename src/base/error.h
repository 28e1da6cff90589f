/* Filling an et_error. Every function returns -1, so that a caller can return it. */
#ifndef ET_BASE_ERROR_H
#define ET_BASE_ERROR_H

#include "base/text.h"

#include <earlytok/base.h>

void et_error_set_cause(et_error *error, et_status status, const char *format, ...) ET_PRINTF(3);
void et_error_set_part(char *part, size_t size, const char *format, ...) ET_PRINTF(3);
void et_error_set_errno(et_error *error, const char *action, const char *path);

/* The compiler and the analyser must see the -1, which a variadic function would hide. */
static inline int et_failed(void)
{
    return -1;
}

/* Starts an error about the input, clearing any earlier one. A cause is lower case, with no full stop. */
#define et_fail(error, ...) (et_error_set_cause(error, ET_ERROR_INPUT, __VA_ARGS__), et_failed())
#define et_fail_memory(error) (et_error_set_cause(error, ET_ERROR_MEMORY, "out of memory"), et_failed())
/* "cannot ACTION: " and the text of errno. */
#define et_fail_system(error, action, path) (et_error_set_errno(error, action, path), et_failed())

/* These add to the error that et_fail started. */
#define ET_SET_PART(part, ...) (et_error_set_part(part, sizeof(part), __VA_ARGS__), et_failed())
#define et_remedy(error, ...) ET_SET_PART((error)->remedy, __VA_ARGS__)
#define et_place(error, ...) ET_SET_PART((error)->place, __VA_ARGS__)
#define et_in_file(error, path) ET_SET_PART((error)->file, "%s", path)

#endif
