#include "formats/json/metadata.h"

#include "formats/json/bridge.h"

static bool is_section(const char *name)
{
    return !strcmp(name, "metadata") || !strcmp(name, "meta") || !strcmp(name, "config");
}

bool et_json_read_metadata(et_json_tree *tree, const et_json_node *record, et_metadata *metadata,
                           et_unit *unit)
{
    if (!et_json_is(record, ET_JSON_OBJECT))
        return false;
    ET_JSON_EACH (item, record) {
        char name[ET_NAME_SIZE], value[ET_NAME_SIZE];
        et_json_copy_text(tree, et_json_key(item), name, sizeof name);
        if (is_section(name))
            et_json_read_metadata(tree, item, metadata, unit);
        if (et_json_is_container(item))
            continue;
        et_json_copy_text(tree, item, value, sizeof value);
        if (et_stated_unit(name, value))
            *unit = et_stated_unit(name, value);
        /* Nothing reserves these names in JSON, so a value that does not fit means something else. */
        et_error ignored;
        (void)et_metadata_set(metadata, name, value, &ignored);
    }
    return *metadata->model || *metadata->tokenizer || *metadata->position_method || metadata->window ||
           metadata->train_length || *unit;
}

bool et_json_is_header(et_json_tree *tree, const et_json_node *record, const et_keys *keys)
{
    if (!et_json_read_metadata(tree, record, &(et_metadata){0}, &(et_unit){0}))
        return false;
    ET_JSON_EACH (item, record) {
        char name[ET_NAME_SIZE];
        et_json_copy_text(tree, et_json_key(item), name, sizeof name);
        if ((et_json_is_container(item) && !is_section(name)) || et_names_value(name, keys) ||
            et_usual_field(name) == ET_FIELD_DOC || !strcmp(name, "error"))
            return false;
    }
    return true;
}
