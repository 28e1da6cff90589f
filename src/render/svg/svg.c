#include "render/svg/svg.h"

#include "render/renderers.h"
#include "render/svg/draw.h"
#include "render/svg/plots.h"
#include "render/xml.h"

#include <math.h>

void et_put_figure(et_output *out, const et_figure *figure, double width)
{
    et_output body = {0};
    et_type_style heading = {.size = ET_TYPE_SIZE + 2, .is_bold = true};
    double top = ET_MARGIN + et_draw_wrapped(&body, ET_MARGIN, ET_MARGIN, width - 2 * ET_MARGIN, heading,
                                             figure->style.title);
    if (et_figure_is_empty(figure))
        top += 6 + et_draw_wrapped(&body, ET_MARGIN, top + 6, width - 2 * ET_MARGIN, (et_type_style){0},
                                   "No point lies in this figure's range.");
    else
        top = (figure->style.plot == ET_LINES ? et_draw_lines : et_draw_bars)(&body, figure, width, top + 6);
    double height = ceil(top + ET_MARGIN);
    et_print(out,
             "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%g\" height=\"%g\" viewBox=\"0 0 %g %g\" "
             "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"%d\" color=\"#1f2328\" "
             "fill=\"currentColor\" role=\"img\" aria-label=\"",
             width, height, width, height, ET_TYPE_SIZE);
    et_put_xml_text(out, figure->style.title);
    et_print(out, "\">\n<rect class=\"paper\" width=\"%g\" height=\"%g\" fill=\"#fff\"/>\n", width, height);
    et_put(out, et_output_text(&body));
    et_put(out, "</svg>\n");
    et_output_discard(&body, out);
}

void et_render_svg(et_output *out, const et_selection *selection)
{
    et_put_figure(out, selection->figure, ET_FIGURE_WIDTH);
}
