#include "analysis/common/tokenizers.h"

#include "analysis/common/agreement.h"

#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

enum { OPENING_TOKENS = 4096, LEAST_COMPARED = 16, LEAST_CORRELATED = 64, MOST_SHIFT = 2 };

/* Tools disagree on the bytes of a token that holds part of a character. */
#define NEARLY_ALL 0.98
/* Two models' losses on the same tokens correlate at about 0.9, and one token apart at about 0.1. */
#define ALIKE_CORRELATION 0.7
/* One vocabulary gives an id one length. In two, a quarter of the ids have the same length by chance. */
#define LEAST_EQUAL_LENGTHS 0.75
/* How far the frequencies of ids overlap: by about a half between two texts under one tokenizer. */
#define LEAST_OVERLAP 0.3
/* An extended vocabulary keeps the old ids, and shows in the share of tokens that have higher ones. */
#define MOST_NEW_IDS 0.02

typedef struct token {
    uint64_t doc_key;
    int64_t pos;
    double loss;
    uint32_t id, bytes; /* ET_MISSING where the dump has none */
} token;

typedef ET_VECTOR(token) token_list;

/* The first tokens of one run, in two orders. */
typedef struct opening {
    et_accumulator base;
    token_list by_place, by_id;
} opening;

static int order_by_place(const void *first, const void *second)
{
    const token *a = first, *b = second;
    if (a->doc_key != b->doc_key)
        return a->doc_key < b->doc_key ? -1 : 1;
    return (a->pos > b->pos) - (a->pos < b->pos);
}

static int order_by_id(const void *first, const void *second)
{
    const token *a = first, *b = second;
    if (a->id != b->id)
        return a->id < b->id ? -1 : 1;
    return order_by_place(a, b);
}

static int plan(void *user, et_error *error)
{
    (void)error;
    ((opening *)user)->by_place.count = 0;
    return 0;
}

static int add(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    (void)self;
    token_list *tokens = work->partial;
    et_segments scores = frame->dumps[0].largest;
    for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++) {
        const uint32_t *ids = et_segment_column(segment, ET_FIELD_TOKEN);
        const uint32_t *bytes = et_segment_column(segment, ET_FIELD_BYTES);
        for (uint32_t i = 0; i < segment->count && tokens->count < OPENING_TOKENS; i++) {
            token next = {.doc_key = frame->doc_key,
                          .pos = segment->pos + i - frame->dumps[0].shift,
                          .loss = et_losses(segment)[i],
                          .id = ids ? ids[i] : ET_MISSING,
                          .bytes = bytes ? bytes[i] : ET_MISSING};
            if (!et_push(tokens, next))
                return et_fail_memory(error);
        }
    }
    return 0;
}

static et_next_step finish(void *user, et_error *error)
{
    opening *self = user;
    size_t count = self->by_place.count;
    if (!count)
        return ET_SEEN_ENOUGH;
    if (!et_extend(&self->by_id, count))
        return et_fail_memory(error);
    memcpy(self->by_id.at, self->by_place.at, count * sizeof(token));
    qsort(self->by_place.at, count, sizeof(token), order_by_place);
    qsort(self->by_id.at, count, sizeof(token), order_by_id);
    return ET_SEEN_ENOUGH;
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    opening *self = user;
    token_list *part = work->partial;
    for (size_t i = 0; i < part->count && self->by_place.count < OPENING_TOKENS; i++)
        if (!et_push(&self->by_place, part->at[i]))
            return et_fail_memory(error);
    part->count = 0;
    return self->by_place.count == OPENING_TOKENS ? finish(self, error) : ET_GO_ON;
}

static void release_partial(void *tokens)
{
    free(((token_list *)tokens)->at);
}

static void release(void *user)
{
    opening *self = user;
    free(self->by_place.at);
    free(self->by_id.at);
}

static const opening *read_opening(et_scan *scan, size_t dump, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(opening),
                                             .partial_size = sizeof(token_list),
                                             .needs_no_groups = true,
                                             .plan = plan,
                                             .add = add,
                                             .merge = merge,
                                             .finish = finish,
                                             .release_partial = release_partial,
                                             .release = release};
    opening *self = et_scan_find(scan, &type, ET_ONE_DUMP(dump));
    if (!self && !(self = et_scan_add(scan, &type, ET_ONE_DUMP(dump), error)))
        return NULL;
    self->base.runs[0].wants = ET_FIELD_BIT(ET_FIELD_TOKEN) | ET_FIELD_BIT(ET_FIELD_BYTES);
    return et_scan_await(&self->base, error) ? NULL : self;
}

