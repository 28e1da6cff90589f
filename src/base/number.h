/* Decimal text to double and back, through fast_float and std::to_chars. */
#ifndef ET_BASE_NUMBER_H
#define ET_BASE_NUMBER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Parses the number that starts at text, with point as its decimal mark, and returns where it ends, or NULL.
 * Takes a leading plus sign, and NaN and Infinity in any letter case. */
const char *et_parse_number(const char *text, const char *end, char point, double *value);

#define ET_DIGITS_SIZE 32

/* Writes the shortest digits that read back as the same finite number, with no terminator, and returns how
 * many. A whole number that a double counts exactly has no point or exponent. */
size_t et_shortest_digits(char digits[ET_DIGITS_SIZE], double number);
/* Likewise, for reading back as a float32. */
size_t et_float_digits(char digits[ET_DIGITS_SIZE], float number);
size_t et_whole_digits(char digits[ET_DIGITS_SIZE], uint32_t number);

#ifdef __cplusplus
}
#endif

#endif
