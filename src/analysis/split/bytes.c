/* Comparing runs whose tokenizers differ. Their tokens do not pair, but their documents do. */
#include "analysis/split/compare.h"

#include "api/options.h"

#include <stdlib.h>

enum { LOSS, BYTES, SUMS_A_RUN, SUMS = 2 * SUMS_A_RUN };

/* One run may leave a document's first token unscored. */
#define BYTES_SLACK 32

/* A scan groups a document by the frames that both runs are in, so whole documents are grouped here. */
typedef struct documents {
    double open[SUMS];
    uint32_t open_doc;
    uint64_t open_key;
    bool has_other_bytes;
    et_units units;
    et_sums sums;
    et_tally tally;
} documents;

static void reset(void *user)
{
    documents *self = user;
    et_sums_free(&self->sums);
    et_tally_free(&self->tally);
    *self = (documents){0};
}

static void release(void *state)
{
    free(((et_doubles *)state)->at);
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    (void)user;
    et_doubles *frames = work->state;
    for (size_t run = 0; run < 2; run++) {
        et_segments scores = frame->dumps[run].selected;
        double bytes = 0;
        for (size_t i = 0; i < scores.count; i++) {
            const uint32_t *counts = et_segment_column(&scores.at[i], ET_FIELD_BYTES);
            for (uint32_t j = 0; j < scores.at[i].count; j++)
                bytes += counts && counts[j] != ET_MISSING ? (double)counts[j] : NAN;
        }
        if (!et_push(frames, et_sum_losses(scores)) || !et_push(frames, bytes))
            return et_fail_memory(error);
    }
    return 0;
}

static bool end_document(documents *self)
{
    double a = self->open[BYTES], b = self->open[SUMS_A_RUN + BYTES];
    if (a != 0 && b != 0) {
        self->has_other_bytes |= !(fabs(a - b) <= BYTES_SLACK);
        double *sums = et_sums_at(&self->sums, et_unit_for(&self->units, self->open_key, 1), 0, SUMS);
        if (!sums)
            return false;
        memcpy(sums, self->open, sizeof self->open);
    }
    memset(self->open, 0, sizeof self->open);
    return et_tally_add(&self->tally, &self->sums);
}

static int fold(void *user, et_work *work, et_error *error)
{
    documents *self = user;
    et_doubles *frames = work->state;
    for (size_t i = 0; i < work->frame_count; i++) {
        if (work->frames[i].doc != self->open_doc && !end_document(self))
            return et_fail_memory(error);
        self->open_doc = work->frames[i].doc;
        self->open_key = work->frames[i].doc_key;
        for (size_t j = 0; j < SUMS; j++)
            self->open[j] += frames->at[i * SUMS + j];
    }
    frames->count = 0;
    return 0;
}

static void find_rates(void *user, const double *sums, double *values)
{
    (void)user;
    values[0] = sums[LOSS] / sums[BYTES] / M_LN2;
    values[1] = sums[SUMS_A_RUN + LOSS] / sums[SUMS_A_RUN + BYTES] / M_LN2;
    values[2] = values[0] - values[1];
}

static et_result *present(const et_paired *paired, et_groups *groups, const et_estimate rates[3],
                          double confidence)
{
    static const et_column columns[] = {{"documents", "documents shared", ET_COUNT},
                                        {"baseline", "baseline", ET_NATS},
                                        {"candidate", "candidate", ET_NATS},
                                        ET_ESTIMATE_COLUMNS("", "gain", "gain", ET_NATS)};
    et_result *result = et_result_new("compare", "Bits per byte");
    et_estimate gain = rates[2];
    et_add_row(
        et_add_table(result, "bits_per_byte", "Bits per byte", "bits_per_byte", columns, ET_LENGTH(columns)),
        ET_N(groups->documents), ET_N(rates[0].value), ET_N(rates[1].value), ET_ESTIMATE_CELLS(gain));
    et_say(result, ET_VERDICT,
           "%s and %s cut the same documents into different tokens, so they compare only in bits per byte, "
           "and the gain cannot be split.",
           paired->names[0].text, paired->names[1].text);
    et_say(result, ET_VERDICT, "The candidate is %s: it gains %s.",
           !et_excludes_zero(gain) ? "not reliably better or worse"
           : gain.value > 0        ? "better"
                                   : "worse",
           et_estimate_phrase(gain, 4, "bits per byte").text);
    groups->block_length = 0; /* each document is one block */
    et_say_intervals(result, groups, confidence);
    return result;
}

et_result *et_compare_bytes(const et_paired *paired, et_error *error)
{
    if (!paired->dumps[0]->info.has[ET_FIELD_BYTES] || !paired->dumps[1]->info.has[ET_FIELD_BYTES])
        return NULL;
    et_error refusal = *error;
    documents *self = calloc(1, sizeof *self);
    if (!self)
        return et_result_finish(NULL, 0, error);
    et_pass pass = {.user = self,
                    .begin = reset,
                    .reduce = reduce,
                    .fold = fold,
                    .state_size = sizeof(et_doubles),
                    .release_state = release};
    et_scan *scan = et_scan_open(paired->dumps, 2, ET_FIELD_BIT(ET_FIELD_BYTES), paired->options, error);
    et_groups groups = {0};
    et_estimate rates[3];
    double confidence = et_option_confidence(paired->options);
    et_result *result = NULL;
    if (scan && et_scan_run(scan, &pass, error) == 0) {
        if (!end_document(self) || !et_tally_groups(&self->tally, &self->units, &groups) ||
            !et_jackknife(&groups, SUMS, BYTES, find_rates, NULL, confidence, rates, 3))
            et_fail_memory(error);
        else if (!self->units.documents || self->has_other_bytes)
            *error = refusal;
        else
            result = et_result_finish(present(paired, &groups, rates, confidence), 0, error);
    }
    et_groups_free(&groups);
    et_scan_close(scan);
    reset(self);
    free(self);
    return result;
}
