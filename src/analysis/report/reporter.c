/* Which sections a report has depends on the runs' protocols and texts, which only reading them shows. So the
 * roster is cast from the survey, and again after the pass. Only if the two differ is there a second round.
 */
#include "analysis/report/reporter.h"

#include "analysis/report/contenders.h"
#include "analysis/report/sections.h"
#include "analysis/tokens/gatherer.h"

/* Each thread has a heap of its own, and what one pass frees there is of no use to another thread in the
 * next. With many dumps that would break the bound on memory. */
enum { THREADS_FOR_MANY = 4 };

/* The roster. */

static int find_models(et_report_making *self, et_error *error)
{
    size_t count = 0;
    for (size_t dump = 0; dump < self->count; dump++)
        if (et_scan_dump(self->scan, dump)->has_context)
            self->room[count++] = dump;
    if (!count)
        return 0;
    if (!(self->models = et_add_models(self->scan, (et_dump_list){self->room, count}, error)))
        return -1;
    /* This makes the one survey, which must also serve the checks on text that are added later. */
    for (size_t i = 0; i < count; i++)
        self->models->base.runs[i].wants = ET_FIELD_BIT(ET_FIELD_TOKEN);
    return et_scan_await(&self->models->base, error);
}

static bool is_source_of_apart(const et_model_windows *found, const et_run *run, int64_t window)
{
    for (const et_window *row = found->windows.at; row < found->windows.at + found->windows.count; row++)
        if (row->window == window && row->nonoverlapping)
            return found->base.runs[row->nonoverlapping->run].number == run->number;
    return false;
}

/* Only a whole pass shows whether the windows go on to the documents' ends, so until then they are taken to.
 */
static bool holds_apart(const et_report_making *self, const et_run *run, int64_t window)
{
    if (!et_may_hold(run, window) || window % run->facts.spacing)
        return false;
    for (size_t model = 0; model < self->count; model++) {
        const et_model_windows *found = self->windows[model];
        if (found && et_find_run(found->base.runs, found->base.run_count, run->number))
            return found->base.stage == ET_DONE && is_source_of_apart(found, run, window);
    }
    return true;
}

static int cast_roster(const et_report_making *self, et_error *error)
{
    et_entrant *entrants = et_take_list(self, sizeof *entrants);
    et_run_protocol *protocols = et_take_list(self, sizeof *protocols);
    if (!entrants || !protocols)
        return et_fail_memory(error);
    for (size_t i = 0; i < self->count; i++) {
        const et_run *run = et_run_so_far(self, i);
        et_run_protocol protocol = protocols[i] = et_protocol_of(run);
        entrants[i] = (et_entrant){.dump = run->dump,
                                   .number = i,
                                   .name = self->names[i].text,
                                   .has_protocol = run->dump->has_context && !run->dump->keys.at_all &&
                                                   !protocol.is_sample,
                                   .protocol = protocol,
                                   .holds_apart = holds_apart(self, run, protocol.window),
                                   .model = SIZE_MAX};
    }
    for (size_t model = 0; self->models && model < self->models->count; model++)
        for (size_t i = 0; i < self->models->dumps[model].count; i++)
            entrants[self->models->dumps[model].at[i]].model = model;
    self->report->options.protocols = protocols;
    self->report->roster = (et_roster){.at = entrants, .end = entrants + self->count, .models = self->models};
    if (et_cast_roster(&self->report->roster, self->pairing, self->scan, error))
        return -1;
    et_cast_contenders(&self->report->roster, self->report->options.horizon);
    return 0;
}

/* Awaiting the sections. */

/* Where may_refuse, a refusal only says why the section does not apply. section may be NULL. */
static int await_section(const void *section, bool may_refuse, et_error *error)
{
    const et_accumulator *base = section;
    if (!base || !et_scan_await(base, error))
        return 0;
    return may_refuse && base->stage == ET_REFUSED && error->status == ET_ERROR_INPUT ? 0 : -1;
}

static int await_comparisons(const et_full_report *report, et_error *error)
{
    const et_roster *roster = &report->roster;
    if (roster->candidate && await_section(report->with_candidate, !roster->candidate->shares_text, error))
        return -1;
    for (size_t i = 0; i < et_roster_size(roster); i++)
        if (await_section(report->comparisons[i], false, error))
            return -1;
    return 0;
}

