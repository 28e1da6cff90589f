/* Which sections a report has depends on the runs' protocols and texts, which only reading them shows. So the
 * roster is cast from the survey, and again after the pass. Only if the two differ is there a second round.
 */
#include "analysis/report/report.h"

#include "analysis/common/models.h"
#include "analysis/common/same_text.h"
#include "analysis/tokens/gatherer.h"
#include "base/assert.h"

/* Each split in a pass holds its sums for a thousand groups, so rivals beyond a budget wait for another pass.
 * The unit is a split with no context beyond its horizon, which takes up to 1.5 MB. Any other may need a fit
 * or a sample's strata. The first pass reads every dump, which takes memory too. */
enum { BUDGET_A_PASS = 64, LONG_SPLIT_COST = 5, DUMPS_A_UNIT = 4 };

typedef struct making {
    et_full_report *report;
    et_scan *scan;
    const et_name *names;
    et_arena *arena;
    et_pairing pairing;
    size_t count;               /* of the dumps */
    size_t *room;               /* for a list of them */
    const et_run_loss **losses; /* for each */
    const et_models *models;    /* NULL if no dump has context */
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
    return et_cast_roster(&self->report->roster, self->pairing, self->scan, error);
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

/* The one that the rival's split is likely to settle on. */
static int64_t expected_horizon(const et_full_report *report, const et_entrant *rival)
{
    if (report->options.horizon)
        return report->options.horizon;
    const et_entrant *baseline = report->roster.baseline;
    int64_t horizon = baseline->protocol.window;
    int64_t lengths[] = {baseline->dump->metadata.train_length, rival->dump->metadata.train_length};
    for (size_t i = 0; i < ET_LENGTH(lengths); i++)
        if (lengths[i])
            horizon = ET_MIN(horizon, lengths[i]);
    return horizon;
}

/* The comparison does not start until `earlier` is done, unless that is NULL. */
static const et_comparison *add_comparison(const making *self, const et_entrant *rival,
                                           const et_accumulator *earlier, et_error *error)
{
    et_full_report *report = self->report;
    int64_t horizon = expected_horizon(report, rival);
    size_t count = et_choose_compared(&report->roster, self->scan, rival, horizon, self->room);
    et_dump_list dumps = {self->room, count};
    const et_comparison *comparison = et_add_comparison(self->scan, dumps, &report->options, error);
    for (size_t i = 0; comparison && earlier && i < comparison->split_count; i++)
        if (et_scan_wait_for(&comparison->splits[i]->base, earlier, error))
            return NULL;
    return report->comparisons[rival->number] = comparison;
}

/* The candidate's split serves the gains by token as well. On other tokens, bytes may still compare. */
static int add_candidate(const making *self, et_error *error)
{
    et_full_report *report = self->report;
    const et_entrant *baseline = report->roster.baseline, *candidate = report->roster.candidate;
    const et_comparison *comparison = add_comparison(self, candidate, NULL, error);
    if (!comparison)
        return -1;
    if (candidate->shares_text)
        return (report->gains = et_add_gains(comparison->splits[0], error)) ? 0 : -1;
    if (!baseline->dump->info.has[ET_FIELD_BYTES] || !candidate->dump->info.has[ET_FIELD_BYTES])
        return 0;
    report->byte_gain =
        et_add_byte_gain(self->scan, baseline->number, candidate->number, report->options.confidence, error);
    return report->byte_gain ? 0 : -1;
}

static size_t cost_of_split(const et_full_report *report, const et_entrant *rival)
{
    const et_entrant *baseline = report->roster.baseline;
    int64_t window = ET_MAX(baseline->protocol.window, rival->protocol.window);
    int64_t horizons[] = {report->options.horizon, baseline->protocol.window,
                          baseline->dump->metadata.train_length, rival->dump->metadata.train_length};
    for (size_t i = 0; i < ET_LENGTH(horizons); i++)
        if (horizons[i] && horizons[i] < window)
            return LONG_SPLIT_COST;
    return 1;
}

static int add_rivals(const making *self, et_error *error)
{
    const et_full_report *report = self->report;
    const et_roster *roster = &report->roster;
    const et_comparison *first = report->comparisons[roster->candidate->number];
    const et_accumulator *in_this_pass = &self->losses[roster->baseline->number]->base,
                         *in_earlier_pass = NULL;
    size_t spent = self->count / DUMPS_A_UNIT + first->split_count * cost_of_split(report, roster->candidate);
    for (const et_entrant *run = roster->at; run < roster->end; run++) {
        if (run == roster->candidate || !et_is_rival(roster, run))
            continue;
        if (spent >= BUDGET_A_PASS) {
            in_earlier_pass = in_this_pass;
            spent = 0;
        }
        const et_comparison *comparison = add_comparison(self, run, in_earlier_pass, error);
        if (!comparison)
            return -1;
        in_this_pass = &comparison->base;
        spent += comparison->split_count * cost_of_split(report, run);
    }
    return 0;
}

/* runs is a list that starts with the model's first. */
static int add_model(const making *self, et_dump_list runs, et_error *error)
{
    et_full_report *report = self->report;
    const et_entrant *entrants = report->roster.at;
    size_t *own = take_list(self, sizeof *own), count = 0, place = report->model_count++;
    ET_ASSERT(place < ET_MOST_FEATURED);
    if (!own)
        return et_fail_memory(error);
    for (size_t i = 0; i < runs.count; i++)
        if (entrants[runs.at[i]].model == entrants[runs.at[0]].model)
            own[count++] = runs.at[i];
    double confidence = report->options.confidence;
    if (!(report->windows[place] = et_add_windows(self->scan, (et_dump_list){own, count}, confidence, error)))
        return -1;
    report->reaches[place] = et_add_reach(self->scan, (et_dump_list){own, count}, confidence, error);
    return report->reaches[place] ? 0 : -1;
}

static bool is_in_detail(const et_entrant *run)
{
    return run->is_featured && (run->has_protocol || run->protocol.is_sample);
}

static int add_models(const making *self, et_error *error)
{
    const et_entrant *entrants = self->report->roster.at;
    size_t *runs = take_list(self, sizeof *runs);
    if (!runs)
        return et_fail_memory(error);
    size_t count = et_choose_runs(&self->report->roster, is_in_detail, runs);
    self->report->detailed = (et_dump_list){runs, count};
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (entrants[runs[first]].model != entrants[runs[i]].model)
            first++;
        if (first == i && add_model(self, (et_dump_list){runs + i, count - i}, error))
            return -1;
    }
    return 0;
}

