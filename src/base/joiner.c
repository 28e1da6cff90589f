#include "base/joiner.h"

bool et_join_as_it_is(et_joiner *joiner, const char *part)
{
    if (joiner->count)
        return false;
    for (size_t length; *part; part += length)
        if (!(length = (unsigned char)*part < 0x80 ? 1 : et_utf8_length(part)))
            return false;
    joiner->has_begun = true;
    return true;
}

static void end_character(et_joiner *joiner, et_output *out)
{
    et_put(out, et_utf8_length(joiner->pending) ? joiner->pending : "\ufffd");
    *joiner = (et_joiner){.has_begun = true};
}

void et_join(et_joiner *joiner, const char *part, et_output *out)
{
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
