/* Small results, and checks on their text, for the tests of the output formats. */
#ifndef ET_TESTS_RESULTS_H
#define ET_TESTS_RESULTS_H

#include "base/vector.h"
#include "result/result.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* Two runs, the first called name: the tables "runs" and "bins", the figure "loss" and a sentence in each
 * voice. */
et_result *sample_curve(const char *name);
/* The sample as the section key of a report that has the table "about". */
et_result *sample_report(const char *key, const char *name);

/* Renders the result and frees it. The text lasts until the next call. */
const char *rendered(et_result *result, const char *format, const char *part);

size_t count_of(const char *text, const char *part);

#define assert_contains(text, part)                                                                          \
    do {                                                                                                     \
        if (!count_of(text, part))                                                                           \
            fail_msg("no \"%s\" in:\n%s", part, text);                                                       \
    } while (0)

#endif