static bool is_on_curve(const et_entrant *run)
{
    return run->is_on_curve;
}

static int add_curves(const making *self, et_error *error)
{
    et_full_report *report = self->report;
    et_curve_options options = {.bins = report->options.bins, .confidence = report->options.confidence};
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
    report->byte_gain = NULL;
    report->gains = NULL;
    report->model_count = 0;
    if (report->roster.candidate && (add_candidate(self, error) || add_rivals(self, error)))
        return -1;
    return add_models(self, error) || add_curves(self, error) ? -1 : 0;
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

static int await_comparisons(et_full_report *report, et_error *error)
{
    const et_roster *roster = &report->roster;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (await_section(report->comparisons[run->number], !run->shares_text, error))
            return -1;
    if (!report->byte_gain)
        return 0;
    if (await_section(report->byte_gain, false, error))
        return -1;
    const et_split *refused = report->comparisons[roster->candidate->number]->splits[0];
    if (!report->byte_gain->is_one_text || !et_is_on_other_text(&refused->base))
        report->byte_gain = NULL;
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
        if (await_section(report->windows[i], has_other_text, error) ||
            await_section(report->reaches[i], has_other_text, error))
            return -1;
    return await_section(report->gains, true, error);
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
    return drop_samples(self, error) ? -1 : await_sections(report, error);
}

int et_make_report(et_full_report *report, et_scan *scan, const et_name *names,
                   const et_split_options *options, et_pairing pairing, et_arena *arena, et_error *error)
{
    making self = {report, scan, names, arena, pairing, .count = et_every_dump(scan).count};
    self.room = take_list(&self, sizeof *self.room);
    self.losses = take_list(&self, sizeof(et_run_loss *));
    *report = (et_full_report){.options = *options,
                               .losses = take_list(&self, sizeof(et_run_loss *)),
                               .checkpoints = take_list(&self, sizeof(et_checkpoint *)),
                               .comparisons = take_list(&self, sizeof(et_comparison *)),
                               .curves = take_list(&self, sizeof(et_loss_curve *))};
    if (!self.room || !self.losses)
        return et_fail_memory(error);
    if (!report->losses || !report->checkpoints || !report->comparisons || !report->curves)
        return et_fail_memory(error);
    return make(&self, error);
}