int et_read_opening(et_scan *scan, size_t dump, et_error *error)
{
    return read_opening(scan, dump, error) ? 0 : -1;
}

static const et_dump *dump_of(const opening *run)
{
    return run->base.runs[0].dump;
}

typedef enum evidence { SILENT, AGAINST, FOR } evidence;

/* How often two runs agree in something that both state. */
typedef struct votes {
    double cast, equal;
} votes;

static void vote(votes *tally, uint32_t a, uint32_t b)
{
    tally->cast += a != ET_MISSING && b != ET_MISSING;
    tally->equal += a != ET_MISSING && a == b;
}

static evidence outcome_of(votes tally, double least_share)
{
    if (tally.cast < LEAST_COMPARED)
        return SILENT;
    return tally.equal >= least_share * tally.cast ? FOR : AGAINST;
}

/* Whether the runs have the same tokens at the same places, once the second is moved. losses has room for
 * both openings. */
static evidence compare_places(const opening *a, const opening *b, int64_t move, double *losses)
{
    bool has_ids = et_can_compare_tokens(dump_of(a), dump_of(b));
    votes ids = {0}, lengths = {0};
    size_t shared = 0, next = 0;
    for (size_t i = 0; i < b->by_place.count; i++) {
        token moved = b->by_place.at[i];
        moved.pos += move;
        while (next < a->by_place.count && order_by_place(&a->by_place.at[next], &moved) < 0)
            next++;
        if (next == a->by_place.count || order_by_place(&a->by_place.at[next], &moved) != 0)
            continue;
        const token *own = &a->by_place.at[next];
        vote(&ids, has_ids ? own->id : ET_MISSING, moved.id);
        vote(&lengths, own->bytes, moved.bytes);
        losses[2 * shared] = own->loss;
        losses[2 * shared++ + 1] = moved.loss;
    }
    evidence stated = ET_MAX(outcome_of(ids, NEARLY_ALL), outcome_of(lengths, NEARLY_ALL));
    if (stated != SILENT || shared < LEAST_CORRELATED)
        return stated;
    /* Losses that do not correlate say nothing, as a model may have collapsed. */
    return gsl_stats_correlation(losses, 2, losses + 1, 2, shared) > ALIKE_CORRELATION ? FOR : SILENT;
}

/* What the ids show of two vocabularies, whatever the texts. */
typedef struct vocabularies {
    votes lengths; /* one for each id that both have */
    double overlap;
    double new_ids; /* the share of either's tokens whose ids are above all of the other's */
} vocabularies;

static uint32_t id_at(const token_list *tokens, size_t index)
{
    return index < tokens->count ? tokens->at[index].id : ET_MISSING;
}

static size_t count_repeats(const token_list *tokens, size_t first, uint32_t id)
{
    size_t end = first;
    while (end < tokens->count && tokens->at[end].id == id)
        end++;
    return end - first;
}

static vocabularies compare_vocabularies(const opening *first, const opening *second)
{
    vocabularies found = {0};
    const token_list *a = &first->by_id, *b = &second->by_id;
    if (!et_can_compare_tokens(dump_of(first), dump_of(second)) || dump_of(first)->info.has_token_text)
        return found;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        uint32_t id = ET_MIN(id_at(a, i), id_at(b, j));
        size_t in_a = count_repeats(a, i, id), in_b = count_repeats(b, j, id);
        if (in_a && in_b && id != ET_MISSING) {
            vote(&found.lengths, a->at[i].bytes, b->at[j].bytes);
            found.overlap += fmin((double)in_a / (double)a->count, (double)in_b / (double)b->count);
        }
        if (id != ET_MISSING && (i == a->count || j == b->count))
            found.new_ids += (double)in_a / (double)a->count + (double)in_b / (double)b->count;
        i += in_a;
        j += in_b;
    }
    return found;
}

static evidence compare_names(const char *a, const char *b)
{
    if (!*a || !*b)
        return SILENT;
    return strcmp(a, b) == 0 ? FOR : AGAINST;
}

