/* One pass finds the evaluator's spans. Each run then takes two: one for the length of its documents, and one
 * for its losses inside the spans. A token's place in bytes depends on all before it, so merge does the work.
 */
#include "analysis/tokens/key_spans.h"

#include "analysis/common/same_text.h"
#include "base/index.h"

#include <stdlib.h>

/* A tool that adds no BOS leaves a document's first token unscored, so offsets line up at its end. */
enum { FIRST_TOKEN_BYTES = 32, MOST_SPANS = 1 << 23 };

typedef struct document {
    size_t first_span, end_span;
    int64_t evaluator_bytes, run_bytes; /* the second is of the run that is being scored */
} document;

typedef struct token {
    double value; /* the evaluator's mark, or a run's loss */
    uint32_t bytes;
} token;

typedef ET_VECTOR(token) token_list;

/* Where a pass has come to. */
typedef struct cursor {
    uint32_t document; /* ET_NO_INDEX at first */
    int64_t offset, next_pos;
    size_t span; /* the first that does not end before offset */
} cursor;

typedef struct span_finding {
    et_longppl found;
    et_index index; /* of the documents, by key */
    ET_VECTOR(document) documents;
    ET_VECTOR(struct span { int64_t start, end; }) spans;
    cursor at;
} span_finding;

typedef struct span_scoring {
    et_accumulator base;
    span_finding *evaluator;
    size_t run;
    cursor at;
} span_scoring;

/* Walking through the tokens, which both accumulators do. */

static void release_tokens(void *tokens)
{
    free(((token_list *)tokens)->at);
}

/* Appends the frame's tokens, with the bytes that any of its runs gives them. Their values are the marks if
 * there are any, and else the losses. */
static bool append_tokens(token_list *list, const et_frame *frame, size_t run_count, const uint8_t *marks)
{
    if (!et_reserve(list, list->count + frame->length))
        return false;
    token *tokens = list->at + list->count;
    list->count += frame->length;
    for (size_t i = 0; i < frame->length; i++)
        tokens[i] = (token){0, ET_MISSING};
    for (size_t run = 0; run < run_count; run++) {
        et_segments scores = frame->dumps[run].selected;
        for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++) {
            size_t first = (size_t)(segment->pos - frame->pos);
            const uint32_t *bytes = et_segment_column(segment, ET_FIELD_BYTES);
            for (uint32_t i = 0; bytes && i < segment->count; i++)
                tokens[first + i] = (token){marks ? marks[first + i] : et_losses(segment)[i], bytes[i]};
        }
    }
    return true;
}

static int refuse_document(const et_accumulator *base, const et_frame *frame, et_error *error)
{
    char name[64];
    et_place(error, "document %s", et_frame_doc_name(frame, name, sizeof name));
    et_remedy(error, "across tokenizers, score every token of the same text, with bytes, in each dump");
    return et_in_file(error, base->runs[0].dump->path);
}

/* Moves the cursor to the frame's document. One that is new has no spans yet. NULL when memory is short. */
static document *enter_document(span_finding *all, cursor *at, const et_frame *frame)
{
    uint32_t place = et_index_add(&all->index, frame->doc_key);
    document fresh = {.first_span = all->spans.count, .end_span = all->spans.count};
    if (place == ET_NO_INDEX || (place == all->documents.count && !et_push(&all->documents, fresh)))
        return NULL;
    if (place != at->document)
        *at = (cursor){.document = place, .span = all->documents.at[place].first_span};
    return &all->documents.at[place];
}

/* Refuses a gap after a document's first token with bytes, since the offsets beyond it would be unknown. */
static int check_gaps(const et_accumulator *base, cursor *at, const et_frame *frame, const token *tokens,
                      et_error *error)
{
    for (uint32_t i = 0; i < frame->length; i++) {
        if (tokens[i].bytes == ET_MISSING)
            continue;
        if (at->next_pos && at->next_pos != frame->pos + i) {
            et_fail(error, "the token at position %lld has no score or no bytes", (long long)at->next_pos);
            return refuse_document(base, frame, error);
        }
        at->next_pos = frame->pos + i + 1;
    }
    return 0;
}

