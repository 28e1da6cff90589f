/* Escaping visible text, as the content or an attribute of XML or HTML. */
#ifndef ET_RENDER_XML_H
#define ET_RENDER_XML_H

#include "base/output.h"

void et_put_xml(et_output *out, const char *text, size_t length);
void et_put_xml_text(et_output *out, const char *text);

#endif
