#include "analysis/split/roles.h"

#include "analysis/common/models.h"
#include "base/text.h"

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
    return given ? given : stated;
}

/* The models that a further run's scores do not rule out. */
static unsigned possible_models(const et_role *roles, size_t run)
{
    const double *to = roles[run].distances;
    if (et_are_one_model(roles))
        return et_may_be_one_model(fmin(to[0], to[1])) ? ET_OF_BOTH : 0;
    return (et_may_be_one_model(to[0]) ? ET_OF_BASELINE : 0) |
           (et_may_be_one_model(to[1]) ? ET_OF_CANDIDATE : 0);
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

/* A name chooses only among the models that the scores allow. */
static unsigned further_model(const et_role *roles, const et_run *runs, const et_name names[2], size_t run)
{
    const char *name = runs[run].dump->keys.metadata.model;
    unsigned named = *name ? named_model(roles, runs, names, name) : 0;
    bool names_one = named && (named != ET_OF_BOTH || et_are_one_model(roles));
    return names_one && (named & possible_models(roles, run)) ? named : nearest_model(roles, run);
}

bool et_assign_roles(et_role *roles, const et_run *runs, size_t count, const et_name names[2],
                     int64_t horizon, bool is_one)
{
    bool has_changed = is_one != et_are_one_model(roles);
    roles[0].model = is_one ? ET_OF_BOTH : ET_OF_BASELINE;
    roles[1].model = is_one ? ET_OF_BOTH : ET_OF_CANDIDATE;
    for (size_t i = 2; i < count; i++)
        roles[i].model = further_model(roles, runs, names, i);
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

/* Adds to the cause what the metadata says that could make one model's scores differ. */
static void name_differences(const et_dump *further, const et_dump *other, const char *side, et_error *error)
{
    const et_metadata *own = &further->metadata, *theirs = &other->metadata;
    if (*own->precision && *theirs->precision && strcmp(own->precision, theirs->precision) != 0)
        et_append(error->cause, sizeof error->cause, "; its precision is %.20s and the %s's %.20s",
                  own->precision, side, theirs->precision);
    if (theirs->prefixes == ET_PREFIXES_NO)
        et_append(error->cause, sizeof error->cause,
                  "; the %s has prefixes=no, so another window makes it another model", side);
}

static int refuse_role(const et_role *roles, const et_run *runs, size_t run, et_error *error)
{
    const double *to = roles[run].distances;
    if (isinf(to[0]) && isinf(to[1])) {
        et_fail(error,
                "too few of its scores share a token and context with the others to tell which model it is");
    } else {
        et_fail(error,
                "its scores do not tell which model it is: they differ from the baseline's by %.3g nats "
                "and from the candidate's by %.3g (RMS)",
                to[0], to[1]);
        name_differences(runs[run].dump, runs[0].dump, "baseline", error);
        name_differences(runs[run].dump, runs[1].dump, "candidate", error);
    }
    static const char *const remedies[] = {
        [0] = "score it with the very model and settings of one of them, or leave it out",
        [ET_OF_BASELINE] = "add model=baseline to it if it is that model, or else leave it out",
        [ET_OF_CANDIDATE] = "add model=candidate to it if it is that model, or else leave it out",
        [ET_OF_BOTH] = "add model=baseline or model=candidate to it, or leave it out if it is a third model"};
    et_remedy(error, "%s", remedies[possible_models(roles, run)]);
    return et_in_file(error, runs[run].dump->path);
}

int et_check_roles(const et_role *roles, const et_run *runs, size_t count, et_error *error)
{
    for (size_t i = 2; i < count; i++)
        if (!roles[i].model)
            return refuse_role(roles, runs, i, error);
    return 0;
}
