#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

int et_vformat(char *buffer, size_t size, const char *format, va_list arguments)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t previous = uselocale(plain);
    int length = vsnprintf(buffer, size, format, arguments); // NOLINT(clang-analyzer-valist.Uninitialized)
    uselocale(previous);
    if (plain)
        freelocale(plain);
    return length;
}

int et_format_into(char *buffer, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = et_vformat(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}

char *et_new_text(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = et_vformat(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : malloc((size_t)length + 1);
    if (!text)
        return NULL;
    va_start(arguments, format);
    et_vformat(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

void et_append(char *buffer, size_t size, const char *format, ...)
{
    size_t used = strlen(buffer);
    va_list arguments;
    va_start(arguments, format);
    et_vformat(buffer + used, size - used, format, arguments);
    va_end(arguments);
}

const char *et_find_in_any_case(const char *text, const char *word)
{
    for (; *text; text++) {
        size_t same = 0;
        while (word[same] && et_lower_case(text[same]) == word[same])
            same++;
        if (!word[same])
            return text;
    }
    return NULL;
}

static size_t count_digits(const char *text)
{
    return strspn(text, "0123456789");
}

int et_compare_versions(const char *a, const char *b)
{
    /* Skip what they share, up to the start of the number, if any, in which they first differ. */
    size_t start = 0, shared = 0;
    for (; a[shared] && a[shared] == b[shared]; shared++)
        if (a[shared] < '0' || a[shared] > '9')
            start = shared + 1;
    a += start;
    b += start;
    shared -= start;

    size_t a_digits = count_digits(a), b_digits = count_digits(b);
    if (!a_digits || !b_digits || a_digits == b_digits)
        return strcmp(a, b);
    if (*a != '0' && *b != '0')
        return a_digits < b_digits ? -1 : 1;
    /* A number that is all zeros comes after the fractions that start with it. */
    bool one_has_ended = shared == a_digits || shared == b_digits;
    if (one_has_ended && strspn(a, "0") >= shared)
        return a_digits < b_digits ? 1 : -1;
    return strcmp(a, b);
}

/* Returns the length of the character at text, or 0 if it is not valid UTF-8. */
static size_t decode_character(const char *text, uint32_t *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
        return 0;
    size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

size_t et_utf8_length(const char *text)
{
    uint32_t code;
    return decode_character(text, &code);
}

uint32_t et_next_character(const char **text)
{
    uint32_t code;
    size_t length = decode_character(*text, &code);
    *text += length ? length : 1;
    return length ? code : ET_REPLACEMENT_CHARACTER;
}

bool et_is_control(uint32_t code)
{
    bool drives_terminal = code < 0x20 || (code >= 0x7f && code <= 0x9f);
    bool reorders_text = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool breaks_xml = code == 0xfffe || code == 0xffff;
    return drives_terminal || reorders_text || breaks_xml;
}

void et_make_printable(char *text)
{
    while (*text) {
        size_t length = et_utf8_length(text);
        unsigned char lead = (unsigned char)text[0];
        bool c1_control = lead == 0xc2 && (unsigned char)text[1] < 0xa0;
        if (!length || lead < 0x20 || lead == 0x7f || c1_control)
            *text++ = '?';
        else
            text += length;
    }
}

bool et_parse_integer(const char *text, size_t length, int64_t *value)
{
    size_t first = length && text[0] == '-';
    if (length == first || length - first > 19)
        return false;
    uint64_t magnitude = 0;
    for (size_t i = first; i < length; i++) {
        unsigned digit = (unsigned)(text[i] - '0');
        if (digit > 9)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    if (magnitude > INT64_MAX)
        return false;
    *value = first ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}

uint64_t et_hash_text(const void *text, size_t length)
{
    return XXH3_64bits(text, length);
}
