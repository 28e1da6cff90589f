/* The scan: what accumulators are shown, and how few reads that takes. */
#include "scan/scan.h"
#include "analysis/common/same_text.h"
#include "analysis/curve.h"
#include "analysis/ppl.h"
#include "analysis/split/comparison.h"
#include "base/text.h"
#include "scan/survey.h"
#include "support/results.h"
#include "support/runs.h"

#include <stdio.h>
#include <unistd.h>

/* A long run outlasts the survey, even at the end of a bundle. */
enum { WINDOW = 64, SHORT = ET_LEAST_SURVEYED_TOKENS / 2, LONG = 4 * ET_MOST_SURVEYED_TOKENS };

typedef runs fixture;

static int set_up(void **state)
{
    return (*state = calloc(1, sizeof(fixture))) ? 0 : -1;
}

static int tear_down(void **state)
{
    free_runs(*state);
    free(*state);
    return 0;
}

static void open_scan(fixture *self)
{
    open_with(self, (et_scan_settings){.threads = 2});
}

static void run_all(fixture *self)
{
    if (et_scan_await_all(self->scan, &self->error))
        fail_msg("%s", self->error.cause);
}

#define assert_reads(self, survey_count, pass_count)                                                         \
    do {                                                                                                     \
        assert_int_equal(et_scan_counts_of((self)->scan).surveys, survey_count);                             \
        assert_int_equal(et_scan_counts_of((self)->scan).passes, pass_count);                                \
    } while (0)

#define assert_close(a, b) assert_true(fabs((a) - (b)) <= 1e-11 * fabs(b))

static double mean_of(const fixture *self, size_t run)
{
    double sum = 0;
    for (size_t i = 0; i < self->sizes[run]; i++)
        sum += self->losses[run][i];
    return sum / (double)self->sizes[run];
}

/* An accumulator of each run's mean loss, and of the first run's documents. */
typedef struct meter {
    et_accumulator base;
    int64_t refused_doc; /* it refuses this document and the later ones, unless that is 0 */
    int64_t guess;       /* at the largest context, if it guesses */
    const struct meter *earlier;

    size_t plans, documents, group_count;
    double largest_document; /* its total loss */
    int64_t last_doc;
    et_estimate means[MOST_RUNS];
} meter;

static int plan(void *user, et_error *error)
{
    (void)error;
    meter *self = user;
    assert_true(!self->earlier || self->earlier->base.stage == ET_DONE);
    self->plans++;
    self->documents = 0;
    self->largest_document = 0;
    return 0;
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const meter *self = user;
    if (self->refused_doc && frame->doc_number >= self->refused_doc)
        return et_fail(error, "document %lld is refused", (long long)frame->doc_number);
    for (size_t run = 0; run < self->base.run_count; run++) {
        et_segments scores = frame->dumps[run].selected;
        double cell[ET_CELL] = {et_sum_losses(scores), (double)et_count_scores(scores)};
        if (!et_add_to_group(work, frame, run * ET_CELL, cell, ET_CELL))
            return et_fail_memory(error);
    }
    double *total = et_document_sums(work, frame, 0, 1);
    if (!total)
        return et_fail_memory(error);
    *total += et_sum_losses(frame->dumps[0].selected);
    return 0;
}

static int end_document(void *user, const et_document_total *document, et_error *error)
{
    (void)error;
    meter *self = user;
    self->documents++;
    self->last_doc = document->id.doc_number;
    self->largest_document = fmax(self->largest_document, document->sums.at[0]);
    return 0;
}

static et_next_step finish(void *user, et_error *error)
{
    (void)error;
    meter *self = user;
    int64_t largest = self->base.runs[0].facts.largest;
    if (self->base.guesses && self->guess != largest) {
        self->guess = largest;
        return ET_PLAN_AGAIN;
    }
    self->group_count = self->base.groups.count;
    for (size_t run = 0; run < self->base.run_count; run++)
        self->means[run] = et_ratio(&self->base.groups, run * ET_CELL, run * ET_CELL + ET_CELL_COUNT, 0.95);
    return ET_GO_ON;
}

