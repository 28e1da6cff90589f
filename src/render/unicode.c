#include "render/unicode.h"

#include "base/text.h"
#include "base/vector.h"

#include <string.h>

typedef struct code_range {
    uint32_t first, last;
} code_range;

static bool is_among(uint32_t code, const code_range *ranges, size_t count)
{
    for (size_t i = 0; i < count && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return true;
    return false;
}

/* Not wcwidth, which follows the locale. The main blocks are enough to keep columns in line. */
size_t et_character_width(uint32_t code)
{
    static const code_range combining[] = {{0x300, 0x36f},   {0x1ab0, 0x1aff}, {0x1dc0, 0x1dff},
                                           {0x200b, 0x200f}, {0x20d0, 0x20ff}, {0xfe00, 0xfe0f}};
    static const code_range wide[] = {{0x1100, 0x115f},   {0x2e80, 0xa4cf},  {0xac00, 0xd7a3},
                                      {0xf900, 0xfaff},   {0xfe30, 0xfe6f},  {0xff00, 0xff60},
                                      {0x1f300, 0x1faff}, {0x20000, 0x3fffd}};
    if (is_among(code, combining, ET_LENGTH(combining)))
        return 0;
    return is_among(code, wide, ET_LENGTH(wide)) ? 2 : 1;
}

size_t et_text_width(const char *text, size_t length)
{
    size_t width = 0;
    for (const char *end = text + length; text < end;)
        width += et_character_width(et_next_character(&text));
    return width;
}

size_t et_longest_word(const char *text)
{
    size_t longest = 0;
    while (*text) {
        et_line word = et_next_line(&text, 0);
        size_t width = et_text_width(word.text, word.length);
        longest = ET_MAX(longest, width);
    }
    return longest;
}

et_line et_next_line(const char **text, size_t width)
{
    const char *start = *text, *end = start;
    for (size_t used = 0; *end;) {
        size_t length = strspn(end, " ");
        length += strcspn(end + length, " ");
        used += et_text_width(end, length);
        if (used > width && end > start)
            break;
        end += length;
    }
    *text = end + strspn(end, " ");
    return (et_line){start, (size_t)(end - start)};
}
