#include "analysis/tokens/shapes.h"

#include "base/text.h"
#include "base/vector.h"

/* Not iswalpha, which follows the locale. Beyond ASCII, all but the main blocks of marks count as letters. */
static et_content content_of(uint32_t code)
{
    static const struct {
        uint32_t last;
        et_content content;
    } ranges[] = {{' ', ET_WHITE_SPACE}, {'/', ET_MARKS},      {'9', ET_DIGITS},
                  {'@', ET_MARKS},       {'Z', ET_LETTERS},    {'`', ET_MARKS},
                  {'z', ET_LETTERS},     {0x9f, ET_MARKS},     {0xa0, ET_WHITE_SPACE},
                  {0xbf, ET_MARKS},      {0x1fff, ET_LETTERS}, {0x200a, ET_WHITE_SPACE},
                  {0x2bff, ET_MARKS},    {0x2fff, ET_LETTERS}, {0x3000, ET_WHITE_SPACE},
                  {0x303f, ET_MARKS},    {0xfdff, ET_LETTERS}, {0xfe6f, ET_MARKS},
                  {0xfeff, ET_LETTERS},  {0xff0f, ET_MARKS},   {0xff19, ET_DIGITS},
                  {0xff20, ET_MARKS},    {0xfffc, ET_LETTERS}, {ET_REPLACEMENT_CHARACTER, ET_FRAGMENT},
                  {0x1efff, ET_LETTERS}, {0x1faff, ET_MARKS},  {UINT32_MAX, ET_LETTERS}};
    size_t range = 0;
    while (code > ranges[range].last)
        range++;
    return ranges[range].content;
}

et_token_shape et_shape_of_token(const char *bytes)
{
    et_content whole = ET_NOTHING_KNOWN, first = ET_NOTHING_KNOWN, last = ET_NOTHING_KNOWN;
    while (*bytes) {
        last = content_of(et_next_character(&bytes));
        first = first ? first : last;
        whole = ET_MAX(whole, last);
    }
    unsigned opening = first == ET_WHITE_SPACE ? ET_OPENS_WITH_SPACE : 0;
    unsigned ending = last == ET_WHITE_SPACE ? ET_ENDS_IN_SPACE : 0;
    return (et_token_shape)(whole | opening | ending);
}
