#include "result/longppl.h"

static void add_run(et_result *result, et_table *table, const char *name, const et_key_loss *run)
{
    et_estimate ppl = et_perplexity(run->loss);
    et_add_row(table, ET_T(name), ET_N(run->keys), ET_ESTIMATE_CELLS(ppl), ET_N(run->is_evaluator));
    const char *caveat = ", but it is its own evaluator, which selects on the outcome and flatters it";
    if (isnan(ppl.value))
        et_say(result, ET_VERDICT, "%s has no key token, and so no LongPPL.", name);
    else
        et_say(result, ET_VERDICT, "The LongPPL of %s is %s%s.", name, et_number_phrase(ppl.value, 3).text,
               run->is_evaluator ? caveat : "");
}

void et_show_longppl(et_result *result, const et_longppl *found, const et_name *names)
{
    static const et_column run_columns[] = {{"name", "run", ET_TEXT},
                                            {"key_tokens", "key tokens", ET_COUNT},
                                            ET_ESTIMATE_COLUMNS("", "longppl", "LongPPL", ET_PPL),
                                            {"is_evaluator", "chose them itself", ET_FLAG}};
    static const et_column columns[] = {{"alpha", "alpha", ET_REAL},
                                        {"beta", "beta", ET_REAL},
                                        {"tokens", "tokens with a long and a short context", ET_COUNT},
                                        {"key_tokens", "key tokens", ET_COUNT},
                                        ET_ESTIMATE_COLUMNS("gain.", "nats", "gain on key tokens", ET_NATS)};
    const et_longppl_options *options = &found->options;
    et_say_runs(result, &found->base, names);
    et_table *table = et_add_table(result, "longppl", "LongPPL", "longppl.runs[]", run_columns);
    for (size_t run = 0; run < options->run_count; run++) {
        add_run(result, table, names[options->runs[run]].text, &found->runs[run]);
        et_say_intervals(result, &found->runs[run].source->groups, options->confidence);
    }
    et_add_row(et_add_table(result, "key_tokens", "The evaluator's selection", "longppl", columns),
               ET_N(options->rule.alpha), ET_N(options->rule.beta), ET_N(found->counts.eligible),
               ET_N(found->counts.keys), ET_ESTIMATE_CELLS(found->gain));
    if (found->is_by_bytes)
        et_say(
            result, ET_NOTE,
            "The evaluator's tokenizer differs, so a token is key if it lies wholly inside the evaluator's "
            "key tokens. Documents are matched by id and by their length in bytes.");
    et_say(result, ET_METHOD,
           "LongPPL (Fang et al., 2025) is perplexity on the tokens whose loss under an evaluator is below "
           "%g nats with a long context, and more than %g higher with a short one.",
           -options->rule.beta, options->rule.alpha);
}
