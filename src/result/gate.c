#include "result/gate.h"

#include "analysis/common/protocol.h"
#include "base/assert.h"
#include "result/common_text.h"
#include "result/gate_checks.h"
#include "result/split_limits.h"
#include "result/terms.h"

// clang-format off
#define LOSS_CELLS(unit, row) \
    ET_N((unit) == ET_NATS_A_TOKEN ? exp((row)->baseline_loss) : NAN), \
    ET_N((unit) == ET_NATS_A_TOKEN ? exp((row)->candidate_loss) : NAN), \
    ET_N((unit) == ET_BITS_PER_BYTE ? (row)->baseline_loss : NAN), \
    ET_N((unit) == ET_BITS_PER_BYTE ? (row)->candidate_loss : NAN)
// clang-format on

typedef struct page {
    et_result *result;
    const et_judgements *judgements;
    const et_name *names;
    bool has_several; /* candidates */
    et_table *checks, *bins, *quarters, *documents, *kl, *agreement;
} page;

static const et_column dump_columns[] = {
    {"name", "dump", ET_TEXT},         {"role", "taken for", ET_TEXT},        {"of", "of", ET_TEXT},
    {"protocol", "protocol", ET_TEXT}, {"tokens", "tokens shared", ET_COUNT}, {"status", "status", ET_TEXT}};

static const et_column summary_columns[] = {{"status", NULL, ET_TEXT},
                                            {"baseline", NULL, ET_TEXT},
                                            {"candidate", NULL, ET_TEXT},
                                            {"tokens", NULL, ET_COUNT}};

static const char *candidate_of(const page *self, const et_judgement *judgement)
{
    return et_run_name(self->names, &judgement->pair->runs[1]);
}

static bool uses_unit(const page *self, et_loss_unit unit)
{
    for (size_t i = 0; i < self->judgements->count; i++)
        if (self->judgements->at[i].unit == unit)
            return true;
    return false;
}

/* Every candidate has the same checks. */
static bool has_check(const page *self, et_check_kind first, et_check_kind last)
{
    const et_judgement *any = self->judgements->at;
    for (size_t i = 0; i < any->check_count; i++)
        if (any->checks[i].kind >= first && any->checks[i].kind <= last)
            return true;
    return false;
}

static void say_tally(const page *self)
{
    const et_judgements *all = self->judgements;
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += all->at[i].outcome == all->outcome;
    const char *baseline = self->names[0].text;
    if (all->outcome == ET_PASSED)
        et_say(self->result, ET_VERDICT, "PASS: all %zu candidates pass every check against %s.", count,
               baseline);
    else if (all->outcome == ET_FAILED)
        et_say(self->result, ET_VERDICT, "FAIL: %zu of %zu candidates failed against %s.", count, all->count,
               baseline);
    else
        et_say(self->result, ET_VERDICT,
               "LACKS EVIDENCE: %zu of %zu candidates neither passed nor failed against %s.", count,
               all->count, baseline);
}

static void say_outcome(const page *self, const et_judgement *judgement)
{
    et_phrase checks = {""};
    for (size_t i = 0; i < judgement->check_count; i++)
        if (judgement->checks[i].outcome == judgement->outcome)
            et_add_words(&checks, "%s%s", *checks.text ? ", " : "", et_check_name(judgement->checks[i].kind));
    const char *candidate = candidate_of(self, judgement);
    et_phrase against = {""};
    if (et_has_baseline(judgement))
        et_add_words(&against, " against %s", self->names[0].text);
    if (self->has_several && judgement->outcome == ET_PASSED)
        return;
    if (self->has_several)
        et_say(self->result, ET_VERDICT, "%s %s on %s.", candidate,
               judgement->outcome == ET_FAILED ? "fails" : "lacks evidence", checks.text);
    else if (judgement->outcome == ET_PASSED)
        et_say(self->result, ET_VERDICT, "PASS: %s passes every check%s.", candidate, against.text);
    else if (judgement->outcome == ET_FAILED)
        et_say(self->result, ET_VERDICT, "FAIL: %s fails%s on %s.", candidate, against.text, checks.text);
    else
        et_say(self->result, ET_VERDICT, "LACKS EVIDENCE: these dumps neither pass nor fail %s%s on %s.",
               candidate, against.text, checks.text);
}

