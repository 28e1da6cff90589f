/* Invariants of the library's own, which stay on in every build: after a bug, a crash is better than a wrong
 * number. What a file holds is never an invariant. Bad input is an error. */
#ifndef ET_BASE_ASSERT_H
#define ET_BASE_ASSERT_H

/* Traps without printing, since the library does not own the streams. A debugger shows the line. */
#define ET_ASSERT(condition) ((condition) ? (void)0 : __builtin_trap())

#endif
