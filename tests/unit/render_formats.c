/* The formats for people and spreadsheets. */
#include "base/text.h"
#include "io/csv_field.h"
#include "render/grid.h"
#include "render/unicode.h"
#include "result/rounding.h"
#include "support/results.h"

static void text_lines_up(void **state)
{
    (void)state;
    assert_string_equal(rendered(sample_curve("模型"), "text", NULL),
                        "Loss by context\n"
                        "===============\n"
                        "\n"
                        "Loss falls by 1.0 nats.\n"
                        "\n"
                        "Runs\n"
                        "Run    Tokens     PPL      95% interval\n"
                        "----  -------  ------  ----------------\n"
                        "模型  189,276  17.233  16.500 to 18.000\n"
                        "b          12       -                 -\n"
                        "\n"
                        "Bins\n"
                        "Run     To     Gain\n"
                        "----  ----  -------\n"
                        "模型     1  -0.2500\n"
                        "      1024   0.0000\n"
                        "b        1   0.1000\n"
                        "\n"
                        "模型 is the baseline.\n");
}

static void wide_tables_and_sentences_fit_the_terminal(void **state)
{
    (void)state;
    et_column columns[20] = {{"name", "Name", ET_TEXT}};
    et_cell cells[20] = {ET_T("a name that is made of a good many words and has to wrap")};
    for (size_t i = 1; i < ET_LENGTH(columns); i++) {
        columns[i] = (et_column){"x", "A label of several words", ET_NATS};
        cells[i] = ET_N(1.25);
    }
    et_result *result = et_result_new("test", "");
    et_add_cells(et_add_table_of(result, "t", "", "t[]", columns, 20), cells, 20);
    et_say(result, ET_NOTE, "%s %s %s", cells[0].text, cells[0].text, cells[0].text);
    const char *text = rendered(result, "text", NULL);
    assert_int_equal(count_of(text, "1.2500"), 19);
    assert_int_equal(count_of(text, "several"), 19);
    for (; *text; text += strcspn(text, "\n") + 1)
        assert_in_range(strcspn(text, "\n"), 0, 100);
}

static void numbers_are_rounded_by_kind(void **state)
{
    (void)state;
    static const struct {
        et_kind kind;
        double number;
        const char *text;
    } cases[] = {{ET_COUNT, -1234567, "-1,234,567"},
                 {ET_COUNT, 999, "999"},
                 {ET_INDEX, 131072, "131072"},
                 {ET_NATS, 0.15415509, "0.1542"},
                 {ET_NATS, -0.00004, "0.0000"},
                 {ET_PPL, 2e300, "2.000e+300"},
                 {ET_SHARE, -0.7312, "-73.1%"},
                 {ET_REAL, 0.00390625, "0.003906"},
                 {ET_REAL, 999.96, "1,000"},
                 {ET_REAL, 0, "0"},
                 {ET_FLAG, 1, "yes"}};
    for (size_t i = 0; i < ET_LENGTH(cases); i++) {
        et_output out = {0};
        et_put_rounded(&out, cases[i].number, cases[i].kind);
        assert_string_equal(et_output_text(&out), cases[i].text);
        free(out.bytes.at);
    }
}

static void a_report_keeps_its_order(void **state)
{
    (void)state;
    const char *formats[] = {"text", "markdown", "latex", "html"};
    const char *parts[] = {"All is well", "Loss falls", "189,276", "baseline", "jackknifed", "Version"};
    for (size_t i = 0; i < ET_LENGTH(formats); i++) {
        const char *text = rendered(sample_report("curve", "a"), formats[i], NULL);
        assert_int_equal(count_of(text, "was repeated"), i > 0);
        for (size_t j = 0; j < ET_LENGTH(parts); j++) {
            assert_contains(text, parts[j]);
            text = strstr(text, parts[j]);
        }
        text = rendered(sample_report("curve", "a"), formats[i], "curve_bins");
        assert_int_equal(count_of(text, "0.2500"), 1);
        assert_int_equal(count_of(text, "189,276") + count_of(text, "All is well"), 0);
    }
}

static void what_leads_follows_the_verdict_and_is_shown_once(void **state)
{
    (void)state;
    et_result *report = sample_report("one", "a"), *section = et_result_new("board", "Board");
    char label[] = "made at run time";
    et_column columns[] = {{"x", label, ET_COUNT}};
    et_table *table = et_add_table_of(section, "wide", "Wide", "wide[]", columns, 1);
    label[0] = '\0';
    et_add_row(table, ET_N(4242));
    et_lead_with_table(table);
    et_result_add_section(report, "board", section);
    const char *text = rendered(report, "text", NULL);
    assert_contains(text, "All is well.\n\nWide\nmade at run time\n");
    assert_int_equal(count_of(text, "4,242"), 1);
}

static void a_report_gives_a_note_once(void **state)
{
    (void)state;
    et_result *report = sample_report("one", "a");
    et_result_add_section(report, "two", sample_curve("a"));
    et_result_add_section(report, "three", sample_curve("c"));
    const char *text = rendered(report, "text", NULL);
    assert_int_equal(count_of(text, "a is the baseline"), 1);
    assert_int_equal(count_of(text, "c is the baseline"), 1);
}

