/* Awaiting an accumulator: the surveys, trials and passes that it takes. scan/scan.h declares these. */
#include "base/assert.h"
#include "base/parallel.h"
#include "scan/pass.h"
#include "scan/scan.h"
#include "scan/state.h"

/* Each new plan rests on more facts than the last, so only input that changes can need this many. */
enum { MOST_ATTEMPTS = 64 };

/* Results refer to their accumulators as const, since only the scan that owns them may change them. */
static et_accumulator *owned(const et_accumulator *accumulator)
{
    return (et_accumulator *)accumulator;
}

int et_scan_wait_for(const et_accumulator *accumulator, const et_accumulator *other, et_error *error)
{
    return et_push(&owned(accumulator)->awaited, owned(other)) ? 0 : et_fail_memory(error);
}

int et_scan_rely_on(const et_accumulator *accumulator, const et_accumulator *check, et_error *error)
{
    ET_ASSERT(check->type->is_check);
    return et_push(&owned(accumulator)->checks, owned(check)) ? 0 : et_fail_memory(error);
}

void et_scan_queue_behind(const et_accumulator *accumulator, const et_accumulator *other)
{
    owned(accumulator)->ahead = owned(other);
}

void *et_scan_withdraw(const et_accumulator *accumulator, const et_error *reason)
{
    owned(accumulator)->refusal = *reason;
    owned(accumulator)->stage = ET_REFUSED;
    return NULL;
}

static bool must_guess(const et_accumulator *accumulator)
{
    return accumulator->guesses && accumulator->stage == ET_UNTRIED;
}

static bool is_surveyed(const et_scan *scan, const et_accumulator *accumulator)
{
    for (const et_run *own = accumulator->runs; own < accumulator->runs + accumulator->run_count; own++) {
        const et_run *read = et_find_run(scan->read.at, scan->read.count, own->number);
        if (!read || own->wants & ~read->wants)
            return false;
    }
    return scan->survey.is_made && accumulator->run_count;
}

static bool party_lacks_survey(const et_scan *scan)
{
    for (size_t i = 0; i < scan->party.count; i++)
        if (must_guess(scan->party.at[i]) && !is_surveyed(scan, scan->party.at[i]))
            return true;
    return false;
}

static bool survey_holds_party(const et_scan *scan)
{
    for (size_t i = 0; i < scan->party.count; i++)
        if (!is_surveyed(scan, scan->party.at[i]))
            return false;
    return scan->survey.is_whole;
}

/* If any accumulator can guess on the survey, makes a party of all that can, and of the checks. It is not
 * limited to one pass's, since the next pass over files will do away with the survey. */
static bool gather_guessers(et_scan *scan)
{
    bool has_guesser = false;
    scan->party.count = 0;
    for (size_t i = 0; i < scan->accumulators.count; i++) {
        et_accumulator *accumulator = scan->accumulators.at[i];
        bool is_untried_check = accumulator->type->is_check && accumulator->stage == ET_UNTRIED;
        if ((must_guess(accumulator) || is_untried_check) && et_can_run(accumulator) &&
            is_surveyed(scan, accumulator)) {
            scan->party.at[scan->party.count++] = accumulator;
            has_guesser |= must_guess(accumulator);
        }
    }
    return has_guesser;
}

/* Gets ready to read the party's dumps from their files. */
static int open_files(et_scan *scan, et_error *error)
{
    et_survey_free(&scan->survey);
    scan->read.count = 0;
    for (size_t number = 0; number < scan->count; number++)
        if (scan->is_needed[number]) {
            scan->read.at[scan->read.count] = scan->runs[number];
            scan->read.at[scan->read.count++].wants = et_wants_of_dump(&scan->accumulators, number);
        }
    if (et_frame_reader_suits(scan->reader, scan->read.at, scan->read.count))
        return 0;
    et_scan_stop_reading(scan);
    scan->reader = et_frame_reader_open(scan->read.at, scan->read.count, &scan->settings, error);
    return scan->reader ? 0 : -1;
}

static et_stage next_stage(et_accumulator *accumulator, et_next_step step, bool is_whole)
{
    if (step == ET_PLAN_AGAIN && accumulator->attempts >= MOST_ATTEMPTS)
        step = et_fail(&accumulator->refusal, "the dumps changed while they were being read");
    switch (step) {
    case ET_GO_ON:
        return is_whole ? ET_DONE : ET_TRIED;
    case ET_PLAN_AGAIN:
        return is_whole ? ET_TRIED : accumulator->stage;
    case ET_SEEN_ENOUGH:
        return ET_DONE;
    default:
        return ET_REFUSED;
    }
}

typedef struct finishing {
    const et_scan *scan;
    et_pass *pass;
    bool is_whole;
} finishing;

