#include "scan/scan.h"

#include "base/assert.h"
#include "scan/state.h"

#include <stdlib.h>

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

/* Gives up the memory that the dumps' formats take for themselves. Each thread has sums of its own, so fewer
 * threads run too. */
static void leave_room_for_formats(et_dump *const *dumps, size_t count, et_scan_settings *settings)
{
    enum { MOST_THREADS_BESIDE_FORMAT = 6 };
    size_t taken = 0;
    for (size_t i = 0; i < count; i++)
        taken = ET_MAX(taken, dumps[i]->info.shared_size);
    if (!taken || settings->memory)
        return;
    settings->memory = ET_USUAL_MEMORY - taken;
    settings->threads = ET_MIN(settings->threads, MOST_THREADS_BESIDE_FORMAT);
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
    leave_room_for_formats(dumps, count, &settings);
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

void et_scan_set_hasher(et_scan *scan, struct et_hasher *hasher)
{
    ET_ASSERT(!scan->reader);
    scan->settings.hasher = hasher;
}

et_scan_counts et_scan_counts_of(const et_scan *scan)
{
    return scan->counts;
}

/* The caller fills in its runs. */
static et_accumulator *add_accumulator(et_scan *scan, const et_accumulator_type *type, size_t run_count,
                                       et_error *error)
{
    ET_ASSERT(type->size >= sizeof(et_accumulator));
    et_accumulator *accumulator = calloc(1, type->size);
    et_run *runs = calloc(run_count + 1, sizeof *runs);
    size_t count = scan->accumulators.count + 1;
    if (!accumulator || !runs || !et_reserve(&scan->party, count) ||
        !et_push(&scan->accumulators, accumulator)) {
        free(accumulator);
        free(runs);
        et_fail_memory(error);
        return NULL;
    }
    *accumulator = (et_accumulator){.type = type,
                                    .scan = scan,
                                    .runs = runs,
                                    .run_count = run_count,
                                    .required_runs = type->required_runs,
                                    .guesses = type->guesses};
    return accumulator;
}

void *et_scan_add(et_scan *scan, const et_accumulator_type *type, et_dump_list dumps, et_error *error)
{
    et_accumulator *accumulator = add_accumulator(scan, type, dumps.count, error);
    for (size_t i = 0; accumulator && i < dumps.count; i++) {
        ET_ASSERT(dumps.at[i] < scan->count);
        accumulator->runs[i] = scan->runs[dumps.at[i]];
    }
    return accumulator;
}

void *et_scan_add_beside(const et_accumulator *other, const et_accumulator_type *type, et_error *error)
{
    et_accumulator *accumulator = add_accumulator(other->scan, type, other->run_count, error);
    for (size_t i = 0; accumulator && i < other->run_count; i++)
        accumulator->runs[i] = other->scan->runs[other->runs[i].number];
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
