/* The libFuzzer entry for every format. FORMAT names the et_format to drive. */
#include "support/reading.h"

#include <stdlib.h>
#include <string.h>

#ifndef FORMAT
#define FORMAT et_csv_format
#endif

extern const et_format FORMAT;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* What the pipeline takes on trust from a reader. */
static void check_batch(void *context, const et_batch *batch)
{
    (void)context;
    for (size_t i = 0; i < batch->strips.count; i++) {
        const et_strip *run = &batch->strips.at[i];
        require((size_t)run->first + run->count <= batch->loss.count);
        require(run->pos >= ET_POS_IN_WINDOW && run->step <= 1);
        require(run->doc == ET_NO_LABEL || run->doc < batch->labels.count);
        require(run->group == ET_NO_LABEL || run->group < batch->labels.count);
        for (size_t j = 0; et_has_field(batch->fields, ET_FIELD_TOKEN_TEXT) && j < run->count; j++) {
            uint32_t text = ((uint32_t *)batch->carried[ET_FIELD_TOKEN_TEXT].at)[run->first + j];
            require(text == ET_NO_LABEL || text < batch->text.count);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* The length picks the settings, so that a seed can be an ordinary file. */
    et_keys keys = ET_NO_KEYS;
    keys.field_given[ET_FIELD_NLL] = size % 2;
    keys.invalid = size % 3 ? ET_INVALID_SKIP : 0;
    keys.overlap = size % 5 ? -1 : 2;
    reading job = {.format = &FORMAT,
                   .keys = &keys,
                   .wants = size % 7 ? ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(ET_FIELD_BYTES) |
                                           ET_FIELD_BIT(ET_FIELD_DOMAIN) | ET_FIELD_BIT(ET_FIELD_TOKEN_TEXT)
                                     : 0,
                   .piece_size = size % 11 ? 4 : 4096,
                   .take_batch = check_batch};
    et_head head = {(const char *)data, size, false};
    if (FORMAT.recognises(&head) && read_bytes_as_file(&job, data, size))
        require(job.error.status != ET_OK && strlen(job.error.cause) > 0);
    return 0;
}
