/* The one lock of the process, for calls into libraries that keep global state.
 *
 * fork() waits until it is free, so a child never inherits such a library in the middle of a call.
 */
#ifndef ET_BASE_LIBRARY_LOCK_H
#define ET_BASE_LIBRARY_LOCK_H

/* These do not nest. */
void et_lock_libraries(void);
void et_unlock_libraries(void);

#endif
