#include "formats/json/path.h"

#include "base/text.h"

void et_json_path_add(et_json_path *path, const et_json_step *step)
{
    if (et_json_is_axis(step))
        path->axis_step[path->axes++] = path->length;
    path->steps[path->length++] = *step;
}

void et_json_path_shorten(et_json_path *path, unsigned length)
{
    while (path->length > length)
        path->axes -= et_json_is_axis(&path->steps[--path->length]);
}

const char *et_json_path_text(const et_json_path *path, char text[ET_NAME_SIZE])
{
    text[0] = '\0';
    for (unsigned i = 1; i < path->length; i++) {
        const et_json_step *step = &path->steps[i];
        if (step->move == ET_JSON_ITEMS)
            et_append(text, ET_NAME_SIZE, "[]");
        else if (step->move == ET_JSON_TO_INDEX)
            et_append(text, ET_NAME_SIZE, "[%zu]", step->number);
        else
            et_append(text, ET_NAME_SIZE, "%s%s", i > 1 ? "." : "", et_json_is_axis(step) ? "*" : step->key);
    }
    return text;
}
