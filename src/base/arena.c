#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64, FIRST_PAGE = 1 << 16 };

typedef struct et_arena_page {
    struct et_arena_page *older;
    size_t size;
    alignas(ALIGNMENT) char bytes[];
} page;

void *et_arena_take(et_arena *arena, size_t count, size_t size)
{
    size_t bytes = (count * size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->page || bytes > arena->page->size - arena->used) {
        size_t room = bytes + (arena->page ? 2 * arena->page->size : FIRST_PAGE);
        page *fresh = aligned_alloc(ALIGNMENT, sizeof(page) + room);
        if (!fresh)
            return NULL;
        fresh->older = arena->page;
        fresh->size = room;
        *arena = (et_arena){fresh, 0};
    }
    arena->used += bytes;
    return arena->page->bytes + arena->used - bytes;
}

void *et_arena_copy(et_arena *arena, const void *bytes, size_t size)
{
    void *copy = et_arena_take(arena, size, 1);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

void et_arena_rewind(et_arena *arena, et_arena earlier)
{
    arena->used = arena->page == earlier.page ? earlier.used : 0;
}

void et_arena_empty(et_arena *arena)
{
    arena->used = 0;
    while (arena->page && arena->page->older) {
        page *old = arena->page->older;
        arena->page->older = old->older;
        free(old);
    }
}

void et_arena_free(et_arena *arena)
{
    et_arena_empty(arena);
    free(arena->page);
    arena->page = NULL;
}
