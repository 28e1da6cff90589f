#include "base/joiner.h"

bool et_is_utf8(const char *text)
{
    while (*text && et_utf8_length(text))
        text += et_utf8_length(text);
    return !*text;
}

static void end_character(et_joiner *joiner, et_output *out)
{
    et_put(out, et_utf8_length(joiner->pending) ? joiner->pending : "\ufffd");
    *joiner = (et_joiner){.has_begun = true};
}

void et_join(et_joiner *joiner, const char *part, et_output *out)
{
    if (!joiner->count && *part && et_is_utf8(part)) {
        et_put(out, part);
        joiner->has_begun = true;
        return;
    }
    for (; *part; part++) {
        if (!et_continues_character(*part)) {
            if (joiner->count)
                end_character(joiner, out);
            joiner->has_begun = true;
        }
        if (!joiner->has_begun)
            continue;
        joiner->pending[joiner->count++] = *part;
        if (et_utf8_length(joiner->pending) || joiner->count + 1 == sizeof joiner->pending)
            end_character(joiner, out);
    }
}