#define METER .size = sizeof(meter), .plan = plan, .add = add, .end_document = end_document, .finish = finish

static const et_accumulator_type plain = {METER}, guessing = {METER, .guesses = true},
                                 pairing = {METER, .required_runs = 2}, checking = {METER, .is_check = true};

static meter *add_meter(fixture *self, const et_accumulator_type *type, et_dump_list dumps)
{
    meter *added = et_scan_add(self->scan, type, dumps, &self->error);
    assert_non_null(added);
    return added;
}

static void an_accumulator_sees_its_own_dumps_in_its_own_order(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 8, .length = 5000});
    add_run(self, (shape){.documents = 6, .length = 300, .first_doc = 2});
    add_run(self, (shape){.documents = 7, .length = 9000});
    open_scan(self);
    const meter *two = add_meter(self, &plain, ET_TWO_DUMPS(2, 0)),
                *twice = add_meter(self, &plain, ET_TWO_DUMPS(1, 1));
    const meter *all = add_meter(self, &plain, et_every_dump(self->scan));
    run_all(self);
    assert_reads(self, 0, 1);
    assert_close(two->means[0].value, mean_of(self, 2));
    assert_close(two->means[1].value, mean_of(self, 0));
    assert_close(twice->means[1].value, mean_of(self, 1));
    assert_int_equal(two->base.runs[0].facts.scores, 7 * 9000);
    assert_int_equal(twice->base.runs[0].facts.documents, 6);
    assert_int_equal(twice->group_count, 6);
    assert_int_equal(all->group_count, 8);
}

/* One run is a few blocks, one is documents and one is hashes of documents. The first is shifted too. */
static void figures_are_the_same_alone_and_in_a_shared_pass(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 1, .length = 300, .first_doc = 3});
    add_run(self, (shape){.documents = 9, .length = 20000});
    add_run(self, (shape){.documents = 1500, .length = 100});
    assert_int_equal(et_dump_set(self->dumps[0], "shift", "3", &self->error), 0);
    const et_dump_list lists[] = {ET_ONE_DUMP(0), ET_ONE_DUMP(1), ET_ONE_DUMP(2), ET_TWO_DUMPS(1, 0),
                                  ET_TWO_DUMPS(2, 1)};
    meter alone[ET_LENGTH(lists)];
    const meter *shared[ET_LENGTH(lists)];
    for (size_t i = 0; i < ET_LENGTH(lists); i++) {
        open_scan(self);
        const meter *lone = add_meter(self, lists[i].count > 1 ? &pairing : &plain, lists[i]);
        run_all(self);
        alone[i] = *lone;
    }
    open_scan(self);
    for (size_t i = 0; i < ET_LENGTH(lists); i++)
        shared[i] = add_meter(self, lists[i].count > 1 ? &pairing : &plain, lists[i]);
    run_all(self);
    assert_reads(self, 0, 1);
    const size_t group_counts[] = {19, 9, ET_MOST_GROUPS, 19, 9};
    for (size_t i = 0; i < ET_LENGTH(lists); i++) {
        assert_int_equal(alone[i].group_count, group_counts[i]);
        assert_int_equal(shared[i]->group_count, group_counts[i]);
        assert_int_equal(shared[i]->documents, alone[i].documents);
        assert_close(shared[i]->means[0].value, alone[i].means[0].value);
        assert_close(shared[i]->means[0].se, alone[i].means[0].se);
    }
}

