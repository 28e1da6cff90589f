/* The result model and its JSON. */
#include "base/number.h"
#include "base/text.h"
#include "result/model.h"
#include "support/results.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const et_column pair[] = {{"name", "Name", ET_TEXT}, {"value", "Value", ET_REAL}};

static double number_at(const et_result *result, const char *path)
{
    double number = 0;
    et_error error = {0};
    et_result_number(result, path, &number, &error);
    assert_string_equal(error.cause, "");
    return number;
}

/* The JSON without its layout. */
static const char *compact_json(et_result *result)
{
    static char compact[4096];
    size_t length = 0;
    for (const char *json = rendered(result, "json", NULL); *json && length + 1 < sizeof compact;) {
        if (*json == '\n')
            json += strspn(json, "\n ");
        else
            compact[length++] = *json++;
    }
    compact[length] = '\0';
    return compact;
}

static void tables_that_share_a_path_merge(void **state)
{
    (void)state;
    assert_string_equal(
        compact_json(sample_curve("a")),
        "{\"schema_version\": 1,\"earlytok\": \"" ET_VERSION "\",\"command\": \"curve\",\"scored\": \"text\","
        "\"verdict\": \"Loss falls by 1.0 nats.\",\"runs\": ["
        "{\"name\": \"a\",\"tokens\": 189276,\"sliding\": {\"ppl\": 17.2334,\"low\": 16.5,\"high\": 18},"
        "\"bits\": null,\"is_tested\": true,"
        "\"bins\": [{\"to\": 1,\"gain\": -0.25},{\"to\": 1024,\"gain\": -1e-09}]},"
        "{\"name\": \"b\",\"tokens\": 12,\"sliding\": {\"ppl\": null,\"low\": null,\"high\": null},"
        "\"bits\": null,\"is_tested\": false,\"bins\": [{\"to\": 1,\"gain\": 0.1}]}],"
        "\"notes\": [\"a is the baseline.\"],\"findings\": [\"One score was repeated.\"],"
        "\"methods\": \"Intervals are jackknifed.\"}");
}

static void a_column_without_a_key_is_left_out(void **state)
{
    (void)state;
    const et_column columns[] = {{et_key_if(false, "name"), "Name", ET_TEXT},
                                 {"first", NULL, ET_REAL},
                                 {NULL, NULL, ET_REAL},
                                 {"last", NULL, ET_TEXT}};
    et_result *result = et_result_new("test", "");
    et_table *table = et_add_table(result, "rows", "", "rows[]", columns);
    et_add_row(table, ET_T("a"), ET_N(1), ET_N(2), ET_T("x"));
    et_add_row(table, ET_T("b"), ET_N(3), ET_N(4), ET_T("y"));
    assert_non_null(strstr(compact_json(result),
                           "\"rows\": [{\"first\": 1,\"last\": \"x\"},{\"first\": 3,\"last\": \"y\"}]"));
}

static void every_kind_of_path_has_its_shape(void **state)
{
    (void)state;
    et_result *result = et_result_new("test", "");
    const char *paths[] = {"terms{}", "fit", "", "runs[].fit", "twice[]"};
    et_table *table = NULL;
    for (size_t i = 0; i < ET_LENGTH(paths); i++) {
        table = et_add_table_of(result, "t", "", paths[i], pair, 2);
        et_add_row(table, ET_T("a.b"), ET_N(i));
    }
    et_add_row(table, ET_T("a.b"), ET_N(5));
    et_add_table_of(result, "t", "", "none[]", pair, 2);
    et_add_table_of(result, "t", "", "nothing{}", pair, 2);
    const char *json = compact_json(result);
    assert_contains(json,
                    "\"terms\": {\"a.b\": {\"value\": 0}},\"fit\": {\"name\": \"a.b\",\"value\": 1},"
                    "\"name\": \"a.b\",\"value\": 2,\"runs\": [{\"name\": \"a.b\",\"fit\": {\"value\": 3}}],"
                    "\"twice\": [{\"name\": \"a.b\",\"value\": 4},{\"name\": \"a.b\",\"value\": 5}],"
                    "\"none\": [],\"nothing\": {},");
}

