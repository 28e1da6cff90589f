/* Results: tables, figures and sentences, and the formats that they are written in. */
#ifndef EARLYTOK_RESULT_H
#define EARLYTOK_RESULT_H

#include "base.h"

typedef struct et_result et_result;

/* The values are the command's exit statuses. Only a gate has an outcome other than ET_PASSED. */
typedef enum et_outcome { ET_PASSED = 0, ET_FAILED = 1, ET_LACKS_EVIDENCE = 3 } et_outcome;

ET_API et_outcome et_result_outcome(const et_result *result);

/* The next four read the JSON form at a path such as "terms.early.nats" or "checks.0.status". The last three
 * fail where there is no value, or one of another kind. */

typedef enum et_value_kind {
    ET_VALUE_MISSING, /* the path leads nowhere */
    ET_VALUE_NULL,
    ET_VALUE_BOOLEAN,
    ET_VALUE_NUMBER,
    ET_VALUE_STRING,
    ET_VALUE_LIST,
    ET_VALUE_OBJECT
} et_value_kind;

ET_API int et_result_kind(const et_result *result, const char *path, et_value_kind *kind, et_error *error);

/* A number. True is 1, false is 0 and null is NaN. */
ET_API int et_result_number(const et_result *result, const char *path, double *number, et_error *error);

/* A string, which the caller frees with et_free. Names from a dump are as it spells them, unescaped. */
ET_API char *et_result_string(const et_result *result, const char *path, et_error *error);

/* How many items a list has. */
ET_API int et_result_length(const et_result *result, const char *path, size_t *length, et_error *error);

/* What the user should know about the input, from index 0; NULL past the last. The result owns the text. */
ET_API const char *et_result_finding(const et_result *result, size_t index);

/* The names of the result's tables, from index 0; NULL past the last. The result owns the text. */
ET_API const char *et_result_table_name(const et_result *result, size_t index);

/* The result as text, which the caller frees with et_free. format is "text", "markdown", "csv", "json",
 * "latex", "html", "svg" or, for a gate, "junit". part names one table (for "svg", one figure) to give
 * alone. When it is NULL, "csv" and "svg" give the first and the other formats give everything. */
ET_API char *et_result_render(const et_result *result, const char *format, const char *part, et_error *error);

/* Writes et_result_render's text to path, atomically: after a failure the old file is still whole. format may
 * also be "pdf" or "png", for one figure. These run the program rsvg-convert, which must be on PATH. */
ET_API int et_result_write(const et_result *result, const char *format, const char *part, const char *path,
                           et_error *error);

/* Writes report.md, report.html, report.json, a CSV file a table and an SVG file a figure, and the PDF and
 * PNG files that et_report's option "figures" asked for. After a failure the old report is still whole. Other
 * files in the folder are kept, and one that is in the way is an error.
 */
ET_API int et_result_write_folder(const et_result *result, const char *folder, et_error *error);

/* Accepts NULL. */
ET_API void et_result_free(et_result *result);

#endif
