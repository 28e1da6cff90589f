#include "scores/documents.h"

#include "base/text.h"

#include <stdlib.h>

/* Responses to equal prompts are separate documents, and so are those whose ids restart. */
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

/* A copy is the last document again, so its scores are repeats, which count once and must agree. */
static bool is_copy_of_prompt(et_documents *documents, const et_arrival *arrival, const et_strip *strip)
{
    if (arrival->file->info.copies <= 1 || strip->doc == ET_NO_LABEL)
        return false;
    uint64_t prompt = arrival->batch->labels.at[strip->doc].key;
    uint64_t earlier = prompt == documents->prompt ? documents->copies : 0;
    documents->prompt = prompt;
    documents->copies = earlier + 1;
    return earlier % arrival->file->info.copies != 0;
}

static uint64_t key_of_id(const et_dump *dump, const et_arrival *arrival, uint64_t id)
{
    return dump->keys.ids == ET_IDS_PER_SHARD ? et_mix(id) + arrival->shard : id;
}

int et_find_next_document(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                          uint64_t *key, et_error *error)
{
    et_documents *documents = &sequencer->documents;
    const et_info *info = &arrival->file->info;
    bool has_id = strip->doc != ET_NO_LABEL && !et_labels_by_tokens(info);
    uint64_t last_id = documents->id;
    if (has_id)
        documents->id = arrival->batch->labels.at[strip->doc].key;
    if (documents->is_resumed) {
        documents->is_resumed = false;
        *key = documents->counted++;
        return 1;
    }
    if (has_id && sequencer->dump->keys.ids == ET_IDS_RESTART) {
        if (documents->is_in_shard && documents->id == last_id && !(strip->flags & ET_BEGINS_LIST))
            return 0;
        *key = et_mix(documents->id);
        return count_occurrence(documents, key, error) ? -1 : 1;
    }
    if (has_id) {
        *key = key_of_id(sequencer->dump, arrival, documents->id);
        return !documents->has_one || *key != documents->key;
    }
    if (!begins_unnamed_document(sequencer, strip))
        return 0;
    if (is_copy_of_prompt(documents, arrival, strip)) {
        *key = documents->key;
        return 1;
    }
    *key = documents->counted++;
    if (strip->doc == ET_NO_LABEL || !info->fingerprints || !sequencer->catalog->uses_fingerprints)
        return 1;
    *key = arrival->batch->labels.at[strip->doc].key;
    return count_occurrence(documents, key, error) ? -1 : 1;
}

static int refuse_recurrence(et_error *error)
{
    et_fail(error, "a document's id comes again after another's, and no pos says where these scores belong");
    return et_remedy(error, "add ids=restart if ids start again in each batch, or ids=continue if the "
                            "document goes on here; if a second run was appended, keep only one");
}

/* A document's rows may lie apart in a shard and go on counting, if the user says so. A list that starts
 * over, or the same id in another shard, is a repeat, which is checked against the first scores. */
static int swap_bookmarks(et_sequencer *sequencer, const et_strip *strip, uint32_t doc, et_error *error)
{
    et_documents *documents = &sequencer->documents;
    if (!et_extend(&documents->bookmarks, sequencer->catalog->docs.keys.count))
        return et_fail_memory(error);
    if (documents->has_one)
        documents->bookmarks.at[documents->current] =
            (struct et_bookmark){sequencer->next_pos, documents->shard};
    struct et_bookmark mark = documents->bookmarks.at[doc];
    sequencer->next_pos = mark.shard == sequencer->shard ? mark.next_pos : 0;
    const et_keys *keys = &sequencer->dump->keys;
    bool goes_on = keys->ids == ET_IDS_CONTINUE || keys->rows == ET_ROWS_STREAM;
    bool places_itself =
        strip->flags & ET_BEGINS_LIST || (strip->flags & ET_BEGINS_ROW && et_states_start(strip->start));
    return sequencer->next_pos && !goes_on && !places_itself ? refuse_recurrence(error) : 0;
}

/* ET_NO_INDEX when memory is short. */
static inline uint32_t number_document(et_catalog *catalog, const et_dump *dump, uint64_t key)
{
    if (et_has_aliases(&dump->aliases))
        key = et_alias_of(&dump->aliases, key);
    /* Finding is quicker than adding, and the documents of shuffled rows are mostly known. */
    uint32_t doc = et_index_find(&catalog->docs, key);
    return doc == ET_NO_INDEX ? et_index_add(&catalog->docs, key) : doc;
}

int et_enter_document(et_sequencer *sequencer, const et_strip *strip, uint64_t key, et_error *error)
{
    uint32_t doc = number_document(sequencer->catalog, sequencer->dump, key);
    if (doc == ET_NO_INDEX)
        return et_fail_memory(error);
    bool counts_positions = strip->pos == ET_POS_NEXT || sequencer->dump->flattens_rows;
    if (!sequencer->documents_recur || !counts_positions)
        sequencer->next_pos = 0;
    else if (swap_bookmarks(sequencer, strip, doc, error))
        return -1;
    sequencer->documents.has_one = true;
    sequencer->documents.current = doc;
    sequencer->documents.key = key;
    return 0;
}

bool et_pass_through_documents(et_sequencer *sequencer, const et_arrival *arrival, const et_strip *strip,
                               uint32_t *docs, uint64_t *changes)
{
    et_documents *documents = &sequencer->documents;
    const et_dump *dump = sequencer->dump;
    *changes = 0;
    if (strip->doc == ET_NO_LABEL) {
        for (uint32_t i = 0; i < strip->count; i++)
            docs[i] = documents->current;
        return true;
    }
    const et_label *ids = arrival->batch->labels.at + strip->doc;
    uint32_t last = documents->current, count = strip->count, changed = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t doc = number_document(sequencer->catalog, dump, key_of_id(dump, arrival, ids[i].key));
        if (doc == ET_NO_INDEX)
            return false;
        changed += doc != last;
        docs[i] = last = doc;
    }
    *changes = changed;
    documents->current = last;
    documents->id = ids[count - 1].key;
    documents->key = key_of_id(dump, arrival, documents->id);
    return true;
}

void et_documents_free(et_documents *documents)
{
    free(documents->bookmarks.at);
    free(documents->occurrences.at);
    et_index_free(&documents->fingerprints);
}