/* Read together, documents in opposite orders would have to be sorted. */
static void accumulators_with_no_dump_in_common_are_read_apart(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 10, .length = 100});
    add_run(self, (shape){.documents = 10, .length = 100});
    for (size_t i = 0; i < self->sizes[1]; i++)
        self->docs[1][i] = 9 - self->docs[1][i];
    open_scan(self);
    const meter *first = add_meter(self, &plain, ET_ONE_DUMP(0)),
                *second = add_meter(self, &plain, ET_ONE_DUMP(1));
    assert_int_equal(et_scan_await(&first->base, &self->error), 0);
    assert_int_equal(second->plans, 0);
    run_all(self);
    assert_reads(self, 0, 2);
    assert_int_equal(first->base.runs[0].facts.access, ET_STREAMED);
    assert_int_equal(second->base.runs[0].facts.access, ET_STREAMED);
}

static void documents_end_once_and_in_order(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 3, .length = LONG});
    et_fill(self->losses[0] + LONG, 7, LONG);
    open_scan(self);
    const meter *seen = add_meter(self, &plain, ET_ONE_DUMP(0));
    run_all(self);
    assert_int_equal(seen->documents, 3);
    assert_int_equal(seen->last_doc, 2);
    assert_true(seen->largest_document == 7.0 * LONG);
}

static void guessers_share_one_survey_and_one_pass(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 8, .length = LONG / 8});
    add_run(self, (shape){.documents = 8, .length = LONG / 8, .window = "128"});
    open_scan(self);
    const meter *sure = add_meter(self, &plain, ET_TWO_DUMPS(0, 1));
    const meter *first = add_meter(self, &guessing, ET_ONE_DUMP(0)),
                *second = add_meter(self, &guessing, ET_ONE_DUMP(1));
    run_all(self);
    assert_reads(self, 1, 1);
    assert_int_equal(et_scan_counts_of(self->scan).trials, 2);
    assert_int_equal(sure->plans, 1);
    assert_int_equal(first->guess, WINDOW);
    assert_int_equal(second->guess, 128);
    assert_close(second->means[0].value, mean_of(self, 1));
}

static void only_those_whom_the_survey_misled_go_again(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = LONG / 128, .length = 128, .window = "full"});
    add_run(self, (shape){.documents = LONG / 128, .length = 128});
    for (size_t i = LONG - 256; i < LONG; i++) /* the last two documents become one, with longer contexts */
        self->docs[0][i] = self->docs[0][LONG - 256];
    open_scan(self);
    const meter *misled = add_meter(self, &guessing, ET_TWO_DUMPS(0, 1)),
                *right = add_meter(self, &guessing, ET_ONE_DUMP(1));
    run_all(self);
    assert_reads(self, 1, 2);
    assert_int_equal(misled->guess, 256);
    assert_int_equal(misled->plans, right->plans + 1);
    assert_close(misled->means[0].value, mean_of(self, 0));
}

static void a_trial_gives_the_figures_of_the_start(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 8, .length = LONG / 8});
    open_scan(self);
    const meter *seen = add_meter(self, &plain, ET_ONE_DUMP(0));
    assert_int_equal(et_scan_await_trial(&seen->base, &self->error), 0);
    assert_reads(self, 1, 0);
    assert_false(seen->base.is_whole);
    assert_in_range(seen->base.runs[0].facts.scores, ET_LEAST_SURVEYED_TOKENS, LONG - 1);
    run_all(self);
    assert_true(seen->base.is_whole);
    assert_int_equal(seen->base.runs[0].facts.scores, LONG);
}

static void files_that_end_within_the_survey_are_read_once(void **state)
{
    fixture *self = *state;
    char spec[1024];
    const char *folder = getenv("TMPDIR");
    et_format_into(spec, sizeof spec, "%s/earlytok-scan-XXXXXX", folder ? folder : P_tmpdir);
    FILE *file = fdopen(mkstemp(spec), "w");
    assert_non_null(file);
    fputs("doc,nll\n", file);
    for (int i = 0; i < SHORT; i++)
        fprintf(file, "%d,%d\n", i / 1024, 1 + i % 2);
    assert_int_equal(fclose(file), 0);
    assert_non_null(self->dumps[self->count++] = et_dump_open(spec, &self->error));
    assert_int_equal(et_dump_set(self->dumps[0], "window", "64", &self->error), 0);
    open_scan(self);
    const meter *first = add_meter(self, &guessing, ET_ONE_DUMP(0));
    int status = et_scan_await_trial(&first->base, &self->error);
    unlink(spec);
    assert_int_equal(status, 0);
    run_all(self);
    const meter *later = add_meter(self, &plain, ET_ONE_DUMP(0));
    run_all(self);
    assert_reads(self, 1, 2);
    assert_int_equal(et_scan_counts_of(self->scan).passes_over_files, 0);
    assert_int_equal(later->documents, SHORT / 1024);
    assert_true(later->means[0].value == 1.5);
}

