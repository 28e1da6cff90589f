#include "formats/json/index.h"

#define SIMDJSON_EXCEPTIONS 0
#include <simdjson.h>

static_assert(ET_JSON_PADDING >= simdjson::SIMDJSON_PADDING);

struct et_json_engine {
    simdjson::dom::parser tokens;
    simdjson::ondemand::parser strings;
};

static bool make_room(et_json_index *index, size_t size)
{
    if (!index->engine)
        index->engine = new (std::nothrow) et_json_engine;
    et_json_engine *engine = index->engine;
    if (!engine || (!engine->strings.capacity() && engine->strings.allocate(1)))
        return false;
    return size < engine->tokens.capacity() || !engine->tokens.allocate(size + size / 4 + 1);
}

et_json_indexed et_json_index_text(et_json_index *index, const char *text, size_t size)
{
    index->count = 0;
    if (!make_room(index, size))
        return ET_JSON_NO_MEMORY;
    auto &stage = *index->engine->tokens.implementation;
    switch (stage.stage1(reinterpret_cast<const uint8_t *>(text), size, simdjson::stage1_mode::regular)) {
    case simdjson::SUCCESS:
        index->at = stage.structural_indexes.get();
        index->count = stage.n_structural_indexes;
        return ET_JSON_INDEXED;
    case simdjson::EMPTY:
        return ET_JSON_INDEXED;
    case simdjson::UNCLOSED_STRING:
        return ET_JSON_OPEN_STRING;
    default:
        return ET_JSON_BAD_TEXT;
    }
}

char *et_json_unescape(const et_json_index *index, const char *string, char *out)
{
    const simdjson::ondemand::raw_json_string raw(reinterpret_cast<const uint8_t *>(string));
    auto *end = reinterpret_cast<uint8_t *>(out);
    return index->engine->strings.unescape(raw, end).error() ? nullptr : reinterpret_cast<char *>(end);
}

void et_json_index_free(et_json_index *index)
{
    delete index->engine;
    *index = {};
}
