/* The pass behind reach, and what it shows of any dump: the in-context score and the break point. */
#include "analysis/reach/reach.h"

#include "api/options.h"
#include "base/kernels.h"
#include "base/text.h"
#include "stats/matched.h"

#include <stdlib.h>

enum { MOST_PASSES = 3 };

/* Olsson et al.'s two positions. */
enum { EARLY_CONTEXT = 50, LATE_CONTEXT = 500 };

/* Cells of loss that are compared within documents. The last are by the level of context less the training
 * length, so that they are finest where a model is likeliest to break. */
enum { EARLY, LATE, NEAR_EARLY, NEAR_LATE, TRAINED, BEYOND, CELLS = BEYOND + ET_LEVELS };

/* The columns of the sums, after those of the levels. */
enum {
    ALL_SCORES = ET_LEVELS * ET_LEVEL_SUMS,
    TRAINED_SQUARES,
    TRAINED_LATER, /* scores at the training length that are not in a first window */
    FIRST_CELL,
    FIRST_PAIRED = FIRST_CELL + CELLS * ET_CELL,
    FIRST_FIXED = FIRST_PAIRED + ET_LEVELS * ET_CELL
};

/* The least rise that counts, by basis. Different tokens differ by where they lie in a document. */
static const double least_rise[] = {[ET_SAME_TOKENS] = ET_ONE_PERCENT,
                                    [ET_SAME_DOCUMENTS] = 0.1,
                                    [ET_DOCUMENT_STARTS] = 0.25,
                                    [ET_FEW_DOCUMENTS] = 0.5};

/* With too few groups for a jackknife, the error of independent tokens is multiplied by this, the most that
 * clustering adds in Miller's examples (arXiv 2411.00640). */
#define CLUSTERING 3.0
/* Tokens that are scored at the training length too stand for a range if they are this much of it. */
#define LEAST_PAIRED_SHARE (1.0 / 16)

typedef struct survey {
    et_reached *found;
    et_census census;
    /* The open document's cells. */
    uint64_t doc_key;
    size_t cell_count;
    double cells[CELLS * ET_CELL];
    /* For each hash of a document, a row of its cells matched with their references. Above ET_MOST_GROUPS
     * documents a jackknife group mixes several, and could not be matched afterwards. */
    et_doubles matched[ET_MOST_GROUPS];
} survey;

typedef struct block {
    et_census census;
    ET_VECTOR(size_t) cell_counts; /* of each frame */
    et_doubles cells;
} block;

static void release_block(void *state)
{
    block *own = state;
    et_census_free(&own->census);
    free(own->cell_counts.at);
    free(own->cells.at);
}

static void reset(void *user)
{
    survey *self = user;
    for (size_t i = 0; i < ET_MOST_GROUPS; i++)
        free(self->matched[i].at);
    et_census_free(&self->census);
    *self = (survey){.found = self->found};
}

static size_t reference_of(size_t cell)
{
    return cell < TRAINED ? cell & ~(size_t)1 : TRAINED;
}

static void add_to_levels(const et_segment *segment, double *sums)
{
    const double *losses = et_losses(segment);
    int64_t context = segment->context, left = segment->count;
    for (size_t level = et_level_of(context); left; level++) {
        int64_t count = segment->step ? ET_MIN(left, et_level_last(level) - context + 1) : left;
        double n = (double)count, mean = (double)context + (n - 1) / 2 * segment->step;
        double *to = sums + level * ET_LEVEL_SUMS;
        to[ET_LEVEL_SCORES] += n;
        to[ET_LEVEL_LOSS] += et_sum(losses, (size_t)count);
        to[ET_LEVEL_CONTEXT] += n * mean;
        to[ET_LEVEL_SQUARES] += n * (mean * mean + (n * n - 1) / 12 * segment->step);
        losses += count;
        context += count;
        left -= count;
    }
}

static et_segment add_range(const et_segment *segment, int64_t least, int64_t most, double *cell)
{
    et_segment part = et_segment_within(segment, least, most);
    cell[ET_CELL_SUM] += part.count ? et_sum(et_losses(&part), part.count) : 0;
    cell[ET_CELL_COUNT] += part.count;
    return part;
}

