#include "formats/json/parser.h"

using namespace simdjson;

static_assert(ET_JSON_OVERRUN >= SIMDJSON_PADDING);

et_json_parser *et_json_parser_new(void)
{
    return new (std::nothrow) et_json_parser;
}

char *et_json_unescape(const et_json_parser *parser, const char *string, char *out)
{
    const ondemand::raw_json_string raw(reinterpret_cast<const uint8_t *>(string));
    auto *end = reinterpret_cast<uint8_t *>(out);
    return parser->parser.unescape(raw, end).error() ? nullptr : reinterpret_cast<char *>(end);
}

void et_json_parser_free(et_json_parser *parser)
{
    delete parser;
}
