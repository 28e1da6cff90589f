#include "analysis/tokens/excerpter.h"

#include "analysis/tokens/picker.h"
#include "analysis/tokens/sums.h"
#include "base/assert.h"

#include <stdlib.h>

typedef struct excerpter {
    et_excerpts excerpts;
    et_picker *picker;
    et_index hashes; /* of the texts in own_spellings */
    et_output scratch;
} excerpter;

/* Each has an item for every token of the frames. */
typedef struct frame_tokens {
    ET_VECTOR(et_two_scores) scores;
    et_codes ids;
    ET_VECTOR(const char *) texts; /* empty unless the text is in a column */
} frame_tokens;

static void forget(void *user)
{
    excerpter *self = user;
    free(self->excerpts.best.at);
    free(self->excerpts.worst.at);
    et_spellings_free(&self->excerpts.own_spellings);
    free(self->picker);
    et_index_free(&self->hashes);
    free(self->scratch.bytes.at);
}

static int plan(void *user, et_error *error)
{
    excerpter *self = user;
    et_excerpts *excerpts = &self->excerpts;
    forget(self);
    excerpts->best = (et_excerpt_ranking){.at = calloc(excerpts->most, sizeof(et_excerpt))};
    excerpts->worst = (et_excerpt_ranking){.at = calloc(excerpts->most, sizeof(et_excerpt))};
    self->picker = et_new_picker(excerpts);
    self->hashes = (et_index){0};
    self->scratch = (et_output){0};
    return excerpts->best.at && excerpts->worst.at && self->picker ? 0 : et_fail_memory(error);
}

/* Fills in those of the frame's tokens whose gain is known. */
static bool find_scores(const et_gains *gains, et_arena *arena, const et_frame *frame, et_two_scores *scores)
{
    et_pairs pairs;
    et_nearest near;
    if (!et_pair_tokens(arena, frame->dumps[0].selected, frame->dumps[1].selected, &pairs) ||
        !et_find_horizon_losses(gains, arena, frame, &near))
        return false;
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        et_segment far = et_segment_within(&pair->b, gains->plan.horizon + 1, ET_MOST_CONTEXT);
        for (uint32_t i = 0; i < far.count; i++) {
            int64_t at = far.pos - frame->pos + i;
            if (near.contexts[at] > 0)
                scores[at] = (et_two_scores){.horizon_loss = near.losses[at],
                                             .loss = et_losses(&far)[i],
                                             .horizon_context = (uint32_t)near.contexts[at],
                                             .context = far.context + i * far.step};
        }
    }
    return true;
}

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_gains *gains = ((const et_excerpts *)user)->gains;
    const et_token_text *text = &gains->text;
    frame_tokens *own = work->partial;
    size_t first = own->scores.count, end = first + frame->length;
    if (!et_extend(&own->scores, end) || !find_scores(gains, work->arena, frame, own->scores.at + first))
        return et_fail_memory(error);
    /* A run without tokens gives ET_MISSING throughout. */
    if (!et_append_codes(&own->ids, frame, text->run < gains->base.run_count ? text->run : 1))
        return et_fail_memory(error);
    if (text->speller.source == ET_UNSPELLED || text->speller.source == ET_SPELLED_BY_TABLE)
        return 0;
    if (!et_extend(&own->texts, end))
        return et_fail_memory(error);
    et_spell_frame(text, frame, own->texts.at + first);
    return 0;
}

/* Gives each different text an id. The tokens' codes would not do, as two texts may share one. */
static int number_text(excerpter *self, const char *text, uint32_t *id, et_error *error)
{
    size_t known = self->hashes.keys.count;
    *id = et_index_add(&self->hashes, et_hash_text(text, strlen(text)));
    if (*id < known)
        return 0;
    const char *bytes = et_token_bytes(self->excerpts.gains->text.notation, text, &self->scratch);
    if (*id == ET_NO_INDEX || self->scratch.failed)
        return et_fail_memory(error);
    return et_add_spelling(&self->excerpts.own_spellings, *id, (et_span){bytes, strlen(bytes)}, error);
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    excerpter *self = user;
    frame_tokens *own = work->partial;
    for (size_t i = 0; i < own->texts.count; i++) {
        own->ids.at[i] = ET_MISSING;
        if (own->texts.at[i] && number_text(self, own->texts.at[i], &own->ids.at[i], error))
            return ET_REFUSE;
    }
    for (size_t i = 0, first = 0; i < work->frame_count; first += work->frames[i++].length)
        et_pick_in_frame(self->picker, &work->frames[i], own->ids.at + first, own->scores.at + first);
    own->scores.count = own->ids.count = own->texts.count = 0;
    return ET_GO_ON;
}

/* The gains finish first. If they must go again, the plan that was followed here was wrong too. */
static et_next_step finish(void *user, et_error *error)
{
    excerpter *self = user;
    const et_accumulator *gains = &self->excerpts.gains->base;
    if (gains->stage != ET_DONE)
        return et_scan_wait_for(&self->excerpts.base, gains, error) ? ET_REFUSE : ET_PLAN_AGAIN;
    et_end_picked_document(self->picker);
    return ET_GO_ON;
}

static void release_tokens(void *partial)
{
    frame_tokens *own = partial;
    free(own->scores.at);
    free(own->ids.at);
    free((void *)own->texts.at);
}

const et_excerpts *et_add_excerpts(const et_gains *gains, size_t most, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(excerpter),
                                             .partial_size = sizeof(frame_tokens),
                                             .needs_no_groups = true,
                                             .plan = plan,
                                             .add = add,
                                             .merge = merge,
                                             .finish = finish,
                                             .release_partial = release_tokens,
                                             .release = forget};
    ET_ASSERT(most && most <= ET_MOST_EXCERPTS);
    et_excerpts *excerpts = et_scan_add_beside(&gains->base, &type, error);
    if (!excerpts)
        return NULL;
    excerpts->gains = gains;
    excerpts->most = most;
    if (gains->text.run < gains->base.run_count)
        excerpts->base.runs[gains->text.run].wants = et_speller_wants(&gains->text.speller);
    ((et_gains *)gains)->excerpts = excerpts; /* the scan owns both */
    return excerpts;
}
