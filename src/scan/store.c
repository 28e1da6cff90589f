#include "scan/store.h"

#include "base/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { CHUNK_RECORDS = 1 << 18, SAMPLE_EVERY = 509, SAMPLES_A_BUCKET = 64, DIGIT_BITS = 11 };

/* A record's words. The optional ones follow. */
enum { DOC, POS, CONTEXT, LOSS, BASIC_WORDS = LOSS + 2 };

typedef struct chunk {
    uint32_t *records;
    uint32_t *bucket_ends; /* once it is arranged */
    size_t count;
} chunk;

struct et_store {
    unsigned columns;
    size_t words, token_word, bytes_and_group_word, text_word;
    size_t count;
    ET_VECTOR(chunk) chunks;
    ET_VECTOR(struct name {
        et_label label;
        bool is_known;
    })
    names;          /* by document */
    et_batch texts; /* only its text is used */

    ET_VECTOR(uint64_t) splitters; /* the first key of each bucket but the first */
    const uint32_t *rank_of;
    atomic_bool is_short_of_memory;
};

et_store *et_store_new(void)
{
    return calloc(1, sizeof(et_store));
}

void et_store_free(et_store *store)
{
    if (!store)
        return;
    for (size_t i = 0; i < store->chunks.count; i++) {
        free(store->chunks.at[i].records);
        free(store->chunks.at[i].bucket_ends);
    }
    free(store->chunks.at);
    free(store->names.at);
    free(store->splitters.at);
    et_batch_free(&store->texts);
    free(store);
}

static void choose_layout(et_store *store, unsigned columns)
{
    store->columns = columns;
    store->words = BASIC_WORDS;
    store->token_word = columns & ET_FIELD_BIT(ET_FIELD_TOKEN) ? store->words++ : 0;
    store->bytes_and_group_word =
        columns & (ET_FIELD_BIT(ET_FIELD_BYTES) | ET_FIELD_BIT(ET_FIELD_DOMAIN)) ? store->words++ : 0;
    store->text_word = columns & ET_FIELD_BIT(ET_FIELD_TOKEN_TEXT) ? store->words++ : 0;
}

static bool copy_text(et_batch *to, const et_batch *from, uint32_t offset, uint32_t *copy)
{
    *copy = ET_NO_LABEL;
    return offset == ET_NO_LABEL ||
           et_batch_add_text(to, from->text.at + offset, strlen(from->text.at + offset), copy);
}

static bool remember_name(et_store *store, uint32_t doc, uint32_t label, const et_batch *batch)
{
    if (!et_extend(&store->names, (size_t)doc + 1))
        return false;
    struct name *name = &store->names.at[doc];
    if (name->is_known || label == ET_NO_LABEL)
        return true;
    *name = (struct name){batch->labels.at[label], true};
    return copy_text(&store->texts, batch, name->label.text, &name->label.text);
}

static uint32_t *new_record(et_store *store)
{
    if (store->count % CHUNK_RECORDS == 0) {
        chunk fresh = {.records = malloc(CHUNK_RECORDS * store->words * sizeof(uint32_t))};
        if (!fresh.records || !et_push(&store->chunks, fresh)) {
            free(fresh.records);
            return NULL;
        }
    }
    chunk *last = &store->chunks.at[store->count++ / CHUNK_RECORDS];
    return last->records + last->count++ * store->words;
}

static uint32_t code_at(const et_batch *batch, et_field field, size_t cell)
{
    const uint32_t *code = et_batch_column(batch, field, cell);
    return code ? *code : ET_MISSING;
}

int et_store_add(et_store *store, uint32_t doc, uint32_t label, const et_segment *segment, et_error *error)
{
    const et_batch *batch = segment->batch;
    if (!store->words)
        choose_layout(store, batch->fields);
    if (store->count + segment->count > ET_MOST_SORTED_SCORES) {
        et_fail(error, "the scores are out of order, and more than the limit of %d can be sorted in memory",
                ET_MOST_SORTED_SCORES);
        return et_remedy(error,
                         "sort the rows by doc and pos, with documents in the same order in every dump");
    }
    if (!remember_name(store, doc, label, batch))
        return et_fail_memory(error);
    for (uint32_t i = 0, cell = segment->cell; i < segment->count; i++, cell++) {
        uint32_t *record = new_record(store);
        if (!record)
            return et_fail_memory(error);
        record[DOC] = doc;
        record[POS] = (uint32_t)(segment->pos + i);
        record[CONTEXT] = segment->context + i * segment->step;
        memcpy(record + LOSS, &batch->loss.at[cell], sizeof(double));
        if (store->token_word)
            record[store->token_word] = code_at(batch, ET_FIELD_TOKEN, cell);
        if (store->bytes_and_group_word) {
            uint32_t bytes = code_at(batch, ET_FIELD_BYTES, cell);
            record[store->bytes_and_group_word] = ET_MIN(bytes, UINT16_MAX) << 16 | segment->domain;
        }
        uint32_t text = code_at(batch, ET_FIELD_TOKEN_TEXT, cell);
        if (store->text_word && !copy_text(&store->texts, batch, text, &record[store->text_word]))
            return et_fail_memory(error);
    }
    return 0;
}

