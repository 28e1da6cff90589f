/* LongPPL across tokenizers. One pass finds the evaluator's spans of key bytes. Each run then takes two: one
 * for the length of its documents, and one for its losses inside the spans. */
#include "analysis/tokens/longppl.h"

#include "analysis/bridge.h"
#include "api/options.h"
#include "base/index.h"

#include <stdlib.h>

/* A tool that adds no BOS leaves a document's first token unscored, so offsets line up at its end. */
enum { FIRST_TOKEN_BYTES = 32, MOST_SPANS = 1 << 23 };

enum { LOSS, KEYS, SUMS };

typedef enum phase { FINDING_SPANS, MEASURING_LENGTHS, ADDING_LOSSES } phase;

typedef struct document {
    size_t first_span, end_span;
    int64_t bytes[2]; /* of the evaluator and of the run */
} document;

typedef struct token {
    double value; /* the evaluator's mark, or a run's loss */
    uint32_t bytes;
} token;

typedef ET_VECTOR(token) token_list;

typedef struct spanning {
    et_longppl *whole;
    phase phase;
    const et_dump *dump; /* to blame */
    et_index index;      /* of the documents, by key */
    ET_VECTOR(document) documents;
    ET_VECTOR(struct span { int64_t start, end; }) spans;
    et_units units;
    et_sums sums;
    et_tally tally;

    /* Of the open document. */
    uint32_t open;
    int64_t offset, next_pos;
    size_t span;
} spanning;

static void release_tokens(void *state)
{
    free(((token_list *)state)->at);
}

static void begin(void *user)
{
    spanning *self = user;
    if (self->phase == FINDING_SPANS) {
        et_index_free(&self->index);
        self->documents.count = self->spans.count = 0;
        self->whole->eligible = self->whole->keys = 0;
    }
    et_tally_free(&self->tally);
    self->units = (et_units){0};
    self->open = ET_NO_INDEX;
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const spanning *self = user;
    token_list *list = work->partial;
    bool is_evaluator = self->phase == FINDING_SPANS;
    const uint8_t *marks = is_evaluator ? et_mark_keys(self->whole, work->arena, frame, 0) : NULL;
    if ((is_evaluator && !marks) || !et_reserve(list, list->count + frame->length))
        return et_fail_memory(error);
    token *tokens = list->at + list->count;
    list->count += frame->length;
    for (size_t i = 0; i < frame->length; i++)
        tokens[i] = (token){marks ? marks[i] : 0, ET_MISSING};
    for (size_t dump = 0; dump <= is_evaluator; dump++) {
        et_segments scores = frame->dumps[dump].selected;
        for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++) {
            token *own = tokens + (segment->pos - frame->pos);
            const uint32_t *bytes = et_segment_column(segment, ET_FIELD_BYTES);
            for (uint32_t i = 0; bytes && i < segment->count; i++)
                own[i] = (token){marks ? own[i].value : et_losses(segment)[i], bytes[i]};
        }
    }
    return 0;
}

static int refuse_document(const spanning *self, const et_frame *frame, et_error *error)
{
    char name[64];
    et_place(error, "document %s", et_frame_doc_name(frame, name, sizeof name));
    et_remedy(error, "across tokenizers, score every token of the same text, with bytes, in each dump");
    return et_in_file(error, self->dump->path);
}

static int open_document(spanning *self, const et_frame *frame, et_error *error)
{
    uint32_t place = et_index_add(&self->index, frame->doc_key);
    if (place == ET_NO_INDEX || !et_extend(&self->documents, (size_t)place + 1))
        return et_fail_memory(error);
    if (place == self->open)
        return 0;
    document *opened = &self->documents.at[self->open = place];
    if (self->phase == FINDING_SPANS)
        opened->first_span = opened->end_span = self->spans.count;
    self->span = opened->first_span;
    self->next_pos = 0;
    self->offset = self->phase == ADDING_LOSSES ? opened->bytes[0] - opened->bytes[1] : 0;
    if (!opened->bytes[0] || llabs(self->offset) <= FIRST_TOKEN_BYTES)
        return 0;
    et_fail(error,
            "its tokens are not the evaluator's, and it has %lld bytes of text where the evaluator has %lld",
            (long long)opened->bytes[1], (long long)opened->bytes[0]);
    return refuse_document(self, frame, error);
}

static int add_to_spans(spanning *self, token next, et_error *error)
{
    document *open = &self->documents.at[self->open];
    self->whole->eligible += next.value != ET_INELIGIBLE;
    if (next.value != ET_KEY)
        return 0;
    self->whole->keys++;
    if (open->end_span == open->first_span || self->spans.at[open->end_span - 1].end != self->offset) {
        if (self->spans.count == MOST_SPANS) {
            et_fail(error, "the evaluator finds more than %d spans of key tokens", MOST_SPANS);
            return et_remedy(error, "use less text, or an evaluator with the run's tokenizer");
        }
        if (!et_push(&self->spans, (struct span){self->offset, self->offset}))
            return et_fail_memory(error);
        open->end_span++;
    }
    self->spans.at[open->end_span - 1].end += next.bytes;
    return 0;
}

