#include "result/quote.h"

#include "base/output.h"
#include "result/model.h"

#include <stdlib.h>

et_quote *et_add_quote(et_result *result, const char *heading, const char *caption)
{
    if (!result)
        return NULL;
    et_quote *quote = malloc(sizeof *quote);
    if (!quote || !et_push(&result->quotes, quote)) {
        et_allocated(result, false);
        free(quote);
        return NULL;
    }
    *quote = (et_quote){.owner = result,
                        .heading = et_keep_visible(result, heading),
                        .caption = et_keep_visible(result, caption)};
    return quote;
}

et_quote *et_add_aside(et_result *result, const char *caption)
{
    et_quote *quote = et_add_quote(result, NULL, caption);
    if (quote)
        quote->is_aside = true;
    return quote;
}

/* In running text \n would read as a part of the next word. */
static const char *keep_with_return_signs(et_result *result, const char *text)
{
    et_output signed_text = {0};
    for (; *text; text++) {
        if (*text == '\n')
            et_put(&signed_text, "\u21b5");
        else
            et_put_bytes(&signed_text, text, 1);
    }
    return et_keep_visible(result, et_keep(result, et_output_take(&signed_text)));
}

void et_add_quoted(et_quote *quote, et_quoted part)
{
    if (!quote)
        return;
    part.text = keep_with_return_signs(quote->owner, part.text);
    part.hint = et_keep_visible(quote->owner, part.hint);
    et_allocated(quote->owner, et_push(&quote->parts, part));
}

void et_quote_free(et_quote *quote)
{
    free(quote->parts.at);
    free(quote);
}
