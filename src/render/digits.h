/* Double to decimal text, through std::to_chars. */
#ifndef ET_RENDER_DIGITS_H
#define ET_RENDER_DIGITS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ET_DIGITS_SIZE 32

/* Writes the shortest digits that read back as the same finite number, with no terminator, and returns how
 * many. A whole number that a double counts exactly has no point or exponent. */
size_t et_shortest_digits(char digits[ET_DIGITS_SIZE], double number);

#ifdef __cplusplus
}
#endif

#endif