static void add_checks(const page *self, const et_judgement *judgement)
{
    for (const et_gate_check *check = judgement->checks; check < judgement->checks + judgement->check_count;
         check++) {
        et_phrase detail = et_explain_check(check, judgement);
        et_field measure = et_measure_of_check(check->kind);
        et_add_row(self->checks, ET_T(candidate_of(self, judgement)), ET_T(et_check_name(check->kind)),
                   ET_T(et_outcome_name(check->outcome)), ET_INTERVAL_CELLS(check->estimate),
                   ET_N(check->limit), ET_T(detail.text),
                   ET_T(et_words_for(measure ? ET_NATS_A_TOKEN : judgement->unit)->key));
        bool was_made = !measure || et_change_of_check(judgement, check->kind);
        if (check->kind != ET_COVERAGE && was_made && check->outcome == ET_LACKS_EVIDENCE)
            et_say(self->result, ET_NOTE,
                   "A check is decided only when its whole interval lies on one side of the limit. More "
                   "documents narrow the interval.");
    }
}

static void say_how_bins_are_judged(et_result *result, const et_change *change)
{
    et_say(result, ET_NOTE,
           "The bins' intervals are widened so that they all hold together (Bonferroni). A bin that is too "
           "thin to decide is merged with its neighbour.");
    if (change->bins.count && change->bins.at[change->bins.count - 1].is_quarter)
        et_say(result, ET_NOTE,
               "The same tokens are judged again in quarter doublings, which merge likewise. One may be the "
               "worst bin, but only those that do not pass are listed.");
}

/* The many quarter doublings that pass would bury the bins. */
static bool is_listed(const et_change_bin *bin)
{
    return !bin->is_quarter || bin->outcome != ET_PASSED;
}

static void add_measure_bins(const page *self, et_table *table, const et_judgement *judgement,
                             const et_change *change)
{
    for (const et_change_bin *bin = change->bins.at; bin < change->bins.at + change->bins.count; bin++)
        if (is_listed(bin))
            et_add_row(table, ET_T(candidate_of(self, judgement)), ET_N(bin->from), ET_N(bin->to),
                       ET_N(bin->is_quarter), ET_N(bin->tokens), ET_INTERVAL_CELLS(bin->change),
                       ET_T(et_outcome_name(bin->outcome)));
    say_how_bins_are_judged(self->result, change);
}

/* The measures were taken when the candidate was scored, against a model that need not be the baseline. */
static void say_reference(const page *self, const et_judgement *judgement)
{
    const et_run *runs = judgement->pair->runs;
    const char *baseline = runs[0].dump->metadata.model, *reference = runs[1].dump->metadata.reference;
    if (!et_has_baseline(judgement)) {
        if (*reference)
            et_say(self->result, ET_VERDICT, "Its measures are against %s.", reference);
        et_say(self->result, ET_VERDICT, "With no baseline, tokens that were never scored would go unseen.");
        return;
    }
    if (runs[0].dump->info.has[judgement->kl ? ET_FIELD_KL : ET_FIELD_AGREE])
        et_say(self->result, ET_VERDICT, "%s is the baseline, so its own measures are not judged.",
               self->names[0].text);
    if (*baseline && *reference && strcmp(baseline, reference) != 0)
        et_say(self->result, ET_VERDICT, "The measures of %s are against %s, and the baseline's model is %s.",
               candidate_of(self, judgement), reference, baseline);
}

static void add_bins(const page *self, const et_judgement *judgement)
{
    const et_change *change = judgement->change;
    bool is_judged = !isnan(change->options.bin_limit);
    for (const et_change_bin *bin = change->bins.at; bin < change->bins.at + change->bins.count; bin++) {
        if (!is_listed(bin))
            continue;
        et_table *table = bin->is_quarter ? self->quarters : self->bins;
        et_add_row(table, ET_T(candidate_of(self, judgement)), ET_N(bin->from), ET_N(bin->to),
                   ET_N(bin->tokens), LOSS_CELLS(judgement->unit, bin), ET_INTERVAL_CELLS(bin->change),
                   ET_T(is_judged ? et_outcome_name(bin->outcome) : NULL));
    }
    say_how_bins_are_judged(self->result, change);
    if (judgement->text)
        et_say(self->result, ET_NOTE,
               "Across tokenizers a bin holds different text in each run, so its interval is wider.");
}