/* A frame's sums in the making. */
typedef struct tally {
    int64_t pos, trained, shift;
    double levels[ALL_SCORES], scores, squares, later;
    double *cells, *paired;
    et_nearest at_trained; /* with contexts of 1 or 0; NULL if no token is scored twice */
} tally;

static void add_beyond(tally *sums, const et_segment *segment)
{
    int64_t trained = sums->trained, last = et_last_context(segment);
    for (size_t level = et_level_of(ET_MAX(segment->context - trained, 1));
         trained + et_level_first(level) <= last; level++) {
        et_segment part = add_range(segment, trained + et_level_first(level), trained + et_level_last(level),
                                    sums->cells + (BEYOND + level) * ET_CELL);
        if (!sums->at_trained.losses || !part.count)
            continue;
        const double *is_held = sums->at_trained.contexts + (part.pos - sums->pos);
        double *paired = sums->paired + level * ET_CELL;
        paired[ET_CELL_SUM] += et_dot(is_held, et_losses(&part), part.count) -
                               et_sum(sums->at_trained.losses + (part.pos - sums->pos), part.count);
        paired[ET_CELL_COUNT] += et_sum(is_held, part.count);
    }
}

static void add_segment(tally *sums, const et_segment *segment)
{
    static const int64_t ranges[TRAINED][2] = {[EARLY] = {EARLY_CONTEXT, EARLY_CONTEXT},
                                               [LATE] = {LATE_CONTEXT, LATE_CONTEXT},
                                               [NEAR_EARLY] = {EARLY_CONTEXT * 7 / 8 + 1, EARLY_CONTEXT},
                                               [NEAR_LATE] = {LATE_CONTEXT * 7 / 8 + 1, LATE_CONTEXT}};
    sums->scores += segment->count;
    add_to_levels(segment, sums->levels);
    for (size_t cell = 0; cell < TRAINED; cell++)
        add_range(segment, ranges[cell][0], ranges[cell][1], sums->cells + cell * ET_CELL);
    if (!sums->trained)
        return;
    et_segment part =
        add_range(segment, sums->trained * 3 / 4 + 1, sums->trained, sums->cells + (size_t)TRAINED * ET_CELL);
    sums->squares += part.count ? et_dot(et_losses(&part), et_losses(&part), part.count) : 0;
    sums->later += part.pos - sums->shift > part.context ? part.count : 0;
    add_beyond(sums, segment);
}

static bool find_at_trained(const et_paired *paired, const et_frame *frame, et_arena *arena, tally *sums)
{
    if (!et_nearest_make(arena, frame, 0, &sums->at_trained))
        return false;
    et_add_usable(sums->at_trained, paired, frame, et_least_stand_in(sums->trained), sums->trained);
    for (double *held = sums->at_trained.contexts, *end = held + frame->length; held < end; held++)
        *held = *held > 0 ? 1 : 0;
    return true;
}