static const char *json_of_cell(const char *text, double number)
{
    et_result *result = et_result_new("test", "");
    et_add_row(et_add_table_of(result, "t", "", "", pair, 2), ET_T(text), ET_N(number));
    return rendered(result, "json", NULL);
}

static void numbers_read_back_exactly(void **state)
{
    (void)state;
    for (uint64_t i = 1; i < 3000; i++) {
        uint64_t bits = et_mix(i);
        double number, read = NAN;
        memcpy(&number, &bits, sizeof number);
        if (!isfinite(number))
            continue;
        const char *digits = strstr(json_of_cell(NULL, number), "\"value\": ");
        digits += strlen("\"value\": ");
        assert_int_equal(*et_parse_number(digits, digits + strlen(digits), '.', &read), ',');
        assert_true(read == number);
    }
    assert_int_equal(count_of(json_of_cell(NULL, 1e15), "\"value\": 1000000000000000,"), 1);
    assert_int_equal(count_of(json_of_cell(NULL, -0.0), "\"value\": 0,"), 1);
}

static void strings_are_valid_and_inert(void **state)
{
    (void)state;
    const char *json = json_of_cell("\"\\\n\x1b\xc2\x9b\xff\xed\xa0 é", 0);
    assert_contains(json, "\"\\\"\\\\\\n\\u001b\\u009b\\ufffd\\ufffd\\ufffd é\"");
}

static void numbers_are_found_by_path(void **state)
{
    (void)state;
    et_result *result = sample_report("curve", "a");
    assert_true(number_at(result, "curve.runs.0.bins.1.to") == 1024);
    assert_true(number_at(result, "curve.runs.0.is_tested") == 1);
    assert_true(isnan(number_at(result, "curve.runs.1.sliding.ppl")));
    const char *wrong[] = {"",
                           "curve.runs",
                           "curve.runs.2.tokens",
                           "curve.runs.-1.tokens",
                           "curve.runs.0.name",
                           "about.inputs.more",
                           "verdict"};
    for (size_t i = 0; i < ET_LENGTH(wrong); i++) {
        double number;
        et_error error;
        assert_int_equal(et_result_number(result, wrong[i], &number, &error), -1);
    }
    et_result_free(result);
}

static void every_kind_of_value_is_told_apart(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        et_value_kind kind;
    } values[] = {{"curve.runs.2", ET_VALUE_MISSING},
                  {"curve.runs.0.bits", ET_VALUE_NULL},
                  {"curve.runs.1.is_tested", ET_VALUE_BOOLEAN},
                  {"curve.runs.0.tokens", ET_VALUE_NUMBER},
                  {"about.version", ET_VALUE_STRING},
                  {"verdict", ET_VALUE_STRING},
                  {"curve.runs", ET_VALUE_LIST},
                  {"", ET_VALUE_OBJECT}};
    et_result *result = sample_report("curve", "a");
    for (size_t i = 0; i < ET_LENGTH(values); i++) {
        et_error error;
        et_value_kind kind;
        assert_int_equal(et_result_kind(result, values[i].path, &kind, &error), 0);
        assert_int_equal(kind, values[i].kind);
        char *string = et_result_string(result, values[i].path, &error);
        assert_int_equal(string != NULL, kind == ET_VALUE_STRING);
        et_free(string);
        size_t length;
        assert_int_equal(!et_result_length(result, values[i].path, &length, &error), kind == ET_VALUE_LIST);
    }
    et_result_free(result);
}

