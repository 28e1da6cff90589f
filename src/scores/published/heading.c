#include "scores/published/heading.h"

#include "base/text.h"
#include "formats/format.h"

#include <math.h>

#define WINDOW_WORDS                                                                                         \
    "l w n t ctx context window length len seq seqlen size eval valid lvalid ppl perplexity at"
#define DIGITS "0123456789"

static et_span after(et_span text, size_t count)
{
    return (et_span){text.at + count, text.length - count};
}

static bool starts_with_any(et_span text, const char *characters)
{
    return text.length && *text.at && strchr(characters, *text.at);
}

static bool starts_with_letter(et_span text)
{
    return starts_with_any(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

bool et_parse_tokens(et_span text, int64_t *tokens)
{
    if (!text.length)
        return false;
    bool is_in_k = et_lower_case(text.at[text.length - 1]) == 'k';
    text.length -= is_in_k;
    char point = et_span_point(text);
    /* No one counts tokens to three decimals, so such a mark groups thousands. */
    if (text.length > 4 && text.at[text.length - 4] == point)
        point = point == '.' ? ',' : '.';
    double number = NAN;
    if (!et_span_number(text, point, &number))
        return false;
    number *= is_in_k ? 1024 : 1;
    if (!(number >= 1 && number <= ET_MOST_CELLS) || number != floor(number))
        return false;
    *tokens = (int64_t)number;
    return true;
}

static void skip_punctuation(et_span *text)
{
    while (starts_with_any(*text, " _=:@,()[]{}$"))
        *text = after(*text, 1);
}

/* Takes the next word if it is one of these. */
static bool take_word(et_span *text, const char *words)
{
    skip_punctuation(text);
    size_t length = 0;
    while (starts_with_letter(after(*text, length)))
        length++;
    if (!length || !et_span_is_one_of((et_span){text->at, length}, words))
        return false;
    *text = after(*text, length);
    return true;
}

/* The number runs to its last digit before any letter or slash, so that it may hold marks of any kind. */
static bool take_tokens(et_span *text, int64_t *tokens)
{
    skip_punctuation(text);
    if (!starts_with_any(*text, DIGITS))
        return false;
    size_t length = 0;
    for (et_span rest = *text; rest.length && !starts_with_letter(rest) && *rest.at != '/';
         rest = after(rest, 1))
        if (starts_with_any(rest, DIGITS))
            length = (size_t)(rest.at - text->at) + 1;
    length += starts_with_any(after(*text, length), "kK");
    et_span number = {text->at, length};
    *text = after(*text, length);
    return et_parse_tokens(number, tokens);
}

static bool take_stride_sign(et_span *text)
{
    skip_punctuation(text);
    if (!starts_with_any(*text, "/"))
        return take_word(text, "s stride");
    *text = after(*text, 1);
    return true;
}

bool et_parse_heading(et_span text, et_heading *heading)
{
    *heading = (et_heading){0};
    text = et_span_trim(text);
    while (take_word(&text, WINDOW_WORDS))
        continue;
    if (!take_tokens(&text, &heading->window))
        return false;
    take_word(&text, "tokens tok ctx context ppl");
    bool slides = take_word(&text, "sliding");
    slides |= take_stride_sign(&text);
    if (slides && !take_tokens(&text, &heading->stride))
        return false;
    heading->is_status = take_word(&text, "status");
    skip_punctuation(&text);
    return !text.length;
}
