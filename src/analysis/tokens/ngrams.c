#include "analysis/tokens/ngrams.h"

#include <stdlib.h>

enum { LEAST_BUCKET_BITS = 15, MOST_BUCKET_BITS = 22, BUCKETS_A_TOKEN = 8 };

#define NO_LINK UINT32_MAX

_Static_assert(ET_MOST_LOOK_BACK + 2 * ET_FRAME_LENGTH <= ET_LOOK_BACK_RING, "a frame overwrites no context");

bool et_start_ngrams(et_ngrams *ngrams, int64_t expected_context)
{
    et_ngrams_free(ngrams);
    unsigned bits = LEAST_BUCKET_BITS;
    while (bits < MOST_BUCKET_BITS && INT64_C(1) << bits < BUCKETS_A_TOKEN * expected_context)
        bits++;
    /* Only as much of a ring is touched as the longest document fills. */
    *ngrams = (et_ngrams){.keys = calloc(ET_LOOK_BACK_RING, sizeof *ngrams->keys),
                          .links = calloc(ET_LOOK_BACK_RING, sizeof *ngrams->links),
                          .latest = calloc((size_t)1 << bits, sizeof *ngrams->latest),
                          .bucket_bits = bits,
                          .origin = 1};
    return ngrams->keys && ngrams->links && ngrams->latest;
}

void et_ngrams_free(et_ngrams *ngrams)
{
    free(ngrams->keys);
    free(ngrams->links);
    free(ngrams->latest);
    *ngrams = (et_ngrams){0};
}

/* The multipliers are odd, and otherwise arbitrary. */
static uint64_t key_of(uint32_t code, uint32_t previous, uint32_t earliest)
{
    _Static_assert(ET_NGRAM_LENGTH == 3, "a key is made of three codes");
    return code * 0x9e3779b97f4a7c15U + previous * 0xbf58476d1ce4e5b9U + earliest * 0x94d049bb133111ebU;
}

static uint32_t *bucket_of(const et_ngrams *ngrams, uint64_t key)
{
    return &ngrams->latest[key >> (64 - ngrams->bucket_bits)];
}

void et_add_ngrams(et_ngrams *ngrams, const et_frame *frame, const uint32_t *codes)
{
    bool is_same_document = frame->doc == ngrams->doc;
    bool follows = is_same_document && frame->pos == ngrams->end;
    uint32_t previous = follows ? ngrams->recent[0] : ET_MISSING;
    uint32_t earliest = follows ? ngrams->recent[1] : ET_MISSING;
    ngrams->origin += is_same_document ? 0 : (uint32_t)ngrams->end;
    ngrams->doc = frame->doc;
    ngrams->end = frame->pos + frame->length;

    const et_ngrams own = *ngrams; /* which the compiler can keep in registers */
    for (int64_t pos = frame->pos; pos < own.end; pos++) {
        if (pos + ET_TOKENS_AHEAD < own.end) {
            const uint32_t *ahead = codes + ET_TOKENS_AHEAD;
            __builtin_prefetch(bucket_of(&own, key_of(ahead[0], ahead[-1], ahead[-2])), 1);
        }
        uint32_t code = *codes++, link = NO_LINK;
        uint64_t key = key_of(code, previous, earliest);
        if (code != ET_MISSING && previous != ET_MISSING && earliest != ET_MISSING) {
            uint32_t place = own.origin + (uint32_t)pos, *latest = bucket_of(&own, key);
            link = place == *latest ? NO_LINK : place - *latest; /* places come round after 2^32 tokens */
            *latest = place;
        }
        own.keys[pos & (ET_LOOK_BACK_RING - 1)] = key;
        own.links[pos & (ET_LOOK_BACK_RING - 1)] = link;
        earliest = previous;
        previous = code;
    }
    ngrams->recent[0] = previous;
    ngrams->recent[1] = earliest;
}
