#include "analysis/report/roster.h"

#include "analysis/common/models.h"
#include "analysis/common/same_text.h"
#include "analysis/report/checkpoints.h"
#include "analysis/split/seeds.h"

#include <stdlib.h>

void et_roster_free(et_roster *roster)
{
    free(roster->at);
    free((void *)roster->chosen);
}

/* The run's place among those wanted: as given, except that a long series comes first, in order of step. */
static size_t count_before(const et_roster *roster, const et_entrant *run,
                           bool (*is_wanted)(const et_entrant *run))
{
    size_t count = 0;
    for (const et_entrant *other = roster->at; other < roster->end; other++) {
        double own = run->series ? run->step : INFINITY, theirs = other->series ? other->step : INFINITY;
        count += is_wanted(other) && (et_is_series(roster) && own != theirs ? theirs < own : other < run);
    }
    return count;
}

size_t et_choose_runs(const et_roster *roster, bool (*is_wanted)(const et_entrant *run))
{
    size_t count = 0;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (is_wanted(run)) {
            roster->chosen[count_before(roster, run, is_wanted)] = run->dump;
            count++;
        }
    return count;
}

size_t et_choose_pair(const et_roster *roster, const et_entrant *candidate)
{
    const et_entrant *baseline = roster->baseline;
    size_t count = 2;
    roster->chosen[0] = baseline->dump;
    roster->chosen[1] = candidate->dump;
    for (et_entrant *run = roster->at; run < roster->end; run++)
        if (run != baseline && run != candidate && run->shares_text && candidate->shares_text &&
            (run->model == baseline->model || run->model == candidate->model))
            roster->chosen[count++] = run->dump;
    return count;
}

static bool is_other_seed_of(const et_entrant *run, const et_entrant *main)
{
    const et_metadata *own = &run->dump->metadata, *other = &main->dump->metadata;
    return *own->seed && *other->seed && strcmp(own->seed, other->seed) != 0 &&
           strcmp(own->model, other->model) == 0 && strcmp(own->step, other->step) == 0;
}

static bool replicates(const et_entrant *run, const et_entrant *main)
{
    return is_other_seed_of(run, main) && run->window == main->window && run->stride == main->stride;
}

size_t et_choose_seeds(const et_roster *roster, const et_entrant *candidate)
{
    const et_entrant *baseline = roster->baseline;
    size_t alone = et_choose_pair(roster, candidate), count = alone;
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (run->shares_text && candidate->shares_text && run->model != baseline->model &&
            run->model != candidate->model &&
            (is_other_seed_of(run, baseline) || is_other_seed_of(run, candidate)))
            roster->chosen[count++] = run->dump;
    return !replicates(candidate, baseline) && et_has_seeds(roster->chosen, count) ? count : alone;
}

static bool has_context(const et_entrant *run)
{
    return run->dump->has_context;
}

static size_t first_of_model(const et_models *models, size_t dump)
{
    for (size_t model = 0; model < models->count; model++)
        for (size_t i = 0; i < models->dumps[model].count; i++)
            if (models->dumps[model].at[i] == dump)
                return models->dumps[model].at[0];
    return dump;
}

static int find_models(et_roster *roster, et_error *error)
{
    size_t count = et_choose_runs(roster, has_context), next = 0;
    for (et_entrant *run = roster->at; run < roster->end; run++)
        run->model = has_context(run) ? 0 : SIZE_MAX;
    if (count < 2)
        return 0;
    et_scan *scan = et_open_for_survey(roster->chosen, count, roster->options, error);
    const et_models *models = scan ? et_add_models(scan, et_every_dump(scan), error) : NULL;
    int status = models ? et_scan_run(scan, error) : -1;
    for (et_entrant *run = roster->at; run < roster->end && !status; run++)
        if (has_context(run))
            run->model = first_of_model(models, next++);
    et_scan_close(scan);
    return status;
}

static bool slides(const et_entrant *run)
{
    return run->stride < run->window || run->dump->keys.at_all;
}

static bool adds_to(const et_entrant *run, const et_entrant *main)
{
    return is_other_seed_of(run, main) ||
           (run->model == main->model && run->window == main->window && run->stride < main->stride);
}

/* The first two runs, as for compare, unless the order is that of a shell's wildcard: then a run is followed
 * by its sliding twin or its other seeds, and step 10 comes before step 2. */
static void choose_pair(et_roster *roster)
{
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        if (!run->has_protocol)
            continue;
        if (!roster->baseline)
            roster->baseline = run;
        else if (!roster->candidate ||
                 (adds_to(roster->candidate, roster->baseline) && !adds_to(run, roster->baseline) &&
                  run->model != roster->baseline->model))
            roster->candidate = run;
    }
    if (!et_is_series(roster) || isnan(roster->baseline->step))
        return;
    roster->candidate = roster->baseline;
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        if (run->series == roster->baseline->series && run->step < roster->baseline->step)
            roster->baseline = run;
        if (run->series == roster->baseline->series && run->step > roster->candidate->step)
            roster->candidate = run;
    }
}