/* Runs whose tokens differ may only be on other texts, so the evidence is taken from the firmest on. */
static bool judge(const opening *a, const opening *b, evidence of_places)
{
    const et_dump *first = dump_of(a), *second = dump_of(b);
    if (of_places == FOR)
        return true;
    vocabularies ids = compare_vocabularies(a, b);
    evidence of_lengths = outcome_of(ids.lengths, LEAST_EQUAL_LENGTHS);
    if (of_lengths == AGAINST)
        return false;
    if (of_lengths == FOR && ids.new_ids <= MOST_NEW_IDS)
        return true;
    evidence of_names = compare_names(first->metadata.tokenizer, second->metadata.tokenizer);
    if (of_names != SILENT)
        return of_names == FOR;
    if (compare_names(first->metadata.model, second->metadata.model) == FOR)
        return true;
    return of_places == SILENT || (of_lengths == SILENT && ids.overlap > LEAST_OVERLAP);
}

bool et_names_two_tokenizers(const et_dump *a, const et_dump *b)
{
    return compare_names(a->metadata.tokenizer, b->metadata.tokenizer) == AGAINST;
}

static bool may_differ(const et_dump *a, const et_dump *b)
{
    return et_can_compare_tokens(a, b) || (a->info.has[ET_FIELD_BYTES] && b->info.has[ET_FIELD_BYTES]) ||
           et_names_two_tokenizers(a, b);
}

int et_share_tokenizer(et_scan *scan, size_t first, size_t second, bool *is_shared, et_error *error)
{
    *is_shared = true;
    if (first == second || !may_differ(et_scan_dump(scan, first), et_scan_dump(scan, second)))
        return 0;
    const opening *a = read_opening(scan, first, error);
    const opening *b = a ? read_opening(scan, second, error) : NULL;
    if (!b)
        return -1;
    double *losses = calloc((size_t)2 * OPENING_TOKENS, sizeof *losses);
    if (!losses)
        return et_fail_memory(error);
    /* A missing or doubled BOS puts one run a token or two out of step. */
    evidence of_places = SILENT;
    for (int64_t move = -MOST_SHIFT; move <= MOST_SHIFT; move++) {
        evidence found = compare_places(a, b, move, losses);
        of_places = ET_MAX(of_places, found);
    }
    free(losses);
    *is_shared = judge(a, b, of_places);
    return 0;
}

#define SAVE_BYTES "save each token's UTF-8 length as bytes, as earlytok score does"

int et_refuse_missing_bytes(const et_dump *dump, et_error *error)
{
    et_fail(error, "it does not give the bytes of every token, which bits per byte need");
    et_remedy(error, SAVE_BYTES);
    return et_in_file(error, dump->path);
}

static int refuse_other_tokenizer(const et_dump *dump, const et_dump *other, et_error *error)
{
    et_fail(error,
            "it seems to have another tokenizer than %s, so they compare only in bits per byte, and it "
            "does not give its tokens' bytes",
            other->path);
    et_remedy(error,
              SAVE_BYTES "; or, if the tokenizers are the same, name them alike with --tokenizer NAME");
    return et_in_file(error, dump->path);
}

int et_settle_unit(et_scan *scan, et_dump_list dumps, et_loss_unit *unit, et_error *error)
{
    const et_dump *first = et_scan_dump(scan, dumps.at[0]), *stranger = NULL;
    for (size_t i = 1; i < dumps.count && *unit == ET_NATS_A_TOKEN; i++) {
        bool is_shared;
        if (et_share_tokenizer(scan, dumps.at[0], dumps.at[i], &is_shared, error))
            return -1;
        if (!is_shared) {
            stranger = et_scan_dump(scan, dumps.at[i]);
            *unit = ET_BITS_PER_BYTE;
        }
    }
    for (size_t i = 0; i < dumps.count && *unit == ET_BITS_PER_BYTE; i++) {
        const et_dump *dump = et_scan_dump(scan, dumps.at[i]);
        if (dump->info.has[ET_FIELD_BYTES])
            continue;
        if (!stranger)
            return et_refuse_missing_bytes(dump, error);
        return refuse_other_tokenizer(dump, dump == stranger ? first : stranger, error);
    }
    return 0;
}
