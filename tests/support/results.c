#include "support/results.h"

et_result *sample_curve(const char *name)
{
    static const et_column runs[] = {{"name", "Run", ET_TEXT},        {"tokens", "Tokens", ET_COUNT},
                                     {"sliding.ppl", "PPL", ET_PPL},  {"sliding.low", "95% interval", ET_LOW},
                                     {"sliding.high", NULL, ET_HIGH}, {"bits", "Bits", ET_NATS},
                                     {"is_tested", NULL, ET_FLAG}};
    static const et_column bins[] = {
        {"name", "Run", ET_TEXT}, {"to", "To", ET_INDEX}, {"gain", "Gain", ET_NATS}};
    et_result *result = et_result_new("curve", "Loss by context");
    et_table *table = et_add_table(result, "runs", "Runs", "runs[]", runs);
    et_add_row(table, ET_T(name), ET_N(189276), ET_N(17.2334), ET_N(16.5), ET_N(18), ET_N(NAN), ET_N(1));
    et_add_row(table, ET_T("b"), ET_N(12), ET_N(INFINITY), ET_N(NAN), ET_N(NAN), ET_N(NAN), ET_N(0));
    table = et_add_table(result, "bins", "Bins", "runs[].bins[]", bins);
    et_add_row(table, ET_T(name), ET_N(1), ET_N(-0.25));
    et_add_row(table, ET_T(name), ET_N(1024), ET_N(-1e-9));
    et_add_row(table, ET_T("b"), ET_N(1), ET_N(0.1));
    et_figure_style style = {ET_LINES, "Loss", "Context", "Nats", .log_x = true};
    et_figure *figure = et_add_figure(result, "loss", &style);
    et_add_series(figure, name, 0, false);
    et_add_point(figure, (et_point){.x = 1, .y = 4, .low = 3.9, .high = 4.1, .label = name});
    et_add_point(figure, (et_point){.x = 1024, .y = 3, .low = 2.9, .high = 3.1});
    et_say(result, ET_VERDICT, "Loss falls by %.1f nats.", 1.0);
    et_say(result, ET_NOTE, "%s is the baseline.", name);
    et_say(result, ET_FINDING, "One score was repeated.");
    et_say(result, ET_METHOD, "Intervals are jackknifed.");
    return result;
}

et_result *sample_report(const char *key, const char *name)
{
    static const et_column about[] = {{"version", "Version", ET_TEXT}, {"inputs", "Inputs", ET_COUNT}};
    et_result *report = et_result_new("report", "Report");
    et_table *table = et_add_table(report, "about", "About", "about", about);
    et_add_row(table, ET_T("1.2"), ET_N(2));
    et_say(report, ET_VERDICT, "All is well.");
    et_result_add_section(report, key, sample_curve(name));
    return report;
}

const char *rendered(et_result *result, const char *format, const char *part)
{
    static char *text;
    et_error error = {0};
    et_free(text);
    result = et_result_finish(result, 0, &error);
    text = result ? et_result_render(result, format, part, &error) : NULL;
    et_result_free(result);
    assert_string_equal(error.cause, "");
    return text ? text : "";
}

size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}
