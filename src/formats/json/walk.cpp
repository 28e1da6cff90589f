#include "formats/json/parser.h"

extern "C" {
#include "formats/json/walk.h"
}

using namespace simdjson;

namespace
{

// On-Demand passes over a value that is not asked for without checking it, so this visits every one. A value
// that is not read has no column. Each function returns false after a fault.
struct walker {
    et_json_columns *columns;
    et_json_fault fault;

    bool fail(et_json_fault_kind kind, const char *at = nullptr, const char *key = nullptr)
    {
        fault = {kind, at, key};
        return false;
    }

    bool require_memory(bool is_had)
    {
        columns->lacks_memory |= !is_had;
        return is_had;
    }

    bool put(et_json_column *column, size_t row, et_json_value value)
    {
        et_json_values *values = &column->rows.values;
        if (values->count > row)
            return fail(ET_JSON_REPEATED_KEY, value.at, column->name);
        if (!require_memory(et_json_fill(values, row)))
            return false;
        values->at[values->count++] = value;
        return true;
    }

    static et_json_column *if_read(et_json_column *column)
    {
        return column && column->is_read ? column : nullptr;
    }

    // Whether a value is an object, or a list of any depth whose first item other than null is one.
    static bool holds_objects(const char *value)
    {
        if (*value == '[')
            value += strspn(value, "[]null, \t\r\n");
        return *value == '{';
    }

    static et_json_column *if_read_here(et_json_column *column, ondemand::value &value)
    {
        const bool is_passed = column && column->is_skimmed && !holds_objects(value.raw_json_token().data());
        return is_passed ? nullptr : if_read(column);
    }

    // The column for the items of the container in this row.
    et_json_column *enter_axis(et_json_column *column, size_t row, et_json_step step)
    {
        et_json_column *axis = column->child;
        if (!axis || axis->step != step)
            axis = et_json_enter(columns, column, step, {});
        if (!if_read(axis) || !require_memory(et_extend(&column->rows.firsts, row + 1)))
            return nullptr;
        column->rows.firsts.at[row] = static_cast<uint32_t>(axis->rows.values.count);
        return axis;
    }

    // Keys nearly always come in the same order, so the one after the last is tried first.
    et_json_column *enter_key(et_json_column *object, const et_json_column *last, const char *key)
    {
        et_json_column *next = last ? last->sibling : object->child;
        if (next && next->step == ET_JSON_TO_KEY && memcmp(next->key.at, key, next->key.length) == 0)
            return next;
        return et_json_enter(columns, object, ET_JSON_TO_KEY, rest_of_string(key));
    }

    static et_span rest_of_string(const char *start)
    {
        const char *at = start;
        while (*at != '"')
            at += *at == '\\' ? 2 : 1;
        return {start, static_cast<size_t>(at + 1 - start)};
    }

    bool walk_list(ondemand::value &value, et_json_column *column, size_t row, int depth)
    {
        ondemand::array list;
        if (value.get_array().get(list))
            return fail(ET_JSON_BAD_LIST);
        const bool is_tuple = column && column->is_tuple;
        et_json_column *inner = column && !is_tuple ? enter_axis(column, row, ET_JSON_ITEMS) : nullptr;
        size_t count = 0,
               most = columns->is_preview && !is_tuple ? size_t{ET_JSON_PREVIEWED_ITEMS} : SIZE_MAX;
        for (auto item : list) {
            if (item.error())
                return fail(ET_JSON_BAD_LIST);
            if (is_tuple)
                inner = if_read(et_json_enter(columns, column, ET_JSON_TO_INDEX, {nullptr, count}));
            const size_t inner_row = inner && !is_tuple ? inner->rows.values.count : row;
            if (count++ < most && !walk(item.value_unsafe(), inner, inner_row, depth))
                return false;
        }
        if (column)
            column->rows.values.at[row].length = count;
        return true;
    }

    bool walk_member(ondemand::field &field, et_json_column *members, int depth)
    {
        if (!members)
            return walk(field.value(), nullptr, 0, depth);
        const et_span key = rest_of_string(field.key().raw());
        return require_memory(et_push(&members->rows.keys, et_json_value{key.at - 1, key.length + 1})) &&
               walk(field.value(), members, members->rows.values.count, depth);
    }

