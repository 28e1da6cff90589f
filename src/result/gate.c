#include "result/gate.h"

#include "base/text.h"
#include "result/gate_checks.h"
#include "result/split_limits.h"
#include "result/terms.h"

static void say_outcome(et_result *result, const et_judgement *self, const et_name *runs)
{
    char names[160] = "";
    for (size_t i = 0; i < self->check_count; i++)
        if (self->checks[i].outcome == self->outcome)
            et_append(names, sizeof names, "%s%s", *names ? ", " : "", et_check_name(self->checks[i].kind));
    if (self->outcome == ET_PASSED)
        et_say(result, ET_VERDICT, "PASS: %s passes every check against %s.", runs[1].text, runs[0].text);
    else if (self->outcome == ET_FAILED)
        et_say(result, ET_VERDICT, "FAIL: %s fails against %s on %s.", runs[1].text, runs[0].text, names);
    else
        et_say(result, ET_VERDICT, "LACKS EVIDENCE: these dumps neither pass nor fail %s against %s on %s.",
               runs[1].text, runs[0].text, names);
    et_result_set_outcome(result, self->outcome);
}

static void add_checks(et_result *result, const et_judgement *self, const et_name *runs)
{
    static const et_column columns[] = {{"check", "check", ET_TEXT},  {"status", "status", ET_TEXT},
                                        {"value", NULL, ET_REAL},     {"low", NULL, ET_REAL},
                                        {"high", NULL, ET_REAL},      {"limit", NULL, ET_REAL},
                                        {"detail", "detail", ET_TEXT}};
    static const et_column summary[] = {{"status", NULL, ET_TEXT},
                                        {"baseline", NULL, ET_TEXT},
                                        {"candidate", NULL, ET_TEXT},
                                        {"tokens", NULL, ET_COUNT}};
    et_table *table = et_add_table(result, "checks", "Checks", "checks[]", columns, ET_LENGTH(columns));
    for (const et_gate_check *check = self->checks; check < self->checks + self->check_count; check++)
        et_add_row(table, ET_T(et_check_name(check->kind)), ET_T(et_outcome_name(check->outcome)),
                   ET_INTERVAL_CELLS(check->estimate), ET_N(check->limit),
                   ET_T(et_explain_check(check, self).text));
    et_add_row(et_add_table(result, "summary", "Summary", "", summary, ET_LENGTH(summary)),
               ET_T(et_outcome_name(self->outcome)), ET_T(runs[0].text), ET_T(runs[1].text),
               ET_N(self->tokens));
}

static void add_bins(et_result *result, const et_change *change, double limit)
{
    static const et_column columns[] = {{"from", "context", ET_INDEX},
                                        {"to", "to", ET_INDEX},
                                        {"tokens", "tokens", ET_COUNT},
                                        {"baseline_ppl", "baseline", ET_PPL},
                                        {"candidate_ppl", "candidate", ET_PPL},
                                        {"change", "change", ET_SHARE},
                                        {"low", "interval", ET_LOW},
                                        {"high", "", ET_HIGH},
                                        {"status", "status", ET_TEXT}};
    et_table *table =
        et_add_table(result, "bins", "Perplexity by context", "bins[]", columns, ET_LENGTH(columns));
    for (const et_change_bin *bin = change->bins.at; bin < change->bins.at + change->bins.count; bin++) {
        et_estimate rise = et_relative_change(bin->rise);
        et_add_row(table, ET_N(bin->from), ET_N(bin->to), ET_N(bin->tokens), ET_N(exp(bin->baseline_loss)),
                   ET_N(exp(bin->candidate_loss)), ET_INTERVAL_CELLS(rise),
                   ET_T(isnan(limit) ? NULL : et_outcome_name(et_judge_bin(bin, limit))));
    }
    et_say(result, ET_NOTE,
           "The bins' intervals are widened so that they all hold together (Bonferroni). A bin that fewer "
           "than %d groups reach is merged with its neighbour.",
           ET_LEAST_DOCUMENTS);
}

static void add_documents(et_result *result, const et_judgement *self)
{
    static const et_column columns[] = {{"doc", "document", ET_TEXT},
                                        {"tokens", "tokens", ET_COUNT},
                                        {"baseline_ppl", "baseline", ET_PPL},
                                        {"candidate_ppl", "candidate", ET_PPL},
                                        {"change", "change", ET_SHARE}};
    const et_extremes *ranking = self->suspects_gain ? &self->change->falls : &self->change->rises;
    et_table *table = et_add_table(result, "documents",
                                   self->suspects_gain ? "Documents where perplexity falls most"
                                                       : "Documents where perplexity rises most",
                                   "documents[]", columns, ET_LENGTH(columns));
    for (const et_changed_document *document = ranking->at; document < ranking->at + ranking->count;
         document++) {
        et_add_row(table, ET_T(document->name), ET_N(document->tokens),
                   ET_N(exp(document->baseline_sum / document->tokens)),
                   ET_N(exp(document->candidate_sum / document->tokens)),
                   ET_N(expm1((document->candidate_sum - document->baseline_sum) / document->tokens)));
    }
}

et_result *et_present_gate(const et_judgement *self, const et_gate_options *options, const et_name *runs)
{
    const et_split *split = self->split;
    et_result *result = et_result_new("gate", "Gate");
    say_outcome(result, self, runs);
    add_checks(result, self, runs);
    if (self->change) {
        add_bins(result, self->change, options->limits[ET_MAX_BIN_INCREASE]);
        add_documents(result, self);
    }
    if (split) {
        et_add_terms(result, &split->terms);
        et_say_limits(result, split, &split->terms, runs);
    }
    if (self->outcome == ET_LACKS_EVIDENCE)
        et_say(result, ET_NOTE,
               "A check is decided only when its whole interval lies on one side of the limit. More "
               "documents narrow the interval.");
    const et_accumulator *widest = split ? &split->base : &self->change->base;
    et_say_runs(result, widest, runs);
    et_say_intervals(result, &widest->groups, options->split.confidence);
    return result;
}
