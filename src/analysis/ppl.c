#include "analysis/ppl.h"

#include "base/kernels.h"
#include "base/text.h"

#include <stdlib.h>

/* The sums of the whole run, followed by the same for each domain. BYTES is NaN if a token lacks them. */
enum { LOSS, TOKENS, BYTES, MOST_SUMS };

/* With thousands of domains in each of a thousand groups, a sum that is not needed is worth leaving out. */
static size_t sums_a_domain(const et_run_loss *self)
{
    return self->base.runs[0].dump->info.has[ET_FIELD_BYTES] ? MOST_SUMS : BYTES;
}

static int add(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    et_segments scores = frame->dumps[0].selected;
    size_t width = sums_a_domain(self);
    for (size_t first = 0, end = 0; first < scores.count; first = end) {
        size_t domain = scores.at[first].domain;
        while (end < scores.count && scores.at[end].domain == domain)
            end++;
        et_segments alike = {scores.at + first, end - first};
        double part[MOST_SUMS] = {et_sum_losses(alike), (double)et_count_scores(alike), et_sum_bytes(alike)};
        if (!et_add_to_group(work, frame, 0, part, width))
            return et_fail_memory(error);
        if (domain && !et_add_to_group(work, frame, domain * width, part, width))
            return et_fail_memory(error);
    }
    return 0;
}

/* Domain 0 is the whole run. */
static et_mean_loss mean_loss(const et_run_loss *self, size_t domain)
{
    const et_groups *groups = &self->base.groups;
    size_t width = sums_a_domain(self), first = domain * width;
    et_mean_loss mean = {.tokens = et_total(groups, first + TOKENS),
                         .loss_sum = et_total(groups, first + LOSS),
                         .bytes = width > BYTES ? et_total(groups, first + BYTES) : NAN,
                         .nats_per_token =
                             et_own_mean(groups, first + LOSS, first + TOKENS, self->confidence),
                         .nats_per_byte = ET_NO_ESTIMATE};
    if (!isnan(mean.bytes))
        mean.nats_per_byte = et_own_mean(groups, first + LOSS, first + BYTES, self->confidence);
    return mean;
}

static int by_label(const void *first, const void *second)
{
    return et_compare_versions(((const et_domain_loss *)first)->label,
                               ((const et_domain_loss *)second)->label);
}

static void forget_domains(et_run_loss *self)
{
    while (self->domains.count)
        free(self->domains.at[--self->domains.count].label);
}

static et_next_step finish(void *user, et_error *error)
{
    et_run_loss *self = user;
    self->whole = mean_loss(self, 0);
    forget_domains(self);
    const char *label;
    for (size_t domain = 1; (label = et_scan_domain(self->base.scan, domain)); domain++) {
        et_domain_loss next = {.loss = mean_loss(self, domain)};
        if (!next.loss.tokens)
            continue;
        if (!(next.label = strdup(label)) || !et_push(&self->domains, next)) {
            free(next.label);
            return et_fail_memory(error);
        }
    }
    if (self->domains.count)
        qsort(self->domains.at, self->domains.count, sizeof *self->domains.at, by_label);
    return ET_GO_ON;
}

static void release(void *user)
{
    et_run_loss *self = user;
    forget_domains(self);
    free(self->domains.at);
}

const et_run_loss *et_add_ppl(et_scan *scan, size_t dump, double confidence, et_error *error)
{
    static const et_accumulator_type type = {
        .size = sizeof(et_run_loss), .add = add, .finish = finish, .release = release};
    et_run_loss *self = et_scan_add(scan, &type, ET_ONE_DUMP(dump), error);
    if (!self)
        return NULL;
    self->base.runs[0].wants = ET_FIELD_BIT(ET_FIELD_BYTES) | ET_FIELD_BIT(ET_FIELD_DOMAIN);
    self->confidence = confidence;
    return self;
}