static bool add_columns(et_work *work, const et_frame *frame, size_t first, const double *values,
                        size_t count)
{
    double *sums = et_frame_sums(work, frame, first, count);
    if (sums)
        et_add_into(sums, values, count);
    return sums;
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_reached *found = ((const survey *)user)->found;
    const et_paired *paired = &found->paired;
    block *own = work->partial;
    int64_t largest = 1, trained = found->train_length;
    for (size_t dump = 0; dump < paired->count; dump++) {
        et_segments scores = et_usable_scores(paired, frame, dump);
        for (size_t i = 0; i < scores.count; i++)
            largest = ET_MAX(largest, et_last_context(&scores.at[i]));
    }
    bool has_repeats = paired->count > 1 || et_count_scores(et_usable_scores(paired, frame, 0)) >
                                                et_count_scores(frame->dumps[0].largest);
    size_t beyond = trained && largest > trained ? et_level_of(largest - trained) + 1 : 0;
    size_t width = (BEYOND + beyond) * ET_CELL, used = own->cells.count;
    double paired_cells[ET_LEVELS * ET_CELL] = {0};
    tally sums = {.pos = frame->pos, .trained = trained, .paired = paired_cells};
    if (!et_extend(&own->cells, used + width) || !et_push(&own->cell_counts, BEYOND + beyond) ||
        (has_repeats && !et_fixed_add(found, &own->census, work, frame, FIRST_FIXED)) ||
        (has_repeats && beyond && !find_at_trained(paired, frame, work->arena, &sums)))
        return et_fail_memory(error);
    sums.cells = own->cells.at + used;
    for (size_t dump = 0; dump < paired->count; dump++) {
        et_segments scores = et_usable_scores(paired, frame, dump);
        sums.shift = frame->dumps[dump].shift;
        for (size_t i = 0; i < scores.count; i++)
            add_segment(&sums, &scores.at[i]);
    }
    bool has_memory =
        add_columns(work, frame, 0, sums.levels, (et_level_of(largest) + 1) * ET_LEVEL_SUMS) &&
        add_columns(work, frame, ALL_SCORES, (double[]){sums.scores, sums.squares, sums.later}, 3) &&
        add_columns(work, frame, FIRST_CELL, sums.cells, width) &&
        (!sums.at_trained.losses || add_columns(work, frame, FIRST_PAIRED, paired_cells, beyond * ET_CELL));
    return has_memory ? 0 : et_fail_memory(error);
}

static bool end_document(survey *self)
{
    et_doubles *row = &self->matched[et_hashed_group(self->doc_key)];
    if (!et_extend(row, self->cell_count * ET_CELL))
        return false;
    for (size_t cell = 0; cell < self->cell_count; cell++)
        et_add_matched(row->at + cell * ET_CELL, self->cells + cell * ET_CELL,
                       self->cells + reference_of(cell) * ET_CELL);
    et_fill(self->cells, 0, self->cell_count * ET_CELL);
    self->cell_count = 0;
    return true;
}

static int fold(void *user, et_work *work, et_error *error)
{
    survey *self = user;
    block *own = work->partial;
    const double *cells = own->cells.at;
    for (size_t i = 0; i < work->frame_count; i++) {
        if (work->frames[i].doc_key != self->doc_key && !end_document(self))
            return et_fail_memory(error);
        size_t count = own->cell_counts.at[i];
        self->doc_key = work->frames[i].doc_key;
        self->cell_count = ET_MAX(self->cell_count, count);
        et_add_into(self->cells, cells, count * ET_CELL);
        cells += count * ET_CELL;
    }
    own->cell_counts.count = own->cells.count = 0;
    return et_census_merge(&self->census, &own->census) ? 0 : et_fail_memory(error);
}

static const et_groups *groups_of(const survey *self)
{
    return &self->found->paired.scan->groups;
}

static double cell_total(const survey *self, size_t cell, size_t which)
{
    return et_total(groups_of(self), FIRST_CELL + cell * ET_CELL + which);
}

/* Sets *weight to the total of the documents' weights. */
static et_estimate matched_by_document(const survey *self, size_t cell, double confidence, double *weight)
{
    double cells[ET_MOST_GROUPS * ET_CELL] = {0};
    *weight = 0;
    for (size_t i = 0; i < ET_MOST_GROUPS; i++) {
        if (self->matched[i].count > cell * ET_CELL)
            memcpy(cells + i * ET_CELL, self->matched[i].at + cell * ET_CELL, sizeof(double[ET_CELL]));
        *weight += cells[i * ET_CELL + ET_CELL_COUNT];
    }
    return et_from_matched(cells, ET_MOST_GROUPS, ET_CELL, confidence);
}

/* A cell less its reference. Few groups give no interval. */
static et_estimate difference(const survey *self, size_t cell, double confidence, double *weight)
{
    const et_groups *groups = groups_of(self);
    et_estimate by_document = matched_by_document(self, cell, confidence, weight), found = by_document;
    if (groups->documents <= ET_MOST_GROUPS)
        found = et_matched_by_group(groups, FIRST_CELL + cell * ET_CELL,
                                    FIRST_CELL + reference_of(cell) * ET_CELL, confidence);
    return found.groups >= ET_LEAST_DOCUMENTS ? found : (et_estimate){by_document.value, NAN, NAN, NAN, 0};
}

