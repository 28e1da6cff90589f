#include "render/xml.h"

void et_put_xml(et_output *out, const char *text, size_t length)
{
    static const char *const entities[256] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&#39;"};
    for (size_t i = 0; i < length; i++) {
        const char *entity = entities[(unsigned char)text[i]];
        et_put_bytes(out, entity ? entity : text + i, entity ? strlen(entity) : 1);
    }
}

void et_put_xml_text(et_output *out, const char *text)
{
    et_put_xml(out, text, strlen(text));
}