/* Finding the evaluator's spans. */

static int plan_finding(void *user, et_error *error)
{
    (void)error;
    span_finding *self = user;
    et_index_free(&self->index);
    self->documents.count = self->spans.count = 0;
    self->found.counts = (et_key_counts){0};
    self->at.document = ET_NO_INDEX;
    return 0;
}

static int add_marks(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const et_longppl *self = user;
    const uint8_t *marks = et_mark_keys(self->options.rule, work->arena, frame, 0);
    return marks && append_tokens(work->partial, frame, 2, marks) ? 0 : et_fail_memory(error);
}

static int add_key(span_finding *self, document *open, uint32_t bytes, et_error *error)
{
    int64_t offset = self->at.offset;
    if (open->end_span == open->first_span || self->spans.at[open->end_span - 1].end != offset) {
        if (self->spans.count == MOST_SPANS) {
            et_fail(error, "the evaluator finds more than %d spans of key tokens", MOST_SPANS);
            return et_remedy(error, "use less text, or an evaluator with the run's tokenizer");
        }
        if (!et_push(&self->spans, (struct span){offset, offset}))
            return et_fail_memory(error);
        open->end_span++;
    }
    self->spans.at[open->end_span - 1].end += bytes;
    self->found.counts.keys++;
    return 0;
}

static int find_spans(span_finding *self, const et_frame *frame, const token *tokens, et_error *error)
{
    document *open = enter_document(self, &self->at, frame);
    if (!open)
        return et_fail_memory(error);
    for (const token *next = tokens; next < tokens + frame->length; next++) {
        if (next->bytes == ET_MISSING)
            continue;
        self->found.counts.eligible += next->value != ET_INELIGIBLE;
        if (next->value == ET_KEY && add_key(self, open, next->bytes, error))
            return -1;
        self->at.offset += next->bytes;
    }
    open->evaluator_bytes = self->at.offset;
    return check_gaps(&self->found.base, &self->at, frame, tokens, error);
}

static et_next_step merge_marks(void *self, et_work *work, et_error *error)
{
    token_list *list = work->partial;
    const token *tokens = list->at;
    for (size_t i = 0; i < work->frame_count; tokens += work->frames[i++].length)
        if (find_spans(self, &work->frames[i], tokens, error))
            return ET_REFUSE;
    list->count = 0;
    return ET_GO_ON;
}

static et_next_step finish_finding(void *user, et_error *error)
{
    const et_longppl *self = user;
    return et_require_eligible(self->counts, self->base.runs, error) ? ET_REFUSE : ET_GO_ON;
}

static void release_finding(void *user)
{
    span_finding *self = user;
    et_index_free(&self->index);
    free(self->documents.at);
    free(self->spans.at);
}

/* Scoring a run on those spans. */

static bool knows_lengths(const span_scoring *self)
{
    return self->base.attempts > 0;
}

static int plan_scoring(void *self, et_error *error)
{
    (void)error;
    ((span_scoring *)self)->at.document = ET_NO_INDEX;
    return 0;
}

static int add_losses(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    (void)self;
    return append_tokens(work->partial, frame, 1, NULL) ? 0 : et_fail_memory(error);
}

/* Whether the evaluator's bytes from start to end lie in one span. No later call may ask of earlier ones. */
static bool is_in_span(span_scoring *self, const document *open, int64_t start, int64_t end)
{
    const struct span *spans = self->evaluator->spans.at;
    while (self->at.span < open->end_span && spans[self->at.span].end < end)
        self->at.span++;
    return self->at.span < open->end_span && spans[self->at.span].start <= start;
}

