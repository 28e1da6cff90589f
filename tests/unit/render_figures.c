/* Axes and figures. */
#include "base/text.h"
#include "render/svg/axis.h"
#include "render/svg/draw.h"
#include "support/results.h"

static const char *ticks_of(double low, double high, et_scale scale)
{
    static char labels[1024];
    et_axis axis = et_axis_new((et_range){low, high}, scale, 0.03);
    et_axis_place(&axis, 0, 300, true);
    labels[0] = '\0';
    for (size_t i = 0; i < axis.tick_count; i++)
        et_append(labels, sizeof labels, "%s%s", i ? " " : "", axis.ticks[i].label);
    return labels;
}

static void ticks_are_round(void **state)
{
    (void)state;
    assert_string_equal(ticks_of(-0.1, 0.3, ET_EVEN), "−0.1 0.0 0.1 0.2 0.3");
    assert_string_equal(ticks_of(1, 64, ET_LOG2), "1 2 4 8 16 32 64");
    assert_string_equal(ticks_of(1, 1 << 20, ET_LOG2), "1 16 256 4K 64K 1M");
    assert_string_equal(ticks_of(10, 500, ET_LOG10), "10 20 50 100 200 500");
    assert_string_equal(ticks_of(17, 120, ET_LOG10), "20 30 50 70 100");
    assert_string_equal(ticks_of(17, 20, ET_LOG10), "17.0 17.5 18.0 18.5 19.0 19.5 20.0");
    assert_string_equal(ticks_of(0, 4, ET_LOG2), "0 1 2 3 4");
}

static double uniform(uint64_t *seed)
{
    return (double)(et_mix(++*seed) >> 11) * 0x1p-53;
}

static void any_range_gets_distinct_labels_that_do_not_touch(void **state)
{
    (void)state;
    for (uint64_t seed = 0, trial = 0; trial < 3000; trial++) {
        double size = trial % 10 ? 12 : 300, low = pow(10, size * (2 * uniform(&seed) - 1));
        double high = trial % 7 ? low * (1 + pow(10, 18 * uniform(&seed) - 12)) : low;
        et_axis axis = et_axis_new((et_range){trial % 5 ? low : -low, high}, (et_scale)(trial % 3), 0.03);
        et_axis_place(&axis, 0, 500, true);
        if (!axis.tick_count)
            fail_msg("no ticks from %g to %g", low, high);
        for (size_t i = 1; i < axis.tick_count; i++) {
            const et_tick *tick = &axis.ticks[i];
            double gap = et_axis_position(&axis, tick->value) - et_axis_position(&axis, tick[-1].value);
            assert_true(gap > et_axis_widest_label(&axis));
            assert_string_not_equal(tick->label, tick[-1].label);
        }
    }
}

static const char *svg_of(et_plot plot, const double *values, size_t count, size_t series_length)
{
    et_result *result = et_result_new("test", "");
    et_figure *figure = et_add_figure(result, "f", &(et_figure_style){.plot = plot, .log_x = true});
    for (size_t i = 0; i < count; i++) {
        if (i % series_length == 0)
            et_add_series(figure, "run", i / series_length, ET_SOLID);
        double y = values[i];
        et_add_point(figure, (et_point){(double)(1 + i % series_length), y, y - 0.25, y + 0.25, "step",
                                        .is_estimate = i == 1});
    }
    return rendered(result, "svg", NULL);
}

static const char *sketch_of(et_plot plot, const double *values, size_t count, size_t series_length)
{
    et_result *result = et_result_new("test", "");
    et_figure_style style = {plot, "Title", "Context", "Loss", .log_x = true, .is_sketched = true};
    et_figure *figure = et_add_figure(result, "f", &style);
    for (size_t i = 0; i < count; i++) {
        if (i % series_length == 0)
            et_add_series(figure, "run", i / series_length, ET_SOLID);
        et_add_point(figure, (et_point){exp2((double)(i % series_length)), values[i], .label = "step"});
    }
    return rendered(result, "text", NULL);
}

static void odd_values_never_reach_the_drawing(void **state)
{
    (void)state;
    const double cases[][3] = {
        {NAN, NAN, NAN}, {0, 0, 0}, {5, NAN, INFINITY}, {1e308, -1e308, 1}, {1e-320, 0, 0}};
    for (size_t i = 0; i < ET_LENGTH(cases); i++) {
        for (et_plot plot = ET_LINES; plot <= ET_BARS; plot++) {
            const char *svg = svg_of(plot, cases[i], 3, 3);
            assert_int_equal(count_of(svg, "nan") + count_of(svg, "inf") + count_of(svg, "width=\"-"), 0);
            assert_int_equal(count_of(svg, "<svg"), count_of(svg, "</svg>"));
            const char *text = sketch_of(plot, cases[i], 3, 3);
            assert_int_equal(count_of(text, "nan") + count_of(text, "inf"), 0);
        }
    }
}