static void measure_rise(const survey *self, size_t level, double confidence, et_rise *rise)
{
    size_t paired = FIRST_PAIRED + level * ET_CELL;
    rise->basis = ET_SAME_TOKENS;
    rise->nats = et_ratio(groups_of(self), paired + ET_CELL_SUM, paired + ET_CELL_COUNT, confidence);
    double shared = et_total(groups_of(self), paired + ET_CELL_COUNT), weight = 0;
    if (rise->nats.groups >= ET_LEAST_DOCUMENTS && shared >= LEAST_PAIRED_SHARE * rise->scores) {
        rise->scores = shared;
        return;
    }
    double count = cell_total(self, TRAINED, ET_CELL_COUNT), sum = cell_total(self, TRAINED, ET_CELL_SUM);
    rise->basis =
        2 * et_total(groups_of(self), TRAINED_LATER) >= count ? ET_SAME_DOCUMENTS : ET_DOCUMENT_STARTS;
    rise->nats = difference(self, BEYOND + level, confidence, &weight);
    if (rise->nats.groups)
        return;
    double variance = fmax(0, et_total(groups_of(self), TRAINED_SQUARES) - sum * sum / count) / (count - 1);
    rise->basis = ET_FEW_DOCUMENTS;
    rise->nats.se = CLUSTERING * sqrt(variance / weight);
    rise->nats.groups = (size_t)count;
    rise->nats = et_with_interval(rise->nats, confidence);
}

static void find_break(const survey *self, double confidence)
{
    et_reached *found = self->found;
    size_t tests = 0;
    for (size_t level = 0; level < ET_LEVELS; level++)
        tests += cell_total(self, BEYOND + level, ET_CELL_COUNT) > 0;
    for (size_t level = 0; level < ET_LEVELS; level++) {
        et_rise *rise = &found->rises[found->rise_count];
        *rise = (et_rise){.from = found->train_length + et_level_first(level),
                          .to = ET_MIN(found->train_length + et_level_last(level), found->largest),
                          .scores = cell_total(self, BEYOND + level, ET_CELL_COUNT)};
        if (rise->scores == 0)
            continue;
        measure_rise(self, level, et_bonferroni(confidence, tests), rise);
        rise->is_worse = rise->nats.low > least_rise[rise->basis];
        found->broken = !found->broken && rise->is_worse ? rise : found->broken;
        found->rise_count += !isnan(rise->nats.low);
    }
}

static bool conclude(survey *self)
{
    et_reached *found = self->found;
    const et_paired *paired = &found->paired;
    double confidence = et_option_confidence(paired->options), weight = 0;
    if (!end_document(self))
        return false;
    for (size_t dump = 0; dump < paired->count; dump++)
        found->largest = ET_MAX(found->largest, paired->scan->last->runs[dump].facts.selected_largest);
    found->in_context = difference(self, LATE, confidence, &weight);
    found->in_context_smoothed = difference(self, NEAR_LATE, confidence, &weight);
    et_fixed_conclude(found, FIRST_FIXED);
    find_break(self, confidence);
    return et_reach_fit(&found->law, groups_of(self), found->broken ? found->train_length : INT64_MAX,
                        confidence);
}

/* A sample suggests the fixed levels, and the pass is repeated only if the whole text chooses others. */
int et_reach_survey(et_reached *found, et_error *error)
{
    survey *self = calloc(1, sizeof *self);
    if (!self)
        return et_fail_memory(error);
    self->found = found;

    et_bridge_pass pass = {.user = self,
                           .is_sample = true,
                           .begin = reset,
                           .reduce = reduce,
                           .fold = fold,
                           .state_size = sizeof(block),
                           .release_state = release_block};
    int status = 0;
    for (int round = 0; round < MOST_PASSES && !status; round++, pass.is_sample = false) {
        status = et_paired_run(&found->paired, &pass, error);
        bool is_whole = found->paired.scan->last->is_whole;
        if (!status && !et_fixed_choose(found, &self->census, !is_whole) && is_whole)
            break;
    }
    if (!status && !conclude(self))
        status = et_fail_memory(error);
    reset(self);
    free(self);
    return status;
}
