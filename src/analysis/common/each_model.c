#include "analysis/common/each_model.h"

#include "analysis/common/models.h"

#include <stdlib.h>

int et_visit_models(et_dump *const *dumps, size_t count, const et_options *options, et_model_visitor *visit,
                    void *user, et_error *error)
{
    et_name *names = et_name_runs(dumps, count, 1, error);
    if (!names)
        return -1;
    size_t *model_of = calloc(count, sizeof *model_of);
    et_dump **members = calloc(count, sizeof(et_dump *));
    et_name *member_names = calloc(count, sizeof *member_names);
    int status = model_of && members && member_names ? 0 : et_fail_memory(error);
    for (size_t i = 0; i < count && !status; i++)
        status = et_dump_require_context(dumps[i], error);
    if (!status)
        status = et_group_models(dumps, count, options, model_of, error);
    for (size_t first = 0; first < count && !status; first++) {
        size_t size = 0;
        for (size_t i = first; i < count; i++)
            if (model_of[i] == first) {
                members[size] = dumps[i];
                member_names[size++] = names[i];
            }
        if (size)
            status = visit(user, et_model_name(dumps, names, model_of, count, first), members, member_names,
                           size, options, error);
    }
    free(member_names);
    free((void *)members);
    free(model_of);
    free(names);
    return status;
}
