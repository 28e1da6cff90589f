#include "scores/remembered.h"

#include <ctype.h>
#include <stdlib.h>

void et_recall_ruling(et_info *info, const char *name, const char *text)
{
    info->zeros_are_real |= !strcmp(name, ET_ZEROS_ATTRIBUTE);
    for (et_preset preset = 1; !strcmp(name, ET_PROTOCOL_ATTRIBUTE) && preset < ET_PRESETS; preset++)
        if (!strcmp(text, et_preset_names[preset]))
            info->preset = preset;
}

static void unescape(et_span span, char text[ET_NAME_SIZE])
{
    size_t length = 0;
    for (size_t i = 0; i < span.length && length + 1 < ET_NAME_SIZE; i++) {
        const char *at = span.at + i;
        bool is_escape = *at == '%' && i + 2 < span.length && isxdigit((unsigned char)at[1]) &&
                         isxdigit((unsigned char)at[2]);
        text[length++] = (char)(is_escape ? strtol((char[]){at[1], at[2], '\0'}, NULL, 16) : *at);
        i += is_escape ? 2 : 0;
    }
    text[length] = '\0';
}

int et_recall_cell(et_info *info, et_span cell, et_error *error)
{
    while (cell.length) {
        et_span item = et_take_field(&cell, '&');
        char name[ET_NAME_SIZE], text[ET_NAME_SIZE];
        unescape(et_take_field(&item, '='), name);
        unescape(item, text);
        et_recall_ruling(info, name, text);
        if (et_metadata_set(&info->metadata, name, text, error))
            return -1;
    }
    return 0;
}
