#include "analysis/common/common_text.h"

#include "analysis/common/agreement.h"
#include "analysis/common/text_evidence.h"
#include "analysis/common/tokenizers.h"
#include "base/assert.h"

#include <stdlib.h>

/* Equal lengths speak for one text, unless every document was cut to one length. So of such documents only
 * the first are tested, and a few may show nothing either way, as a table of numbers can. */
enum { MOST_TESTS_OF_EVEN = 1024 };
#define MOST_FAILURES_OF_EVEN 0.1

/* One run's part of a frame. */
typedef struct frame_part {
    size_t frame, run;
    int64_t bytes, shift;
    size_t first, end; /* among the bundle's segments */
} frame_part;

/* What add hands to merge, which alone sees a document's frames in order. The scores that segments point to
 * last until their bundle has been merged. */
typedef struct bundle_parts {
    ET_VECTOR(frame_part) parts;
    ET_VECTOR(et_segment) segments;
} bundle_parts;

typedef struct finder {
    et_common_text text;
    bool knows_lengths; /* so that this is the second pass */
    uint64_t last_shared_key;
    et_text_evidence *evidence; /* of this pass, for each run against the first */

    /* The document in hand. */
    bool is_open;
    uint32_t doc;
    uint64_t key;
    et_document_note note;
    const et_uneven_document *listed; /* in the second pass */
    et_versions versions;
    size_t *blocks_begun; /* for each run */
} finder;

