/* What every fuzz target does with a file: read it through the whole meaning stage, and check the outcome. */
#ifndef ET_TESTS_FUZZ_CHECK_H
#define ET_TESTS_FUZZ_CHECK_H

#include "formats/detect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* settings is any number, and picks the keys and the size of a piece. Traps if a promise is broken. */
void read_and_check(const et_format *format, const void *file, size_t size, size_t settings);

#endif
