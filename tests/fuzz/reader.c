/* The libFuzzer entry for a format whose files are the fuzzer's bytes. FORMAT names the et_format. */
#include "fuzz/check.h"

#ifndef FORMAT
#define FORMAT et_csv_format
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The length picks the settings, so that a seed can be an ordinary file. */
    read_and_check(&FORMAT, data, size, size);
    return 0;
}