static void no_format_carries_control_characters(void **state)
{
    (void)state;
    const char *formats[] = {"text", "markdown", "csv", "json", "latex", "html", "svg"};
    for (size_t i = 0; i < ET_LENGTH(formats); i++) {
        const char *text =
            rendered(sample_curve("a\x1b[2J\r\xc2\x9b\xe2\x80\xa8\xef\xbf\xbf\xff"), formats[i], NULL);
        while (*text) {
            assert_int_not_equal(et_utf8_length(text), 0);
            uint32_t code = et_next_character(&text);
            assert_true(code == '\n' || (code >= ' ' && code < 0x7f) || code == 0xfffd || code == 0x2013);
        }
    }
}

static void csv_is_tidy_and_exact(void **state)
{
    (void)state;
    assert_string_equal(rendered(sample_curve("a,\"b\""), "csv", NULL),
                        "name,tokens,sliding_ppl,sliding_low,sliding_high,bits,is_tested\n"
                        "\"a,\"\"b\"\"\",189276,17.2334,16.5,18,,true\n"
                        "b,12,,,,,false\n");
    assert_string_equal(rendered(sample_curve("=A1"), "csv", "bins"),
                        "name,to,gain\n'=A1,1,-0.25\n'=A1,1024,-1e-09\nb,1,0.1\n");
}

static void csv_fields_are_never_formulas(void **state)
{
    (void)state;
    const char *cases[][2] = {
        {"=1+1", "'=1+1"}, {"+A1", "'+A1"}, {"-2+3", "'-2+3"},     {"@SUM(1)", "'@SUM(1)"},
        {" =1", "' =1"},   {"'=1", "''=1"}, {"\t=1", "\"'\t=1\""}, {"-inf", "'-inf"},
        {"-1.5", "-1.5"},  {"'s", "'s"},    {" the", "\" the\""},  {"", "\"\""}};
    for (size_t i = 0; i < ET_LENGTH(cases); i++) {
        et_output out = {0};
        et_put_csv_field(&out, cases[i][0], strlen(cases[i][0]));
        assert_string_equal(et_output_text(&out), cases[i][1]);
        free(out.bytes.at);
    }
}

static void markdown_escapes_markup_but_not_run_names(void **state)
{
    (void)state;
    assert_contains(
        rendered(sample_curve("alibi_w64"), "markdown", "bins"),
        "| Run       |   To |    Gain |\n| --------- | ---: | ------: |\n| alibi_w64 |    1 | -0.2500 |\n");
    const char *text = rendered(sample_curve("1. _a_|<b>[c](http://d)"), "markdown", NULL);
    assert_contains(text, "\n1\\. \\_a\\_\\|&lt;b&gt;\\[c\\](http\\://d) is the baseline.\n");
    assert_int_equal(count_of(text, ".svg"), 0);
}

static void latex_escapes_and_sets_minus_signs(void **state)
{
    (void)state;
    assert_contains(rendered(sample_curve("[a]_--\\é模"), "latex", "bins"),
                    "\\begin{tabular}{@{}lrr@{}}\n\\toprule\nRun & To & Gain \\\\\n\\midrule\n"
                    "{[}a]\\_-{}-\\textbackslash{}é{[U+6A21]} & 1 & $-$0.2500 \\\\\n");
}

static void junit_passes_only_what_passed(void **state)
{
    (void)state;
    static const et_column columns[] = {
        {"check", "Check", ET_TEXT}, {"status", "Status", ET_TEXT}, {"detail", "Detail", ET_TEXT}};
    et_result *result = et_result_new("gate", "");
    et_error error;
    assert_null(et_result_render(result, "junit", NULL, &error));
    assert_contains(error.remedy, "gate");
    et_table *checks = et_add_table_of(result, "checks", "", "checks[]", columns, 3);
    et_add_row(checks, ET_T("good"), ET_T("pass"), ET_T(NULL));
    et_add_row(checks, ET_T("<bad>"), ET_T("fail"), ET_T("\"x\" & \x01"));
    et_add_row(checks, ET_T("close"), ET_T("lacks evidence"), ET_T("wide"));
    const char *xml = rendered(result, "junit", NULL);
    assert_int_equal(count_of(xml, "tests=\"3\" failures=\"1\" errors=\"1\""), 2);
    assert_contains(
        xml, "name=\"&lt;bad&gt;\">\n      <failure type=\"fail\" message=\"&quot;x&quot; &amp; \\x01\">");
    assert_contains(xml,
                    "name=\"close\">\n      <error type=\"lacks evidence\" message=\"wide\">wide</error>");
    assert_int_equal(count_of(xml, "<failure") + count_of(xml, "<error"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_lines_up),
        cmocka_unit_test(wide_tables_and_sentences_fit_the_terminal),
        cmocka_unit_test(numbers_are_rounded_by_kind),
        cmocka_unit_test(a_report_keeps_its_order),
        cmocka_unit_test(what_leads_follows_the_verdict_and_is_shown_once),
        cmocka_unit_test(a_report_gives_a_note_once),
        cmocka_unit_test(no_format_carries_control_characters),
        cmocka_unit_test(csv_is_tidy_and_exact),
        cmocka_unit_test(csv_fields_are_never_formulas),
        cmocka_unit_test(markdown_escapes_markup_but_not_run_names),
        cmocka_unit_test(latex_escapes_and_sets_minus_signs),
        cmocka_unit_test(junit_passes_only_what_passed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
