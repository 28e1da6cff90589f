/* Which sections a report has depends on the runs' protocols and texts, which only reading them shows. So the
 * roster is cast from the survey, and again after the pass. Only if the two differ is there a second round.
 */
#include "analysis/report/report.h"

#include "analysis/common/models.h"
#include "analysis/common/same_text.h"
#include "analysis/report/contenders.h"
#include "analysis/report/matchup.h"
#include "analysis/tokens/gatherer.h"
#include "base/assert.h"

/* Each thread has a heap of its own, and what one pass frees there is of no use to another thread in the
 * next. With many dumps that would break the bound on memory. */
enum { THREADS_FOR_MANY = 4 };

typedef struct making {
    et_full_report *report;
    et_scan *scan;
    const et_name *names;
    et_arena *arena;
    et_pairing pairing;
    size_t count;                     /* of the dumps */
    size_t *room;                     /* for a list of them */
    const et_run_loss **losses;       /* for each */
    const et_models *models;          /* NULL if no dump has context */
    const et_model_windows **windows; /* for each model that needs them */
} making;

/* One zeroed item for each dump. */
static void *take_list(const making *self, size_t size)
{
    void *list = et_arena_take(self->arena, self->count, size);
    return list ? memset(list, 0, self->count * size) : NULL;
}

/* The roster. */

static int find_models(making *self, et_error *error)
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

/* The run with the facts of the whole pass once there has been one, and until then with the survey's. */
static const et_run *run_so_far(const making *self, size_t dump)
{
    const et_accumulator *whole = &self->losses[dump]->base;
    if (whole->stage == ET_DONE || !self->models || !whole->runs->dump->has_context)
        return whole->runs;
    return et_find_run(self->models->base.runs, self->models->base.run_count, dump);
}

static int cast_roster(const making *self, et_error *error)
{
    et_entrant *entrants = take_list(self, sizeof *entrants);
    if (!entrants)
        return et_fail_memory(error);
    for (size_t i = 0; i < self->count; i++) {
        const et_run *run = run_so_far(self, i);
        et_run_protocol protocol = et_protocol_of(run);
        entrants[i] = (et_entrant){.dump = run->dump,
                                   .number = i,
                                   .name = self->names[i].text,
                                   .has_protocol = run->dump->has_context && !run->dump->keys.at_all &&
                                                   !protocol.is_sample,
                                   .protocol = protocol,
                                   .model = SIZE_MAX};
    }
    for (size_t model = 0; self->models && model < self->models->count; model++)
        for (size_t i = 0; i < self->models->dumps[model].count; i++)
            entrants[self->models->dumps[model].at[i]].model = model;
    self->report->roster = (et_roster){.at = entrants, .end = entrants + self->count};
    if (et_cast_roster(&self->report->roster, self->pairing, self->scan, error))
        return -1;
    et_cast_contenders(&self->report->roster, self->report->options.horizon);
    return 0;
}

/* Adding the sections. */

static int add_checkpoints(const making *self, et_error *error)
{
    const et_full_report *report = self->report;
    const et_roster *roster = &report->roster;
    int64_t horizon = report->options.horizon ? report->options.horizon : ET_MOST_CONTEXT;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->series)
            horizon = ET_MIN(horizon, run->protocol.window);
    for (size_t i = 0; i < self->count; i++) {
        report->checkpoints[i] = NULL;
        if (roster->at[i].series && !(report->checkpoints[i] = et_add_checkpoint(
                                          self->scan, i, horizon, report->options.confidence, error)))
            return -1;
    }
    return 0;
}

static et_matchup match(const making *self, const et_entrant *rival)
{
    return et_match_with_baseline(&self->report->roster, self->models, rival, &self->report->options,
                                  self->room);
}

/* The candidate's split serves the gains by token as well, if its tokens are the baseline's. */
static int add_candidate(const making *self, et_pass_queue *queue, et_error *error)
{
    et_full_report *report = self->report;
    const et_entrant *candidate = report->roster.candidate;
    et_matchup pair = match(self, candidate);
    if (candidate->tokenizer && !candidate->lacks_unit)
        pair.options.unit = ET_BITS_PER_BYTE;
    if (!(report->with_candidate = et_add_comparison(self->scan, pair.dumps, &pair.options, error)))
        return -1;
    et_charge_queue(queue, report->with_candidate, pair.cost);
    if (!candidate->shares_text || candidate->tokenizer)
        return 0;
    return (report->gains = et_add_gains(report->with_candidate->splits[0], error)) ? 0 : -1;
}

