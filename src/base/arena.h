/* Scratch memory that is given back all at once. A zeroed arena is empty. */
#ifndef ET_BASE_ARENA_H
#define ET_BASE_ARENA_H

#include <stddef.h>

typedef struct et_arena {
    struct et_arena_page *page; /* the newest and largest */
    size_t used;
} et_arena;

/* Uninitialised room for count items. NULL when memory is short. */
void *et_arena_take(et_arena *arena, size_t count, size_t size);

/* A copy of size bytes. NULL when memory is short. */
void *et_arena_copy(et_arena *arena, const void *bytes, size_t size);

/* Gives back what was taken since the arena was as in the copy earlier. */
void et_arena_rewind(et_arena *arena, et_arena earlier);

/* Gives back everything taken, and keeps the largest page for reuse. */
void et_arena_empty(et_arena *arena);
void et_arena_free(et_arena *arena);

#endif
