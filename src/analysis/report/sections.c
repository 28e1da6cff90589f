#include "analysis/report/sections.h"

#include "analysis/report/checkpoints.h"
#include "api/options.h"
#include "base/text.h"
#include "result/slopes.h"

typedef struct report {
    et_result *result;
    et_roster roster;
    et_table *omissions;
    bool has_other_text;
} report;

/* An analysis, with the options of the report's that it takes. */
typedef struct section {
    const char *key;
    et_analysis *analysis;
    const char *options;
} section;

static et_result *analyse(section part, et_dump *const *dumps, size_t count, const et_options *options,
                          et_error *error)
{
    et_options *own = et_options_subset(options, part.options);
    et_result *result = own ? part.analysis(dumps, count, own, error) : et_result_finish(NULL, 0, error);
    et_options_free(own);
    return result;
}

static int leave_out(const report *self, const char *key, const char *reason)
{
    et_add_row(self->omissions, ET_T(key), ET_T(reason));
    et_say(self->result, ET_NOTE, "This report leaves out earlytok %s: %s.", key, reason);
    return 0;
}

static int add_result(const report *self, const char *key, et_result *result)
{
    if (!result)
        return -1;
    if (!et_has_verdict(self->result))
        et_lift_verdict(self->result, result);
    et_result_add_section(self->result, key, result);
    return 0;
}

/* Runs the analysis on the first count of the roster's chosen dumps. Every dump has been read through by now,
 * so where a refusal is expected, it says why the section does not apply. */
static int add_section(const report *self, section part, size_t count, bool may_refuse, et_error *error)
{
    et_result *result = analyse(part, self->roster.chosen, count, self->roster.options, error);
    if (result || !may_refuse || error->status != ET_ERROR_INPUT)
        return add_result(self, part.key, result);
    char reason[sizeof *error];
    et_format_into(reason, sizeof reason, "%s%s%s%s%s", error->file, *error->file ? ": " : "", error->cause,
                   *error->remedy ? "; " : "", error->remedy);
    return leave_out(self, part.key, reason);
}

static int add_comparisons(const report *self, et_error *error)
{
    const et_roster *roster = &self->roster;
    if (!roster->candidate)
        return leave_out(self, "compare",
                         "it needs two runs whose context is known, a baseline and a candidate");
    if (add_section(self, (section){"compare", et_compare, "horizon bins"},
                    et_choose_seeds(roster, roster->candidate), !roster->candidate->shares_text, error))
        return -1;
    if (et_count_rivals(roster) <= (size_t)roster->candidate->shares_text)
        return 0;
    return add_result(self, "rivals", et_rivals(roster, error));
}

static bool is_in_detail(const et_entrant *run)
{
    return run->is_featured && run->has_protocol;
}

static bool is_on_curve(const et_entrant *run)
{
    return run->is_on_curve;
}

static int add_by_context(const report *self, section part, bool (*is_wanted)(const et_entrant *run),
                          et_error *error)
{
    size_t count = et_choose_runs(&self->roster, is_wanted);
    if (!count)
        return leave_out(self, part.key, "it needs a run with a known window and stride");
    return add_section(self, part, count, self->has_other_text && is_wanted != is_on_curve, error);
}

static void say_who_is_missing(report *self)
{
    size_t unfeatured = 0;
    for (const et_entrant *run = self->roster.at; run < self->roster.end; run++) {
        et_error lack;
        if (et_dump_require_context(run->dump, &lack)) {
            et_say(self->result, ET_FINDING, "%s has only a perplexity, since %s; %s.", run->name, lack.cause,
                   lack.remedy);
            continue;
        }
        unfeatured += !run->is_featured;
        if (run->shares_text || !self->roster.baseline)
            continue;
        self->has_other_text = true;
        et_say(self->result, ET_FINDING,
               "%s does not have the tokens of %s, so their losses and perplexities cannot be compared.",
               run->name, self->roster.baseline->name);
    }
    if (unfeatured)
        et_say(self->result, ET_NOTE,
               "To stay readable, the sections on windows and context leave out %zu of the runs. The "
               "commands windows and curve give them for any number.",
               unfeatured);
}