static uint64_t key_of(const et_store *store, const uint32_t *record)
{
    return (uint64_t)store->rank_of[record[DOC]] << 32 | record[POS];
}

static int by_key(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static bool choose_splitters(et_store *store)
{
    for (size_t i = 0; i < store->count; i += SAMPLE_EVERY) {
        const uint32_t *record =
            store->chunks.at[i / CHUNK_RECORDS].records + i % CHUNK_RECORDS * store->words;
        if (!et_push(&store->splitters, key_of(store, record)))
            return false;
    }
    if (!store->splitters.count)
        return true;
    qsort(store->splitters.at, store->splitters.count, sizeof(uint64_t), by_key);
    store->splitters.count = (store->splitters.count - 1) / SAMPLES_A_BUCKET;
    for (size_t i = 0; i < store->splitters.count; i++)
        store->splitters.at[i] = store->splitters.at[(i + 1) * SAMPLES_A_BUCKET];
    return true;
}

size_t et_store_bucket_count(const et_store *store)
{
    return store->splitters.count + 1;
}

/* A binary search without branches, which shuffled keys would defeat. */
static uint32_t bucket_of(const et_store *store, uint64_t key)
{
    size_t first = 0;
    for (size_t count = store->splitters.count + 1; count > 1; count -= count / 2)
        first += store->splitters.at[first + count / 2 - 1] <= key ? count / 2 : 0;
    return (uint32_t)first;
}

static void arrange_chunk(void *self, size_t index, size_t thread)
{
    (void)thread;
    et_store *store = self;
    chunk *part = &store->chunks.at[index];
    size_t words = store->words, buckets = et_store_bucket_count(store),
           size = part->count * words * sizeof(uint32_t);
    uint32_t *next = part->bucket_ends = calloc(buckets + 1, sizeof *next);
    uint32_t *copy = malloc(size + part->count * sizeof *copy);
    if (!next || !copy) {
        store->is_short_of_memory = true;
        free(copy);
        return;
    }
    uint32_t *bucket = copy + part->count * words;
    memcpy(copy, part->records, size);
    for (size_t i = 0; i < part->count; i++)
        bucket[i] = bucket_of(store, key_of(store, copy + i * words));
    for (size_t i = 0; i < part->count; i++)
        next[bucket[i] + 1]++;
    for (size_t i = 1; i < buckets; i++)
        next[i] += next[i - 1];
    for (size_t i = 0; i < part->count; i++) {
        uint32_t *record = part->records + next[bucket[i]]++ * words;
        memcpy(record, copy + i * words, BASIC_WORDS * sizeof *record);
        for (size_t word = BASIC_WORDS; word < words; word++)
            record[word] = copy[i * words + word];
    }
    free(copy);
}

int et_store_arrange(et_store *store, const uint32_t *rank_of, size_t threads, et_error *error)
{
    store->rank_of = rank_of;
    if (!choose_splitters(store))
        return et_fail_memory(error);
    et_parallel_for(threads, store->chunks.count, arrange_chunk, store);
    return store->is_short_of_memory ? et_fail_memory(error) : 0;
}

typedef struct item {
    uint64_t key;
    const uint32_t *record;
} item;

typedef struct scratch {
    ET_VECTOR(item) items;
    et_doubles losses;
} scratch;

static void release_scratch(void *self)
{
    free(((scratch *)self)->items.at);
    free(((scratch *)self)->losses.at);
}

/* A radix sort on the bits that differ. There is room for count more items, and either half may be returned.
 */
static const item *sort_items(item *items, size_t count)
{
    uint64_t differing = 0, mask = (1U << DIGIT_BITS) - 1;
    for (size_t i = 1; i < count; i++)
        differing |= items[i].key ^ items[0].key;
    item *from = items, *to = items + count;
    while (differing) {
        int shift = __builtin_ctzll(differing);
        uint32_t next[(1U << DIGIT_BITS) + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[(from[i].key >> shift & mask) + 1]++;
        for (size_t digit = 1; digit <= mask; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[next[from[i].key >> shift & mask]++] = from[i];
        differing &= ~(mask << shift);
        item *sorted = to;
        to = from;
        from = sorted;
    }
    return from;
}

static bool extends(et_strip *run, const uint32_t *record, uint32_t group)
{
    if (run->row != record[DOC] || run->pos + run->count != record[POS] || run->domain != group)
        return false;
    if (run->count == 1)
        run->step = record[CONTEXT] == run->context + 1;
    return record[CONTEXT] == run->context + run->count * run->step;
}

static bool add_to_runs(const et_store *store, et_batch *batch, const uint32_t *record, uint32_t cell)
{
    uint32_t group = store->bytes_and_group_word ? record[store->bytes_and_group_word] & UINT16_MAX : 0;
    et_strip *last = batch->strips.count ? &batch->strips.at[batch->strips.count - 1] : NULL;
    if (batch->strips.count && extends(last, record, group)) {
        last->count++;
        return true;
    }
    et_strip run = {.pos = record[POS],
                    .context = record[CONTEXT],
                    .first = cell,
                    .count = 1,
                    .doc = ET_NO_LABEL,
                    .domain = group,
                    .row = record[DOC]};
    struct name name = store->names.at[record[DOC]];
    if (batch->strips.count && last->row == run.row) {
        run.doc = last->doc;
    } else if (name.is_known) {
        run.doc = (uint32_t)batch->labels.count;
        if (!copy_text(batch, &store->texts, name.label.text, &name.label.text) ||
            !et_push(&batch->labels, name.label))
            return false;
    }
    return et_push(&batch->strips, run);
}

static bool add_columns(const et_store *store, et_batch *batch, const uint32_t *record, uint32_t cell)
{
    if (store->token_word)
        *(uint32_t *)et_batch_column(batch, ET_FIELD_TOKEN, cell) = record[store->token_word];
    if (store->columns & ET_FIELD_BIT(ET_FIELD_BYTES)) {
        uint32_t bytes = record[store->bytes_and_group_word] >> 16;
        *(uint32_t *)et_batch_column(batch, ET_FIELD_BYTES, cell) = bytes == UINT16_MAX ? ET_MISSING : bytes;
    }
    return !store->text_word || copy_text(batch, &store->texts, record[store->text_word],
                                          et_batch_column(batch, ET_FIELD_TOKEN_TEXT, cell));
}

static bool gather(const et_store *store, size_t bucket, scratch *room)
{
    room->items.count = 0;
    for (const chunk *part = store->chunks.at; part < store->chunks.at + store->chunks.count; part++) {
        size_t first = bucket ? part->bucket_ends[bucket - 1] : 0, end = part->bucket_ends[bucket];
        if (!et_reserve(&room->items, 2 * (room->items.count + end - first)))
            return false;
        for (const uint32_t *record = part->records + first * store->words; first < end;
             first++, record += store->words)
            room->items.at[room->items.count++] = (item){key_of(store, record), record};
    }
    return et_reserve(&room->losses, room->items.count);
}

int et_store_read(const et_store *store, et_piece *piece, et_batch *batch, et_error *error)
{
    et_batch_reset(batch, 1, store->columns);
    scratch *room = et_piece_scratch(piece, sizeof *room, release_scratch);
    if (!room || !gather(store, piece->first, room))
        return et_fail_memory(error);
    size_t count = room->items.count;
    if (!count)
        return 0;
    const item *sorted = sort_items(room->items.at, count);
    for (size_t i = 0; i < count; i++)
        memcpy(&room->losses.at[i], sorted[i].record + LOSS, sizeof(double));
    if (!et_batch_add_values(batch, room->losses.at, ET_FLOAT64, count))
        return et_fail_memory(error);
    for (uint32_t i = 0; i < count; i++)
        if (!add_to_runs(store, batch, sorted[i].record, i) ||
            !add_columns(store, batch, sorted[i].record, i))
            return et_fail_memory(error);
    return 0;
}
