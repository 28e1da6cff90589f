#include "analysis/check.h"

#include "analysis/common/protocol.h"
#include "analysis/common/same_text.h"

static et_misstatement find_misstatement(const et_run *run)
{
    const et_dump *dump = run->dump;
    et_run_protocol seen = et_protocol_of(run);
    int64_t window = dump->metadata.window, stride = dump->metadata.stride;
    /* A tool's own numbers are not earlytok's, and a selection is not what was stated. */
    if (dump->preset || dump->keys.at_window || !seen.window || window == ET_WINDOW_FULL)
        return ET_AS_STATED;
    /* A stated window may count a first token that is not scored, and a stride that equals it likewise. */
    if (window && (seen.window > window || (seen.has_slid && seen.window < window - 1)))
        return ET_OTHER_WINDOW;
    bool fits_stride = stride == seen.stride || (seen.stride == seen.window && stride == seen.stride + 1);
    return stride && seen.has_slid && !fits_stride ? ET_OTHER_STRIDE : ET_AS_STATED;
}

static et_next_step finish(void *user, et_error *error)
{
    (void)error;
    et_checked_run *self = user;
    self->misstatement = find_misstatement(self->base.runs);
    return ET_GO_ON;
}

const et_checked_run *et_add_run_check(et_scan *scan, size_t dump, et_error *error)
{
    static const et_accumulator_type type = {
        .size = sizeof(et_checked_run), .needs_no_groups = true, .finish = finish};
    et_checked_run *self = et_scan_add(scan, &type, ET_ONE_DUMP(dump), error);
    if (self) /* so that a fault in any of these is found */
        self->base.runs[0].wants =
            ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(ET_FIELD_BYTES) | ET_FIELD_BIT(ET_FIELD_DOMAIN);
    return self;
}

int et_read_together(et_scan *scan, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_accumulator), .needs_no_groups = true};
    et_dump_list dumps = et_every_dump(scan);
    return dumps.count > ET_MOST_DUMPS_READ || et_scan_add(scan, &type, dumps, error) ? 0 : -1;
}

static void weigh_evidence(const et_agreeing *found, et_checked_pair *pair)
{
    const et_agreement *agreement = &found->agreement;
    pair->tokens = agreement->shared;
    pair->correlation = et_loss_correlation(agreement);
    pair->shift = found->base.runs[1].shift - found->base.runs[0].shift;
    if (agreement->compared && !agreement->mismatched)
        pair->evidence = ET_TOKENS_MATCH;
    else
        pair->evidence =
            et_judge_agreement(found) == ET_TEXTS_AGREE ? ET_LOSSES_CORRELATE : ET_POSITIONS_ONLY;
}

int et_check_pair(const et_scan *scan, size_t reference, size_t dump, et_checked_pair *pair, et_error *error)
{
    *pair = (et_checked_pair){{reference, dump}, .evidence = ET_REFUSED_PAIR};
    et_dump *dumps[] = {et_scan_dump(scan, reference), et_scan_dump(scan, dump)};
    et_scan *own = et_scan_open(dumps, 2, *et_scan_settings_of(scan), error);
    const et_text_check *check = own ? et_add_text_check(own, 0, 1, true, error) : NULL;
    int status = check ? et_scan_await_all(own, error) : -1;
    if (!status) {
        weigh_evidence(&check->pair, pair);
    } else if (error->status == ET_ERROR_INPUT) {
        pair->refusal = *error;
        status = 0;
    }
    et_scan_close(own);
    return status;
}
