#include "fuzz/check.h"

#include "base/assert.h"
#include "base/text.h"
#include "support/reading.h"

#include <math.h>

/* What the sequencer takes on trust from a batch. */
static void check_batch(void *context, const et_batch *batch)
{
    (void)context;
    for (size_t i = 0; i < batch->strips.count; i++) {
        const et_strip *strip = &batch->strips.at[i];
        ET_ASSERT((size_t)strip->first + strip->count <= batch->loss.count && strip->pos >= ET_POS_NEXT);
        ET_ASSERT(strip->doc == ET_NO_LABEL || strip->doc < batch->labels.count);
        ET_ASSERT(!(strip->flags & ET_MORE_ROWS) ||
                  (i && strip[-1].count && strip->count % strip[-1].count == 0));
        ET_ASSERT(strip->domain == ET_NO_LABEL || strip->domain < batch->labels.count);
    }
}

/* What a scan takes on trust from the sequencer. */
static void check_entry(void *context, const et_entry *entry, const char *domain)
{
    (void)context, (void)domain;
    const et_segment *segment = &entry->segment;
    ET_ASSERT(segment->count && segment->pos >= 1 &&
              (size_t)segment->cell + segment->count <= segment->batch->loss.count);
    const uint32_t *texts = et_segment_column(segment, ET_FIELD_TOKEN_TEXT);
    for (uint32_t i = 0; i < segment->count; i++) {
        ET_ASSERT(isfinite(et_losses(segment)[i]) && et_losses(segment)[i] > -1);
        ET_ASSERT(!texts || texts[i] == ET_MISSING || texts[i] < segment->batch->text.count);
    }
}

void read_and_check(const et_format *format, const void *file, size_t size, size_t settings)
{
    static const char *const rarer_keys[] = {"",
                                             "",
                                             "",
                                             "",
                                             "",
                                             "overlap=2",
                                             "zeros=padding",
                                             "zeros=padding,left=context",
                                             "left=padding",
                                             "window=4",
                                             "rows=documents",
                                             "rows=stream",
                                             "protocol=lm-eval,window=3"};
    char keys[ET_NAME_SIZE];
    et_format_into(keys, sizeof keys, "%s,%s,%s", settings % 2 ? "nll" : "",
                   settings % 3 ? "invalid=skip" : "", rarer_keys[settings % ET_LENGTH(rarer_keys)]);
    reading job = {.format = format,
                   .keys = keys,
                   .wants = settings % 7 ? ~0U : 0,
                   .piece_size = settings % 11 ? 4 : 4096,
                   .take_batch = check_batch,
                   .take_entry = check_entry};
    if (read_bytes_as_file(&job, file, size) < 0)
        ET_ASSERT(job.error.status != ET_OK && *job.error.cause);
}
