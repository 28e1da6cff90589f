#include "render/quote.h"

#include "render/xml.h"

/* Ink of either colour scheme can still be read on this. */
#define DEEPEST_SHADE 0.6

static bool is_marked(const et_quote *quote, size_t index)
{
    return index < quote->parts.count && quote->parts.at[index].is_marked;
}

static bool opens_mark(const et_quote *quote, size_t index)
{
    return is_marked(quote, index) && !(index && is_marked(quote, index - 1));
}

static bool closes_mark(const et_quote *quote, size_t index)
{
    return is_marked(quote, index) && !is_marked(quote, index + 1);
}

void et_put_plain_quote(et_output *out, const et_quote *quote)
{
    et_put(out, "...");
    for (size_t i = 0; i < quote->parts.count; i++) {
        const char *text = quote->parts.at[i].text;
        if (opens_mark(quote, i)) {
            size_t spaces = strspn(text, " ");
            et_put_bytes(out, text, spaces);
            et_put(out, "[[");
            text += spaces;
        }
        et_put(out, text);
        et_put(out, closes_mark(quote, i) ? "]]" : "");
    }
    et_put(out, "...");
}

static void put_html_part(et_output *out, const et_quoted *part)
{
    et_put(out, part->is_margin ? "<span class=\"margin\"" : "<span");
    if (part->shade != 0)
        et_print(out, " style=\"background: rgb(var(--%s) / %.2f)\"", part->shade > 0 ? "gain" : "loss",
                 DEEPEST_SHADE * fabs(part->shade));
    if (*part->hint) {
        et_put(out, " title=\"");
        et_put_xml_text(out, part->hint);
        et_put(out, "\"");
    }
    et_put(out, ">");
    et_put_xml_text(out, part->text);
    et_put(out, "</span>");
}

void et_put_html_quote(et_output *out, const et_quote *quote)
{
    et_print(out, "<blockquote%s dir=\"auto\">", quote->is_aside ? " class=\"aside\"" : "");
    for (size_t i = 0; i < quote->parts.count; i++) {
        et_put(out, opens_mark(quote, i) ? "<mark>" : "");
        put_html_part(out, &quote->parts.at[i]);
        et_put(out, closes_mark(quote, i) ? "</mark>" : "");
    }
    et_put(out, "</blockquote>\n");
}