static int score_frame(span_scoring *self, et_work *work, const et_frame *frame, const token *tokens,
                       et_error *error)
{
    document *open = enter_document(self->evaluator, &self->at, frame);
    double *sums = et_frame_sums(work, frame, 0, ET_KEY_SUMS);
    if (!open || !sums)
        return et_fail_memory(error);
    int64_t lead = open->evaluator_bytes - open->run_bytes;
    if (knows_lengths(self) && open->evaluator_bytes && llabs(lead) > FIRST_TOKEN_BYTES) {
        et_fail(
            error,
            "its tokens are not the evaluator's, and it has %lld bytes of text where the evaluator has %lld",
            (long long)open->run_bytes, (long long)open->evaluator_bytes);
        return refuse_document(&self->base, frame, error);
    }
    for (const token *next = tokens; next < tokens + frame->length; next++) {
        if (next->bytes == ET_MISSING)
            continue;
        int64_t start = lead + self->at.offset;
        if (knows_lengths(self) && is_in_span(self, open, start, start + next->bytes))
            et_add_key(sums, next->value);
        self->at.offset += next->bytes;
    }
    if (!knows_lengths(self))
        open->run_bytes = self->at.offset;
    return check_gaps(&self->base, &self->at, frame, tokens, error);
}

static et_next_step merge_losses(void *self, et_work *work, et_error *error)
{
    token_list *list = work->partial;
    const token *tokens = list->at;
    for (size_t i = 0; i < work->frame_count; tokens += work->frames[i++].length)
        if (score_frame(self, work, &work->frames[i], tokens, error))
            return ET_REFUSE;
    list->count = 0;
    return ET_GO_ON;
}

static et_next_step finish_scoring(void *user, et_error *error)
{
    (void)error;
    span_scoring *self = user;
    if (!knows_lengths(self))
        return ET_PLAN_AGAIN;
    et_longppl *found = &self->evaluator->found;
    const et_groups *groups = &self->base.groups;
    found->runs[self->run] = (et_key_loss){.source = &self->base,
                                           .keys = et_total(groups, ET_CELL_COUNT),
                                           .loss = et_mean_of_keys(groups, 0, found->options.confidence)};
    return ET_GO_ON;
}

static int score_run(span_finding *evaluator, size_t run, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(span_scoring),
                                             .partial_size = sizeof(token_list),
                                             .plan = plan_scoring,
                                             .add = add_losses,
                                             .merge = merge_losses,
                                             .finish = finish_scoring,
                                             .release_partial = release_tokens};
    const et_longppl *found = &evaluator->found;
    span_scoring *self = et_scan_add(found->base.scan, &type, ET_ONE_DUMP(found->options.runs[run]), error);
    if (!self)
        return -1;
    self->base.runs[0].wants = ET_FIELD_BIT(ET_FIELD_BYTES);
    self->evaluator = evaluator;
    self->run = run;
    return et_scan_wait_for(&self->base, &found->base, error) || et_scan_await(&self->base, error) ? -1 : 0;
}

const et_longppl *et_find_longppl_by_bytes(et_scan *scan, const et_longppl_options *options, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(span_finding),
                                             .partial_size = sizeof(token_list),
                                             .needs_no_groups = true,
                                             .plan = plan_finding,
                                             .add = add_marks,
                                             .merge = merge_marks,
                                             .finish = finish_finding,
                                             .release_partial = release_tokens,
                                             .release = release_finding};
    span_finding *self = et_scan_add(scan, &type, (et_dump_list){options->evaluator, 2}, error);
    if (!self)
        return NULL;
    et_longppl *found = &self->found;
    found->options = *options;
    found->is_by_bytes = true;
    found->gain = ET_NO_ESTIMATE;
    found->base.runs[0].wants = found->base.runs[1].wants = ET_FIELD_BIT(ET_FIELD_BYTES);
    if (et_require_same_text(&found->base, error))
        return NULL;
    for (size_t run = 0; run < options->run_count; run++)
        if (score_run(self, run, error))
            return NULL;
    return found;
}
