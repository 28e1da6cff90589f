#include "analysis/tokens/vocabulary.h"

#include <stdlib.h>

uint64_t *et_hashed_word(et_vocabulary *vocabulary, uint32_t code)
{
    uint32_t place = et_index_add(&vocabulary->index, code);
    bool has_room = place < ET_MOST_TOKEN_TYPES && et_extend(&vocabulary->hashed, (size_t)place + 1);
    return has_room ? &vocabulary->hashed.at[place] : NULL;
}

bool et_append_codes(et_codes *codes, const et_frame *frame, size_t run)
{
    if (!et_reserve(codes, codes->count + frame->length))
        return false;
    uint32_t *own = memset(codes->at + codes->count, 0xff, frame->length * sizeof *own);
    codes->count += frame->length;
    et_segments scores = frame->dumps[run].largest;
    for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++) {
        const uint32_t *tokens = et_segment_column(segment, ET_FIELD_TOKEN);
        if (tokens)
            memcpy(own + (segment->pos - frame->pos), tokens, segment->count * sizeof *own);
    }
    return true;
}

static void keep_bits(et_vocabulary *self, uint64_t bits)
{
    for (size_t i = 0; i < self->direct_end; i++)
        self->direct[i] &= bits;
    for (size_t i = 0; i < self->hashed.count; i++)
        self->hashed.at[i] &= bits;
}

void et_clear_words(et_vocabulary *vocabulary)
{
    keep_bits(vocabulary, 1);
}

/* During the pass, a token's word is its count. */
static int plan(void *user, et_error *error)
{
    et_vocabulary *self = user;
    if (!self->direct && !(self->direct = calloc(ET_DIRECT_CODES, sizeof *self->direct)))
        return et_fail_memory(error);
    keep_bits(self, 0);
    return 0;
}

static int add(const void *self, et_work *work, const et_frame *frame, et_error *error)
{
    (void)self;
    return et_append_codes(work->partial, frame, 0) ? 0 : et_fail_memory(error);
}

static int count_other_code(et_vocabulary *self, uint32_t code, et_error *error)
{
    uint64_t *word = et_word_of(self, code);
    if (word) {
        ++*word;
        self->direct_end = code < ET_DIRECT_CODES ? code + 1 : self->direct_end;
        return 0;
    }
    if (self->hashed.count < ET_MOST_TOKEN_TYPES)
        return et_fail_memory(error);
    et_fail(error, "it has more than %d different tokens", ET_MOST_TOKEN_TYPES);
    et_remedy(error, "name the right column with token=, or give token=none");
    return et_in_file(error, self->base.runs[0].dump->path);
}

static et_next_step merge(void *user, et_work *work, et_error *error)
{
    et_vocabulary *self = user;
    et_codes *codes = work->partial;
    uint64_t *direct = self->direct;
    size_t direct_end = self->direct_end;
    for (const uint32_t *code = codes->at, *end = code + codes->count; code < end; code++) {
        if (*code < direct_end) {
            direct[*code]++;
            continue;
        }
        if (*code != ET_MISSING && count_other_code(self, *code, error))
            return ET_REFUSE;
        direct_end = self->direct_end;
    }
    codes->count = 0;
    return ET_GO_ON;
}

static uint64_t count_at_least(const et_vocabulary *self, uint64_t least)
{
    uint64_t types = 0;
    for (size_t i = 0; i < self->direct_end; i++)
        types += self->direct[i] >= least;
    for (size_t i = 0; i < self->hashed.count; i++)
        types += self->hashed.at[i] >= least;
    return types;
}

/* Finds, a bit at a time, the largest count that a tenth of the types reach. */
static uint64_t find_least_frequent_count(const et_vocabulary *self)
{
    uint64_t tokens = self->base.runs[0].facts.tokens, least = 0;
    for (uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(tokens | 1)); bit; bit >>= 1)
        if (10 * count_at_least(self, least | bit) >= self->types)
            least |= bit;
    return ET_MAX(least, 1);
}

static et_next_step finish(void *user, et_error *error)
{
    (void)error;
    et_vocabulary *self = user;
    self->types = count_at_least(self, 1);
    uint64_t least = self->least_frequent_count = find_least_frequent_count(self);
    self->frequent_types = count_at_least(self, least);
    for (size_t i = 0; i < self->direct_end; i++)
        self->direct[i] = self->direct[i] >= least;
    for (size_t i = 0; i < self->hashed.count; i++)
        self->hashed.at[i] = self->hashed.at[i] >= least;
    return ET_GO_ON;
}

static void release_codes(void *codes)
{
    free(((et_codes *)codes)->at);
}

static void release(void *user)
{
    et_vocabulary *self = user;
    free(self->direct);
    free(self->hashed.at);
    et_index_free(&self->index);
}

et_vocabulary *et_add_vocabulary(et_scan *scan, size_t dump, et_error *error)
{
    static const et_accumulator_type type = {.size = sizeof(et_vocabulary),
                                             .partial_size = sizeof(et_codes),
                                             .needs_no_groups = true,
                                             .plan = plan,
                                             .add = add,
                                             .merge = merge,
                                             .finish = finish,
                                             .release_partial = release_codes,
                                             .release = release};
    et_vocabulary *self = et_scan_add(scan, &type, ET_ONE_DUMP(dump), error);
    if (self)
        self->base.runs[0].wants = ET_FIELD_BIT(ET_FIELD_TOKEN);
    return self;
}
