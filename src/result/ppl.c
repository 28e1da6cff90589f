#include "result/ppl.h"

#include "analysis/common/protocol.h"

/* Both tables end in the same figures. */
// clang-format off
#define FIGURE_COLUMNS \
    {"ppl", "perplexity", ET_PPL}, {"low", "interval", ET_LOW}, {"high", "", ET_HIGH}, \
    {"tokens", "tokens", ET_COUNT}, {"loss_sum", "loss sum", ET_COUNT}, {"nll", "loss", ET_NATS}, {"se", NULL, ET_NATS}, \
    {"nll_low", NULL, ET_NATS}, {"nll_high", NULL, ET_NATS}, \
    {"bytes", NULL, ET_COUNT}, {"bits_per_byte", "bits/byte", ET_NATS}, \
    {"bits_per_byte_low", NULL, ET_NATS}, {"bits_per_byte_high", NULL, ET_NATS}
#define FIGURE_CELLS(of) \
    ET_INTERVAL_CELLS(et_perplexity((of).nats_per_token)), ET_N((of).tokens), ET_N((of).loss_sum), \
    ET_ESTIMATE_CELLS((of).nats_per_token), ET_N((of).bytes), ET_INTERVAL_CELLS(et_divided((of).nats_per_byte, M_LN2))
// clang-format on

static const et_column run_columns[] = {{"name", "run", ET_TEXT},
                                        {"protocol", "protocol", ET_TEXT},
                                        {"window", NULL, ET_INDEX},
                                        {"stride", NULL, ET_INDEX},
                                        FIGURE_COLUMNS,
                                        {"documents", NULL, ET_COUNT},
                                        {"skipped", NULL, ET_COUNT},
                                        {"repeated", NULL, ET_COUNT},
                                        {"scored", NULL, ET_TEXT}};

static const et_column domain_columns[] = {
    {"name", "run", ET_TEXT}, {"group", "group", ET_TEXT}, FIGURE_COLUMNS};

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

et_result *et_present_ppl(const et_run_loss *const *runs, size_t count, const et_name *names)
{
    et_result *result = et_result_new("ppl", "Perplexity");
    et_table *by_run = et_add_table(result, "runs", "Perplexity", "runs[]", run_columns);
    et_table *by_domain = et_add_table(result, "groups", "By group", "runs[].groups[]", domain_columns);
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
