#include "render/svg/draw.h"

#include "base/text.h"
#include "render/unicode.h"
#include "render/xml.h"

#include <math.h>
#include <string.h>

enum { MOST_LINES = 4 };

static int size_of(et_type_style style)
{
    return style.size ? style.size : ET_TYPE_SIZE;
}

static double character_width(uint32_t code, et_type_style style)
{
    double ems = code >= 'A' && code <= 'Z' ? 0.72 : 0.57;
    if (code >= 0x80)
        ems = et_character_width(code) == 2 ? 1.1 : 0.75 * (double)et_character_width(code);
    else if (strchr(" !'(),-./:;I[\\]`fijlrt{|}", (int)code))
        ems = 0.33;
    else if (strchr("%@MWmw", (int)code))
        ems = 0.92;
    return ems * size_of(style) * (style.is_bold ? 1.1 : 1.03);
}

double et_type_width(const char *text, et_type_style style)
{
    double width = 0;
    while (*text)
        width += character_width(et_next_character(&text), style);
    return width;
}

static void draw_line_of_text(et_output *out, double x, double y, et_type_style style, const char *prefix,
                              et_line line)
{
    static const char *const anchors[] = {"", " text-anchor=\"middle\"", " text-anchor=\"end\""};
    /* Converters disagree on dominant-baseline, so the baseline is placed here. */
    et_print(out, "<text x=\"%.1f\" y=\"%.1f\"%s%s%s", x, y + 0.35 * size_of(style), anchors[style.anchor],
             style.is_bold ? " font-weight=\"bold\"" : "", style.is_quiet ? " fill-opacity=\".72\"" : "");
    if (style.size)
        et_print(out, " font-size=\"%d\"", style.size);
    et_print(out, ">%s", prefix);
    et_put_xml(out, line.text, line.length);
    et_put(out, "</text>\n");
}

void et_draw_text(et_output *out, double x, double y, et_type_style style, const char *text)
{
    draw_line_of_text(out, x, y, style, "", (et_line){text, strlen(text)});
}

/* Breaks at a space if there is one, else after punctuation, else anywhere. */
static et_line take_line(const char **text, double width, et_type_style style)
{
    const char *start = *text, *end = start, *space = NULL, *punctuation = NULL;
    for (double used = 0; *end;) {
        const char *next = end;
        uint32_t code = et_next_character(&next);
        used += character_width(code, style);
        if (code == ' ' && end > start)
            space = end;
        if (used > width && end > start) {
            if (space || punctuation)
                end = space ? space : punctuation;
            break;
        }
        if (code == '-' || code == '_' || code == '/' || code == ',')
            punctuation = next;
        end = next;
    }
    *text = end + strspn(end, " ");
    return (et_line){start, (size_t)(end - start)};
}

double et_draw_wrapped(et_output *out, double x, double top, double width, et_type_style style,
                       const char *text)
{
    double line_height = size_of(style) + ET_LINE_HEIGHT - ET_TYPE_SIZE;
    int lines = 0;
    for (; *text && lines < MOST_LINES; lines++) {
        const char *prefix = "";
        /* Long run names tend to differ at the end. */
        double rest = et_type_width(text, style);
        if (lines == MOST_LINES - 1 && rest > width) {
            prefix = "\u2026";
            while (*text && rest > width - line_height)
                rest -= character_width(et_next_character(&text), style);
        }
        et_line line = take_line(&text, width, style);
        if (out)
            draw_line_of_text(out, x, top + (lines + 0.5) * line_height, style, prefix, line);
    }
    return lines * line_height;
}

void et_draw_rule(et_output *out, double x1, double y1, double x2, double y2, double opacity, bool is_dashed)
{
    et_print(out, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"currentColor\" stroke-opacity=\"%g\"%s/>\n", x1,
             y1, x2, y2, opacity, is_dashed ? " stroke-dasharray=\"3 3\"" : "");
}

const char *et_colour(size_t number)
{
    /* Okabe and Ito's palette, with an olive and a grey for its yellow and black, which vanish on white and
     * in dark mode. */
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#999933", "#808080"};
    return colours[number % ET_LENGTH(colours)];
}

void et_draw_marker(et_output *out, double x, double y, size_t number, const char *colour, bool is_hollow)
{
    static const char *const shapes[] = {"m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0 -6.4 0",
                                         "m-2.8 -2.8h5.6v5.6h-5.6",
                                         "m0 -3.8l3.6 6.2h-7.2",
                                         "m0 -3.8l3.8 3.8l-3.8 3.8l-3.8 -3.8",
                                         "m0 3.8l3.6 -6.2h-7.2",
                                         "m3.8 0l-6.2 3.6v-7.2",
                                         "m-3.8 0l6.2 3.6v-7.2"};
    et_print(out, "<path%s d=\"M%.1f %.1f%sz\" fill=\"%s\" stroke=\"%s\" stroke-width=\"%s\"/>\n",
             is_hollow ? " class=\"paper\"" : "", x, y, shapes[number % ET_LENGTH(shapes)],
             is_hollow ? "#fff" : colour, colour, is_hollow ? "1.4" : ".4");
}

void et_end_line(et_output *out, const char *colour, bool is_dashed, bool is_thin)
{
    et_print(out, "\" fill=\"none\" stroke=\"%s\" stroke-width=\"%s\" stroke-linejoin=\"round\"%s/>\n",
             colour, is_thin ? "1" : "1.7", is_dashed ? " stroke-dasharray=\"5 3\"" : "");
}

void et_draw_box(et_output *out, double x, double y, double width, double height, const char *colour,
                 bool is_hollow)
{
    et_print(out, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"", x, y, width,
             height, colour);
    if (is_hollow)
        et_print(out, " fill-opacity=\".12\" stroke=\"%s\" stroke-width=\"1.4\"", colour);
    et_put(out, is_hollow ? "/>\n" : " fill-opacity=\".8\"/>\n");
}

void et_put_point_value(et_output *out, const et_point *point)
{
    et_print(out, "%.5g", point->y);
    if (!isnan(point->low))
        et_print(out, " (%.5g to %.5g)", point->low, point->high);
    et_put(out, point->is_estimate ? ", estimated" : "");
}