static bool is_in_span(spanning *self, token next)
{
    size_t end = self->documents.at[self->open].end_span;
    while (self->span < end && self->spans.at[self->span].end < self->offset + next.bytes)
        self->span++;
    return self->span < end && self->spans.at[self->span].start <= self->offset;
}

static int walk_frame(spanning *self, const et_frame *frame, const token *tokens, et_error *error)
{
    double *sums = et_sums_at(&self->sums, et_unit_for(&self->units, frame->doc_key, frame->pos), 0, SUMS);
    if (!sums)
        return et_fail_memory(error);
    for (uint32_t i = 0; i < frame->length; i++) {
        if (tokens[i].bytes == ET_MISSING)
            continue;
        if (self->next_pos && self->next_pos != frame->pos + i) {
            et_fail(error, "the token at position %lld has no score or no bytes", (long long)self->next_pos);
            return refuse_document(self, frame, error);
        }
        if (self->phase == FINDING_SPANS && add_to_spans(self, tokens[i], error))
            return -1;
        if (self->phase == ADDING_LOSSES && is_in_span(self, tokens[i])) {
            sums[LOSS] += tokens[i].value;
            sums[KEYS]++;
        }
        self->offset += tokens[i].bytes;
        self->next_pos = frame->pos + i + 1;
    }
    if (self->phase != ADDING_LOSSES)
        self->documents.at[self->open].bytes[self->phase] = self->offset;
    return 0;
}

static int fold(void *user, et_work *work, et_error *error)
{
    spanning *self = user;
    token_list *list = work->partial;
    const token *tokens = list->at;
    for (size_t i = 0; i < work->frame_count; tokens += work->frames[i++].length)
        if (open_document(self, &work->frames[i], error) || walk_frame(self, &work->frames[i], tokens, error))
            return -1;
    list->count = 0;
    return et_tally_add(&self->tally, &self->units, &self->sums) ? 0 : et_fail_memory(error);
}

static et_bridge_pass pass_for(spanning *self, phase next)
{
    self->phase = next;
    return (et_bridge_pass){.user = self,
                            .begin = begin,
                            .reduce = reduce,
                            .fold = fold,
                            .state_size = sizeof(token_list),
                            .release_state = release_tokens};
}

static int add_run(spanning *self, size_t run, et_result *result, et_error *error)
{
    et_longppl *whole = self->whole;
    double confidence = et_option_confidence(whole->options);
    et_groups groups = {0};
    self->dump = whole->runs[run];
    et_bridge *scan =
        et_bridge_open(&whole->runs[run], 1, ET_FIELD_BIT(ET_FIELD_BYTES), whole->options, error);
    int status = scan ? 0 : -1;
    for (phase next = MEASURING_LENGTHS; next <= ADDING_LOSSES && !status; next++) {
        et_bridge_pass pass = pass_for(self, next);
        status = et_bridge_run(scan, &pass, error);
    }
    if (!status && !et_tally_groups(&self->tally, &self->units, &groups))
        status = et_fail_memory(error);
    whole->found[run] =
        (struct et_longppl_run){et_total(&groups, KEYS), et_ratio(&groups, LOSS, KEYS, confidence), false};
    et_say_intervals(result, &groups, confidence);
    et_groups_free(&groups);
    et_bridge_close(scan);
    return status;
}

int et_longppl_by_bytes(et_longppl *self, et_result *result, et_error *error)
{
    spanning *spans = calloc(1, sizeof *spans);
    if (!spans)
        return et_fail_memory(error);
    spans->whole = self;
    spans->dump = self->evaluator[0];
    et_bridge_pass pass = pass_for(spans, FINDING_SPANS);
    et_paired paired;
    int status =
        et_paired_open(&paired, self->evaluator, 2, 2, ET_FIELD_BIT(ET_FIELD_BYTES), self->options, error) ||
        et_paired_run(&paired, &pass, error);
    if (!status)
        et_paired_say(&paired, result);
    et_paired_close(&paired);
    for (size_t run = 0; run < self->run_count && !status; run++)
        status = add_run(spans, run, result, error);
    et_say(result, ET_NOTE,
           "The evaluator's tokenizer differs, so a token is key if it lies wholly inside the evaluator's "
           "key tokens. Documents are matched by id and by their length in bytes.");
    et_index_free(&spans->index);
    free(spans->documents.at);
    free(spans->spans.at);
    et_sums_free(&spans->sums);
    et_tally_free(&spans->tally);
    free(spans);
    return status;
}
