#include "base/error.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *et_version(void)
{
    return ET_VERSION;
}

void et_free(void *text)
{
    free(text);
}

void et_error_set_cause(et_error *error, et_status status, const char *format, ...)
{
    et_error fresh = {.status = status}; /* the arguments may point into *error */
    va_list arguments;
    va_start(arguments, format);
    et_vformat(fresh.cause, sizeof fresh.cause, format, arguments);
    va_end(arguments);
    *error = fresh;
}

void et_error_set_part(char *part, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    et_vformat(part, size, format, arguments);
    va_end(arguments);
}

void et_error_set_errno(et_error *error, const char *action, const char *path)
{
    et_error_set_cause(error, ET_ERROR_SYSTEM, "cannot %s: %s", action, strerror(errno));
    et_in_file(error, path ? path : "");
}

const char *et_error_message(const et_error *error, char *buffer, size_t size)
{
    et_format_into(buffer, size, "%s%s%s%s%s%s%s", error->file, *error->file ? ": " : "", error->place,
                   *error->place ? ": " : "", error->cause, *error->remedy ? "; " : "", error->remedy);
    if (size)
        et_make_printable(buffer);
    return buffer;
}
