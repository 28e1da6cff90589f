#include "formats/format.h"

#include <stdalign.h>
#include <stdlib.h>

struct et_scratch {
    struct et_scratch *next;
    void (*release)(void *scratch);
    alignas(max_align_t) char memory[];
};

void *et_piece_scratch(et_piece *piece, size_t size, void (*release)(void *scratch))
{
    for (struct et_scratch *kept = piece->scratches; kept; kept = kept->next)
        if (kept->release == release)
            return kept->memory;
    struct et_scratch *fresh = calloc(1, sizeof *fresh + size);
    if (!fresh)
        return NULL;
    fresh->next = piece->scratches;
    fresh->release = release;
    piece->scratches = fresh;
    return fresh->memory;
}

void et_piece_free(et_piece *piece)
{
    while (piece->scratches) {
        struct et_scratch *first = piece->scratches;
        piece->scratches = first->next;
        first->release(first->memory);
        free(first);
    }
    free(piece->bytes.at);
    *piece = (et_piece){0};
}