static int add_leading_sections(report *self, et_error *error)
{
    const et_roster *roster = &self->roster;
    bool is_series = et_is_series(roster);
    say_who_is_missing(self);
    return (is_series && add_result(self, "checkpoints", et_checkpoints(roster, error))) ||
           add_comparisons(self, error) ||
           (!is_series && roster->checkpoints &&
            add_result(self, "checkpoints", et_checkpoints(roster, error))) ||
           add_by_context(self, (section){"windows", et_windows, ""}, is_in_detail, error) ||
           add_by_context(self, (section){"curve", et_curve, "bins"}, is_on_curve, error);
}

/* One model's heads only, since ticks for several could not be told apart. The longest window comes first. */
static const et_entrant *mark_heads(const report *self)
{
    const et_entrant *chosen = NULL;
    for (const et_entrant *run = self->roster.at; run < self->roster.end; run++)
        if (run->is_on_curve && (!chosen || run->window > chosen->window) &&
            et_mark_head_reach(NULL, &run->dump->metadata))
            chosen = run;
    if (chosen)
        et_mark_head_reach(et_find_figure(self->result, "curve_loss"), &chosen->dump->metadata);
    return chosen;
}

static int set_number(et_options *options, const char *name, int64_t number, et_error *error)
{
    char text[24];
    et_format_into(text, sizeof text, "%lld", (long long)number);
    return number ? et_options_set(options, name, text, error) : 0;
}

static int add_slopes(const report *self, const et_entrant *run, et_error *error)
{
    const et_metadata *metadata = &run->dump->metadata;
    double compared = et_table_cell(et_find_table(self->result, "compare_summary"), 0, "horizon").number;
    int64_t horizon = !isnan(compared)         ? (int64_t)compared
                      : metadata->train_length ? metadata->train_length
                                               : run->window;
    et_options *options = et_options_new();
    int status =
        !options ? et_fail_memory(error)
                 : et_option_integer(self->roster.options, "horizon", 1, ET_MOST_CONTEXT, &horizon, error) ||
                       set_number(options, "heads", metadata->heads, error) ||
                       set_number(options, "horizon", horizon, error) ||
                       set_number(options, "window", run->window > horizon ? run->window : 0, error);
    et_result *result = status ? NULL : et_slopes(NULL, 0, options, error);
    et_options_free(options);
    et_say(result, ET_NOTE,
           "The slopes are the ALiBi paper's for the %lld heads of %s. The loss curve has a tick where each "
           "head's attention halves.",
           (long long)metadata->heads, run->name);
    if (result)
        et_result_add_section(self->result, "slopes", result);
    return result ? 0 : -1;
}

static int add_evidence(const report *self, et_error *error)
{
    const et_roster *roster = &self->roster;
    if (add_by_context(self, (section){"reach", et_reach, ""}, is_in_detail, error))
        return -1;
    if (roster->candidate && roster->candidate->shares_text &&
        add_section(self, (section){"tokens", et_tokens, "horizon"},
                    et_choose_pair(roster, roster->candidate), true, error))
        return -1;
    const et_entrant *alibi = mark_heads(self);
    return alibi ? add_slopes(self, alibi, error) : 0;
}

int et_add_sections(et_result *result, et_dump *const *dumps, const et_name *names, size_t count,
                    const et_options *options, et_error *error)
{
    static const et_column columns[] = {{"section", NULL, ET_TEXT}, {"reason", NULL, ET_TEXT}};
    report self = {.result = result,
                   .omissions = et_add_table(result, "omitted", "Sections left out", "omitted[]", columns,
                                             ET_LENGTH(columns))};
    /* Perplexity comes first here, since it reads every dump through and so stops on any fault. */
    et_result *perplexities = analyse((section){"ppl", et_ppl, ""}, dumps, count, options, error);
    if (!perplexities)
        return -1;
    int status = et_roster_make(&self.roster, dumps, names, count, perplexities, options, error) ||
                 add_leading_sections(&self, error);
    add_result(&self, "ppl", perplexities);
    status = status || add_evidence(&self, error);
    et_roster_free(&self.roster);
    return status ? -1 : 0;
}
