#include "scan/survey.h"

#include "scan/pipeline.h"

#include <stdlib.h>

typedef struct surveying {
    et_survey *survey;
    size_t dump_count;
    size_t budget;
    uint64_t tokens, wanted_tokens;
    size_t bundle_bytes;
} surveying;

/* The heap keeps much of what a survey frees, and a pass over many dumps needs that room for its sums. */
static size_t choose_budget(const et_scan_settings *settings, size_t dump_count)
{
    return (dump_count < ET_MANY_DUMPS ? 9 : 3) * et_memory_share(settings, 32);
}

/* A survey is read twice, so it must be a small part of the dumps. A wrong guess costs little on small ones.
 */
static uint64_t choose_tokens(const et_scan_settings *settings, const et_run *runs, size_t count)
{
    enum { BYTES_A_TOKEN = 1024 };
    if (settings->is_only_surveyed)
        return ET_MOST_SURVEYED_TOKENS;
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += et_dump_size(runs[i].dump);
    return ET_MAX(ET_MIN(size / BYTES_A_TOKEN, ET_MOST_SURVEYED_TOKENS), ET_LEAST_SURVEYED_TOKENS);
}

static uint64_t count_common_tokens(const et_bundle *bundle, size_t dump_count)
{
    uint64_t tokens = 0;
    for (size_t frame = 0; frame < bundle->frames.count; frame++) {
        size_t present = 0;
        while (present < dump_count && et_bundle_segments(bundle, dump_count, frame, present).count)
            present++;
        tokens += present == dump_count ? bundle->frames.at[frame].length : 0;
    }
    return tokens;
}

#define BYTES_OF(vector) ((vector).count * sizeof *(vector).at)
#define COPY_VECTOR(to, from)                                                                                \
    (et_reserve(&(to), (from).count) &&                                                                      \
     ((to).count = (from).count, memcpy((to).at, (from).at, BYTES_OF(from))))

static bool keep_bundle(surveying *self, const et_bundle *bundle)
{
    et_survey *survey = self->survey;
    if (!et_push(&survey->bundles, (et_bundle){0}))
        return false;
    et_bundle *copy = &survey->bundles.at[survey->bundles.count - 1];
    self->bundle_bytes += BYTES_OF(bundle->frames) + BYTES_OF(bundle->segments) + BYTES_OF(bundle->ends);
    return COPY_VECTOR(copy->frames, bundle->frames) && COPY_VECTOR(copy->segments, bundle->segments) &&
           COPY_VECTOR(copy->ends, bundle->ends);
}

static et_read_status receive(void *user, size_t slot, const et_bundle *bundle, et_error *error)
{
    (void)slot;
    surveying *self = user;
    et_survey *survey = self->survey;
    if (bundle->frames.count && !keep_bundle(self, bundle))
        return et_fail_memory(error);
    self->tokens += count_common_tokens(bundle, self->dump_count);
    bool has_enough = self->tokens >= self->wanted_tokens;
    bool is_full = survey->bundles.count && survey->batches.bytes + self->bundle_bytes >= self->budget;
    return has_enough || is_full ? ET_READ_STOPPED : ET_READ_OK;
}

et_read_status et_survey_make(et_survey *survey, et_frame_reader *reader, et_run *runs, size_t count,
                              const et_scan_settings *settings, et_error *error)
{
    surveying self = {survey, count, .budget = choose_budget(settings, count),
                      .wanted_tokens = choose_tokens(settings, runs, count)};
    et_consumer consumer = {&self, .receive = receive};
    et_read_status status = et_read_frames(reader, runs, &consumer, &survey->batches, error);
    survey->is_made = status == ET_READ_OK || status == ET_READ_STOPPED;
    survey->is_whole = status == ET_READ_OK;
    if (!survey->is_made)
        et_survey_free(survey);
    return status;
}

typedef struct replay {
    const et_bundle *bundles;
    size_t next, count;
    const et_consumer *consumer;
} replay;

static et_fill_status replay_next(void *user, et_pipeline *pipeline, size_t slot, et_error *error)
{
    (void)pipeline;
    replay *self = user;
    if (self->next == self->count)
        return ET_FILL_ENDED;
    return et_hand_over(self->consumer, slot, &self->bundles[self->next++], error);
}

et_read_status et_survey_replay(const et_survey *survey, const et_consumer *consumer,
                                const et_scan_settings *settings, et_error *error)
{
    replay self = {survey->bundles.at, 0, survey->bundles.count, consumer};
    et_read_status status = et_pipeline_run(NULL, 0, replay_next, &self, consumer, settings, error);
    return status == ET_READ_OK && !survey->is_whole ? ET_READ_STOPPED : status;
}

void et_survey_free(et_survey *survey)
{
    for (size_t i = 0; i < survey->bundles.count; i++)
        et_bundle_free(&survey->bundles.at[i]);
    free(survey->bundles.at);
    et_kept_batches_free(&survey->batches);
    *survey = (et_survey){0};
}
