/* How often the intervals of measured terms hold the truth, over many simulated texts.
 *
 * Each term's effect varies between documents, or drifts along one long stream, and has heavy-tailed noise
 * for each token. Intervals that treated tokens as independent would cover far less.
 */
#include "result/model.h"
#include "support/random.h"
#include "support/results.h"

#include <earlytok/earlytok.h>

enum { TRIALS = 4000, HORIZON = 4, WINDOW = 16, MOST_TOKENS = 16384 };
enum { MODEL, EARLY, LONG_RANGE, EFFECTS };
enum { BASELINE, CANDIDATE, CANDIDATE_SHORT, CANDIDATE_SLIDING, RUNS };

static const double mean_effects[EFFECTS] = {0.05, 0.4, 0.02};

typedef struct text {
    size_t tokens;
    int32_t doc[MOST_TOKENS];
    double losses[RUNS][MOST_TOKENS];
} text;

/* Whole windows only, so that the share of early tokens is exact. persistence is that of the drift from one
 * token to the next, and 1 for a level that the whole document shares. */
static void add_document(text *self, uint64_t *random, int32_t doc, size_t windows, double persistence)
{
    double drifts[EFFECTS], step = sqrt(1 - persistence * persistence);
    for (int effect = 0; effect < EFFECTS; effect++)
        drifts[effect] = random_normal(random);
    for (size_t i = 0; i < windows * WINDOW; i++, self->tokens++) {
        double effects[EFFECTS], loss = 12 - 2 * log(random_uniform(random));
        for (int effect = 0; effect < EFFECTS; effect++) {
            drifts[effect] = persistence * drifts[effect] + step * sqrt(12) * (random_uniform(random) - 0.5);
            effects[effect] =
                mean_effects[effect] + 0.05 * drifts[effect] + 0.3 * (log(random_uniform(random)) + 1);
        }
        /* The candidate pays the early effect at context 1 and gains the long-range one past the horizon. */
        double short_loss = loss + (i % HORIZON ? 0 : effects[EARLY]);
        self->doc[self->tokens] = doc;
        self->losses[BASELINE][self->tokens] = short_loss + effects[MODEL];
        self->losses[CANDIDATE][self->tokens] =
            i % WINDOW < HORIZON ? short_loss : loss - effects[LONG_RANGE];
        self->losses[CANDIDATE_SHORT][self->tokens] = short_loss;
        self->losses[CANDIDATE_SLIDING][self->tokens] = i ? loss : short_loss;
    }
}

static et_result *split(const text *self)
{
    static const char *const protocols[RUNS][2] = {{"4", "4"}, {"16", "16"}, {"4", "4"}, {"4", "1"}};
    et_dump *dumps[RUNS];
    et_error error = {0};
    for (int run = 0; run < RUNS; run++) {
        et_array arrays[] = {{"nll", self->losses[run], ET_FLOAT64, self->tokens, 0},
                             {"doc", self->doc, ET_INT32, self->tokens, 0}};
        assert_non_null(dumps[run] = et_dump_from_arrays(arrays, 2, &error));
        assert_int_equal(et_dump_set(dumps[run], "window", protocols[run][0], &error), 0);
        assert_int_equal(et_dump_set(dumps[run], "stride", protocols[run][1], &error), 0);
    }
    et_options *options = et_options_new();
    assert_int_equal(et_options_set(options, "threads", "1", &error), 0);
    et_result *result = et_compare(dumps, RUNS, options, &error);
    assert_string_equal(error.cause, "");
    for (int run = 0; run < RUNS; run++)
        et_dump_close(dumps[run]);
    et_options_free(options);
    return result;
}

static void check_coverage(void (*write_text)(text *, uint64_t *))
{
    static text drawn;
    if (getenv("EARLYTOK_SANITIZED"))
        skip(); /* thousands of runs of code that other tests check for faults */
    double early = mean_effects[EARLY] * (1.0 / HORIZON - 1.0 / WINDOW),
           far = mean_effects[LONG_RANGE] * (WINDOW - HORIZON) / WINDOW;
    /* In the order of the table's rows. */
    const double truths[] = {mean_effects[MODEL] + early + far, mean_effects[MODEL], early, far};
    int covered[ET_LENGTH(truths)] = {0};
    uint64_t random = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        drawn.tokens = 0;
        write_text(&drawn, &random);
        et_result *result = split(&drawn);
        const et_table *terms = et_find_table(result, "terms");
        for (size_t row = 0; row < ET_LENGTH(truths); row++) {
            assert_string_equal(et_table_cell(terms, row, "status").text, "measured");
            covered[row] += et_table_cell(terms, row, "low").number <= truths[row] &&
                            truths[row] <= et_table_cell(terms, row, "high").number;
        }
        et_result_free(result);
    }
    print_message("of %d: total %d, model %d, early %d, long_range %d\n", TRIALS, covered[0], covered[1],
                  covered[2], covered[3]);
    for (size_t row = 0; row < ET_LENGTH(truths); row++)
        assert_in_range(covered[row], TRIALS * 93 / 100, TRIALS * 98 / 100);
}

static void write_many_documents(text *self, uint64_t *random)
{
    for (int32_t doc = 0; doc < 100; doc++)
        add_document(self, random, doc, 1 + random_below(random, 4), 1);
}

/* The longest are about twenty times the shortest. */
static void write_unequal_documents(text *self, uint64_t *random)
{
    for (int32_t doc = 0; doc < 20; doc++)
        add_document(self, random, doc, (size_t)(3 * pow(20, random_uniform(random))), 1);
}

static void write_one_stream(text *self, uint64_t *random)
{
    add_document(self, random, 0, 384, 0.95);
}

static void many_documents(void **state)
{
    (void)state;
    check_coverage(write_many_documents);
}

static void twenty_documents_of_unequal_length(void **state)
{
    (void)state;
    check_coverage(write_unequal_documents);
}

static void one_long_correlated_stream(void **state)
{
    (void)state;
    check_coverage(write_one_stream);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(many_documents),
                                       cmocka_unit_test(twenty_documents_of_unequal_length),
                                       cmocka_unit_test(one_long_correlated_stream)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