static void add_documents(const page *self, const et_judgement *judgement)
{
    const et_extremes *extremes =
        judgement->suspects_gain ? &judgement->change->falls : &judgement->change->rises;
    for (const et_changed_document *next = extremes->at; next < extremes->at + extremes->count; next++)
        et_add_row(self->documents, ET_T(candidate_of(self, judgement)), ET_T(next->name), ET_N(next->tokens),
                   LOSS_CELLS(judgement->unit, next), ET_N(next->change));
}

static et_phrase title_of_documents(const page *self)
{
    const char *moves = self->judgements->at->suspects_gain ? "falls" : "rises";
    return et_phrase_of("Documents where %s %s most",
                        uses_unit(self, ET_BITS_PER_BYTE) ? "loss" : "perplexity",
                        self->has_several ? "changes" : moves);
}

/* The tables leave out the columns that no candidate needs. */
static et_column candidate_column(const page *self)
{
    return (et_column){et_key_if(self->has_several, "candidate"), "candidate", ET_TEXT};
}

static et_table *add_check_table(const page *self)
{
    const et_column columns[] = {candidate_column(self),
                                 {"check", "check", ET_TEXT},
                                 {"status", "status", ET_TEXT},
                                 {"value", NULL, ET_REAL},
                                 {"low", NULL, ET_REAL},
                                 {"high", NULL, ET_REAL},
                                 {"limit", NULL, ET_REAL},
                                 {"detail", "detail", ET_TEXT},
                                 {et_key_if(uses_unit(self, ET_BITS_PER_BYTE), "unit"), NULL, ET_TEXT}};
    return et_add_table(self->result, "checks", "Checks", "checks[]", columns);
}

static et_table *add_measure_table(const page *self, const char *name, const char *title, et_kind kind)
{
    const et_column columns[] = {candidate_column(self),         {"from", "context", ET_INDEX},
                                 {"to", "to", ET_INDEX},         {"is_quarter", "quarter doubling", ET_FLAG},
                                 {"tokens", "tokens", ET_COUNT}, {"mean", "mean", kind},
                                 {"low", "interval", ET_LOW},    {"high", "", ET_HIGH},
                                 {"status", "status", ET_TEXT}};
    return et_add_table(self->result, name, title, et_phrase_of("%s[]", name).text, columns);
}

static void add_loss_tables(page *self)
{
    bool has_nats = uses_unit(self, ET_NATS_A_TOKEN), has_bytes = uses_unit(self, ET_BITS_PER_BYTE);
    const et_column losses[] = {
        {et_key_if(has_nats, "baseline_ppl"), "baseline", ET_PPL},
        {et_key_if(has_nats, "candidate_ppl"), "candidate", ET_PPL},
        {et_key_if(has_bytes, "baseline_bits_per_byte"), "baseline bits per byte", ET_NATS},
        {et_key_if(has_bytes, "candidate_bits_per_byte"), "candidate bits per byte", ET_NATS}};
    const et_column bins[] = {candidate_column(self),
                              {"from", "context", ET_INDEX},
                              {"to", "to", ET_INDEX},
                              {"tokens", "tokens", ET_COUNT},
                              losses[0],
                              losses[1],
                              losses[2],
                              losses[3],
                              {"change", "change", ET_SHARE},
                              {"low", "interval", ET_LOW},
                              {"high", "", ET_HIGH},
                              {"status", "status", ET_TEXT}};
    const et_column documents[] = {candidate_column(self),
                                   {"doc", "document", ET_TEXT},
                                   {"tokens", "tokens", ET_COUNT},
                                   losses[0],
                                   losses[1],
                                   losses[2],
                                   losses[3],
                                   {"change", "change", ET_SHARE}};
    const char *title = has_bytes ? "Loss by context" : "Perplexity by context";
    self->bins = et_add_table(self->result, "bins", title, "bins[]", bins);
    self->quarters =
        et_add_table(self->result, "quarters", "Quarter doublings that do not pass", "quarters[]", bins);
    self->documents =
        et_add_table(self->result, "documents", title_of_documents(self).text, "documents[]", documents);
}

