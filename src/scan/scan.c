#include "scan/scan.h"

#include "base/assert.h"
#include "scan/pass.h"
#include "scan/survey.h"

#include <stdlib.h>

/* Each new plan rests on more facts than the last, so only input that changes can need this many. */
enum { MOST_ATTEMPTS = 64 };

struct et_scan {
    et_scan_settings settings;
    et_run *runs; /* one for each dump */
    size_t *numbers;
    size_t count;
    et_party accumulators; /* all, in the order in which they were added */
    et_scan_counts counts;

    /* Of the step in hand. */
    et_party party;
    bool *is_needed; /* for each dump */

    /* Of the latest read from files. */
    ET_VECTOR(et_run) read;
    et_frame_reader *reader;
    et_survey survey;
};

static void choose_shifts(et_scan *scan)
{
    bool some_insert = false;
    for (size_t i = 0; i < scan->count; i++)
        some_insert |= et_preset_inserts_start(scan->runs[i].dump->preset);
    for (size_t i = 0; i < scan->count; i++) {
        const et_dump *dump = scan->runs[i].dump;
        bool lacks_start = some_insert && dump->preset && !et_preset_inserts_start(dump->preset);
        scan->runs[i].shift = et_keys_given(&dump->keys, "shift") ? dump->keys.shift : lacks_start;
    }
}

et_scan *et_scan_open(et_dump *const *dumps, size_t count, et_scan_settings settings, et_error *error)
{
    ET_ASSERT(count && settings.threads);
    for (size_t i = 0; i < count; i++)
        if (et_dump_describe(dumps[i], error))
            return NULL;
    et_scan *scan = calloc(1, sizeof *scan);
    if (scan) {
        scan->runs = calloc(count, sizeof *scan->runs);
        scan->numbers = calloc(count, sizeof *scan->numbers);
        scan->is_needed = calloc(count, sizeof *scan->is_needed);
    }
    if (!scan || !scan->runs || !scan->numbers || !scan->is_needed || !et_reserve(&scan->read, count)) {
        et_scan_close(scan);
        et_fail_memory(error);
        return NULL;
    }
    scan->settings = settings;
    scan->count = count;
    for (size_t i = 0; i < count; i++) {
        scan->runs[i] = (et_run){.dump = dumps[i], .number = i};
        scan->numbers[i] = i;
    }
    choose_shifts(scan);
    return scan;
}

void et_scan_stop_reading(et_scan *scan)
{
    et_survey_free(&scan->survey);
    et_frame_reader_close(scan->reader);
    scan->reader = NULL;
}

void et_scan_close(et_scan *scan)
{
    if (!scan)
        return;
    for (size_t i = 0; i < scan->accumulators.count; i++) {
        et_accumulator *accumulator = scan->accumulators.at[i];
        if (accumulator->type->release)
            accumulator->type->release(accumulator);
        free(accumulator->runs);
        free(accumulator->checks.at);
        free(accumulator->awaited.at);
        free(accumulator);
    }
    et_scan_stop_reading(scan);
    for (size_t i = 0; i < scan->count; i++)
        if (scan->runs[i].has_aliases)
            et_aliases_free(&scan->runs[i].dump->aliases);
    free(scan->accumulators.at);
    free(scan->party.at);
    free(scan->read.at);
    free(scan->runs);
    free(scan->numbers);
    free(scan->is_needed);
    free(scan);
}

et_dump *et_scan_dump(const et_scan *scan, size_t number)
{
    return scan->runs[number].dump;
}

const et_scan_settings *et_scan_settings_of(const et_scan *scan)
{
    return &scan->settings;
}

void et_scan_limit_threads(et_scan *scan, size_t most)
{
    ET_ASSERT(most && !scan->reader);
    scan->settings.threads = ET_MIN(scan->settings.threads, most);
}

et_dump_list et_every_dump(const et_scan *scan)
{
    return (et_dump_list){scan->numbers, scan->count};
}

et_name *et_name_listed(const et_scan *scan, et_dump_list dumps, et_error *error)
{
    et_dump **listed = calloc(dumps.count, sizeof(et_dump *));
    if (!listed) {
        et_fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < dumps.count; i++)
        listed[i] = scan->runs[dumps.at[i]].dump;
    et_name *names = et_name_runs(listed, dumps.count, 1, error);
    free(listed);
    return names;
}

const char *et_scan_domain(const et_scan *scan, size_t domain)
{
    return et_frame_reader_domain(scan->reader, domain);
}

