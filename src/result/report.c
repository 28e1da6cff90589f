#include "result/report.h"

#include "base/assert.h"
#include "base/text.h"
#include "result/checkpoints.h"
#include "result/compare.h"
#include "result/curve.h"
#include "result/leaderboard/leaderboard.h"
#include "result/ppl.h"
#include "result/reach.h"
#include "result/rivals.h"
#include "result/slopes.h"
#include "result/tokens.h"
#include "result/windows.h"

#include <earlytok/base.h>

#define NEEDS_PROTOCOL "it needs a run with a known window and stride"

typedef struct page {
    const et_full_report *report;
    const et_name *names;
    et_result *result;
    et_table *omissions;
} page;

static void leave_out(const page *self, const char *key, const char *reason)
{
    et_add_row(self->omissions, ET_T(key), ET_T(reason));
    et_say(self->result, ET_NOTE, "This report leaves out earlytok %s: %s.", key, reason);
}

/* Returns whether the analysis was refused, and so is left out. */
static bool leave_out_if_refused(const page *self, const char *key, const et_accumulator *analysis)
{
    if (analysis->stage != ET_REFUSED)
        return false;
    const et_error *error = &analysis->refusal;
    char reason[sizeof *error];
    et_format_into(reason, sizeof reason, "%s%s%s%s%s", error->file, *error->file ? ": " : "", error->cause,
                   *error->remedy ? "; " : "", error->remedy);
    leave_out(self, key, reason);
    return true;
}

/* The first section with a verdict gives it to the whole report, with its first figure. */
static void add_section(const page *self, const char *key, et_result *section)
{
    if (section && !et_has_verdict(self->result) && et_has_verdict(section)) {
        et_lift_verdict(self->result, section);
        et_lead_with_figure(et_find_figure(section, NULL));
    }
    et_result_add_section(self->result, key, section);
}

static void say_use_of_sample(const page *self, const et_entrant *sample)
{
    const et_roster *roster = &self->report->roster;
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        bool is_shown = run->is_featured || self->report->comparisons[run->number] || run->is_replicate;
        if (run->model == sample->model && run->has_protocol && is_shown) {
            et_say(self->result, ET_NOTE,
                   "%s is a sample of windows. It adds scores to the model of %s, and has no perplexity or "
                   "curve of its own.",
                   sample->name, run->name);
            return;
        }
    }
    et_say(
        self->result, ET_FINDING,
        "%s is a sample of windows whose scores match no run that is compared or drawn, so nothing uses it. "
        "Give the run of its model too.",
        sample->name);
}

static void say_who_is_missing(const page *self)
{
    const et_roster *roster = &self->report->roster;
    size_t unfeatured = 0;
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        et_error lack;
        if (et_dump_require_context(run->dump, &lack)) {
            et_say(self->result, ET_FINDING, "%s has only a perplexity, since %s; %s.", run->name, lack.cause,
                   lack.remedy);
            continue;
        }
        if (run->lacks_unit) {
            et_say(
                self->result, ET_FINDING,
                "%s has only a perplexity, since the runs seem to have different tokenizers, which compare "
                "only in bits per byte. Save each token's bytes in every run, as earlytok score does.",
                run->name);
            continue;
        }
        if (run->protocol.is_sample)
            say_use_of_sample(self, run);
        else
            unfeatured += !run->is_featured;
        if (roster->baseline && !run->shares_text)
            et_say(self->result, ET_FINDING,
                   "%s does not have the tokens of %s, so their losses and perplexities cannot be compared.",
                   run->name, roster->baseline->name);
    }
    if (roster->unit == ET_BITS_PER_BYTE)
        et_say(self->result, ET_NOTE,
               "The runs have different tokenizers, so they are set side by side in bits per byte. Their "
               "perplexities do not compare.");
    if (unfeatured)
        et_say(self->result, ET_NOTE,
               "To stay readable, the sections on windows and context leave out %zu of the runs. The "
               "commands windows and curve give them for any number.",
               unfeatured);
}

static void add_comparisons(const page *self)
{
    const et_full_report *report = self->report;
    const et_roster *roster = &report->roster;
    if (!roster->candidate) {
        leave_out(self, "compare", "it needs two runs whose context is known, a baseline and a candidate");
        return;
    }
    if (!leave_out_if_refused(self, "compare", &report->with_candidate->base))
        add_section(self, "compare", et_present_comparison(report->with_candidate, self->names));

    bool has_other_rivals = false;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        has_other_rivals |= run != roster->candidate && report->comparisons[run->number];
    if (has_other_rivals)
        add_section(self, "rivals", et_present_rivals(roster, report->comparisons));
}

static void add_windows(const page *self)
{
    const et_full_report *report = self->report;
    for (size_t i = 0; i < report->model_count; i++)
        if (leave_out_if_refused(self, "windows", &report->windows[i]->base))
            return;
    if (report->model_count)
        add_section(self, "windows",
                    et_present_windows(report->windows, report->model_count, report->detailed, self->names));
    else
        leave_out(self, "windows", NEEDS_PROTOCOL);
}

static void add_reach(const page *self)
{
    const et_full_report *report = self->report;
    for (size_t i = 0; i < report->reach_count; i++)
        if (leave_out_if_refused(self, "reach", &report->reaches[i]->base))
            return;
    if (report->reach_count < report->model_count)
        et_say(self->result, ET_NOTE,
               "The section on reach is in nats a token, so it has the models of one tokenizer only. "
               "The command reach gives it for the others.");
    if (report->reach_count)
        add_section(
            self, "reach",
            et_present_reach(report->reaches, report->reach_count, report->detailed, NULL, self->names));
    else
        leave_out(self, "reach", NEEDS_PROTOCOL);
}