/* Returns false if it has everybody start over. */
static bool finish_member(const finishing *self, size_t index)
{
    et_accumulator *accumulator = self->scan->party.at[index];
    if (et_is_over(accumulator))
        return true;
    et_next_step step = et_pass_finish(self->pass, index);
    if (step == ET_START_OVER)
        return false;
    accumulator->attempts++;
    accumulator->stage = next_stage(accumulator, step, self->is_whole);
    return true;
}

static void finish_if_alone(void *user, size_t index, size_t thread)
{
    (void)thread;
    const finishing *self = user;
    if (self->scan->party.at[index]->type->finishes_alone) {
        bool goes_on = finish_member(self, index);
        ET_ASSERT(goes_on);
    }
}

/* Finishes the party's checks, or else the others that do not finish alone. */
static bool finish_in_order(const finishing *self, bool are_checks)
{
    for (size_t i = 0; i < self->scan->party.count; i++) {
        const et_accumulator_type *type = self->scan->party.at[i]->type;
        if (type->is_check == are_checks && !type->finishes_alone && !finish_member(self, i))
            return false;
    }
    et_pass_on_refusals(&self->scan->accumulators);
    return true;
}

static et_read_status finish_party(const et_scan *scan, et_pass *pass, bool is_whole, et_error *error)
{
    finishing self = {scan, pass, is_whole};
    if (et_pass_end(pass, is_whole, error))
        return ET_READ_FAILED;
    if (!finish_in_order(&self, true))
        return ET_READ_RESTARTS;
    et_parallel_for(scan->settings.threads, scan->party.count, finish_if_alone, &self);
    return finish_in_order(&self, false) ? ET_READ_OK : ET_READ_RESTARTS;
}

/* Takes the party through the survey if there is one, and else through the files. */
static et_read_status feed_party(et_scan *scan, et_error *error)
{
    et_pass *pass =
        et_pass_begin(&scan->party, scan->read.at, scan->read.count, et_slot_count(&scan->settings));
    if (!pass)
        return et_fail_memory(error);
    et_consumer consumer = et_pass_consumer(pass);
    et_read_status status = scan->survey.is_made
                                ? et_survey_replay(&scan->survey, &consumer, &scan->settings, error)
                                : et_read_frames(scan->reader, scan->read.at, &consumer, NULL, error);
    if (status == ET_READ_OK || status == ET_READ_STOPPED)
        status = finish_party(scan, pass, status == ET_READ_OK, error);
    et_pass_free(pass);
    return status;
}

/* Does the next thing that brings an accumulator nearer its end: a survey, a trial on that, or a pass. */
static et_read_status take_step(et_scan *scan, et_accumulator *accumulator, et_error *error)
{
    if (!accumulator->run_count) {
        et_next_step step = accumulator->type->finish(accumulator, &accumulator->refusal);
        accumulator->stage = step == ET_REFUSE ? ET_REFUSED : ET_DONE;
        return ET_READ_OK;
    }
    if (gather_guessers(scan)) {
        scan->counts.trials++;
        return feed_party(scan, error);
    }
    memset(scan->is_needed, 0, scan->count * sizeof *scan->is_needed);
    et_gather_party(&scan->accumulators, accumulator, &scan->party, scan->is_needed);
    if (party_lacks_survey(scan)) {
        scan->counts.surveys++;
        if (open_files(scan, error))
            return ET_READ_FAILED;
        return et_survey_make(&scan->survey, scan->reader, scan->read.at, scan->read.count, &scan->settings,
                              error);
    }
    scan->counts.passes++;
    if (!survey_holds_party(scan)) {
        scan->counts.passes_over_files++;
        if (open_files(scan, error))
            return ET_READ_FAILED;
    }
    return feed_party(scan, error);
}

/* The one loop that every analysis goes through. */
static int run_to_stage(et_accumulator *accumulator, et_stage goal, et_error *error)
{
    et_scan *scan = accumulator->scan;
    et_pass_on_refusals(&scan->accumulators);
    while (accumulator->stage < goal) {
        et_read_status status = take_step(scan, et_first_in_line(accumulator), error);
        if (status == ET_READ_FAILED) {
            et_scan_stop_reading(scan);
            return -1;
        }
        if (status == ET_READ_RESTARTS)
            et_start_over(&scan->accumulators);
        et_pass_on_refusals(&scan->accumulators);
    }
    if (accumulator->stage != ET_REFUSED)
        return 0;
    *error = accumulator->refusal;
    return -1;
}

int et_scan_await(const et_accumulator *accumulator, et_error *error)
{
    return run_to_stage(owned(accumulator), ET_DONE, error);
}

int et_scan_await_trial(const et_accumulator *accumulator, et_error *error)
{
    owned(accumulator)->guesses = true;
    return run_to_stage(owned(accumulator), ET_TRIED, error);
}

int et_scan_await_all(et_scan *scan, et_error *error)
{
    for (size_t i = 0; i < scan->accumulators.count; i++)
        if (et_scan_await(scan->accumulators.at[i], error))
            return -1;
    return 0;
}