int64_t et_scan_shift(const et_scan *scan, size_t number)
{
    return scan->runs[number].shift;
}

void et_scan_set_shift(et_scan *scan, size_t number, int64_t shift)
{
    scan->runs[number].shift = shift;
    et_survey_free(&scan->survey);
    for (size_t i = 0; i < scan->accumulators.count; i++) {
        et_accumulator *accumulator = scan->accumulators.at[i];
        if (accumulator->type->is_check && accumulator->stage == ET_DONE &&
            et_find_run(accumulator->runs, accumulator->run_count, number))
            accumulator->stage = ET_UNTRIED; /* it vouched for the old shift */
    }
}

void et_scan_set_aliases(et_scan *scan, size_t number, et_aliases aliases)
{
    et_run *run = &scan->runs[number];
    ET_ASSERT(!et_has_aliases(&run->dump->aliases));
    run->dump->aliases = aliases;
    run->has_aliases = true;
    et_scan_set_shift(scan, number, run->shift);
    et_scan_stop_reading(scan);
}

void et_scan_set_digests(et_scan *scan, size_t number, struct et_digest *const *digests)
{
    ET_ASSERT(!scan->reader);
    scan->runs[number].digests = digests;
}

et_scan_counts et_scan_counts_of(const et_scan *scan)
{
    return scan->counts;
}

void *et_scan_add(et_scan *scan, const et_accumulator_type *type, et_dump_list dumps, et_error *error)
{
    ET_ASSERT(type->size >= sizeof(et_accumulator));
    et_accumulator *accumulator = calloc(1, type->size);
    et_run *runs = calloc(dumps.count + 1, sizeof *runs);
    size_t count = scan->accumulators.count + 1;
    if (!accumulator || !runs || !et_reserve(&scan->party, count) ||
        !et_push(&scan->accumulators, accumulator)) {
        free(accumulator);
        free(runs);
        et_fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < dumps.count; i++) {
        ET_ASSERT(dumps.at[i] < scan->count);
        runs[i] = scan->runs[dumps.at[i]];
    }
    *accumulator = (et_accumulator){.type = type,
                                    .scan = scan,
                                    .runs = runs,
                                    .run_count = dumps.count,
                                    .required_runs = type->required_runs,
                                    .guesses = type->guesses};
    return accumulator;
}

void *et_scan_add_beside(const et_accumulator *other, const et_accumulator_type *type, et_error *error)
{
    size_t *numbers = calloc(other->run_count + 1, sizeof *numbers);
    if (!numbers) {
        et_fail_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < other->run_count; i++)
        numbers[i] = other->runs[i].number;
    void *accumulator = et_scan_add(other->scan, type, (et_dump_list){numbers, other->run_count}, error);
    free(numbers);
    return accumulator;
}

void *et_scan_find(const et_scan *scan, const et_accumulator_type *type, et_dump_list dumps)
{
    for (size_t i = scan->accumulators.count; i-- > 0;) {
        et_accumulator *accumulator = scan->accumulators.at[i];
        bool is_match = accumulator->type == type && accumulator->run_count == dumps.count;
        for (size_t run = 0; is_match && run < dumps.count; run++)
            is_match = accumulator->runs[run].number == dumps.at[run];
        if (is_match)
            return accumulator;
    }
    return NULL;
}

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

/* Finishes the party's checks, or the rest. Returns false if one of them has everybody start over. */
static bool finish_members(const et_scan *scan, et_pass *pass, bool is_whole, bool are_checks)
{
    for (size_t i = 0; i < scan->party.count; i++) {
        et_accumulator *accumulator = scan->party.at[i];
        if (accumulator->type->is_check != are_checks || et_is_over(accumulator))
            continue;
        et_next_step step = et_pass_finish(pass, i);
        if (step == ET_START_OVER)
            return false;
        accumulator->attempts++;
        accumulator->stage = next_stage(accumulator, step, is_whole);
    }
    et_pass_on_refusals(&scan->accumulators);
    return true;
}

static et_read_status finish_party(const et_scan *scan, et_pass *pass, bool is_whole, et_error *error)
{
    if (et_pass_end(pass, is_whole, error))
        return ET_READ_FAILED;
    if (finish_members(scan, pass, is_whole, true) && finish_members(scan, pass, is_whole, false))
        return ET_READ_OK;
    return ET_READ_RESTARTS;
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
