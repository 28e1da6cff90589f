/* The commonest numbers, such as 17 and -2.0397956, read a column at a time in vector lanes.
 *
 * A loop over digits mispredicts its end about once a number, which costs more than the arithmetic. These
 * functions may look ET_SLACK bytes past a text's start, and leave every other form to et_parse_number.
 * With that function alone, reading CSV takes over half as long again.
 */
#ifndef ET_BASE_DIGITS_H
#define ET_BASE_DIGITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ET_SLACK = 32 };

/* Text that has no terminator. */
typedef struct et_span {
    const char *at;
    size_t length;
} et_span;

/* Whether every text is 1 to 16 digits. If not, numbers holds nothing of use. */
bool et_read_wholes(const et_span *texts, size_t count, int64_t *numbers);

/* The same for texts of up to 8 digits, from their lengths and from numbers, which holds the 8 bytes at the
 * start of each. Unless it takes_padding, 007 is no number. */
bool et_read_short_wholes(const uint64_t *lengths, size_t count, bool takes_padding, int64_t *numbers);

/* Takes an optional minus sign, one or two digits, the point and up to 20 digits, and gives the nearest
 * double. It gives NaN for other text, and for the rare number that lies almost halfway between two doubles.
 * Returns whether there is no NaN. */
bool et_read_decimals(const et_span *texts, size_t count, char point, double *values);

/* Writes a float32 from 0.0001 up to 100 so that it reads back as the same double, and returns the length. It
 * returns 0 for any other number, and for one of only two digits. It has 17 significant digits, which always
 * suffice, less any last zeros. To find the fewest, as et_shortest_digits does, takes three times as long.
 * text has room for ET_SLACK bytes. */
size_t et_write_decimal(char *text, double number);

static inline bool et_is_digit(char c)
{
    return (unsigned)(c - '0') <= 9;
}

/* For code that must be compiled anew in each caller, with its constants and instruction set. */
#define ET_ALWAYS_INLINE static inline __attribute__((always_inline))

#define ET_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

#endif
