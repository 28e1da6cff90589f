#include "scores/token_code.h"

#include "base/text.h"
#include "scores/fields.h"

bool et_is_plain_integer(const char *text, size_t length, int64_t *number)
{
    return et_parse_integer(text, length, number) && (length == 1 || text[text[0] == '-'] != '0');
}

uint32_t et_token_code(const char *text, size_t length)
{
    int64_t id;
    if (et_is_plain_integer(text, length, &id) && id >= 0 && id < ET_TEXT_TOKEN)
        return (uint32_t)id;
    /* A spreadsheet-safe CSV guards text with an apostrophe, and reading one cannot tell it from a token's
     * own. */
    for (; length > 1 && *text == '\''; length--)
        text++;
    return ET_TEXT_TOKEN | (uint32_t)(et_hash_text(text, length) % (ET_TEXT_TOKEN - 1));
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
