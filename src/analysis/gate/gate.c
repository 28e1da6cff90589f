/* Passing or failing a candidate, as a step in a pipeline. */
#include "analysis/gate/checks.h"
#include "api/options.h"
#include "base/text.h"
#include "result/split_verdict.h"

#include <stdlib.h>

typedef struct gate {
    double limits[ET_CHECK_KINDS];
    bool limits_change, limits_split;
    et_paired paired;
    const et_split *split; /* NULL unless limits_split */
    et_change change;
    et_finished_check checks[ET_CHECK_KINDS + 1];
    size_t check_count;
    et_outcome outcome;
    bool suspects_gain;
} gate;

static int measure(gate *self, et_dump *const *dumps, size_t count, const et_options *options,
                   et_error *error)
{
    int64_t horizon;
    if (et_read_limits(options, self->limits, error) || et_option_bins(options, &self->change.bins, error) ||
        et_option_integer(options, "horizon", 1, ET_MOST_CONTEXT, &horizon, error))
        return -1;
    for (et_check_kind kind = 0; kind < ET_CHECK_KINDS; kind++)
        *(kind < ET_MIN_LONG_RANGE ? &self->limits_change : &self->limits_split) |=
            !isnan(self->limits[kind]);
    if (et_paired_open(&self->paired, dumps, count, 2, 0, options, error))
        return -1;
    if (self->limits_split && !(self->split = et_paired_split(&self->paired, error)))
        return -1;
    return self->limits_change ? et_measure_change(&self->change, &self->paired, error) : 0;
}

static double shared_tokens(const gate *self)
{
    return self->limits_change ? self->change.whole.tokens : self->split->tokens;
}

static void judge(gate *self)
{
    for (et_check_kind kind = 0; kind < ET_CHECK_KINDS; kind++) {
        if (isnan(self->limits[kind]))
            continue;
        et_finished_check check = et_run_check(kind, self->limits[kind], &self->change, self->split);
        self->suspects_gain |=
            kind == ET_MAX_DECREASE && check.outcome != ET_PASSED && self->change.whole.rise.value < 0;
        self->checks[self->check_count++] = check;
    }
    self->checks[self->check_count++] =
        et_check_coverage(shared_tokens(self), (double)self->paired.scan->last->runs[0].facts.selected);
    for (size_t i = 0; i < self->check_count; i++)
        self->outcome = et_worse_outcome(self->outcome, self->checks[i].outcome);
}

static void say_outcome(et_result *result, const gate *self)
{
    char names[160] = "";
    for (size_t i = 0; i < self->check_count; i++)
        if (self->checks[i].outcome == self->outcome)
            et_append(names, sizeof names, "%s%s", *names ? ", " : "", self->checks[i].name);
    const et_name *runs = self->paired.names;
    if (self->outcome == ET_PASSED)
        et_say(result, ET_VERDICT, "PASS: %s passes every check against %s.", runs[1].text, runs[0].text);
    else if (self->outcome == ET_FAILED)
        et_say(result, ET_VERDICT, "FAIL: %s fails against %s on %s.", runs[1].text, runs[0].text, names);
    else
        et_say(result, ET_VERDICT, "LACKS EVIDENCE: these dumps neither pass nor fail %s against %s on %s.",
               runs[1].text, runs[0].text, names);
    et_result_set_outcome(result, self->outcome);
}

static void add_checks(et_result *result, const gate *self)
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
    for (const et_finished_check *check = self->checks; check < self->checks + self->check_count; check++)
        et_add_row(table, ET_T(check->name), ET_T(et_outcome_name(check->outcome)),
                   ET_INTERVAL_CELLS(check->estimate), ET_N(check->limit), ET_T(check->detail));
    const et_name *runs = self->paired.names;
    et_add_row(et_add_table(result, "summary", "Summary", "", summary, ET_LENGTH(summary)),
               ET_T(et_outcome_name(self->outcome)), ET_T(runs[0].text), ET_T(runs[1].text),
               ET_N(shared_tokens(self)));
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
    for (const et_change_bin *bin = change->by_bin.at; bin < change->by_bin.at + change->by_bin.count;
         bin++) {
        et_estimate rise = et_relative_change(bin->rise);
        et_add_row(table, ET_N(bin->from), ET_N(bin->to), ET_N(bin->tokens), ET_N(exp(bin->baseline_loss)),
                   ET_N(exp(bin->candidate_loss)), ET_INTERVAL_CELLS(rise),
                   ET_T(isnan(limit) ? NULL : et_outcome_name(et_judge_at_most(rise, limit))));
    }
    et_say(result, ET_NOTE,
           "The bins' intervals are widened so that they all hold together (Bonferroni). A bin that fewer "
           "than %d groups reach is merged with its neighbour.",
           ET_LEAST_DOCUMENTS);
}

static void add_documents(et_result *result, const gate *self)
{
    static const et_column columns[] = {{"doc", "document", ET_TEXT},
                                        {"tokens", "tokens", ET_COUNT},
                                        {"baseline_ppl", "baseline", ET_PPL},
                                        {"candidate_ppl", "candidate", ET_PPL},
                                        {"change", "change", ET_SHARE}};
    const et_ranking *ranking =
        self->suspects_gain ? &self->change.documents.falls : &self->change.documents.rises;
    et_table *table = et_add_table(result, "documents",
                                   self->suspects_gain ? "Documents where perplexity falls most"
                                                       : "Documents where perplexity rises most",
                                   "documents[]", columns, ET_LENGTH(columns));
    for (const et_document *document = ranking->at; document < ranking->at + ranking->count; document++) {
        et_paired_sums sums = document->sums;
        et_add_row(table, ET_T(document->name), ET_N(sums.tokens), ET_N(exp(sums.baseline / sums.tokens)),
                   ET_N(exp(sums.candidate / sums.tokens)),
                   ET_N(expm1((sums.candidate - sums.baseline) / sums.tokens)));
    }
}

static et_result *present(const gate *self)
{
    const et_split *split = self->split;
    et_result *result = et_result_new("gate", "Gate");
    say_outcome(result, self);
    add_checks(result, self);
    if (self->limits_change) {
        add_bins(result, &self->change, self->limits[ET_MAX_BIN_INCREASE]);
        add_documents(result, self);
    }
    if (self->limits_split) {
        et_add_terms(result, &split->terms);
        et_say_limits(result, split, &split->terms, self->paired.names);
    }
    if (self->outcome == ET_LACKS_EVIDENCE)
        et_say(result, ET_NOTE,
               "A check is decided only when its whole interval lies on one side of the limit. More "
               "documents narrow the interval.");
    et_paired_say(&self->paired, result);
    et_paired_say_intervals(&self->paired, result);
    return result;
}

et_result *et_gate(et_dump *const *dumps, size_t count, const et_options *options, et_error *error)
{
    gate self = {0};
    int status = measure(&self, dumps, count, options, error);
    if (!status)
        judge(&self);
    et_result *result = et_result_finish(status ? NULL : present(&self), status, error);
    et_paired_close(&self.paired);
    free(self.change.by_bin.at);
    return result;
}
