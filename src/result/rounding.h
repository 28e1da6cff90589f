/* Numbers rounded for people. */
#ifndef ET_RESULT_ROUNDING_H
#define ET_RESULT_ROUNDING_H

#include "base/output.h"
#include "result/result.h"

void et_put_rounded(et_output *out, double number, et_kind kind);

typedef struct et_decimal {
    char text[48];
} et_decimal;

/* With that many decimals, commas between thousands if asked, and no sign on a zero. */
et_decimal et_decimal_of(double number, int decimals, bool with_commas);

#endif
