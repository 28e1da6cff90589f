/* A parallel loop. */
#ifndef ET_BASE_PARALLEL_H
#define ET_BASE_PARALLEL_H

#include <stddef.h>

/* Calls job for each index below count, on up to the given number of threads, which are numbered from 0.
 * Thread 0 is the caller's and takes index 0. If threads cannot be started, fewer do the work. */
void et_parallel_for(size_t threads, size_t count, void (*job)(void *self, size_t index, size_t thread),
                     void *self);

#endif