    bool walk_object(ondemand::value &value, et_json_column *column, size_t row, int depth)
    {
        ondemand::object object;
        if (value.get_object().get(object))
            return fail(ET_JSON_BAD_OBJECT);
        const bool has_names = column && !column->is_keyed;
        et_json_column *inner = column && !has_names ? enter_axis(column, row, ET_JSON_MEMBERS) : nullptr;
        size_t count = 0,
               most = columns->is_preview && !has_names ? size_t{ET_JSON_PREVIEWED_ITEMS} : SIZE_MAX;
        for (auto member : object) {
            if (member.error())
                return fail(ET_JSON_BAD_OBJECT);
            ondemand::field &field = member.value_unsafe();
            if (count++ >= most)
                continue;
            if (has_names)
                inner = enter_key(column, inner, field.key().raw());
            if (!(has_names ? walk(field.value(), if_read_here(inner, field.value()), row, depth)
                            : walk_member(field, inner, depth)))
                return false;
        }
        if (column)
            column->rows.values.at[row].length = count;
        return true;
    }

    __attribute__((always_inline)) bool walk(ondemand::value &value, et_json_column *column, size_t row,
                                             int depth)
    {
        const std::string_view raw = value.raw_json_token();
        et_json_value token = {raw.data(), raw.size()};
        while (token.length > 1 && et_json_is_space(token.at[token.length - 1]))
            token.length--;
        // Only a key that is chosen must not be repeated.
        if (column && column->rows.values.count > row && (columns->is_preview || column->is_skimmed))
            column = nullptr;
        if (column && !put(column, row, token))
            return false;
        switch (token.at[0]) {
        case '[':
        case '{':
            if (column)
                column->rows.has_containers = true;
            if (depth == ET_JSON_MOST_DEPTH)
                return fail(ET_JSON_TOO_DEEP, token.at);
            return token.at[0] == '[' ? walk_list(value, column, row, depth + 1)
                                      : walk_object(value, column, row, depth + 1);
        case '"':
            return !value.get_raw_json_string().error();
        case ']':
        case '}':
        case ',':
        case ':':
        case '\0':
            return fail(ET_JSON_BAD_VALUE, token.at);
        default:
            // A column's words are checked later, many at once.
            if (column)
                column->rows.has_words = true;
            return column || et_json_is_word(token) || fail(ET_JSON_BAD_VALUE, token.at);
        }
    }

    bool walk_records(ondemand::document_stream &records)
    {
        const et_span text = columns->text;
        for (auto next = records.begin(); next != records.end(); ++next) {
            ondemand::document_reference record;
            const error_code error = (*next).get(record);
            if (error)
                return require_memory(error != MEMALLOC) && fail(ET_JSON_BAD_CHARACTER);
            if (next.current_index() >= text.length)
                return true;
            ondemand::value value;
            if (record.get_value().get(value))
                return fail(ET_JSON_BAD_RECORD, text.at + next.current_index());
            if (walk(value, columns->at, columns->at->rows.values.count, 0))
                continue;
            if (!fault.at && record.current_location().get(fault.at))
                fault.at = text.at + text.length;
            return false;
        }
        return fail(ET_JSON_BAD_CHARACTER);
    }
};

} // namespace

et_json_fault et_json_fill_columns(et_json_columns *columns)
{
    walker self = {columns, {}};
    if (!columns->parser)
        columns->parser = et_json_parser_new();
    if (!self.require_memory(columns->parser))
        return self.fault;
    // The whole text is one batch. The parser keeps its memory while the size of a batch stays the same.
    ondemand::parser &parser = columns->parser->parser;
    const size_t size = columns->text.length + strlen(ET_JSON_ENDING);
    const size_t batch_size = size <= parser.capacity() ? parser.capacity() : size + size / 4;
    ondemand::document_stream records;
    if (self.require_memory(!parser.iterate_many(columns->text.at, size, batch_size).get(records)))
        self.walk_records(records);
    return self.fault;
}