/* The ALiBi run on the curve with the longest window, if any. Ticks for several could not be told apart. */
static const et_entrant *choose_alibi_run(const et_roster *roster)
{
    const et_entrant *chosen = NULL;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->is_on_curve && et_slopes_of(&run->dump->metadata).heads &&
            (!chosen || run->protocol.window > chosen->protocol.window))
            chosen = run;
    return chosen;
}

/* A model's first curve has the colour of the model in the other figures, and any more take new ones. */
static void colour_curves(et_figure *figure, const et_full_report *report)
{
    bool is_taken[ET_MOST_FEATURED] = {false};
    size_t series = 0, spare = report->model_count;
    for (const et_entrant *run = report->roster.at; run < report->roster.end; run++) {
        if (!run->is_on_curve)
            continue;
        ET_ASSERT(run->featured_place < ET_MOST_FEATURED);
        et_set_colour(figure, series++, is_taken[run->featured_place] ? spare++ : run->featured_place);
        is_taken[run->featured_place] = true;
    }
}

static void add_curves(const page *self, const et_entrant *alibi)
{
    const et_full_report *report = self->report;
    const et_metadata *ticked = alibi ? &alibi->dump->metadata : NULL;
    if (report->curve_count)
        add_section(self, "curve",
                    et_present_curves(report->curves, report->curve_count, self->names, ticked));
    else
        leave_out(self, "curve", NEEDS_PROTOCOL);
    colour_curves(et_find_figure(self->result, "curve_loss"), report);
}

static int64_t horizon_for_slopes(const et_full_report *report, const et_entrant *run)
{
    const et_entrant *candidate = report->roster.candidate;
    if (report->options.horizon)
        return report->options.horizon;
    if (candidate && candidate->shares_text)
        return report->with_candidate->terms.horizon;
    return run->dump->metadata.train_length ? run->dump->metadata.train_length : run->protocol.window;
}

static void add_slopes(const page *self, const et_entrant *run)
{
    et_slope_options options = {.horizon = horizon_for_slopes(self->report, run)};
    if (run->protocol.window > options.horizon)
        options.window = run->protocol.window;
    et_result_add_section(self->result, "slopes",
                          et_present_run_slopes(&run->dump->metadata, run->name, options));
}

et_result *et_present_report(const et_full_report *report, const et_name *names)
{
    static const et_column columns[] = {{"section", NULL, ET_TEXT}, {"reason", NULL, ET_TEXT}};
    const et_roster *roster = &report->roster;
    const et_entrant *alibi = choose_alibi_run(roster);
    page self = {report, names,
                 .result = et_result_new("report", "Loss by context and the early-token curse")};
    self.omissions = et_add_table(self.result, "omitted", "Sections left out", "omitted[]", columns);
    say_who_is_missing(&self);
    if (report->leads_with_leaderboard)
        add_section(&self, "leaderboard", et_present_leaderboard(&report->leaderboard, true));
    if (et_is_series(roster))
        add_section(&self, "checkpoints", et_present_checkpoints(report));
    add_comparisons(&self);
    if (roster->contenders && !report->leads_with_leaderboard)
        add_section(&self, "leaderboard", et_present_leaderboard(&report->leaderboard, false));
    if (roster->checkpoints && !et_is_series(roster))
        add_section(&self, "checkpoints", et_present_checkpoints(report));
    add_windows(&self);
    add_curves(&self, alibi);
    add_section(&self, "ppl", et_present_ppl(report->losses, report->loss_count, roster->unit, names));
    add_reach(&self);
    if (report->gains && !leave_out_if_refused(&self, "tokens", &report->gains->base))
        add_section(&self, "tokens", et_present_gains(report->gains, names));
    if (alibi)
        add_slopes(&self, alibi);
    if (!report->leads_with_leaderboard)
        et_lead_with_figure(et_find_figure(self.result, "compare_split"));
    et_lead_with_figure(et_find_figure(self.result, "curve_loss"));
    return self.result;
}

void et_show_provenance(et_result *result, const et_roster *roster, const et_checksums *checksums,
                        const char *command)
{
    static const et_column input_columns[] = {{"name", "run", ET_TEXT},
                                              {"path", "path", ET_TEXT},
                                              {"shards", NULL, ET_COUNT},
                                              {"bytes", "bytes", ET_COUNT},
                                              {"sha256", "SHA-256", ET_TEXT}};
    static const et_column columns[] = {{"version", "earlytok version", ET_TEXT},
                                        {"command", "command", ET_TEXT}};
    et_add_row(et_add_table(result, "provenance", "Made with", "provenance", columns), ET_T(et_version()),
               ET_T(command));
    et_table *inputs = et_add_table(result, "inputs", "Inputs", "inputs[]", input_columns);
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        const et_dump *dump = run->dump;
        const char *hex = et_checksum_of(checksums, run->number);
        et_add_row(inputs, ET_T(run->name), ET_T(hex ? dump->path : NULL), ET_N(dump->shards.count),
                   ET_N(hex ? (double)dump->shards.size : NAN), ET_T(hex));
    }
    et_say(result, ET_METHOD, "All figures were computed with earlytok %s.", et_version());
}
