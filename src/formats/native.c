#include "formats/native.h"

#include <ctype.h>
#include <stdlib.h>

static void unescape(et_span span, char text[ET_ATTRIBUTE_SIZE])
{
    size_t length = 0;
    for (size_t i = 0; i < span.length && length + 1 < ET_ATTRIBUTE_SIZE; i++) {
        const char *at = span.at + i;
        bool is_escape = *at == '%' && i + 2 < span.length && isxdigit((unsigned char)at[1]) &&
                         isxdigit((unsigned char)at[2]);
        text[length++] = (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        i += is_escape ? 2 : 0;
    }
    text[length] = '\0';
}

int et_offer_metadata_cell(const et_request *request, et_span cell, et_error *error)
{
    for (et_span query = et_span_trim(cell); query.length;) {
        et_span item = et_take_field(&query, '&');
        char key[ET_ATTRIBUTE_SIZE], text[ET_ATTRIBUTE_SIZE];
        unescape(et_take_field(&item, '='), key);
        unescape(item, text);
        if (request->take_attribute(request->self, key, text, error))
            return -1;
    }
    return 0;
}
