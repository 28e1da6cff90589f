#include "base/output.h"

#include "base/number.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

char *et_put_room(et_output *out, size_t size)
{
    if (out->failed || !et_reserve(&out->bytes, out->bytes.count + size + 1) || !out->bytes.at) {
        out->failed = true;
        return NULL;
    }
    char *room = out->bytes.at + out->bytes.count;
    room[size] = '\0';
    out->bytes.count += size;
    return room;
}

void et_put_bytes(et_output *out, const char *bytes, size_t size)
{
    char *room = et_put_room(out, size);
    if (room)
        memcpy(room, bytes, size);
}

void et_put(et_output *out, const char *text)
{
    et_put_bytes(out, text, strlen(text));
}

void et_put_repeated(et_output *out, char character, size_t count)
{
    char *room = et_put_room(out, count);
    if (room)
        memset(room, character, count);
}

void et_vprint(et_output *out, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    /* Most text is short, and is formatted only once. */
    char usual[256];
    int length = et_vformat(usual, sizeof usual, format, arguments);
    char *room = length > 0 ? et_put_room(out, (size_t)length) : NULL;
    if (room && (size_t)length < sizeof usual)
        memcpy(room, usual, (size_t)length);
    else if (room)
        et_vformat(room, (size_t)length + 1, format, again);
    va_end(again);
}

void et_print(et_output *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    et_vprint(out, format, arguments);
    va_end(arguments);
}

void et_put_exact(et_output *out, double number)
{
    char digits[ET_DIGITS_SIZE];
    et_put_bytes(out, digits, et_shortest_digits(digits, number));
}

static void spell_out(et_output *out, uint32_t code)
{
    static const char *const names[0x20] = {['\n'] = "\\n", ['\r'] = "\\r", ['\t'] = "\\t"};
    if (code < ET_LENGTH(names) && names[code])
        et_put(out, names[code]);
    else
        et_print(out, code < 0x100 ? "\\x%02x" : "\\u%04x", (unsigned)code);
}

void et_put_visible(et_output *out, const char *text, const char *kept)
{
    while (*text) {
        const char *start = text;
        uint32_t code = et_next_character(&text);
        bool is_kept = code < 0x80 && strchr(kept, (int)code);
        if (code == ET_REPLACEMENT_CHARACTER)
            et_put(out, "\ufffd");
        else if (et_is_control(code) && !is_kept)
            spell_out(out, code);
        else
            et_put_bytes(out, start, (size_t)(text - start));
    }
}

const char *et_output_text(const et_output *out)
{
    return out->bytes.count ? out->bytes.at : "";
}

char *et_output_take(et_output *out)
{
    char *text = et_put_room(out, 0) ? out->bytes.at : NULL;
    if (!text)
        free(out->bytes.at);
    *out = (et_output){0};
    return text;
}

void et_output_discard(et_output *scratch, et_output *out)
{
    out->failed |= scratch->failed;
    free(scratch->bytes.at);
    *scratch = (et_output){0};
}
