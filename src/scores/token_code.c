#include "scores/token_code.h"

#include "base/text.h"
#include "scores/fields.h"

bool et_is_plain_integer(const char *text, size_t length, int64_t *number)
{
    return et_parse_integer(text, length, number) && (length == 1 || text[text[0] == '-'] != '0');
}

/* Most tokens are a few bytes long. A general hash would branch on their lengths, and mostly guess wrong. */
static uint64_t hash_token(const char *text, size_t length)
{
    uint64_t word = 0;
    if (!length || length > sizeof word)
        return et_hash_text(text, length);
    for (size_t i = 0; i < sizeof word; i++)
        word = word << 8 | (unsigned char)text[ET_MIN(i, length - 1)];
    return et_mix(word ^ length * 0x9e3779b97f4a7c15U);
}

uint32_t et_token_code(const char *text, size_t length)
{
    int64_t id;
    if (et_is_plain_integer(text, length, &id) && id >= 0 && id < ET_TEXT_TOKEN)
        return (uint32_t)id;
    /* A spreadsheet-safe CSV guards text with an apostrophe, and reading one cannot tell it from a token's
     * own. */
    size_t guards = 0;
    while (guards < length && text[guards] == '\'')
        guards++;
    if (guards && guards == length)
        guards--;
    uint32_t code = ET_TEXT_TOKEN | (uint32_t)hash_token(text + guards, length - guards);
    return code == ET_MISSING ? ET_TEXT_TOKEN : code;
}

uint32_t et_token_code_at(const et_items *tokens, size_t item)
{
    if (tokens->type == ET_STRING) {
        et_span text = et_item_text(tokens, item);
        return text.at ? et_token_code(text.at, text.length) : ET_MISSING;
    }
    int64_t id;
    et_items_wholes(tokens, item, 1, &id);
    return (uint64_t)id < ET_TEXT_TOKEN ? (uint32_t)id : ET_MISSING;
}