static void one_that_waits_has_the_next_pass(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 8, .length = LONG / 8});
    open_scan(self);
    meter *waiting = add_meter(self, &plain, ET_ONE_DUMP(0));
    const meter *first = add_meter(self, &guessing, ET_ONE_DUMP(0)),
                *second = add_meter(self, &plain, ET_ONE_DUMP(0));
    waiting->earlier = first;
    assert_int_equal(et_scan_wait_for(&waiting->base, &first->base, &self->error), 0);
    assert_int_equal(et_scan_wait_for(&waiting->base, &second->base, &self->error), 0);
    assert_int_equal(et_scan_await(&waiting->base, &self->error), 0);
    assert_reads(self, 1, 2);
    assert_int_equal(waiting->plans, 1);
    assert_close(waiting->means[0].value, mean_of(self, 0));
}

static void a_refusal_is_held_for_those_it_concerns(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 16, .length = LONG / 4});
    open_with(self, (et_scan_settings){.threads = 4});
    meter *check = add_meter(self, &checking, ET_ONE_DUMP(0));
    const meter *other = add_meter(self, &plain, ET_ONE_DUMP(0)),
                *waiting = add_meter(self, &plain, ET_ONE_DUMP(0));
    const meter *relying = add_meter(self, &plain, ET_ONE_DUMP(0));
    check->refused_doc = 5;
    assert_int_equal(et_scan_rely_on(&relying->base, &check->base, &self->error), 0);
    assert_int_equal(et_scan_wait_for(&waiting->base, &relying->base, &self->error), 0);
    assert_int_equal(et_scan_await(&other->base, &self->error), 0);
    assert_close(other->means[0].value, mean_of(self, 0));
    const meter *refused[] = {waiting, relying, check};
    for (size_t i = 0; i < ET_LENGTH(refused); i++) {
        self->error = (et_error){0};
        assert_int_equal(et_scan_await(&refused[i]->base, &self->error), -1);
        assert_int_equal(refused[i]->base.stage, ET_REFUSED);
        assert_string_equal(self->error.cause, "document 5 is refused");
    }
    assert_reads(self, 0, 1);
    assert_int_equal(waiting->plans, 0);
}

static void a_refusal_does_not_pass_down_a_queue(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 16, .length = LONG / 4});
    open_with(self, (et_scan_settings){.threads = 4});
    const meter *first = add_meter(self, &plain, ET_ONE_DUMP(0));
    const meter *refused = add_meter(self, &plain, ET_ONE_DUMP(0));
    const meter *last = add_meter(self, &plain, ET_ONE_DUMP(0));
    et_scan_queue_behind(&refused->base, &first->base);
    et_scan_queue_behind(&last->base, &refused->base);
    et_scan_withdraw(&refused->base, &(et_error){.status = ET_ERROR_INPUT});
    assert_int_equal(et_scan_await(&last->base, &self->error), 0);
    assert_close(last->means[0].value, mean_of(self, 0));
    assert_reads(self, 0, 2);
}

static void an_analysis_that_cannot_be_set_up_never_runs(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 8, .length = 100});
    assert_int_equal(et_dump_set(self->dumps[0], "at", "all", &self->error), 0);
    open_scan(self);
    assert_null(et_add_comparison(self->scan, ET_TWO_DUMPS(0, 0), &(et_split_options){0}, &self->error));
    assert_contains(self->error.cause, "at=all");
    const meter *other = add_meter(self, &plain, ET_ONE_DUMP(0));
    assert_int_equal(et_scan_await(&other->base, &self->error), 0);
    assert_reads(self, 0, 1);
}

