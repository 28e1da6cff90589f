/* What is known of each different token: how often it occurs, and where it last did. */
#ifndef ET_ANALYSIS_TOKENS_VOCABULARY_H
#define ET_ANALYSIS_TOKENS_VOCABULARY_H

#include "analysis/bridge.h"
#include "base/index.h"

/* Ids below this index a table. Other codes are hashed, up to ET_MOST_TOKEN_TYPES different ones. */
enum { ET_DIRECT_CODES = 1 << 19, ET_MOST_TOKEN_TYPES = 1 << 21 };

/* A word for each token. Its lowest bit says whether the token is frequent, and the rest are the caller's. */
typedef struct et_vocabulary {
    uint64_t *direct;
    size_t direct_end; /* past the largest id in it */
    et_index index;
    ET_VECTOR(uint64_t) hashed;
    uint64_t types, frequent_types, least_frequent_count;
} et_vocabulary;

uint64_t *et_hashed_word(et_vocabulary *vocabulary, uint32_t code);

/* NULL when there is no room. */
static inline uint64_t *et_word_of(et_vocabulary *vocabulary, uint32_t code)
{
    return code < ET_DIRECT_CODES ? &vocabulary->direct[code] : et_hashed_word(vocabulary, code);
}

/* Counts the dump's tokens in a pass of its own, and marks as frequent the commonest tenth of the different
 * ones, with any that tie. The vocabulary starts zeroed; free it even if this fails. */
int et_vocabulary_read(et_vocabulary *vocabulary, et_dump *dump, const et_options *options, et_error *error);

/* Clears all but the flags. */
void et_vocabulary_forget(et_vocabulary *vocabulary);
void et_vocabulary_free(et_vocabulary *vocabulary);

/* Writes the code of each token of the frame, or ET_MISSING. */
void et_frame_codes(const et_frame *frame, size_t dump, uint32_t *codes);

#endif