static const et_comparison *add_rival(const making *self, const et_entrant *rival, et_pass_queue *queue,
                                      et_error *error)
{
    const et_full_report *report = self->report;
    if (rival == report->roster.candidate &&
        report->with_candidate->splits[0]->options.unit == report->roster.unit)
        return report->with_candidate;
    et_matchup pair = match(self, rival);
    pair.options.unit = report->roster.unit;
    pair.options.is_terms_only = true;
    return et_queue_comparison(queue, pair.dumps, &pair.options, pair.cost, error);
}

static int add_rivals(const making *self, et_pass_queue *queue, et_error *error)
{
    const et_full_report *report = self->report;
    const et_roster *roster = &report->roster;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (et_is_rival(roster, run) &&
            !(report->comparisons[run->number] = add_rival(self, run, queue, error)))
            return -1;
    return 0;
}

/* Whether some run is a sample, or keeps more scores than its own protocol takes. */
static bool holds_other_protocols(const making *self, et_dump_list runs)
{
    for (size_t i = 0; i < runs.count; i++) {
        const et_facts *facts = &run_so_far(self, runs.at[i])->facts;
        if (self->report->roster.at[runs.at[i]].protocol.is_sample || facts->scores > facts->selected)
            return true;
    }
    return false;
}

static int queue_reach(const making *self, et_pass_queue *queue, const et_model_reach *reach, et_error *error)
{
    bool is_plain = reach->dumps.count == 1 && !holds_other_protocols(self, reach->dumps);
    return et_queue_accumulator(queue, &reach->base, is_plain ? ET_PLAIN_REACH : ET_FULL_REACH, error);
}

/* The candidate's split never waits. The gains come last, since a refusal passes on to all that wait for it.
 */
static int queue_largest_sections(const making *self, et_error *error)
{
    et_full_report *report = self->report;
    const et_roster *roster = &report->roster;
    size_t baseline = roster->baseline->number;
    et_pass_queue queue = et_start_queue(&self->losses[baseline]->base, run_so_far(self, baseline));
    if (add_candidate(self, &queue, error) || add_rivals(self, &queue, error))
        return -1;
    for (size_t i = 0; i < report->reach_count; i++)
        if (queue_reach(self, &queue, report->reaches[i], error))
            return -1;
    if (!roster->contenders)
        return 0;
    return et_add_leaderboard(&report->leaderboard, roster, &report->options, &queue, self->arena, error);
}

/* runs is a list that holds the model's, from its start. One that is not featured needs only its
 * leaderboard's row, which its runs' perplexities usually fill. */
static int add_model(const making *self, et_dump_list runs, et_error *error)
{
    et_full_report *report = self->report;
    const et_entrant *entrants = report->roster.at, *first = &entrants[runs.at[0]];
    size_t count = 0;
    for (size_t i = 0; i < runs.count; i++)
        if (entrants[runs.at[i]].model == first->model)
            self->room[count++] = runs.at[i];
    if (!first->is_featured && !holds_other_protocols(self, (et_dump_list){self->room, count}))
        return 0;
    size_t *numbers = et_arena_take(self->arena, count, sizeof *numbers);
    if (!numbers)
        return et_fail_memory(error);
    et_dump_list own = {memcpy(numbers, self->room, count * sizeof *numbers), count};
    et_window_options options = {.confidence = report->options.confidence,
                                 .unit = report->roster.unit,
                                 .skips_estimates = !first->is_featured};
    if (!(self->windows[first->model] = et_add_windows(self->scan, own, options, error)))
        return -1;
    if (!first->is_featured)
        return 0;
    size_t place = report->model_count++;
    ET_ASSERT(place < ET_MOST_FEATURED);
    report->windows[place] = self->windows[first->model];
    const et_entrant *candidate = report->roster.candidate;
    size_t tokenizer = candidate && candidate->is_featured ? candidate->tokenizer : 0;
    if (first->tokenizer != tokenizer)
        return 0;
    const et_model_reach *reach = et_add_reach(self->scan, own, options.confidence, error);
    report->reaches[report->reach_count++] = reach;
    return reach ? 0 : -1;
}

static bool is_in_detail(const et_entrant *run)
{
    return run->is_featured && (run->has_protocol || run->protocol.is_sample);
}

static bool needs_windows(const et_entrant *run)
{
    return is_in_detail(run) || (run->place.contender != ET_NO_CONTENDER && et_is_comparable(run));
}

