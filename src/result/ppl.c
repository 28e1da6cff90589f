#include "result/ppl.h"

#include "analysis/common/protocol.h"

/* Both tables end in the same figures. Bits per byte come first or last, and the other place is left out. */
// clang-format off
#define BYTE_COLUMNS(is_here, is_first) \
    {et_key_if(is_here, "bytes"), NULL, ET_COUNT}, {et_key_if(is_here, "bits_per_byte"), "bits/byte", ET_NATS}, \
    {et_key_if(is_here, "bits_per_byte_low"), (is_first) ? "interval" : NULL, ET_LOW}, \
    {et_key_if(is_here, "bits_per_byte_high"), (is_first) ? "" : NULL, ET_HIGH}
#define FIGURE_COLUMNS(has_bytes_first) \
    BYTE_COLUMNS(has_bytes_first, true), \
    {"ppl", "perplexity", ET_PPL}, {"low", "interval", ET_LOW}, {"high", "", ET_HIGH}, \
    {"tokens", "tokens", ET_COUNT}, {"loss_sum", "loss sum", ET_COUNT}, {"nll", "loss", ET_NATS}, {"se", NULL, ET_NATS}, \
    {"nll_low", NULL, ET_NATS}, {"nll_high", NULL, ET_NATS}, \
    BYTE_COLUMNS(!(has_bytes_first), false)
#define BYTE_CELLS(of) ET_N((of).bytes), ET_INTERVAL_CELLS(et_divided((of).nats_per_byte, M_LN2))
#define FIGURE_CELLS(of) \
    BYTE_CELLS(of), ET_INTERVAL_CELLS(et_perplexity((of).nats_per_token)), ET_N((of).tokens), ET_N((of).loss_sum), \
    ET_ESTIMATE_CELLS((of).nats_per_token), BYTE_CELLS(of)
// clang-format on

static et_table *add_run_table(et_result *result, const char *title, bool has_bytes_first)
{
    const et_column columns[] = {
        {"name", "run", ET_TEXT},    {"protocol", "protocol", ET_TEXT}, {"window", NULL, ET_INDEX},
        {"stride", NULL, ET_INDEX},  FIGURE_COLUMNS(has_bytes_first),   {"documents", NULL, ET_COUNT},
        {"skipped", NULL, ET_COUNT}, {"repeated", NULL, ET_COUNT},      {"scored", NULL, ET_TEXT}};
    return et_add_table(result, "runs", title, "runs[]", columns);
}

static et_table *add_domain_table(et_result *result, bool has_bytes_first)
{
    const et_column columns[] = {
        {"name", "run", ET_TEXT}, {"group", "group", ET_TEXT}, FIGURE_COLUMNS(has_bytes_first)};
    return et_add_table(result, "groups", "By group", "runs[].groups[]", columns);
}

static void add_run(et_table *table, const char *name, const et_run_loss *loss)
{
    const et_run *run = loss->base.runs;
    et_run_protocol protocol = et_protocol_of(run);
    et_protocol_name protocol_name = et_name_protocol(run);
    et_add_row(table, ET_T(name), ET_T(protocol_name.text), ET_N(et_unless_zero(protocol.window)),
               ET_N(et_unless_zero(protocol.stride)), FIGURE_CELLS(loss->whole), ET_N(run->facts.documents),
               ET_N(run->facts.cells.skipped), ET_N(run->facts.repeated),
               ET_T(et_is_generated(run->dump) ? "generated" : "text"));
}

static void say_how_to_compare(et_result *result, const et_run_loss *const *runs, size_t count,
                               const et_name *names)
{
    et_say(result, ET_VERDICT,
           "The tokenizers differ, so the perplexities and losses, which are for each run's own tokens, "
           "cannot be "
           "compared. On one text, compare bits per byte.");
    for (size_t i = 0; i < count; i++)
        if (isnan(runs[i]->whole.bytes)) {
            et_say(result, ET_VERDICT,
                   "That needs each token's UTF-8 length as the field bytes, which %s lacks.",
                   et_run_name(names, runs[i]->base.runs));
            return;
        }
}

et_result *et_present_ppl(const et_run_loss *const *runs, size_t count, et_loss_unit unit,
                          const et_name *names)
{
    bool has_bytes_first = false;
    for (size_t i = 0; i < count && unit == ET_BITS_PER_BYTE; i++)
        has_bytes_first |= !isnan(runs[i]->whole.bytes);
    const char *title = has_bytes_first ? "Bits per byte and perplexity" : "Perplexity";
    et_result *result = et_result_new("ppl", title);
    et_table *by_run = add_run_table(result, title, has_bytes_first);
    et_table *by_domain = add_domain_table(result, has_bytes_first);
    if (unit == ET_BITS_PER_BYTE)
        say_how_to_compare(result, runs, count, names);
    et_say(result, ET_METHOD,
           "Perplexity is the exponential of the mean loss in nats over all scored tokens, each counted once "
           "at the largest context that its run gave it.");
    for (size_t i = 0; i < count; i++) {
        const et_run_loss *loss = runs[i];
        const char *name = et_run_name(names, loss->base.runs);
        add_run(by_run, name, loss);
        for (size_t j = 0; j < loss->domains.count; j++) {
            const et_domain_loss *domain = &loss->domains.at[j];
            et_add_row(by_domain, ET_T(name), ET_T(domain->label), FIGURE_CELLS(domain->loss));
        }
        et_say_runs(result, &loss->base, names);
        et_say_intervals(result, &loss->base.groups, loss->confidence);
    }
    return result;
}
