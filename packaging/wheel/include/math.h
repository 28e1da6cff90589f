/* Before version 2.23, glibc's math.h makes each of these tests a call, which slows the loops over scores. */
#include_next <math.h>

#ifndef __cplusplus
#undef isfinite
#undef isinf
#undef isnan
#undef signbit
#define isfinite(x) __builtin_isfinite(x)
#define isinf(x) __builtin_isinf_sign(x)
#define isnan(x) __builtin_isnan(x)
#define signbit(x) __builtin_signbit(x)
#endif