static int await_sections(et_full_report *report, et_error *error)
{
    const et_roster *roster = &report->roster;
    bool has_other_text = false;
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        has_other_text |= run->dump->has_context && !run->shares_text;
        if (await_section(report->checkpoints[run->number], false, error))
            return -1;
    }
    for (size_t i = 0; i < report->curve_count; i++)
        if (await_section(report->curves[i], false, error))
            return -1;
    if (await_comparisons(report, error))
        return -1;
    for (size_t i = 0; i < report->model_count; i++)
        if (await_section(report->windows[i], has_other_text, error))
            return -1;
    for (size_t i = 0; i < report->reach_count; i++)
        if (await_section(report->reaches[i], has_other_text, error))
            return -1;
    /* Across tokenizers the gains need the split's horizon and roles, so they come after it. */
    const et_split *split = report->with_candidate ? report->with_candidate->splits[0] : NULL;
    if (split && split->text && split->base.stage == ET_DONE && !(report->gains = et_add_gains(split, error)))
        return -1;
    return await_section(report->gains, true, error);
}

static int await_windows(const et_report_making *self, et_error *error)
{
    for (size_t model = 0; model < self->count; model++)
        if (await_section(self->windows[model], true, error))
            return -1;
    return 0;
}

/* Where one of its parts is refused, the others still stand. */
static int await_leaderboard(const et_report_making *self, et_error *error)
{
    et_full_report *report = self->report;
    const et_roster *roster = &report->roster;
    if (!roster->contenders)
        return 0;
    if (await_section(report->leaderboard.ranks, true, error))
        return -1;
    for (size_t contender = 0; contender < roster->contenders; contender++)
        if (await_section(report->leaderboard.gains[contender], true, error))
            return -1;
    if (await_windows(self, error))
        return -1;
    report->leads_with_leaderboard =
        report->leaderboard.ranks->order.count && et_leaderboard_leads(roster, self->pairing);
    et_cell_sources sources = {self->windows, self->losses};
    return et_finish_leaderboard(&report->leaderboard, roster, sources, self->arena) ? 0
                                                                                     : et_fail_memory(error);
}

/* A sample leaves tokens out, so its perplexity compares with no other. */
static int drop_samples(const et_report_making *self, et_error *error)
{
    et_full_report *report = self->report;
    for (size_t i = 0; i < self->count; i++)
        if (!report->roster.at[i].protocol.is_sample)
            report->losses[report->loss_count++] = self->losses[i];
    if (report->loss_count)
        return 0;
    et_fail(error, "it is only a sample of windows");
    et_remedy(error, "give it after the runs that it adds to");
    return et_in_file(error, report->roster.at->dump->path);
}

static int make(et_report_making *self, et_error *error)
{
    et_full_report *report = self->report;
    for (size_t i = 0; i < self->count; i++)
        if (!(self->losses[i] = et_add_ppl(self->scan, i, report->options.confidence, error)))
            return -1;
    if (find_models(self, error) || cast_roster(self, error))
        return -1;
    if (et_add_sections(self, error) || et_add_checkpoints(self, error))
        return -1;

    /* Perplexity reads every dump through, and the sections share that pass. */
    for (size_t i = 0; i < self->count; i++)
        if (await_section(self->losses[i], false, error))
            return -1;
    et_roster guess = report->roster;
    if (await_windows(self, error) || cast_roster(self, error) || et_add_checkpoints(self, error))
        return -1;
    if (!et_is_same_cast(&guess, &report->roster) && et_add_sections(self, error))
        return -1;
    if (drop_samples(self, error) || await_sections(report, error))
        return -1;
    return await_leaderboard(self, error);
}

int et_make_report(et_full_report *report, et_scan *scan, const et_name *names,
                   const et_split_options *options, et_pairing pairing, et_arena *arena, et_error *error)
{
    et_report_making self = {report, scan, names, arena, pairing, .count = et_every_dump(scan).count};
    if (self.count >= ET_MANY_DUMPS)
        et_scan_limit_threads(scan, THREADS_FOR_MANY);
    self.room = et_take_list(&self, sizeof *self.room);
    self.losses = et_take_list(&self, sizeof(et_run_loss *));
    self.windows = et_take_list(&self, sizeof(et_model_windows *));
    *report = (et_full_report){.options = *options,
                               .losses = et_take_list(&self, sizeof(et_run_loss *)),
                               .checkpoints = et_take_list(&self, sizeof(et_checkpoint *)),
                               .comparisons = et_take_list(&self, sizeof(et_comparison *)),
                               .curves = et_take_list(&self, sizeof(et_loss_curve *))};
    if (!self.room || !self.losses || !self.windows)
        return et_fail_memory(error);
    if (!report->losses || !report->checkpoints || !report->comparisons || !report->curves)
        return et_fail_memory(error);
    return make(&self, error);
}
