/* Decimal text to double, through fast_float. */
#ifndef ET_BASE_NUMBER_H
#define ET_BASE_NUMBER_H

#ifdef __cplusplus
extern "C" {
#endif

/* Parses the number that starts at text, with point as its decimal mark, and returns where it ends, or NULL.
 * Takes a leading plus sign, and NaN and Infinity in any letter case. */
const char *et_parse_number(const char *text, const char *end, char point, double *value);

#ifdef __cplusplus
}
#endif

#endif
