/* The text of a quote, for the formats that show one. */
#ifndef ET_RENDER_QUOTE_H
#define ET_RENDER_QUOTE_H

#include "base/output.h"
#include "result/quote.h"

/* With [[ and ]] round the marked parts, and not yet escaped. */
void et_put_plain_quote(et_output *out, const et_quote *quote);

void et_put_html_quote(et_output *out, const et_quote *quote);

#endif
