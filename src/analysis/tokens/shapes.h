/* What a token's bytes look like, as far as the subsets by class need to know. */
#ifndef ET_ANALYSIS_TOKENS_SHAPES_H
#define ET_ANALYSIS_TOKENS_SHAPES_H

#include <stdint.h>

/* A token has the last of these that any of its characters has. */
typedef enum et_content {
    ET_NOTHING_KNOWN,
    ET_WHITE_SPACE,
    ET_MARKS, /* punctuation and symbols */
    ET_DIGITS,
    ET_LETTERS,
    ET_FRAGMENT /* a part of a character */
} et_content;

/* An et_content, with these flags. */
typedef uint8_t et_token_shape;

enum { ET_CONTENT_BITS = 7, ET_OPENS_WITH_SPACE = 8, ET_ENDS_IN_SPACE = 16 };

et_token_shape et_shape_of_token(const char *bytes);

#endif