static void strings_and_lengths_are_found_by_path(void **state)
{
    (void)state;
    static const char *const strings[][2] = {{"curve.runs.0.name", "a \"b\"\n"},
                                             {"verdict", "All is well. Or nearly."},
                                             {"findings.0", "One score was repeated."}};
    et_result *result = sample_report("curve", strings[0][1]);
    et_say(result, ET_VERDICT, "Or nearly.");
    et_error error;
    for (size_t i = 0; i < ET_LENGTH(strings); i++) {
        char *string = et_result_string(result, strings[i][0], &error);
        assert_string_equal(string, strings[i][1]);
        et_free(string);
    }
    size_t length;
    assert_int_equal(et_result_length(result, "curve.runs.0.bins", &length, &error), 0);
    assert_int_equal(length, 2);
    assert_int_equal(et_result_length(result, "notes", &length, &error), 0);
    assert_int_equal(length, 0);
    assert_null(et_result_string(result, "curve.runs.0.bits", &error));
    assert_string_equal(error.cause, "the value at curve.runs.0.bits is null, not a string");
    et_result_free(result);
}

static void sections_lend_their_parts_to_the_report(void **state)
{
    (void)state;
    et_result *report = sample_report("one", "a");
    et_result_add_section(report, "two", sample_curve("c"));
    const char *names[] = {"one_runs", "one_bins", "two_runs", "two_bins", "about"};
    for (size_t i = 0; i < ET_LENGTH(names); i++)
        assert_string_equal(et_result_table_name(report, i), names[i]);
    assert_null(et_result_table_name(report, ET_LENGTH(names)));
    assert_string_equal(et_figure_at(report, 1)->name, "two_loss");
    assert_string_equal(et_table_cell(et_find_table(report, "two_bins"), 1, "name").text, "c");
    assert_true(isnan(et_table_cell(et_find_table(report, "two_bins"), 3, "gain").number));
    assert_string_equal(et_result_finding(report, 0), "One score was repeated.");
    assert_null(et_result_finding(report, 1));
    et_result_free(report);
}

static void a_row_of_the_wrong_length_is_a_bug(void **state)
{
    (void)state;
    pid_t child = fork();
    if (child == 0) {
        /* Where cmocka would catch the trap, the process should just end, and leave no core. */
        signal(SIGILL, _exit);
        signal(SIGTRAP, _exit);
        et_add_row(et_add_table_of(et_result_new("test", ""), "short", "", "", pair, 2), ET_T("a"));
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WEXITSTATUS(status) == SIGILL || WEXITSTATUS(status) == SIGTRAP);
}

static void a_lack_of_memory_comes_out_at_the_end(void **state)
{
    (void)state;
    et_error error;
    et_add_row(et_add_table_of(NULL, "t", "", "", pair, 2), ET_T("a"), ET_N(1));
    et_add_point(et_add_figure(NULL, "f", &(et_figure_style){0}), (et_point){0});
    et_result_add_section(NULL, "key", sample_curve("a"));
    assert_null(et_result_finish(NULL, 0, &error));
    assert_int_equal(error.status, ET_ERROR_MEMORY);
}

static void unknown_names_list_the_choices(void **state)
{
    (void)state;
    et_error error;
    et_result *result = sample_curve("a");
    assert_null(et_result_render(result, "csv", "typo", &error));
    assert_string_equal(error.remedy, "choose one of runs, bins");
    assert_null(et_result_render(result, "yaml", NULL, &error));
    assert_contains(error.remedy, "json");
    et_result_free(result);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables_that_share_a_path_merge),
        cmocka_unit_test(a_column_without_a_key_is_left_out),
        cmocka_unit_test(every_kind_of_path_has_its_shape),
        cmocka_unit_test(numbers_read_back_exactly),
        cmocka_unit_test(strings_are_valid_and_inert),
        cmocka_unit_test(numbers_are_found_by_path),
        cmocka_unit_test(every_kind_of_value_is_told_apart),
        cmocka_unit_test(strings_and_lengths_are_found_by_path),
        cmocka_unit_test(sections_lend_their_parts_to_the_report),
        cmocka_unit_test(a_row_of_the_wrong_length_is_a_bug),
        cmocka_unit_test(a_lack_of_memory_comes_out_at_the_end),
        cmocka_unit_test(unknown_names_list_the_choices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
