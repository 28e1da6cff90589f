/* A test case for each row of the table "checks". CI servers show a skipped test as a success, so a check
 * that lacks evidence is an error. */
#include "render/renderers.h"
#include "render/xml.h"

#include <string.h>

static void put_cell(et_output *out, const et_table *checks, size_t row, const char *key)
{
    const char *text = et_table_cell(checks, row, key).text;
    et_output visible = {0};
    et_put_visible(&visible, text ? text : "", "");
    et_put_xml_text(out, et_output_text(&visible));
    et_output_discard(&visible, out);
}

static bool has_status(const et_table *checks, size_t row, const char *wanted)
{
    const char *status = et_table_cell(checks, row, "status").text;
    return status && strcmp(status, wanted) == 0;
}

static void put_counts(et_output *out, const et_table *checks)
{
    size_t count = et_table_row_count(checks), passes = 0, failures = 0;
    for (size_t row = 0; row < count; row++) {
        passes += has_status(checks, row, "pass");
        failures += has_status(checks, row, "fail");
    }
    et_print(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", count, failures,
             count - passes - failures);
}

static void put_case(et_output *out, const et_table *checks, size_t row)
{
    et_put(out, "    <testcase classname=\"earlytok\" name=\"");
    if (et_table_cell(checks, row, "candidate").text) {
        put_cell(out, checks, row, "candidate");
        et_put(out, ": ");
    }
    put_cell(out, checks, row, "check");
    const char *element = "system-out";
    if (!has_status(checks, row, "pass"))
        element = has_status(checks, row, "fail") ? "failure" : "error";
    et_print(out, "\">\n      <%s", element);
    if (!has_status(checks, row, "pass")) {
        et_put(out, " type=\"");
        put_cell(out, checks, row, "status");
        et_put(out, "\" message=\"");
        put_cell(out, checks, row, "detail");
        et_put(out, "\"");
    }
    et_put(out, ">");
    put_cell(out, checks, row, "detail");
    et_print(out, "</%s>\n    </testcase>\n", element);
}

void et_render_junit(et_output *out, const et_selection *selection)
{
    const et_table *checks = selection->table;
    et_put(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    put_counts(out, checks);
    et_print(out, ">\n  <testsuite name=\"earlytok %s\"", selection->result->command);
    put_counts(out, checks);
    et_put(out, " skipped=\"0\">\n");
    et_print(out, "    <properties><property name=\"scored\" value=\"%s\"/></properties>\n",
             et_result_scored(selection->result));
    for (size_t row = 0; row < et_table_row_count(checks); row++)
        put_case(out, checks, row);

    /* The other tables name the failing bins and the worst documents. */
    et_output text = {0};
    et_render_text(&text, &(et_selection){.result = selection->result});
    et_put(out, "    <system-out>");
    et_put_xml_text(out, et_output_text(&text));
    et_put(out, "</system-out>\n  </testsuite>\n</testsuites>\n");
    et_output_discard(&text, out);
}
