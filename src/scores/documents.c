#include "scores/documents.h"

#include "base/text.h"

#include <stdlib.h>

/* Responses to equal prompts are separate documents. */
static int count_occurrence(et_documents *documents, uint64_t *key, et_error *error)
{
    uint32_t seen = et_index_add(&documents->fingerprints, *key);
    if (seen == ET_NO_INDEX || !et_extend(&documents->occurrences, (size_t)seen + 1))
        return et_fail_memory(error);
    *key = et_mix(*key + documents->occurrences.at[seen]++);
    return 0;
}

static bool begins_unnamed_document(const et_sequencer *sequencer, const et_strip *strip)
{
    et_rows rows = sequencer->dump->keys.rows;
    if (!sequencer->documents.has_one)
        return true;
    if (rows == ET_ROWS_DOCUMENTS)
        return strip->flags & (ET_BEGINS_LIST | ET_BEGINS_ROW) || !sequencer->documents.is_in_shard;
    return rows != ET_ROWS_STREAM && strip->flags & ET_BEGINS_LIST;
}

int et_find_next_document(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                          uint64_t *key, et_error *error)
{
    et_documents *documents = &sequencer->documents;
    if (documents->is_resumed) {
        documents->is_resumed = false;
        *key = documents->counted++;
        return 1;
    }
    if (strip->doc != ET_NO_LABEL && !arrival->file->info.fingerprints) {
        *key = arrival->batch->labels.at[strip->doc].key;
        if (sequencer->dump->keys.ids == ET_IDS_PER_SHARD)
            *key = et_mix(*key) + arrival->shard;
        return !documents->has_one || *key != documents->key;
    }
    if (!begins_unnamed_document(sequencer, strip))
        return 0;
    *key = documents->counted++;
    if (strip->doc == ET_NO_LABEL || !sequencer->catalog->uses_fingerprints)
        return 1;
    *key = arrival->batch->labels.at[strip->doc].key;
    return count_occurrence(documents, key, error) ? -1 : 1;
}

/* A document's rows may lie apart in a shard and go on counting. In another shard they are a repeat. */
static int swap_bookmarks(et_sequencer *sequencer, uint32_t doc, et_error *error)
{
    et_documents *documents = &sequencer->documents;
    if (!et_extend(&documents->bookmarks, sequencer->catalog->docs.keys.count))
        return et_fail_memory(error);
    if (documents->has_one)
        documents->bookmarks.at[documents->current] =
            (struct et_bookmark){sequencer->next_pos, documents->shard};
    struct et_bookmark mark = documents->bookmarks.at[doc];
    sequencer->next_pos = mark.shard == sequencer->shard ? mark.next_pos : 0;
    return 0;
}

int et_enter_document(et_sequencer *sequencer, const et_strip *strip, uint64_t key, et_error *error)
{
    uint32_t doc = et_index_add(&sequencer->catalog->docs, key);
    if (doc == ET_NO_INDEX)
        return et_fail_memory(error);
    bool counts_positions = strip->pos == ET_POS_NEXT || sequencer->dump->flattens_rows;
    if (!sequencer->documents_recur || !counts_positions)
        sequencer->next_pos = 0;
    else if (swap_bookmarks(sequencer, doc, error))
        return -1;
    sequencer->documents.has_one = true;
    sequencer->documents.current = doc;
    sequencer->documents.key = key;
    return 0;
}

void et_documents_free(et_documents *documents)
{
    free(documents->bookmarks.at);
    free(documents->occurrences.at);
    et_index_free(&documents->fingerprints);
}
