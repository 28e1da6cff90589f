#include "analysis/tokens/vocabulary.h"

#include <stdlib.h>

uint64_t *et_hashed_word(et_vocabulary *vocabulary, uint32_t code)
{
    uint32_t place = et_index_add(&vocabulary->index, code);
    bool has_room = place < ET_MOST_TOKEN_TYPES && et_extend(&vocabulary->hashed, (size_t)place + 1);
    return has_room ? &vocabulary->hashed.at[place] : NULL;
}

void et_frame_codes(const et_frame *frame, size_t dump, uint32_t *codes)
{
    et_segments scores = frame->dumps[dump].largest;
    memset(codes, 0xff, frame->length * sizeof *codes);
    for (const et_segment *segment = scores.at; segment < scores.at + scores.count; segment++)
        if (et_segment_column(segment, ET_FIELD_TOKEN))
            memcpy(codes + (segment->pos - frame->pos), et_segment_column(segment, ET_FIELD_TOKEN),
                   segment->count * sizeof *codes);
}

typedef ET_VECTOR(uint32_t) code_list;

static void release_codes(void *state)
{
    free(((code_list *)state)->at);
}

static void keep_bits(et_vocabulary *self, uint64_t bits)
{
    for (size_t i = 0; i < self->direct_end; i++)
        self->direct[i] &= bits;
    for (size_t i = 0; i < self->hashed.count; i++)
        self->hashed.at[i] &= bits;
}

static void begin(void *user)
{
    keep_bits(user, 0);
}

static int reduce(const void *user, et_work *work, const et_frame *frame, et_error *error)
{
    (void)user;
    code_list *codes = work->partial;
    if (!et_reserve(codes, codes->count + frame->length))
        return et_fail_memory(error);
    et_frame_codes(frame, 0, codes->at + codes->count);
    codes->count += frame->length;
    return 0;
}

static int fold(void *user, et_work *work, et_error *error)
{
    et_vocabulary *self = user;
    code_list *codes = work->partial;
    uint64_t *direct = self->direct, *word = NULL;
    size_t direct_end = self->direct_end;
    for (const uint32_t *code = codes->at, *end = code + codes->count; code < end; code++)
        if (*code < direct_end) {
            direct[*code]++;
        } else if (*code != ET_MISSING) {
            if (!(word = et_word_of(self, *code)))
                return self->hashed.count < ET_MOST_TOKEN_TYPES
                           ? et_fail_memory(error)
                           : (et_fail(error, "it has more than %d different tokens", ET_MOST_TOKEN_TYPES),
                              et_remedy(error, "name the right column with token=, or give token=none"));
            ++*word;
            self->direct_end = direct_end = *code < ET_DIRECT_CODES ? *code + 1 : direct_end;
        }
    codes->count = 0;
    return 0;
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
static void mark_frequent(et_vocabulary *self, uint64_t tokens)
{
    uint64_t least = 0;
    self->types = count_at_least(self, 1);
    for (uint64_t bit = UINT64_C(1) << (63 - __builtin_clzll(tokens | 1)); bit; bit >>= 1)
        least |= 10 * count_at_least(self, least | bit) >= self->types ? bit : 0;
    self->least_frequent_count = least = ET_MAX(least, 1);
    self->frequent_types = count_at_least(self, least);
    for (size_t i = 0; i < self->direct_end; i++)
        self->direct[i] = self->direct[i] >= least;
    for (size_t i = 0; i < self->hashed.count; i++)
        self->hashed.at[i] = self->hashed.at[i] >= least;
}

int et_vocabulary_read(et_vocabulary *vocabulary, et_dump *dump, const et_options *options, et_error *error)
{
    if (!(vocabulary->direct = calloc(ET_DIRECT_CODES, sizeof *vocabulary->direct)))
        return et_fail_memory(error);
    et_bridge_pass pass = {.user = vocabulary,
                           .begin = begin,
                           .reduce = reduce,
                           .fold = fold,
                           .state_size = sizeof(code_list),
                           .release_state = release_codes};
    et_bridge *scan = et_bridge_open(&dump, 1, ET_FIELD_BIT(ET_FIELD_TOKEN), options, error);
    int status = scan ? et_bridge_run(scan, &pass, error) : -1;
    if (!status)
        mark_frequent(vocabulary, scan->last->runs[0].facts.tokens);
    else if (!*error->file)
        et_in_file(error, dump->path);
    et_bridge_close(scan);
    return status;
}

void et_vocabulary_forget(et_vocabulary *vocabulary)
{
    keep_bits(vocabulary, 1);
}

void et_vocabulary_free(et_vocabulary *vocabulary)
{
    free(vocabulary->direct);
    free(vocabulary->hashed.at);
    et_index_free(&vocabulary->index);
    *vocabulary = (et_vocabulary){0};
}