/* A further dump's model= may name a role or a run, as for compare. */
static void obey_roles(et_roster *roster)
{
    const et_entrant *pair[] = {roster->baseline, roster->candidate};
    for (et_entrant *run = roster->at; run < roster->end; run++)
        for (size_t side = 0; side < 2 && run != pair[0] && run != pair[1]; side++) {
            const char *given = run->dump->keys.metadata.model;
            if (et_names_side(given, side) || (*given && strcmp(given, pair[side]->name) == 0))
                run->model = pair[side]->model;
        }
}

static bool has_plainer_run(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *other = roster->at; other < roster->end; other++)
        if (other != run && other->model == run->model && other->has_protocol &&
            (other < run || !slides(other)))
            return true;
    return false;
}

static bool has_earlier_seed(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *other = roster->at; other < run; other++)
        if (other->has_protocol && replicates(run, other))
            return true;
    return false;
}

/* Other text is a choice of the user's. Text that a shift or a preset would align is a mistake. */
static int check_text(const et_roster *roster, et_entrant *run, et_error *error)
{
    et_scan *scan =
        et_open_for_survey((et_dump *[]){roster->baseline->dump, run->dump}, 2, roster->options, error);
    const et_text_check *check = scan ? et_add_text_check(scan, 0, 1, true, error) : NULL;
    int status = check ? et_scan_await_trial(&check->pair.base, error) : -1;
    if (!status && !check->pair.agreement.shared)
        status = et_scan_await(&check->pair.base, error);
    run->shares_text = !status;
    if (check && check->pair.base.stage == ET_REFUSED &&
        (check->is_other_text || !check->pair.agreement.shared))
        status = 0;
    et_scan_close(scan);
    return status;
}

static void feature_model(const et_roster *roster, const et_entrant *of, size_t *featured)
{
    if (!of || of->is_featured || of->is_replicate || !has_context(of) || *featured == ET_MOST_FEATURED)
        return;
    ++*featured;
    for (et_entrant *run = roster->at; run < roster->end; run++)
        run->is_featured |= run->model == of->model;
}

static bool is_checkpoint(const et_entrant *run)
{
    return run->series;
}

/* Whether the run is the first checkpoint to reach one of ET_MOST_FEATURED even marks over them all. */
static bool is_milestone(const et_roster *roster, const et_entrant *run)
{
    size_t rank = count_before(roster, run, is_checkpoint), gaps = ET_MOST_FEATURED - 1,
           last = roster->checkpoints - 1;
    return !rank || rank * gaps / last > (rank - 1) * gaps / last;
}

static void choose_featured(const et_roster *roster)
{
    size_t featured = 0;
    feature_model(roster, roster->baseline, &featured);
    feature_model(roster, roster->candidate, &featured);
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        if (!run->series || is_milestone(roster, run))
            feature_model(roster, run, &featured);
}

static bool has_longer_line(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *other = roster->at; other < roster->end; other++)
        if (other->is_on_curve && other->model == run->model && other->window > run->window)
            return true;
    return false;
}

/* A model's curve at one window is the start of its curve at a longer one, so those go first from a crowded
 * figure. */
static void choose_lines(const et_roster *roster)
{
    size_t count = 0;
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        run->is_on_curve = run->is_featured && !run->is_extra;
        count += run->is_on_curve;
    }
    for (et_entrant *run = roster->at; count > ET_MOST_FEATURED && run < roster->end; run++)
        if (run != roster->baseline && run != roster->candidate && has_longer_line(roster, run))
            run->is_on_curve = false;
}

static int64_t protocol_number(const et_table *runs, size_t row, const char *key)
{
    double number = et_table_cell(runs, row, key).number;
    return isnan(number) ? 0 : (int64_t)number;
}

int et_roster_make(et_roster *roster, et_dump *const *dumps, const et_name *names, size_t count,
                   const et_result *perplexities, const et_options *options, et_error *error)
{
    *roster = (et_roster){.at = calloc(count, sizeof(et_entrant)),
                          .chosen = (et_dump **)calloc(count, sizeof(et_dump *)),
                          .options = options};
    if (!roster->at || !roster->chosen)
        return et_fail_memory(error);
    roster->end = roster->at + count;
    const et_table *runs = et_find_table(perplexities, "runs");
    for (size_t i = 0; i < count; i++)
        roster->at[i] = (et_entrant){.dump = dumps[i],
                                     .name = names[i].text,
                                     .window = protocol_number(runs, i, "window"),
                                     .stride = protocol_number(runs, i, "stride"),
                                     .has_protocol = dumps[i]->has_context && !dumps[i]->keys.at_all};
    if (find_models(roster, error) || et_find_series(roster, error))
        return -1;
    choose_pair(roster);
    if (roster->candidate)
        obey_roles(roster);
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        bool is_main = run == roster->baseline || run == roster->candidate;
        run->is_extra = !is_main && has_context(run) && slides(run) && has_plainer_run(roster, run);
        run->is_replicate = !is_main && run->has_protocol && has_earlier_seed(roster, run);
        run->shares_text = run == roster->baseline;
        if (roster->baseline && run != roster->baseline && has_context(run) && check_text(roster, run, error))
            return -1;
    }
    choose_featured(roster);
    choose_lines(roster);
    return 0;
}
