/* Token-weighted perplexity. */
#include "analysis/common/runs.h"
#include "api/options.h"
#include "base/kernels.h"
#include "base/text.h"

#include <stdlib.h>

/* The sums for the whole run, followed by the same for each domain label. */
enum { LOSS, TOKENS, BYTES, TOKENS_WITH_BYTES, SUMS };

/* Both tables end in the same figures. */
// clang-format off
#define FIGURE_COLUMNS \
    {"ppl", "perplexity", ET_PPL}, {"low", "interval", ET_LOW}, {"high", "", ET_HIGH}, \
    {"tokens", "tokens", ET_COUNT}, {"loss_sum", "loss sum", ET_COUNT}, {"nll", "loss", ET_NATS}, {"se", NULL, ET_NATS}, \
    {"nll_low", NULL, ET_NATS}, {"nll_high", NULL, ET_NATS}, \
    {"bytes", NULL, ET_COUNT}, {"bits_per_byte", "bits/byte", ET_NATS}, \
    {"bits_per_byte_low", NULL, ET_NATS}, {"bits_per_byte_high", NULL, ET_NATS}
#define FIGURE_CELLS(of) \
    ET_N(exp((of).loss.value)), ET_N(exp((of).loss.low)), ET_N(exp((of).loss.high)), ET_N((of).tokens), \
    ET_N((of).loss_sum), ET_N((of).loss.value), ET_N((of).loss.se), ET_N((of).loss.low), ET_N((of).loss.high), \
    ET_N((of).bytes), \
    ET_N((of).per_byte.value / M_LN2), ET_N((of).per_byte.low / M_LN2), ET_N((of).per_byte.high / M_LN2)
// clang-format on

static const et_column run_columns[] = {{"name", "run", ET_TEXT},
                                        {"protocol", "protocol", ET_TEXT},
                                        {"window", NULL, ET_INDEX},
                                        {"stride", NULL, ET_INDEX},
                                        FIGURE_COLUMNS,
                                        {"documents", NULL, ET_COUNT},
                                        {"skipped", NULL, ET_COUNT},
                                        {"repeated", NULL, ET_COUNT}};

static const et_column group_columns[] = {
    {"name", "run", ET_TEXT}, {"group", "group", ET_TEXT}, FIGURE_COLUMNS};

static void add_segment(double sums[SUMS], const et_segment *segment)
{
    sums[LOSS] += et_sum(et_losses(segment), segment->count);
    sums[TOKENS] += segment->count;
    const uint32_t *bytes = et_segment_column(segment, ET_FIELD_BYTES);
    uint64_t total = 0, known = 0;
    for (uint32_t i = 0; bytes && i < segment->count; i++) {
        total += bytes[i];
        known += bytes[i] != ET_MISSING;
    }
    sums[BYTES] += (double)total;
    sums[TOKENS_WITH_BYTES] += (double)known;
}

static bool file_sums(et_work *work, const et_frame *frame, size_t group, const double part[SUMS])
{
    double *sums = et_frame_sums(work, frame, group * SUMS, SUMS);
    for (size_t i = 0; sums && i < SUMS; i++)
        sums[i] += part[i];
    return sums;
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    (void)user;
    et_segments scores = frame->dumps[0].selected;
    for (size_t i = 0; i < scores.count;) {
        double part[SUMS] = {0};
        size_t group = scores.at[i].domain;
        for (; i < scores.count && scores.at[i].domain == group; i++)
            add_segment(part, &scores.at[i]);
        if (!file_sums(work, frame, 0, part) || (group && !file_sums(work, frame, group, part)))
            return et_fail_memory(error);
    }
    return 0;
}

typedef struct figures {
    double tokens, loss_sum, bytes;
    et_estimate loss, per_byte;
} figures;

static figures figures_of(const et_groups *groups, size_t group, double confidence)
{
    size_t first = group * SUMS;
    figures result = {.tokens = et_total(groups, first + TOKENS),
                      .loss_sum = et_total(groups, first + LOSS),
                      .bytes = NAN,
                      .loss = et_ratio(groups, first + LOSS, first + TOKENS, confidence),
                      .per_byte = ET_NO_ESTIMATE};
    if (et_total(groups, first + TOKENS_WITH_BYTES) == result.tokens) {
        result.bytes = et_total(groups, first + BYTES);
        result.per_byte = et_ratio(groups, first + LOSS, first + BYTES, confidence);
    }
    return result;
}

typedef struct label {
    const char *text;
    size_t group;
} label;

static int by_text(const void *first, const void *second)
{
    return et_compare_versions(((const label *)first)->text, ((const label *)second)->text);
}

static void add_groups(et_table *table, const char *name, const et_scan *scan, double confidence)
{
    label labels[ET_MOST_DOMAINS];
    size_t count = 0;
    for (const char *text; (text = et_scan_domain(scan, count + 1)); count++)
        labels[count] = (label){text, count + 1};
    qsort(labels, count, sizeof *labels, by_text);
    for (size_t i = 0; i < count; i++) {
        figures part = figures_of(et_scan_groups(scan), labels[i].group, confidence);
        if (part.tokens)
            et_add_row(table, ET_T(name), ET_T(labels[i].text), FIGURE_CELLS(part));
    }
}

typedef struct output {
    et_result *result;
    et_table *runs, *groups;
} output;

static int add_run(const output *to, et_dump *dump, const char *name, const et_options *options,
                   et_error *error)
{
    et_scan *scan =
        et_scan_open(&dump, 1, ET_FIELD_BIT(ET_FIELD_BYTES) | ET_FIELD_BIT(ET_FIELD_DOMAIN), options, error);
    int status = scan ? et_scan_run(scan, &(et_pass){.reduce = reduce}, error) : -1;
    if (!status) {
        double confidence = et_option_confidence(options);
        const et_facts *facts = et_scan_facts(scan, 0);
        et_run_protocol protocol = et_protocol_of(dump, facts);
        figures whole = figures_of(et_scan_groups(scan), 0, confidence);
        et_add_row(to->runs, ET_T(name), ET_T(protocol.text), ET_N(et_unless_zero(protocol.window)),
                   ET_N(et_unless_zero(protocol.stride)), FIGURE_CELLS(whole), ET_N(facts->documents),
                   ET_N(facts->skipped), ET_N(facts->repeated));
        add_groups(to->groups, name, scan, confidence);
        et_say_findings(to->result, name, dump, facts);
        et_say_intervals(to->result, et_scan_groups(scan), confidence);
    }
    et_scan_close(scan);
    return status;
}

et_result *et_ppl(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    et_name *names = et_options_allow(options, "", error) ? NULL : et_name_runs(dumps, count, 1, error);
    if (!names)
        return NULL;
    output to = {.result = et_result_new("ppl", "Perplexity")};
    to.runs = et_add_table(to.result, "runs", "Perplexity", "runs[]", run_columns, ET_LENGTH(run_columns));
    to.groups = et_add_table(to.result, "groups", "By group", "runs[].groups[]", group_columns,
                             ET_LENGTH(group_columns));
    et_say(to.result, ET_METHOD,
           "Perplexity is the exponential of the mean loss in nats over all scored tokens, each counted once "
           "at the largest context that its run gave it.");
    int status = 0;
    for (size_t i = 0; i < count && !status; i++)
        status = add_run(&to, dumps[i], names[i].text, options, error);
    free(names);
    return et_result_finish(to.result, status, error);
}
