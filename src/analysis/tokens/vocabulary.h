/* A count of one run's different tokens, which marks the commonest tenth of them, and any that tie, as
 * frequent. */
#ifndef ET_ANALYSIS_TOKENS_VOCABULARY_H
#define ET_ANALYSIS_TOKENS_VOCABULARY_H

#include "base/index.h"
#include "scan/scan.h"

/* Ids below this index a table. Other codes are hashed, up to ET_MOST_TOKEN_TYPES different ones. */
enum { ET_DIRECT_CODES = 1 << 19, ET_MOST_TOKEN_TYPES = 1 << 21 };

/* Each different token has a word. Once the count is done, its lowest bit says whether the token is frequent,
 * and the other bits are free for the caller, who then needs only one look-up a token. */
typedef struct et_vocabulary {
    et_accumulator base;
    uint64_t types, frequent_types, least_frequent_count;

    uint64_t *direct;
    size_t direct_end; /* past the largest id in it */
    et_index index;
    ET_VECTOR(uint64_t) hashed;
} et_vocabulary;

et_vocabulary *et_add_vocabulary(et_scan *scan, size_t dump, et_error *error);

uint64_t *et_hashed_word(et_vocabulary *vocabulary, uint32_t code);

/* NULL when there is no room. */
static inline uint64_t *et_word_of(et_vocabulary *vocabulary, uint32_t code)
{
    return code < ET_DIRECT_CODES ? &vocabulary->direct[code] : et_hashed_word(vocabulary, code);
}

/* For a word that will soon be needed. Any code will do. */
static inline void et_prefetch_word(const et_vocabulary *vocabulary, uint32_t code)
{
    __builtin_prefetch(&vocabulary->direct[code % ET_DIRECT_CODES], 1);
}

/* Clears the caller's bits of every word. */
void et_clear_words(et_vocabulary *vocabulary);

typedef ET_VECTOR(uint32_t) et_codes;

/* Appends the code of each token of the frame in one run, or ET_MISSING. False when memory is short. */
bool et_append_codes(et_codes *codes, const et_frame *frame, size_t run);

#endif