static int order_by_key(const void *first, const void *second)
{
    const et_uneven_document *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static const et_uneven_document *find_uneven(const et_common_text *text, uint64_t doc_key)
{
    et_uneven_document wanted = {.key = doc_key};
    if (!text->uneven.count)
        return NULL;
    return bsearch(&wanted, text->uneven.at, text->uneven.count, sizeof wanted, order_by_key);
}

static et_token_range *ranges_of(const et_common_text *text, const et_uneven_document *document)
{
    return text->ranges + (size_t)(document - text->uneven.at) * text->base.run_count;
}

et_token_range et_common_range(const et_common_text *text, uint64_t doc_key, size_t run)
{
    const et_uneven_document *document = find_uneven(text, doc_key);
    return document ? ranges_of(text, document)[run] : ET_EVERY_TOKEN;
}

/* Adding, on any thread. */

static int add(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    const finder *self = user;
    const et_uneven_document *listed = self->knows_lengths ? find_uneven(&self->text, frame->doc_key) : NULL;
    if (self->knows_lengths && !(listed && listed->shortest))
        return 0;
    bundle_parts *bundle = work->partial;
    for (size_t run = 0; run < self->text.base.run_count; run++) {
        const et_scores *scores = &frame->dumps[run];
        double bytes = et_sum_bytes(scores->selected);
        if (isnan(bytes))
            return et_refuse_missing_bytes(self->text.base.runs[run].dump, error);
        size_t first = bundle->segments.count;
        for (size_t i = 0; i < scores->selected.count; i++)
            if (!et_push(&bundle->segments, scores->selected.at[i]))
                return et_fail_memory(error);
        frame_part part = {(size_t)(frame - work->frames), run, (int64_t)bytes, scores->shift, first,
                           bundle->segments.count};
        if (!et_push(&bundle->parts, part))
            return et_fail_memory(error);
    }
    return 0;
}

/* Ending a document. */

static void add_evidence(finder *self, size_t run, const et_resemblance *seen)
{
    self->note.bytes[0] = self->versions.bytes[0];
    self->note.bytes[1] = self->versions.bytes[run];
    if (!et_is_trusted_pair(self->text.base.runs[0].dump, self->text.base.runs[run].dump))
        et_add_evidence(&self->evidence[run], seen, &self->note);
}

static void test_openings(finder *self)
{
    et_versions *versions = &self->versions;
    et_line_up(versions);
    for (size_t run = 1; run < versions->count; run++) {
        et_resemblance seen = et_compare_snippets(&versions->openings[0], &versions->openings[run]);
        if (seen.has_varied_tokens) /* else the bytes are made up, and show nothing */
            add_evidence(self, run, &seen);
    }
}

static bool note_lengths(finder *self)
{
    et_common_text *text = &self->text;
    const et_versions *versions = &self->versions;
    int64_t shortest = et_shortest_version(versions);
    for (size_t run = 0; run < versions->count; run++)
        text->runs[run].bytes += (double)versions->bytes[run];
    text->documents += shortest > 0;
    text->unshared_documents += shortest == 0;
    if (shortest)
        self->last_shared_key = self->key;
    if (shortest && et_have_one_length(versions) && text->documents <= MOST_TESTS_OF_EVEN)
        test_openings(self);
    if (!shortest || !et_are_even(versions))
        return et_push(&text->uneven, (et_uneven_document){self->key, shortest});
    text->bytes += (double)shortest;
    return true;
}

/* If the snippets agree where the shortest version ends, no run has lost or gained a byte before that. */
static void settle_overlap(finder *self)
{
    et_versions *versions = &self->versions;
    et_token_range *ranges = ranges_of(&self->text, self->listed);
    bool has_one_length = et_have_one_length(versions), has_drifted = false;
    et_line_up(versions);
    for (size_t run = 1; run < versions->count; run++) {
        et_resemblance seen = et_compare_snippets(&versions->closings[0], &versions->closings[run]);
        has_drifted |= et_is_telling(&seen) && !et_shows_one_text(&seen);
        if (!has_one_length)
            add_evidence(self, run, &seen);
    }
    int64_t bytes = et_find_overlap(versions, ranges);
    /* Tools count a few bytes differently, as where a token holds part of a character. */
    if (et_are_even(versions) || (has_one_length && (has_drifted || !bytes))) {
        for (size_t run = 0; run < versions->count; run++)
            ranges[run] = ET_EVERY_TOKEN;
        bytes = self->listed->shortest;
    } else {
        self->text.cut_documents += bytes && !et_have_one_end(versions);
    }
    self->text.bytes += (double)bytes;
    self->text.documents -= !bytes;
    self->text.unshared_documents += !bytes;
}

static bool close_document(finder *self)
{
    if (!self->is_open)
        return true;
    self->is_open = false;
    if (!self->knows_lengths)
        return note_lengths(self);
    settle_overlap(self);
    return true;
}

/* Merging, in order. */

static void open_document(finder *self, const et_frame *frame)
{
    self->is_open = true;
    self->doc = frame->doc;
    self->key = frame->doc_key;
    self->listed = self->knows_lengths ? find_uneven(&self->text, frame->doc_key) : NULL;
    if (self->listed || self->text.documents < MOST_TESTS_OF_EVEN)
        et_frame_doc_name(frame, self->note.name, sizeof self->note.name);
    et_empty_versions(&self->versions);
}

static void mark_blocks(finder *self, size_t run, const et_placed_token *token)
{
    size_t *begun = &self->blocks_begun[run];
    int64_t bytes = self->listed->shortest;
    while (*begun + 1 < ET_MOST_BLOCKS &&
           et_token_end(token) > bytes * (int64_t)(*begun + 1) / ET_MOST_BLOCKS)
        self->text.runs[run].block_starts[(*begun)++] = token->pos;
}

/* The next three say what the bytes from start up to end are needed for. */

static bool is_in_opening(const finder *self, int64_t start)
{
    return start < ET_SNIPPET_BYTES && (self->listed || self->text.documents < MOST_TESTS_OF_EVEN);
}

static bool is_in_closing(const finder *self, int64_t start, int64_t end)
{
    return self->listed && end > self->listed->shortest - ET_SNIPPET_BYTES &&
           start <= self->listed->shortest + ET_MOST_OFFSET;
}

static bool is_needed(const finder *self, int64_t start, int64_t end)
{
    return is_in_opening(self, start) || is_in_closing(self, start, end) ||
           (self->listed && self->text.has_blocks);
}

/* A streak of tokens without bytes could otherwise make a snippet of any size. */
static bool extend(et_snippet *snippet, et_placed_token token)
{
    if (token.bytes || snippet->count < ET_SNIPPET_BYTES)
        return et_push(snippet, token);
    snippet->at[snippet->count - 1].pos = token.pos;
    return true;
}

static bool take_token(finder *self, size_t run, et_placed_token token)
{
    if (self->listed && self->text.has_blocks)
        mark_blocks(self, run, &token);
    if (is_in_opening(self, token.start) && !extend(&self->versions.openings[run], token))
        return false;
    return !is_in_closing(self, token.start, et_token_end(&token)) ||
           extend(&self->versions.closings[run], token);
}

static bool take_part(finder *self, const frame_part *part, const et_segment *segments)
{
    int64_t start = self->versions.bytes[part->run], end = start + part->bytes;
    self->versions.bytes[part->run] = end;
    for (const et_segment *segment = segments + part->first; segment < segments + part->end; segment++) {
        const uint32_t *bytes = et_segment_column(segment, ET_FIELD_BYTES);
        for (uint32_t i = 0; i < segment->count; start += bytes[i++]) {
            if (!is_needed(self, start, end))
                return true;
            uint32_t pos = (uint32_t)(segment->pos + i - part->shift);
            if (!take_token(self, part->run, (et_placed_token){start, pos, bytes[i], et_losses(segment)[i]}))
                return false;
        }
    }
    return true;
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    finder *self = user;
    bundle_parts *bundle = work->partial;
    for (const frame_part *part = bundle->parts.at; part < bundle->parts.at + bundle->parts.count; part++) {
        const et_frame *frame = &work->frames[part->frame];
        if (frame->doc != self->doc && !close_document(self))
            return et_fail_memory(error);
        if (!self->is_open)
            open_document(self, frame);
        if (!take_part(self, part, bundle->segments.at))
            return et_fail_memory(error);
    }
    bundle->parts.count = bundle->segments.count = 0;
    return ET_GO_ON;
}

/* Planning and finishing. */

static int plan(void *user, et_error *error)
{
    (void)error;
    finder *self = user;
    et_common_text *text = &self->text;
    size_t count = text->base.run_count;
    self->is_open = false;
    self->knows_lengths &= text->base.attempts > 0;
    memset(self->evidence, 0, count * sizeof *self->evidence);
    if (self->knows_lengths)
        return 0;
    memset(self->blocks_begun, 0, count * sizeof *self->blocks_begun);
    memset(text->runs, 0, count * sizeof *text->runs);
    text->bytes = 0;
    text->has_blocks = false;
    text->documents = text->cut_documents = text->unshared_documents = text->uneven.count = 0;
    return 0;
}

static int judge_texts(finder *self, et_error *error)
{
    const et_run *runs = self->text.base.runs;
    for (size_t run = 1; run < self->text.base.run_count; run++) {
        et_text_evidence *evidence = &self->evidence[run];
        if (self->knows_lengths)
            et_close_evidence(evidence);
        double allowed = self->knows_lengths ? 0 : MOST_FAILURES_OF_EVEN * (double)evidence->tests;
        if (evidence->is_refuted || (double)evidence->failures > allowed)
            return et_refuse_other_text(evidence, &runs[0], &runs[run], error);
    }
    if (self->text.documents)
        return 0;
    et_fail(error, "it has another tokenizer than %s, and shares no document with it", runs[0].dump->path);
    et_remedy(error, "such runs pair by doc, so give the same documents the same ids in both");
    return et_in_file(error, runs[1].dump->path);
}

static et_next_step finish(void *user, et_error *error)
{
    finder *self = user;
    et_common_text *text = &self->text;
    /* A trial stops within a document, whose versions it has not seen to their ends. */
    text->expects_second_pass = text->uneven.count || text->documents < 2;
    if (!text->base.is_whole)
        return ET_GO_ON;
    if (!close_document(self))
        return et_fail_memory(error);
    if (judge_texts(self, error))
        return ET_REFUSE;
    if (self->knows_lengths)
        return ET_GO_ON;
    /* A lone document needs the second pass for its blocks. */
    text->has_blocks = text->documents == 1;
    if (text->has_blocks && text->bytes) {
        if (!et_push(&text->uneven, (et_uneven_document){self->last_shared_key, (int64_t)text->bytes}))
            return et_fail_memory(error);
        text->bytes = 0;
    }
    if (!text->uneven.count)
        return ET_GO_ON;
    qsort(text->uneven.at, text->uneven.count, sizeof *text->uneven.at, order_by_key);
    free(text->ranges);
    if (!(text->ranges = calloc(text->uneven.count * text->base.run_count, sizeof *text->ranges)))
        return et_fail_memory(error);
    self->knows_lengths = text->uneven.count > text->unshared_documents;
    return self->knows_lengths ? ET_PLAN_AGAIN : ET_GO_ON;
}

static void release_partial(void *partial)
{
    bundle_parts *bundle = partial;
    free(bundle->parts.at);
    free(bundle->segments.at);
}

static void release(void *user)
{
    finder *self = user;
    et_free_versions(&self->versions);
    free(self->evidence);
    free(self->blocks_begun);
    free(self->text.runs);
    free(self->text.uneven.at);
    free(self->text.ranges);
}

static bool furnish(finder *self, size_t count)
{
    self->text.runs = calloc(count, sizeof *self->text.runs);
    self->evidence = calloc(count, sizeof *self->evidence);
    self->blocks_begun = calloc(count, sizeof *self->blocks_begun);
    if (!self->text.runs || !self->evidence || !self->blocks_begun)
        return false;
    return et_make_versions(&self->versions, count);
}

const et_common_text *et_add_common_text(et_scan *scan, et_dump_list dumps, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(finder),
                                             .partial_size = sizeof(bundle_parts),
                                             .needs_no_groups = true,
                                             .is_check = true,
                                             .plan = plan,
                                             .add = add,
                                             .merge = merge,
                                             .finish = finish,
                                             .release_partial = release_partial,
                                             .release = release};
    ET_ASSERT(dumps.count >= 2);
    finder *self = et_scan_find(scan, &type, dumps);
    if (self)
        return &self->text;
    if (!(self = et_scan_add(scan, &type, dumps, error)))
        return NULL;
    for (size_t run = 0; run < dumps.count; run++)
        self->text.base.runs[run].wants = ET_FIELD_BIT(ET_FIELD_BYTES);
    if (furnish(self, dumps.count))
        return &self->text;
    et_fail_memory(error);
    return et_scan_withdraw(&self->text.base, error);
}