static void a_fault_in_a_dump_is_not_held(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 8, .length = 1000});
    self->losses[0][4500] = NAN;
    open_scan(self);
    const meter *seen = add_meter(self, &plain, ET_ONE_DUMP(0));
    assert_int_equal(et_scan_await(&seen->base, &self->error), -1);
    assert_contains(self->error.cause, "NaN");
    assert_int_not_equal(seen->base.stage, ET_REFUSED);
}

static void disorder_past_the_survey_starts_everything_over(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = LONG / 32, .length = 32});
    for (size_t i = LONG - 32; i < LONG; i++) /* the first document goes on at the end */
        self->docs[0][i] = 0;
    assert_int_equal(et_dump_set(self->dumps[0], "ids", "continue", &self->error), 0);
    open_scan(self);
    const meter *seen = add_meter(self, &guessing, ET_ONE_DUMP(0));
    run_all(self);
    assert_reads(self, 2, 2);
    assert_int_equal(seen->base.runs[0].facts.access, ET_SPILLED_FOR_ROWS);
    assert_int_equal(seen->guess, 64);
    assert_int_equal(seen->documents, LONG / 32 - 1);
    assert_close(seen->means[0].value, mean_of(self, 0));
}

static et_next_step never_settle(void *self, et_error *error)
{
    (void)self, (void)error;
    return ET_PLAN_AGAIN;
}

static void a_run_that_skips_documents_is_in_order(void **state)
{
    fixture *self = *state;
    enum { DOCUMENTS = 900, LENGTH = 300 };
    add_run(self, (shape){.documents = DOCUMENTS, .length = LENGTH});
    add_run(self, (shape){.documents = DOCUMENTS / 3, .length = LENGTH});
    for (size_t i = 0; i < self->sizes[1]; i++)
        self->docs[1][i] *= 3;
    open_scan(self);
    const meter *both = add_meter(self, &plain, et_every_dump(self->scan));
    run_all(self);
    assert_reads(self, 0, 1);
    assert_close(both->means[1].value, mean_of(self, 1));
}

static void a_plan_that_never_holds_is_given_up(void **state)
{
    static const et_accumulator_type restless = {
        .size = sizeof(meter), .guesses = true, .finish = never_settle};
    fixture *self = *state;
    add_run(self, (shape){.documents = 2, .length = 10});
    open_scan(self);
    add_meter(self, &restless, ET_ONE_DUMP(0));
    assert_int_equal(et_scan_await_all(self->scan, &self->error), -1);
    assert_contains(self->error.cause, "changed while");
}

static void any_number_of_threads_gives_the_same_bits(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 3, .length = LONG});
    add_run(self, (shape){.documents = 3000, .length = 200});
    meter expected[2];
    for (size_t threads = 1; threads <= 7; threads += 2) {
        open_with(self, (et_scan_settings){.threads = threads});
        const meter *seen[] = {add_meter(self, &guessing, ET_TWO_DUMPS(0, 1)),
                               add_meter(self, &plain, ET_ONE_DUMP(0))};
        run_all(self);
        for (size_t i = 0; i < ET_LENGTH(seen); i++) {
            if (threads == 1)
                expected[i] = *seen[i];
            assert_memory_equal(seen[i]->means, expected[i].means, sizeof expected[i].means);
            assert_true(seen[i]->largest_document == expected[i].largest_document);
        }
    }
}

static int cancel_at_zero(void *calls_left, double fraction)
{
    assert_true(fraction >= 0 && fraction <= 1);
    return --*(int *)calls_left == 0;
}