static void only_a_collapse_runs_off_the_scale(void **state)
{
    (void)state;
    const char *svg = svg_of(ET_LINES, (double[]){20, 18, 17, 21, 19, 9000}, 6, 3);
    assert_contains(svg, ">off the scale, up to 9,000<");
    assert_contains(svg, ">18<");
    assert_int_equal(count_of(svg_of(ET_LINES, (double[]){17, 17, 17, 17, 19, 25}, 6, 3), "off the scale"),
                     0);
    assert_int_equal(count_of(svg_of(ET_LINES, (double[]){21, 19, 9000}, 3, 3), "off the scale"), 0);
}

static void many_points_make_a_small_file_that_keeps_a_spike(void **state)
{
    (void)state;
    enum { COUNT = 100000 };
    double *values = calloc(COUNT, sizeof *values);
    assert_non_null(values);
    for (size_t i = 0; values && i < COUNT; i++)
        values[i] = i == COUNT - 1234 ? 3 : 2;
    const char *svg = svg_of(ET_LINES, values, COUNT, COUNT);
    free(values);
    assert_in_range(strlen(svg), 1000, 100000);
    const char *end = strstr(svg, "\" fill=\"none\""), *line = end;
    while (line[-1] != '"')
        line--;
    double highest = INFINITY, lowest = 0;
    for (; (line = strchr(line + 1, ' ')) < end;) {
        highest = fmin(highest, strtod(line, NULL));
        lowest = fmax(lowest, strtod(line, NULL));
    }
    assert_true(lowest - highest > 100);
}

static double attribute(const char *element, const char *name)
{
    return strtod(strstr(element, name) + strlen(name), NULL);
}

static void waterfall_steps_join_up(void **state)
{
    (void)state;
    const char *svg = svg_of(ET_WATERFALL, (double[]){3, -1, NAN, 2}, 4, 4);
    assert_contains(svg, ">unknown<");
    assert_contains(svg, ">estimated<");
    assert_contains(svg, "<title>step: -1 (-1.25 to -0.75), estimated</title>");
    et_range bars[3];
    for (size_t i = 0; i < ET_LENGTH(bars); i++) {
        svg = strstr(svg + 1, "<rect x=");
        bars[i] = (et_range){attribute(svg, "x=\""), attribute(svg, "x=\"") + attribute(svg, "width=\"")};
    }
    assert_true(fabs(bars[1].high - bars[0].high) < 0.2);
    assert_true(fabs(bars[2].low - bars[0].low) < 0.2 && fabs(bars[2].high - bars[1].low) < 0.2);
    assert_true(fabs(bars[0].high - bars[0].low - 3 * (bars[1].high - bars[1].low)) < 0.5);
}

static void a_sketched_waterfall_joins_up(void **state)
{
    (void)state;
    assert_string_equal(sketch_of(ET_WATERFALL, (double[]){3, -1, NAN, 2}, 4, 4),
                        "Title\n"
                        "step  >>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>   3.0000\n"
                        "step                          <<<<<<<<<<<<  -1.0000\n"
                        "step                          ?             unknown\n"
                        "step  ========================               2.0000\n");
}

static void sketched_lines_keep_their_ends_and_show_where_they_meet(void **state)
{
    (void)state;
    const char *text = sketch_of(ET_LINES, (double[]){4, 3, 1, 1, 1, 1}, 6, 3);
    assert_contains(text, "\n    4.00 |  oo");
    assert_contains(text, "\n    1.00 |  ****");
    assert_contains(text, "#\n         +--+-");
    assert_contains(text, "#  both\n");
    assert_string_equal(sketch_of(ET_LINES, (double[]){1, 2, 3, 4, 5}, 5, 1), "");
}

static void long_names_keep_both_ends(void **state)
{
    (void)state;
    char name[1000] = "start";
    for (int i = 0; i < 200; i++)
        et_append(name, sizeof name, i < 199 ? "/dir" : "/end");
    et_output out = {0};
    assert_true(et_draw_wrapped(&out, 0, 0, 200, (et_type_style){0}, name) == 4 * ET_LINE_HEIGHT);
    assert_contains(et_output_text(&out), ">start/");
    assert_contains(et_output_text(&out), "/end<");
    free(out.bytes.at);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ticks_are_round),
        cmocka_unit_test(any_range_gets_distinct_labels_that_do_not_touch),
        cmocka_unit_test(odd_values_never_reach_the_drawing),
        cmocka_unit_test(only_a_collapse_runs_off_the_scale),
        cmocka_unit_test(many_points_make_a_small_file_that_keeps_a_spike),
        cmocka_unit_test(waterfall_steps_join_up),
        cmocka_unit_test(a_sketched_waterfall_joins_up),
        cmocka_unit_test(sketched_lines_keep_their_ends_and_show_where_they_meet),
        cmocka_unit_test(long_names_keep_both_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
