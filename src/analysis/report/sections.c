#include "analysis/report/sections.h"

#include "analysis/report/matchup.h"
#include "analysis/tokens/gatherer.h"
#include "base/assert.h"

enum { CURVES_IN_FIRST_PASS = 32 };

int et_add_checkpoints(const et_report_making *self, et_error *error)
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

static et_matchup match(const et_report_making *self, const et_entrant *rival)
{
    return et_match_with_baseline(&self->report->roster, rival, &self->report->options, self->room);
}

/* The candidate's split serves the gains by token as well, if its tokens are the baseline's. */
static int add_candidate(const et_report_making *self, et_pass_queue *queue, et_error *error)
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

static const et_comparison *add_rival(const et_report_making *self, const et_entrant *rival,
                                      et_pass_queue *queue, et_error *error)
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

static int add_rivals(const et_report_making *self, et_pass_queue *queue, et_error *error)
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
static bool holds_other_protocols(const et_report_making *self, et_dump_list runs)
{
    for (size_t i = 0; i < runs.count; i++) {
        const et_facts *facts = &et_run_so_far(self, runs.at[i])->facts;
        if (self->report->roster.at[runs.at[i]].protocol.is_sample || facts->scores > facts->selected)
            return true;
    }
    return false;
}

static void queue_reach(const et_report_making *self, et_pass_queue *queue, const et_model_reach *reach)
{
    bool is_plain = reach->dumps.count == 1 && !holds_other_protocols(self, reach->dumps);
    et_queue_accumulator(queue, &reach->base, is_plain ? ET_PLAIN_REACH : ET_FULL_REACH);
}

/* The candidate's split never waits. */
static int queue_largest_sections(const et_report_making *self, et_error *error)
{
    et_full_report *report = self->report;
    const et_roster *roster = &report->roster;
    size_t baseline = roster->baseline->number;
    et_pass_queue queue = et_start_queue(&self->losses[baseline]->base, et_run_so_far(self, baseline));
    if (add_candidate(self, &queue, error) || add_rivals(self, &queue, error))
        return -1;
    for (size_t i = 0; i < report->reach_count; i++)
        queue_reach(self, &queue, report->reaches[i]);
    for (size_t i = CURVES_IN_FIRST_PASS; i < report->curve_count; i++)
        et_queue_accumulator(&queue, &report->curves[i]->base, ET_PLAIN_CURVE);
    if (!roster->contenders)
        return 0;
    return et_add_leaderboard(&report->leaderboard, roster, &report->options, &queue, self->arena, error);
}

/* runs is a list that holds the model's, from its start. One that is not featured needs only its
 * leaderboard's row, which its runs' perplexities usually fill. */
static int add_model(const et_report_making *self, et_dump_list runs, et_error *error)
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

static int add_models(const et_report_making *self, et_error *error)
{
    const et_roster *roster = &self->report->roster;
    size_t *runs = et_take_list(self, sizeof *runs), *detailed = et_take_list(self, sizeof *detailed);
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

static int add_curves(const et_report_making *self, et_error *error)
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

int et_add_sections(const et_report_making *self, et_error *error)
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
