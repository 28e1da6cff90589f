#include "analysis/split/roles.h"

#include "analysis/common/models.h"

#include <math.h>

/* The model that a further run's model= names. A name that the user gave outranks one from a file. */
static unsigned named_model(const et_role *roles, const et_run *runs, const et_name names[2],
                            const char *name)
{
    unsigned given = 0, stated = 0;
    for (size_t side = 0; side < 2; side++) {
        const et_dump *dump = runs[side].dump;
        if (strcmp(name, dump->keys.metadata.model) == 0 || et_names_side(name, side))
            given |= roles[side].model;
        if (strcmp(name, dump->metadata.model) == 0 || strcmp(name, names[side].text) == 0)
            stated |= roles[side].model;
    }
    unsigned found = given ? given : stated;
    return found == ET_OF_BOTH && !et_are_one_model(roles) ? 0 : found;
}

static unsigned nearest_model(const et_role *roles, size_t run)
{
    const double *to = roles[run].distances;
    if (et_are_one_model(roles))
        return et_is_near(fmin(to[0], to[1]), INFINITY) ? ET_OF_BOTH : 0;
    if (et_is_near(to[0], to[1]))
        return ET_OF_BASELINE;
    return et_is_near(to[1], to[0]) ? ET_OF_CANDIDATE : 0;
}

bool et_assign_roles(et_role *roles, const et_run *runs, size_t count, const et_name names[2],
                     int64_t horizon)
{
    bool is_one = et_is_one_model(runs[0].dump, runs[1].dump, roles[1].distances[0]);
    bool has_changed = is_one != et_are_one_model(roles);
    roles[0].model = is_one ? ET_OF_BOTH : ET_OF_BASELINE;
    roles[1].model = is_one ? ET_OF_BOTH : ET_OF_CANDIDATE;
    for (size_t i = 2; i < count; i++) {
        const char *name = runs[i].dump->keys.metadata.model;
        roles[i].model = *name ? named_model(roles, runs, names, name) : nearest_model(roles, i);
    }
    for (size_t i = 0; i < count; i++) {
        /* With prefixes=no, losses from a window past the horizon are not those of a model kept within it. */
        bool is_usable =
            runs[i].dump->metadata.prefixes != ET_PREFIXES_NO || runs[i].facts.largest <= horizon;
        unsigned supplies = is_usable ? roles[i].model : 0;
        has_changed |= supplies != roles[i].supplies;
        roles[i].supplies = supplies;
    }
    return has_changed;
}

int et_check_roles(const et_role *roles, const et_run *runs, size_t count, et_error *error)
{
    for (size_t i = 2; i < count; i++) {
        const et_dump *further = runs[i].dump;
        const double *to = roles[i].distances;
        if (roles[i].model)
            continue;
        if (*further->keys.metadata.model)
            et_fail(error, "model=%s does not name just one of the baseline and the candidate",
                    further->keys.metadata.model);
        else if (isinf(to[0]) && isinf(to[1]))
            et_fail(
                error,
                "too few of its scores share a token and context with the others to tell which model it is");
        else
            et_fail(error,
                    "its scores do not tell which model it is: they differ from the baseline's by %.3g nats "
                    "and from the candidate's by %.3g (RMS)",
                    to[0], to[1]);
        et_remedy(error,
                  "add model=baseline or model=candidate to it, or leave it out if it is a third model");
        return et_in_file(error, further->path);
    }
    return 0;
}
