#include "api/figure_options.h"

#include "base/number.h"
#include "base/text.h"
#include "result/figure.h"

#include <string.h>

/* An empty end is left to the data. */
static bool parse_end(const char *text, const char *end, double *value)
{
    return text == end || (et_parse_number(text, end, '.', value) == end && isfinite(*value));
}

static int read_limits(const et_options *options, const char *name, const char *example, et_limits *limits,
                       et_error *error)
{
    const char *text = et_option_text(options, name);
    if (!text)
        return 0;
    const char *comma = strpbrk(text, ",:");
    bool has_ends = comma && parse_end(text, comma, &limits->low) &&
                    parse_end(comma + 1, text + strlen(text), &limits->high);
    if (has_ends && !(limits->low >= limits->high))
        return 0;
    return et_refuse_option(options, name, error,
                            "give a low end and a higher one, as in %s; either may be left out", example);
}

static bool is_word(const char *text, size_t length, const char *word)
{
    return length == strlen(word) && strncmp(text, word, length) == 0;
}

static int read_image_formats(const et_options *options, bool wants[ET_IMAGE_FORMATS], et_error *error)
{
    for (const char *text = et_option_text(options, "figures"); text;) {
        size_t length = strcspn(text, ",");
        bool is_known = is_word(text, length, "svg");
        for (et_image_format format = 0; format < ET_IMAGE_FORMATS; format++)
            if (is_word(text, length, et_image_format_name(format)))
                is_known = wants[format] = true;
        if (!is_known)
            return et_refuse_option(options, "figures", error, "give pdf, png or pdf,png");
        text = text[length] ? text + length + 1 : NULL;
    }
    return 0;
}

int et_option_figures(const et_options *options, et_figure_options *figures, et_error *error)
{
    *figures = (et_figure_options){.view = ET_WHOLE_VIEW};
    if (et_option_either(options, "axis", "log", "linear", &figures->view.is_linear, error))
        return -1;
    if (read_limits(options, "range", "512,4096", &figures->view.x, error))
        return -1;
    if (read_limits(options, "y-range", "2.5,4", &figures->view.y, error))
        return -1;
    return read_image_formats(options, figures->wants_image, error);
}

int et_check_range(const et_options *options, const et_result *result, et_error *error)
{
    et_figure_options figures;
    if (et_option_figures(options, &figures, error))
        return -1;
    et_limits drawn;
    if (!et_misses_every_point(result, figures.view.x, &drawn))
        return 0;
    et_fail(error, "--range %s leaves no point to draw", et_option_text(options, "range"));
    return et_remedy(error, "the points lie from %.0f to %.0f, with each bin of context at its middle",
                     floor(drawn.low), ceil(drawn.high));
}

void et_apply_figure_options(const et_figure_options *figures, et_result *result)
{
    for (et_image_format format = 0; format < ET_IMAGE_FORMATS; format++)
        if (figures->wants_image[format])
            et_want_images(result, format);
    et_set_view(result, figures->view);
}
