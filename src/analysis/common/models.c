#include "analysis/common/models.h"

#include "analysis/common/protocol.h"
#include "base/kernels.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#define SAME_RMS 0.001
/* Rounding keeps a model this near itself: SmolLM2 in bfloat16 is 0.14 nats from SmolLM2 in float32. */
#define NEAR_RMS 0.25
/* Well over what two runs that each match a third can differ by, at its contexts. */
#define PARTING_RMS (10 * SAME_RMS)
enum { LEAST_COINCIDING = 32, LEAST_IDENTICAL = 8 };

void et_add_distance(double sums[ET_DISTANCE_SUMS], et_pairs coinciding)
{
    for (const et_pair *pair = coinciding.at; pair < coinciding.at + coinciding.count; pair++) {
        et_differences found = et_sum_differences(et_losses(&pair->b), et_losses(&pair->a), pair->a.count);
        sums[ET_DISTANCE_COUNT] += pair->a.count;
        sums[ET_DISTANCE_OFFSETS] += found.sum;
        sums[ET_DISTANCE_SQUARES] += found.squares;
    }
}

double et_distance(const et_groups *groups, size_t first)
{
    double count = et_grand_total(groups, first + ET_DISTANCE_COUNT);
    double distance = sqrt(et_grand_total(groups, first + ET_DISTANCE_SQUARES) / count);
    /* Noise needs many scores to measure, but two models do not match even a few by chance. */
    return count >= (et_are_identical(distance) ? LEAST_IDENTICAL : LEAST_COINCIDING) ? distance : INFINITY;
}

/* Whether both dumps name their models, and the user gave one of the names. Runs with different seeds
 * are different models under any name, so their names are not used. */
static bool are_named(const et_dump *a, const et_dump *b)
{
    if (*a->metadata.seed && *b->metadata.seed && strcmp(a->metadata.seed, b->metadata.seed) != 0)
        return false;
    return (*a->keys.metadata.model || *b->keys.metadata.model) && *a->metadata.model && *b->metadata.model;
}

bool et_is_one_model(const et_dump *a, const et_dump *b, double distance)
{
    if (isinf(distance))
        return are_named(a, b) && strcmp(a->metadata.model, b->metadata.model) == 0;
    return et_are_identical(distance);
}

bool et_are_identical(double distance)
{
    return distance < SAME_RMS;
}

bool et_may_be_one_model(double distance)
{
    return distance < NEAR_RMS || isinf(distance);
}

bool et_is_near(double distance, double to_other)
{
    return distance < NEAR_RMS && 3 * distance < to_other;
}

bool et_names_side(const char *model, size_t side)
{
    return strcasecmp(model, side ? "candidate" : "baseline") == 0;
}

typedef struct grouping {
    et_models models;
    size_t *model_of; /* for each run, the first run of its model */
    size_t *numbers;  /* what the models' lists point into */
} grouping;

/* Each run has a distance to every earlier one. */
static size_t column_of(size_t earlier, size_t later)
{
    return (later * (later - 1) / 2 + earlier) * ET_DISTANCE_SUMS;
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    size_t count = ((const et_accumulator *)user)->run_count;
    double *sums = et_frame_sums(work, frame, 0, column_of(0, count));
    if (!sums)
        return et_fail_memory(error);
    for (size_t later = 1; later < count; later++)
        for (size_t earlier = 0; earlier < later; earlier++) {
            et_arena before = *work->arena;
            et_pairs pairs;
            if (!et_pair_scores(work->arena, frame->dumps[earlier].largest, frame->dumps[later].all, &pairs))
                return et_fail_memory(error);
            et_add_distance(sums + column_of(earlier, later), pairs);
            et_arena_rewind(work->arena, before);
        }
    return 0;
}

static bool knows_all_distances(const et_accumulator *base)
{
    for (size_t column = 0; column < column_of(0, base->run_count); column += ET_DISTANCE_SUMS)
        if (isinf(et_distance(&base->groups, column)))
            return false;
    return true;
}

static double distance_between(const et_accumulator *base, size_t a, size_t b)
{
    return et_distance(&base->groups, column_of(ET_MIN(a, b), ET_MAX(a, b)));
}

/* Whether a third run was scored in the same way as this one, and is nearer to the other. */
static bool has_nearer_twin(const et_accumulator *base, size_t run, size_t other)
{
    et_run_protocol protocol = et_protocol_of(&base->runs[run]);
    for (size_t twin = 0; twin < base->run_count; twin++)
        if (twin != run && twin != other &&
            et_is_same_protocol(et_protocol_of(&base->runs[twin]), protocol) &&
            distance_between(base, twin, other) < distance_between(base, run, other))
            return true;
    return false;
}

static bool is_named_apart(const et_dump *a, const et_dump *b)
{
    return are_named(a, b) && strcmp(a->metadata.model, b->metadata.model) != 0;
}

/* Whether two runs are surely of one model: they have its name, and the same losses where they coincide. */
static bool share_name_and_scores(const et_accumulator *base, size_t run, size_t other)
{
    return run == other ||
           (strcmp(base->runs[run].dump->metadata.model, base->runs[other].dump->metadata.model) == 0 &&
            et_are_identical(distance_between(base, run, other)));
}

/* Whether two runs' models have different names, and were both scored in some one way. Nobody does that to
 * one model, so these are two that may agree only so far, as dynamic scaling does with its original. */
