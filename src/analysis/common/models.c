#include "analysis/common/models.h"

#include "base/kernels.h"

#define SAME_RMS 0.001
#define NEAR_RMS 0.1
enum { LEAST_COINCIDING = 32, LEAST_IDENTICAL = 8 };

void et_add_distance(double sums[ET_DISTANCE_SUMS], et_pairs coinciding)
{
    for (const et_pair *pair = coinciding.at; pair < coinciding.at + coinciding.count; pair++) {
        sums[ET_DISTANCE_COUNT] += pair->a.count;
        sums[ET_DISTANCE_SQUARES] +=
            et_squared_distance(et_losses(&pair->a), et_losses(&pair->b), pair->a.count);
    }
}

double et_distance(const et_groups *groups, size_t first)
{
    double count = et_grand_total(groups, first + ET_DISTANCE_COUNT);
    double distance = sqrt(et_grand_total(groups, first + ET_DISTANCE_SQUARES) / count);
    /* Noise needs many scores to measure, but two models do not match even a few by chance. */
    return count >= (distance < SAME_RMS ? LEAST_IDENTICAL : LEAST_COINCIDING) ? distance : INFINITY;
}

/* One name with two seeds is left to the scores. */
static bool user_decides(const et_dump *a, const et_dump *b)
{
    if (*a->metadata.seed && *b->metadata.seed && strcmp(a->metadata.seed, b->metadata.seed) != 0)
        return false;
    return (*a->keys.metadata.model || *b->keys.metadata.model) && *a->metadata.model && *b->metadata.model;
}

bool et_is_one_model(const et_dump *a, const et_dump *b, double distance)
{
    return user_decides(a, b) ? strcmp(a->metadata.model, b->metadata.model) == 0 : distance < SAME_RMS;
}

bool et_is_near(double distance, double to_other)
{
    return distance < NEAR_RMS && 3 * distance < to_other;
}

static size_t column_of(size_t earlier, size_t later)
{
    return (later * (later - 1) / 2 + earlier) * ET_DISTANCE_SUMS;
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    size_t count = *(const size_t *)user;
    double *sums = et_sums_at(&work->sums, ET_NO_UNIT, 0, column_of(0, count));
    for (size_t later = 1; later < count; later++)
        for (size_t earlier = 0; earlier < later; earlier++) {
            et_pairs pairs;
            if (!sums ||
                !et_pair_scores(&work->arena, frame->dumps[earlier].largest, frame->dumps[later].all, &pairs))
                return et_fail_memory(error);
            et_add_distance(sums + column_of(earlier, later), pairs);
        }
    return 0;
}

static bool knows_all_distances(const et_scan *scan, size_t count)
{
    for (size_t column = 0; column < column_of(0, count); column += ET_DISTANCE_SUMS)
        if (isinf(et_distance(et_scan_groups(scan), column)))
            return false;
    return true;
}

static bool are_scored_alike(et_dump *const *dumps, const et_scan *scan, size_t i, size_t j)
{
    et_run_protocol a = et_protocol_of(dumps[i], et_scan_facts(scan, i)),
                    b = et_protocol_of(dumps[j], et_scan_facts(scan, j));
    return a.window == b.window && a.stride == b.stride;
}

static size_t find_model(et_dump *const *dumps, const et_scan *scan, const size_t *model_of, size_t dump)
{
    size_t nearest = dump;
    double least = INFINITY, to_other = INFINITY;
    for (size_t i = 0; i < dump; i++) {
        double distance = et_distance(et_scan_groups(scan), column_of(i, dump));
        if (et_is_one_model(dumps[i], dumps[dump], distance))
            return model_of[i];
        if (distance < least && !user_decides(dumps[i], dumps[dump])) {
            least = distance;
            nearest = model_of[i];
        }
    }
    for (size_t i = 0; i < dump; i++) {
        if (model_of[i] != nearest)
            to_other = fmin(to_other, et_distance(et_scan_groups(scan), column_of(i, dump)));
        else if (are_scored_alike(dumps, scan, i, dump))
            return dump; /* a quantised copy or another checkpoint */
    }
    return et_is_near(least, to_other) ? nearest : dump;
}

int et_group_models(et_dump *const *dumps, size_t count, const et_options *options, size_t *model_of,
                    et_error *error)
{
    model_of[0] = 0;
    if (count == 1)
        return 0;
    et_pass pass = {.user = &count, .is_sample = true, .reduce = reduce};
    et_scan *scan = et_scan_open(dumps, count, 0, options, error);
    int status = scan ? et_scan_run(scan, &pass, error) : -1;
    if (!status && !et_scan_is_whole(scan) && !knows_all_distances(scan, count)) {
        pass.is_sample = false;
        status = et_scan_run(scan, &pass, error);
    }
    for (size_t dump = 1; dump < count && !status; dump++)
        model_of[dump] = find_model(dumps, scan, model_of, dump);
    et_scan_close(scan);
    return status;
}

const char *et_model_name(et_dump *const *dumps, const et_name *names, const size_t *model_of, size_t count,
                          size_t first)
{
    const char *name = dumps[first]->metadata.model;
    bool is_usable = *name && (!*dumps[first]->keys.name || *dumps[first]->keys.metadata.model);
    for (size_t i = 0; i < count && is_usable; i++)
        is_usable = model_of[i] == first ||
                    (strcmp(dumps[i]->metadata.model, name) != 0 && strcmp(names[i].text, name) != 0);
    return is_usable ? name : names[first].text;
}
