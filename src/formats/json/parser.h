/* simdjson's On-Demand parser, for C. */
#ifndef ET_FORMATS_JSON_PARSER_H
#define ET_FORMATS_JSON_PARSER_H

#ifdef __cplusplus
#define SIMDJSON_EXCEPTIONS 0
#include <simdjson.h>

struct et_json_parser {
    simdjson::ondemand::parser parser;
};

extern "C" {
#endif

/* How far simdjson may read or write past the end of a text. */
enum { ET_JSON_OVERRUN = 64 };

/* NULL when memory is short. */
struct et_json_parser *et_json_parser_new(void);

/* Decodes the string that starts after a quote, and returns the end of what it wrote, or NULL. The parser
 * must have read some text. */
char *et_json_unescape(const struct et_json_parser *parser, const char *string, char *out);

/* Accepts NULL. */
void et_json_parser_free(struct et_json_parser *parser);

#ifdef __cplusplus
}
#endif

#endif