static bool are_rivals(const et_accumulator *base, size_t run, size_t other)
{
    const char *name = base->runs[run].dump->metadata.model,
               *other_name = base->runs[other].dump->metadata.model;
    if (!*name || !*other_name || strcmp(name, other_name) == 0 || et_is_role(name) || et_is_role(other_name))
        return false;
    for (size_t a = 0; a < base->run_count; a++)
        for (size_t b = 0; b < base->run_count && share_name_and_scores(base, a, run); b++)
            if (share_name_and_scores(base, b, other) &&
                et_is_same_protocol(et_protocol_of(&base->runs[a]), et_protocol_of(&base->runs[b])))
                return true;
    return false;
}

/* Rounding would keep one of them from matching a third run, so they differ at contexts that it lacks. */
static bool part_beyond_third(const et_accumulator *base, size_t run, size_t other)
{
    double distance = distance_between(base, run, other);
    for (size_t third = 0; third < base->run_count && isfinite(distance) && distance > PARTING_RMS; third++)
        if (third != run && third != other && et_are_identical(distance_between(base, third, run)) &&
            et_are_identical(distance_between(base, third, other)))
            return true;
    return false;
}

static bool may_join(const et_accumulator *base, const size_t *model_of, size_t run, size_t model)
{
    for (size_t i = 0; i < run; i++)
        if (model_of[i] == model && (part_beyond_third(base, run, i) || are_rivals(base, run, i)))
            return false;
    return true;
}

static size_t find_model(const et_accumulator *base, const size_t *model_of, size_t run)
{
    const et_run *runs = base->runs;
    size_t nearest = run;
    double least = INFINITY, to_other = INFINITY;
    for (size_t i = 0; i < run; i++) {
        double distance = et_distance(&base->groups, column_of(i, run));
        if (et_is_one_model(runs[i].dump, runs[run].dump, distance) &&
            may_join(base, model_of, run, model_of[i]))
            return model_of[i];
        if (distance < least && !is_named_apart(runs[i].dump, runs[run].dump)) {
            least = distance;
            nearest = model_of[i];
        }
    }
    for (size_t i = 0; i < run; i++) {
        if (model_of[i] == nearest &&
            et_is_same_protocol(et_protocol_of(&runs[i]), et_protocol_of(&runs[run])))
            return run; /* a quantised copy or another checkpoint */
        if (model_of[i] != nearest && !is_named_apart(runs[i].dump, runs[run].dump))
            to_other = fmin(to_other, et_distance(&base->groups, column_of(i, run)));
    }
    if (!et_is_near(least, to_other) || !may_join(base, model_of, run, nearest))
        return run;
    return has_nearer_twin(base, run, nearest) || has_nearer_twin(base, nearest, run) ? run : nearest;
}

static void list_models(grouping *self)
{
    const et_accumulator *base = &self->models.base;
    size_t *next = self->numbers;
    for (size_t first = 0; first < base->run_count; first++) {
        size_t count = 0;
        for (size_t run = first; run < base->run_count; run++)
            if (self->model_of[run] == first)
                next[count++] = base->runs[run].number;
        if (count)
            self->models.dumps[self->models.count++] = (et_dump_list){next, count};
        next += count;
    }
}

static bool keep_distances(et_models *models)
{
    size_t count = models->base.run_count;
    double *distances = models->distances = calloc(count * count, sizeof *distances);
    for (size_t later = 1; distances && later < count; later++)
        for (size_t earlier = 0; earlier < later; earlier++)
            distances[earlier * count + later] = distances[later * count + earlier] =
                distance_between(&models->base, earlier, later);
    return distances;
}

static et_next_step finish(void *user, et_error *error)
{
    grouping *self = user;
    const et_accumulator *base = &self->models.base;
    if (!base->is_whole && !knows_all_distances(base))
        return ET_GO_ON;
    self->model_of = calloc(base->run_count, sizeof *self->model_of);
    self->numbers = calloc(base->run_count, sizeof *self->numbers);
    self->models.dumps = calloc(base->run_count, sizeof *self->models.dumps);
    if (!self->model_of || !self->numbers || !self->models.dumps || !keep_distances(&self->models))
        return et_fail_memory(error);
    for (size_t run = 1; run < base->run_count; run++)
        self->model_of[run] = find_model(base, self->model_of, run);
    list_models(self);
    return ET_SEEN_ENOUGH;
}

static void release(void *user)
{
    grouping *self = user;
    free(self->model_of);
    free(self->numbers);
    free(self->models.dumps);
    free(self->models.distances);
}

double et_distance_of(const et_models *models, size_t dump, size_t other)
{
    const et_run *runs = models->base.runs;
    size_t count = models->base.run_count;
    size_t row = (size_t)(et_find_run(runs, count, dump) - runs);
    return models->distances[row * count + (size_t)(et_find_run(runs, count, other) - runs)];
}

const et_models *et_add_models(et_scan *scan, et_dump_list dumps, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(grouping),
                                             .needs_no_groups = true,
                                             .guesses = true,
                                             .add = add,
                                             .finish = finish,
                                             .release = release};
    const et_models *models = et_scan_find(scan, &type, dumps);
    return models ? models : et_scan_add(scan, &type, dumps, error);
}
