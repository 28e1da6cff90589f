#include "analysis/report/series.h"

#include "base/number.h"
#include "base/text.h"

#include <math.h>
#include <strings.h>

#define DIGITS "0123456789"

/* Reads "2000", "2e3" or "2k". Returns its end, or NULL. */
static const char *read_step(const char *text, size_t length, double *step)
{
    const char *end = et_parse_number(text, text + length, '.', step);
    if (!end || !(*step >= 0 && isfinite(*step)))
        return NULL;
    bool is_thousands = *end == 'k' || *end == 'K';
    *step *= is_thousands ? 1000 : 1;
    return end + is_thousands;
}

/* Any other number in a name may be a window, a seed or a model's size. */
static bool follows_step_word(const char *name, size_t at)
{
    static const char *const words[] = {"step",      "steps",  "ckpt",    "checkpoint", "iter",
                                        "iteration", "update", "updates", "epoch"};
    at -= at && strchr("-_=. ", name[at - 1]);
    for (size_t i = 0; i < ET_LENGTH(words); i++)
        if (at >= strlen(words[i]) &&
            strncasecmp(name + at - strlen(words[i]), words[i], strlen(words[i])) == 0)
            return true;
    return false;
}

typedef struct numbered {
    double step;
    const char *name;
    size_t first, end; /* of the step in the name */
} numbered;

/* The last step number in a name. */
static numbered find_step(const char *name)
{
    numbered found = {NAN, name, 0, 0};
    for (size_t at = strcspn(name, DIGITS), length; name[at];
         at += length + strcspn(name + at + length, DIGITS)) {
        length = strspn(name + at, DIGITS);
        double step;
        const char *end = read_step(name + at, length, &step);
        if (end && (follows_step_word(name, at) || (!at && !*end)))
            found = (numbered){step, name, at, (size_t)(end - name)};
    }
    return found;
}

static numbered step_in_names(const et_entrant *run)
{
    numbered found = find_step(run->name);
    return isnan(found.step) ? find_step(run->dump->path) : found;
}

et_name et_series_name(const et_entrant *run)
{
    const et_entrant *first = run->series;
    numbered found = find_step(first->name);
    et_name name;
    if (isnan(found.step))
        et_format_into(name.text, sizeof name.text, "series of %s", first->name);
    else
        et_format_into(name.text, sizeof name.text, "%.*s*%s", (int)found.first, found.name,
                       found.name + found.end);
    return name;
}

static int set_step(et_entrant *run, et_error *error)
{
    const char *stated = run->dump->metadata.step;
    const char *end = read_step(stated, strlen(stated), &run->step);
    if (!end || *end)
        run->step = *stated ? find_step(stated).step : step_in_names(run).step;
    if (isnan(run->step) && *run->dump->keys.metadata.step) {
        et_fail(error, "step cannot be '%s'", stated);
        et_remedy(error, "give a number, such as step=2000");
        return et_in_file(error, run->dump->path);
    }
    if (!run->has_protocol)
        run->step = NAN;
    return 0;
}

static bool are_scored_alike(const et_entrant *a, const et_entrant *b)
{
    return !isnan(a->step) && !isnan(b->step) && et_is_same_protocol(a->protocol, b->protocol);
}

static bool differ_only_in_step(numbered a, numbered b)
{
    return a.first == b.first && strncmp(a.name, b.name, a.first) == 0 &&
           strcmp(a.name + a.end, b.name + b.end) == 0;
}

static bool are_one_family(const et_entrant *a, const et_entrant *b)
{
    if (!isnan(step_in_names(a).step))
        return differ_only_in_step(step_in_names(a), step_in_names(b));
    return differ_only_in_step(find_step(a->dump->metadata.model), find_step(b->dump->metadata.model)) &&
           strcmp(a->dump->metadata.seed, b->dump->metadata.seed) == 0;
}

/* A step that comes twice shows that there are several training runs. */
static bool repeats_a_step(const et_roster *roster)
{
    for (const et_entrant *run = roster->at; run < roster->end; run++)
        for (const et_entrant *earlier = roster->at; earlier < run; earlier++)
            if (are_scored_alike(run, earlier) && run->step == earlier->step)
                return true;
    return false;
}

static bool has_other_step(const et_roster *roster, const et_entrant *run)
{
    for (const et_entrant *other = roster->at; other < roster->end; other++)
        if (other->series == run->series && other->step != run->step)
            return true;
    return false;
}

int et_find_series(et_roster *roster, et_error *error)
{
    for (et_entrant *run = roster->at; run < roster->end; run++)
        if (set_step(run, error))
            return -1;
    bool has_families = repeats_a_step(roster);
    for (et_entrant *run = roster->at; run < roster->end; run++)
        for (const et_entrant *first = roster->at; first <= run && !run->series; first++)
            if (are_scored_alike(first, run) && (!has_families || are_one_family(first, run)))
                run->series = first->series ? first->series : run;
    for (et_entrant *run = roster->at; run < roster->end; run++) {
        if (run->series && has_other_step(roster, run)) {
            roster->checkpoints++;
        } else {
            run->series = NULL;
            run->step = NAN;
        }
    }
    return 0;
}
