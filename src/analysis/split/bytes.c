#include "analysis/split/bytes.h"

#include "base/text.h"

enum { LOSS, BYTES, SUMS_A_RUN, SUMS = 2 * SUMS_A_RUN };

/* One run may leave a document's first token unscored. */
#define BYTES_SLACK 32

typedef struct byte_state {
    et_byte_gain found;
    et_units units;
    et_tally tally;
} byte_state;

static void release(void *self)
{
    et_tally_free(&((byte_state *)self)->tally);
}

static int plan(void *user, et_error *error)
{
    (void)error;
    byte_state *self = user;
    et_tally_free(&self->tally);
    self->units = (et_units){0};
    *self->found.unequal.name = '\0';
    return 0;
}

static int add(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    (void)self;
    double *sums = et_document_sums(work, frame, 0, SUMS);
    if (!sums)
        return et_fail_memory(error);
    for (size_t run = 0; run < 2; run++) {
        sums[run * SUMS_A_RUN + LOSS] += et_sum_losses(frame->dumps[run].selected);
        sums[run * SUMS_A_RUN + BYTES] += et_sum_bytes(frame->dumps[run].selected);
    }
    return 0;
}

static int end_document(void *user, const et_document_total *document, et_error *error)
{
    byte_state *self = user;
    double a = document->sums.at[BYTES], b = document->sums.at[SUMS_A_RUN + BYTES];
    if (a == 0 || b == 0)
        return 0;
    struct et_unequal_document *unequal = &self->found.unequal;
    if (!(fabs(a - b) <= BYTES_SLACK) && !*unequal->name) {
        *unequal = (struct et_unequal_document){.bytes = {a, b}};
        char digits[sizeof unequal->name];
        et_format_into(unequal->name, sizeof unequal->name, "%s",
                       et_frame_doc_name(&document->id, digits, sizeof digits));
    }
    /* The whole document is filed as if it were its first token. */
    uint32_t unit = et_unit_for(&self->units, document->id.doc_key, 1);
    double *row = et_tally_row(&self->tally, &self->units, unit, SUMS);
    if (!row)
        return et_fail_memory(error);
    et_add_into(row, document->sums.at, SUMS);
    return 0;
}

static void find_rates(void *user, const double *sums, double *values)
{
    (void)user;
    values[0] = sums[LOSS] / sums[BYTES] / M_LN2;
    values[1] = sums[SUMS_A_RUN + LOSS] / sums[SUMS_A_RUN + BYTES] / M_LN2;
    values[2] = values[0] - values[1];
}

static et_next_step finish(void *user, et_error *error)
{
    byte_state *self = user;
    et_byte_gain *found = &self->found;
    et_estimate rates[3];
    bool has_memory =
        et_tally_groups(&self->tally, &self->units, &found->groups) &&
        et_jackknife(&found->groups, SUMS, BYTES, find_rates, NULL, found->confidence, rates, 3);
    et_groups_free(&found->groups);
    if (!has_memory)
        return et_fail_memory(error);
    found->groups.block_length = 0; /* each document is one block */
    found->is_one_text = self->units.documents && !*found->unequal.name;
    found->baseline = rates[0];
    found->candidate = rates[1];
    found->gain = rates[2];
    return ET_GO_ON;
}

const et_byte_gain *et_add_byte_gain(et_scan *scan, size_t baseline, size_t candidate, double confidence,
                                     et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(byte_state),
                                             .needs_no_groups = true,
                                             .plan = plan,
                                             .add = add,
                                             .end_document = end_document,
                                             .finish = finish,
                                             .release = release};
    et_byte_gain *found = et_scan_add(scan, &type, ET_TWO_DUMPS(baseline, candidate), error);
    if (!found)
        return NULL;
    found->base.runs[0].wants = found->base.runs[1].wants = ET_FIELD_BIT(ET_FIELD_BYTES);
    found->confidence = confidence;
    return found;
}