static int add_models(const making *self, et_error *error)
{
    const et_roster *roster = &self->report->roster;
    size_t *runs = take_list(self, sizeof *runs), *detailed = take_list(self, sizeof *detailed);
    if (!runs || !detailed)
        return et_fail_memory(error);
    self->report->detailed = (et_dump_list){detailed, et_choose_runs(roster, is_in_detail, detailed)};
    size_t count = et_choose_runs(roster, needs_windows, runs);
    for (size_t i = 0; i < count; i++)
        if (!self->windows[roster->at[runs[i]].model] &&
            add_model(self, (et_dump_list){runs + i, count - i}, error))
            return -1;
    return 0;
}

static bool is_on_curve(const et_entrant *run)
{
    return run->is_on_curve;
}

static int add_curves(const making *self, et_error *error)
{
    et_full_report *report = self->report;
    et_curve_options options = {
        .bins = report->options.bins, .confidence = report->options.confidence, .unit = report->roster.unit};
    report->curve_count = et_choose_runs(&report->roster, is_on_curve, self->room);
    for (size_t i = 0; i < report->curve_count; i++)
        if (!(report->curves[i] = et_add_curve(self->scan, self->room[i], &options, error)))
            return -1;
    return 0;
}

/* Adds every section but that of the checkpoints. They replace any that an earlier roster had. */
static int add_sections(const making *self, et_error *error)
{
    et_full_report *report = self->report;
    memset((void *)report->comparisons, 0, self->count * sizeof(et_comparison *));
    memset((void *)self->windows, 0, self->count * sizeof(et_model_windows *));
    report->leaderboard = (et_leaderboard){0};
    report->with_candidate = NULL;
    report->gains = NULL;
    report->model_count = report->reach_count = 0;
    if (add_models(self, error) || add_curves(self, error))
        return -1;
    return report->roster.candidate ? queue_largest_sections(self, error) : 0;
}

/* Awaiting them. */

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
    return await_section(report->gains, true, error);
}

/* Where one of its parts is refused, the others still stand. */
static int await_leaderboard(const making *self, et_error *error)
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
    for (size_t model = 0; model < self->count; model++)
        if (await_section(self->windows[model], true, error))
            return -1;
    report->leads_with_leaderboard =
        report->leaderboard.ranks->order.count && et_leaderboard_leads(roster, self->pairing);
    et_cell_sources sources = {self->windows, self->losses};
    return et_finish_leaderboard(&report->leaderboard, roster, sources, self->arena) ? 0
                                                                                     : et_fail_memory(error);
}

/* A sample leaves tokens out, so its perplexity compares with no other. */
static int drop_samples(const making *self, et_error *error)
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

static int make(making *self, et_error *error)
{
    et_full_report *report = self->report;
    for (size_t i = 0; i < self->count; i++)
        if (!(self->losses[i] = et_add_ppl(self->scan, i, report->options.confidence, error)))
            return -1;
    if (find_models(self, error) || cast_roster(self, error))
        return -1;
    if (add_sections(self, error) || add_checkpoints(self, error))
        return -1;

    /* Perplexity reads every dump through, and the sections share that pass. */
    for (size_t i = 0; i < self->count; i++)
        if (await_section(self->losses[i], false, error))
            return -1;
    et_roster guess = report->roster;
    if (cast_roster(self, error) || add_checkpoints(self, error))
        return -1;
    if (!et_is_same_cast(&guess, &report->roster) && add_sections(self, error))
        return -1;
    if (drop_samples(self, error) || await_sections(report, error))
        return -1;
    return await_leaderboard(self, error);
}

int et_make_report(et_full_report *report, et_scan *scan, const et_name *names,
                   const et_split_options *options, et_pairing pairing, et_arena *arena, et_error *error)
{
    making self = {report, scan, names, arena, pairing, .count = et_every_dump(scan).count};
    if (self.count >= ET_MANY_DUMPS)
        et_scan_limit_threads(scan, THREADS_FOR_MANY);
    self.room = take_list(&self, sizeof *self.room);
    self.losses = take_list(&self, sizeof(et_run_loss *));
    self.windows = take_list(&self, sizeof(et_model_windows *));
    *report = (et_full_report){.options = *options,
                               .losses = take_list(&self, sizeof(et_run_loss *)),
                               .checkpoints = take_list(&self, sizeof(et_checkpoint *)),
                               .comparisons = take_list(&self, sizeof(et_comparison *)),
                               .curves = take_list(&self, sizeof(et_loss_curve *))};
    if (!self.room || !self.losses || !self.windows)
        return et_fail_memory(error);
    if (!report->losses || !report->checkpoints || !report->comparisons || !report->curves)
        return et_fail_memory(error);
    return make(&self, error);
}
