/* A snippet: about a kilobyte of one document, as one run cut it into tokens.
 *
 * Dumps hold no text, but two snippets still show whether they are of the same text, and how they line up.
 * Any two tokenizers end most tokens at the same bytes, and any two models find the same words hard.
 */
#ifndef ET_ANALYSIS_COMMON_SNIPPET_H
#define ET_ANALYSIS_COMMON_SNIPPET_H

#include "base/vector.h"

#include <stdint.h>

enum { ET_SNIPPET_BYTES = 1024 };

/* The most by which two runs' first scored bytes may be apart, as when one has no BOS and so leaves its first
 * token unscored. */
enum { ET_MOST_OFFSET = 32 };

typedef struct et_placed_token {
    int64_t start; /* in bytes, from the run's first scored byte of the document */
    uint32_t pos, bytes;
    double loss;
} et_placed_token;

static inline int64_t et_token_end(const et_placed_token *token)
{
    return token->start + token->bytes;
}

/* Each token starts where the last one ended. */
typedef ET_VECTOR(et_placed_token) et_snippet;

/* Adds offset to every token's start. */
void et_move_snippet(et_snippet *snippet, int64_t offset);

/* What snippets have shown of two runs. Starts zeroed. */
typedef struct et_resemblance {
    double bytes;
    double ends, shared_ends,
        chance_ends;             /* of the coarser run's tokens: all, the other's too, and by luck */
    double squares[2], products; /* of the losses in equal cells of bytes */
    bool has_varied_tokens;      /* some run's tokens are not all of one length */
} et_resemblance;

/* Over the bytes that both have. Neither is empty. */
et_resemblance et_compare_snippets(const et_snippet *a, const et_snippet *b);

void et_add_resemblance(et_resemblance *whole, const et_resemblance *part);

/* Whether either the tokens' ends or the losses agree by more than chance. */
bool et_shows_one_text(const et_resemblance *resemblance);

/* Whether both would have shown one text, and neither does. */
bool et_shows_two_texts(const et_resemblance *resemblance);

/* Whether there is enough of it for one text to show. */
bool et_is_telling(const et_resemblance *resemblance);

/* How far to move b, an opening of a document, so that its tokens' ends meet those of a. It is the guess
 * unless they show otherwise. */
int64_t et_find_offset(const et_snippet *a, const et_snippet *b, int64_t guess);

/* The first or the last byte at which every one of the snippets is between two tokens, or ET_NO_BOUNDARY. */
#define ET_NO_BOUNDARY INT64_MIN
int64_t et_first_shared_boundary(const et_snippet *snippets, size_t count);
int64_t et_last_shared_boundary(const et_snippet *snippets, size_t count);

/* The pos of the first token after one of its boundaries. A token without bytes finishes the character before
 * it, and so lies before the boundary, unless that is where the snippet starts. */
int64_t et_pos_after(const et_snippet *snippet, int64_t boundary);

#endif
