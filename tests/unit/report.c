/* How little reading a report takes. tests/cli/test_report.py checks what it says. */
#include "analysis/report/reporter.h"
#include "base/text.h"
#include "scan/checksums.h"
#include "scan/survey.h"
#include "support/results.h"
#include "support/runs.h"

#include <stdio.h>
#include <unistd.h>

/* The runs outlast the survey. */
enum { DOCUMENT = 2048, TOKENS = 4 * ET_MOST_SURVEYED_TOKENS };

typedef struct fixture {
    runs runs;
    char path[32];
    et_name *names;
    et_checksums *checksums;
    et_arena arena;
    et_full_report report;
} fixture;

static int set_up(void **state)
{
    return (*state = calloc(1, sizeof(fixture))) ? 0 : -1;
}

static int tear_down(void **state)
{
    fixture *self = *state;
    et_checksums_free(self->checksums);
    free_runs(&self->runs);
    et_arena_free(&self->arena);
    free(self->names);
    unlink(self->path);
    free(self);
    return 0;
}

static et_dump *add_model(fixture *self, uint64_t model, const char *window, const char *stride)
{
    return add_run(&self->runs, (shape){TOKENS / DOCUMENT, DOCUMENT, .window = window, .stride = stride,
                                        .text = 999, .model = model, .has_tokens = true});
}

static et_scan_counts make_report(fixture *self)
{
    et_error *error = &self->runs.error;
    assert_non_null(self->names = et_name_runs(self->runs.dumps, self->runs.count, 1, error));
    open_with(&self->runs, (et_scan_settings){.threads = 2});
    assert_non_null(self->checksums = et_checksums_begin(self->runs.scan, error));
    et_split_options options = {.confidence = 0.95};
    if (et_make_report(&self->report, self->runs.scan, self->names, &options, ET_PAIR_AUTO, &self->arena,
                       error))
        fail_msg("%s", error->cause);
    return et_scan_counts_of(self->runs.scan);
}

static void every_section_shares_one_survey_and_one_pass_and_the_vocabulary_takes_another(void **state)
{
    fixture *self = *state;
    add_model(self, 1, "64", "64");
    add_model(self, 2, "512", "512");
    add_model(self, 2, "64", "8");
    add_model(self, 3, "64", "64");
    et_scan_counts counts = make_report(self);
    assert_int_equal(counts.surveys, 1);
    assert_int_equal(counts.passes, 1);
    assert_int_equal(counts.passes_over_files, 1);
    et_scan_counts vocabulary = et_scan_counts_of(self->report.gains->vocabulary->base.scan);
    assert_int_equal(vocabulary.surveys, 0);
    assert_int_equal(vocabulary.passes, 1);

    const et_full_report *report = &self->report;
    assert_int_equal(report->model_count, 3);
    assert_non_null(report->comparisons[3]);
    assert_int_equal(report->gains->base.stage, ET_DONE);
    assert_ptr_equal(report->gains->split, report->comparisons[1]->splits[0]);
}

static void a_leaderboard_shares_that_survey_and_that_pass(void **state)
{
    fixture *self = *state;
    for (uint64_t model = 1; model <= 3; model++) {
        add_model(self, model, "64", "64");
        add_model(self, model, "512", "512");
    }
    et_scan_counts counts = make_report(self);
    assert_int_equal(counts.surveys, 1);
    assert_int_equal(counts.passes, 1);
    const et_leaderboard *board = &self->report.leaderboard;
    assert_int_equal(board->ranks->order.count, 3);
    for (size_t i = 0; i < board->row_count; i++)
        assert_int_equal(board->rows[i].gain->base.stage, ET_DONE);
}

static void a_series_at_one_window_takes_one_pass(void **state)
{
    fixture *self = *state;
    for (size_t i = 0; i < MOST_RUNS; i++) {
        char step[8];
        et_format_into(step, sizeof step, "%zu", i);
        assert_int_equal(et_dump_set(add_model(self, 1 + i, "64", "64"), "step", step, &self->runs.error), 0);
    }
    et_scan_counts counts = make_report(self);
    assert_int_equal(counts.surveys, 1);
    assert_int_equal(counts.passes, 1);
    assert_int_equal(self->report.roster.checkpoints, MOST_RUNS);
    assert_true(self->report.gains->is_lacking);
    assert_null(self->report.gains->vocabulary);
}

/* The file is emptied between the scan and the checksum, which can then only come from what the scan read. */
static void assert_hashed_in_passing(fixture *self, size_t lines, size_t passes_over_files, const char *sum)
{
    strcpy(self->path, "/tmp/earlytok-test-XXXXXX");
    FILE *file = fdopen(mkstemp(self->path), "w");
    assert_non_null(file);
    fputs("nll\n", file);
    for (size_t i = 0; i < lines; i++)
        fputs(i % 2 ? "2.500000000000000\n" : "3.500000000000000\n", file);
    assert_int_equal(fclose(file), 0);
    assert_non_null(self->runs.dumps[self->runs.count++] = et_dump_open(self->path, &self->runs.error));
    assert_int_equal(et_dump_set(self->runs.dumps[0], "window", "64", &self->runs.error), 0);

    assert_int_equal(make_report(self).passes_over_files, passes_over_files);
    assert_int_equal(truncate(self->path, 0), 0);
    assert_int_equal(et_checksums_finish(self->checksums, &self->runs.error), 0);
    assert_string_equal(et_checksum_of(self->checksums, 0), sum);
}

static void a_small_file_is_hashed_by_the_survey(void **state)
{
    assert_hashed_in_passing(*state, 1000, 0,
                             "4aff1cf6e054175142022c6145a357efe029f72eac0ea16f29eebfef78ef5eed");
}

static void a_large_file_is_hashed_by_the_pass(void **state)
{
    assert_hashed_in_passing(*state, 800000, 1,
                             "52dd20b6f6c5398e0dbae77117a6746006b34ad35c673e091718a9fec03dd7f3");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_section_shares_one_survey_and_one_pass_and_the_vocabulary_takes_another),
        TEST(a_leaderboard_shares_that_survey_and_that_pass),
        TEST(a_series_at_one_window_takes_one_pass),
        TEST(a_small_file_is_hashed_by_the_survey),
        TEST(a_large_file_is_hashed_by_the_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
