#include "analysis/gate/extremes.h"
#include "analysis/common/ranking.h"

#include <math.h>

static double rise_of(const et_document *document)
{
    return (document->sums.candidate - document->sums.baseline) /
           fmax(document->sums.tokens, ET_RANKED_LENGTH);
}

/* Ties go by the key, so that the order of the documents does not matter. */
static bool outranks(const void *item, const void *other_item)
{
    const et_document *a = item, *b = other_item;
    double own = fabs(rise_of(a)), other = fabs(rise_of(b));
    return own != other ? own > other : a->key < b->key;
}

/* frame is one of the open document's, or NULL if that already has its name. */
static void close_document(et_extremes *extremes, const et_frame *frame)
{
    et_document *open = &extremes->open;
    double rise = rise_of(open);
    et_ranking *ranking = rise > 0 ? &extremes->rises : &extremes->falls;
    et_document *listed =
        rise == 0 ? NULL
                  : et_rank(ranking->at, &ranking->count, ET_MOST_EXTREMES, open, sizeof *open, outranks);
    if (listed && frame)
        et_frame_doc_name(frame, listed->name, sizeof listed->name);
    open->sums = (et_paired_sums){0};
}

void et_extremes_add(et_extremes *extremes, const et_frame *frames, const et_paired_sums *sums, size_t count)
{
    et_document *open = &extremes->open;
    for (size_t i = 0; i < count; i++) {
        if (frames[i].doc != extremes->open_doc)
            close_document(extremes, i ? &frames[i - 1] : NULL);
        extremes->open_doc = frames[i].doc;
        open->key = frames[i].doc_key;
        open->sums.baseline += sums[i].baseline;
        open->sums.candidate += sums[i].candidate;
        open->sums.tokens += sums[i].tokens;
    }
    if (count)
        et_frame_doc_name(&frames[count - 1], open->name, sizeof open->name);
}

void et_extremes_finish(et_extremes *extremes)
{
    close_document(extremes, NULL);
}