static void add_tables(page *self)
{
    const et_judgement *first = self->judgements->at;
    self->checks = add_check_table(self);
    et_add_row(et_add_table(self->result, "summary", "Summary", "", summary_columns),
               ET_T(et_outcome_name(self->judgements->outcome)),
               ET_T(et_has_baseline(first) ? self->names[0].text : NULL),
               ET_T(self->has_several ? NULL : candidate_of(self, first)),
               ET_N(self->has_several ? NAN : first->tokens));
    if (has_check(self, ET_MAX_KL, ET_MAX_BIN_KL))
        self->kl = add_measure_table(self, "kl_bins", "KL divergence by context (nats)", ET_REAL);
    if (has_check(self, ET_MIN_AGREEMENT, ET_MIN_BIN_AGREEMENT))
        self->agreement =
            add_measure_table(self, "agreement_bins", "Top-token agreement by context", ET_SHARE);
    if (has_check(self, ET_MAX_INCREASE, ET_MAX_DECREASE))
        add_loss_tables(self);
}

static void add_candidate(const page *self, const et_judgement *judgement)
{
    say_outcome(self, judgement);
    add_checks(self, judgement);
    if (judgement->text)
        et_say_common_text(self->result, judgement->text, self->names);
    else
        et_say_unpaired(self->result, judgement->pair, judgement->tokens, self->names);
    if (judgement->kl || judgement->agreement)
        say_reference(self, judgement);
    if (judgement->unit == ET_BITS_PER_BYTE && has_check(self, ET_MAX_INCREASE, ET_MAX_EARLY_SHARE))
        et_say(self->result, ET_VERDICT, "The limits for %s apply to bits per byte.",
               candidate_of(self, judgement));
    if (judgement->pattern)
        et_say(self->result, ET_VERDICT,
               "The scores that %s lacks follow a pattern, so they may hide a fault.",
               et_run_name(self->names, &judgement->pattern->base.runs[1]));
    et_say_runs(self->result, judgement->pair, self->names);
    /* Among several candidates, the rows of those that pass would bury the rest. */
    if (self->has_several && judgement->outcome == ET_PASSED)
        return;
    if (judgement->kl)
        add_measure_bins(self, self->kl, judgement, judgement->kl);
    if (judgement->agreement)
        add_measure_bins(self, self->agreement, judgement, judgement->agreement);
    if (has_check(self, ET_MAX_INCREASE, ET_MAX_DECREASE)) {
        add_bins(self, judgement);
        add_documents(self, judgement);
    }
    if (judgement->split)
        et_say_limits(self->result, judgement->split, &judgement->split->terms, self->names);
}

/* Adds the dump's row if the judgement used it. */
static bool add_dump(const page *self, et_table *table, const et_judgement *judgement, size_t dump)
{
    const et_run *runs = judgement->pair->runs, *run = et_find_run(runs, judgement->pair->run_count, dump);
    if (!run)
        return false;
    const char *role = "baseline", *owner = NULL;
    bool is_candidate = dump == runs[1].number;
    if (is_candidate)
        role = "candidate";
    if (judgement->split && run > &runs[1]) {
        role = et_protocol_of(run).is_sample ? "sample" : "extra run";
        bool is_candidates = judgement->split->roles[run - runs].model & ET_OF_CANDIDATE;
        owner = et_run_name(self->names, &runs[is_candidates]);
    }
    et_add_row(table, ET_T(et_run_name(self->names, run)), ET_T(role), ET_T(owner),
               ET_T(et_name_protocol(run).text), ET_N(is_candidate ? judgement->tokens : NAN),
               ET_T(is_candidate ? et_outcome_name(judgement->outcome) : NULL));
    return true;
}

static void add_dumps(const page *self)
{
    et_table *table = et_add_table(self->result, "dumps", "Dumps", "dumps[]", dump_columns);
    const et_judgements *all = self->judgements;
    for (size_t dump = 0; dump < et_every_dump(all->at->pair->scan).count; dump++) {
        size_t user = 0;
        while (user < all->count && !add_dump(self, table, &all->at[user], dump))
            user++;
        ET_ASSERT(user < all->count);
    }
}

et_result *et_present_gate(const et_judgements *judgements, double confidence, const et_name *names)
{
    page self = {.result = et_result_new("gate", "Gate"),
                 .judgements = judgements,
                 .names = names,
                 .has_several = judgements->count > 1};
    et_result_set_outcome(self.result, judgements->outcome);
    add_tables(&self);
    if (self.has_several)
        say_tally(&self);
    for (size_t i = 0; i < judgements->count; i++)
        add_candidate(&self, &judgements->at[i]);
    if (!self.has_several && judgements->at->split)
        et_add_terms(self.result, &judgements->at->split->terms);
    add_dumps(&self);
    et_say_intervals(self.result, &judgements->at->pair->groups, confidence);
    return self.result;
}