/* Every read asks at least once, so these reach the survey, each trial and the pass. */
static void any_read_can_be_cancelled(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 8, .length = LONG / 8});
    for (int call = 1; call <= 4; call++) {
        int calls_left = call;
        open_with(self,
                  (et_scan_settings){.threads = 3, .progress = cancel_at_zero, .progress_user = &calls_left});
        const meter *sure = add_meter(self, &plain, ET_ONE_DUMP(0));
        add_meter(self, &guessing, ET_ONE_DUMP(0));
        assert_int_equal(et_scan_await(&sure->base, &self->error), -1);
        assert_int_equal(self->error.status, ET_ERROR_CANCELLED);
        assert_int_equal(calls_left, 0);
    }
}

/* The analyses together, as a report has them. The last run is on another text. */
static void analyses_share_their_checks_and_their_pass(void **state)
{
    fixture *self = *state;
    add_run(self, (shape){.documents = 8, .length = LONG / 8});
    add_run(self, (shape){.documents = 8, .length = LONG / 8, .window = "512"});
    add_run(self, (shape){.documents = 8, .length = LONG / 8, .text = 1});
    et_split_options options = {.confidence = 0.95};
    open_scan(self);
    const et_comparison *lone = et_add_comparison(self->scan, ET_TWO_DUMPS(0, 1), &options, &self->error);
    run_all(self);
    et_terms alone = lone->terms;

    open_scan(self);
    const et_run_loss *ppl = et_add_ppl(self->scan, 2, 0.95, &self->error);
    const et_loss_curve *curve =
        et_add_curve(self->scan, 1, &(et_curve_options){.confidence = 0.95}, &self->error);
    const et_text_check *check = et_add_text_check(self->scan, 0, 1, true, &self->error);
    const et_comparison *good = et_add_comparison(self->scan, ET_TWO_DUMPS(0, 1), &options, &self->error);
    const et_comparison *bad = et_add_comparison(self->scan, ET_TWO_DUMPS(0, 2), &options, &self->error);
    const meter *link = add_meter(self, &plain, et_every_dump(self->scan));
    assert_ptr_equal(good->splits[0]->base.checks.at[0], check);
    assert_int_equal(et_scan_await(&bad->base, &self->error), -1);
    assert_true(et_is_on_other_text(&bad->splits[0]->base));
    assert_int_equal(et_scan_await(&good->base, &self->error), 0);
    assert_reads(self, 1, 1);
    assert_true(ppl->base.stage == ET_DONE && curve->base.stage == ET_DONE && link->base.stage == ET_DONE);
    assert_close(ppl->whole.nats_per_token.value, mean_of(self, 2));
    assert_int_equal(curve->bins.count, 10);
    assert_true(fabs(good->terms.total.value - alone.total.value) < 1e-12);
    assert_true(fabs(good->terms.nats[ET_LONG_RANGE].se - alone.nats[ET_LONG_RANGE].se) < 1e-9);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_accumulator_sees_its_own_dumps_in_its_own_order),
        TEST(figures_are_the_same_alone_and_in_a_shared_pass),
        TEST(accumulators_with_no_dump_in_common_are_read_apart),
        TEST(documents_end_once_and_in_order),
        TEST(guessers_share_one_survey_and_one_pass),
        TEST(only_those_whom_the_survey_misled_go_again),
        TEST(a_trial_gives_the_figures_of_the_start),
        TEST(files_that_end_within_the_survey_are_read_once),
        TEST(one_that_waits_has_the_next_pass),
        TEST(a_refusal_is_held_for_those_it_concerns),
        TEST(a_refusal_does_not_pass_down_a_queue),
        TEST(an_analysis_that_cannot_be_set_up_never_runs),
        TEST(a_fault_in_a_dump_is_not_held),
        TEST(disorder_past_the_survey_starts_everything_over),
        TEST(a_run_that_skips_documents_is_in_order),
        TEST(a_plan_that_never_holds_is_given_up),
        TEST(any_number_of_threads_gives_the_same_bits),
        TEST(any_read_can_be_cancelled),
        TEST(analyses_share_their_checks_and_their_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
