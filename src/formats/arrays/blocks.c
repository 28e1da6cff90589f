#include "formats/arrays/blocks.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEAST_TASK_BYTES = 128 << 10,
    MOST_BLOCK_BYTES = 24 << 20,
    CACHE_BYTES = 12 << 20,
    SEQUENTIAL_CACHE_BYTES = 32 << 20, /* more, since a miss means starting again */
    MOST_SLOTS = 32
};

/* A block is whole rows or a part of one row. It is loaded as tasks that lie side by side. */
typedef struct block {
    et_rectangle place;
    uint64_t first, count; /* items; count is 0 in an unused slot */
    uint64_t tasks, started, finished;
    uint64_t last_use;
    uint64_t copied; /* items that have been read from it */
    unsigned users;
    char *items;
} block;

struct et_blocks {
    const et_dataset *dataset;
    uint64_t rows, columns, task_columns;
    size_t slot_count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    block slots[MOST_SLOTS];
    uint64_t clock;
    uint64_t next; /* the item after the block that was begun last */
    unsigned running;
    bool has_failed;
    et_error failure;
};

static uint64_t divide_up(uint64_t a, uint64_t b)
{
    return (a + b - 1) / b;
}

static void choose_shape(et_blocks *blocks)
{
    const et_dataset *dataset = blocks->dataset;
    uint64_t tile_rows = ET_MIN(dataset->tile_rows, dataset->rows);
    uint64_t tile_width = ET_MIN(dataset->tile_width, dataset->width);
    uint64_t size = dataset->item_size, row_bytes = dataset->width * size;
    uint64_t most = ET_MAX((uint64_t)MOST_BLOCK_BYTES, tile_rows * tile_width * size);

    if (row_bytes > most || (tile_rows == 1 && row_bytes > LEAST_TASK_BYTES)) {
        blocks->rows = 1;
        blocks->columns = ET_MIN(dataset->width, tile_width * divide_up(LEAST_TASK_BYTES, tile_width * size));
    } else {
        uint64_t band = tile_rows * row_bytes;
        blocks->rows = band > most ? divide_up(tile_rows, divide_up(band, most))
                                   : ET_MIN(dataset->rows, tile_rows * divide_up(LEAST_TASK_BYTES, band));
        blocks->columns = dataset->width;
    }
    blocks->task_columns = tile_width * divide_up(LEAST_TASK_BYTES, blocks->rows * tile_width * size);
    if (dataset->storage->is_sequential)
        blocks->task_columns = blocks->columns;
}

static size_t count_slots(const et_blocks *blocks, bool is_one_of_many)
{
    size_t budget = is_one_of_many ? 0 : CACHE_BYTES;
    if (blocks->dataset->storage->is_sequential)
        budget = SEQUENTIAL_CACHE_BYTES;
    return ET_MAX(2, ET_MIN(budget / et_block_size(blocks), MOST_SLOTS));
}

et_blocks *et_blocks_new(const et_dataset *dataset)
{
    et_blocks *blocks = calloc(1, sizeof *blocks);
    if (!blocks)
        return NULL;
    blocks->dataset = dataset;
    choose_shape(blocks);
    blocks->slot_count = count_slots(blocks, dataset->request->is_one_of_many);
    pthread_mutex_init(&blocks->lock, NULL);
    pthread_cond_init(&blocks->changed, NULL);
    return blocks;
}

size_t et_block_size(const et_blocks *blocks)
{
    return blocks->rows * blocks->columns * blocks->dataset->item_size;
}

size_t et_blocks_size(const et_blocks *blocks)
{
    const et_dataset *dataset = blocks->dataset;
    return ET_MIN(count_slots(blocks, true) * et_block_size(blocks),
                  dataset->rows * dataset->width * dataset->item_size);
}

void et_blocks_free(et_blocks *blocks)
{
    if (!blocks)
        return;
    for (size_t i = 0; i < blocks->slot_count; i++)
        free(blocks->slots[i].items);
    pthread_mutex_destroy(&blocks->lock);
    pthread_cond_destroy(&blocks->changed);
    free(blocks);
}

static block *find(et_blocks *blocks, uint64_t item)
{
    for (block *slot = blocks->slots; slot < blocks->slots + blocks->slot_count; slot++)
        if (item >= slot->first && item - slot->first < slot->count)
            return slot;
    return NULL;
}

/* A block that has been read through is unlikely to be wanted again. Taking its memory before any fresh
 * memory keeps a sequential read within the processor's cache. */
static bool is_better_to_reuse(const block *slot, const block *other)
{
    bool is_spent = slot->count && slot->copied >= slot->count;
    bool is_other_spent = other->count && other->copied >= other->count;
    return is_spent != is_other_spent ? is_spent : slot->last_use < other->last_use;
}

/* Gives the block that holds item an idle slot. NULL if there is none. */
static block *begin(et_blocks *blocks, uint64_t item)
{
    block *slot = NULL;
    for (block *other = blocks->slots; other < blocks->slots + blocks->slot_count; other++)
        if (!other->users && other->started == other->finished && (!slot || is_better_to_reuse(other, slot)))
            slot = other;
    if (!slot)
        return NULL;

    const et_dataset *dataset = blocks->dataset;
    et_rectangle place = {.row = item / dataset->width / blocks->rows * blocks->rows,
                          .column = item % dataset->width / blocks->columns * blocks->columns};
    place.rows = ET_MIN(blocks->rows, dataset->rows - place.row);
    place.columns = ET_MIN(blocks->columns, dataset->width - place.column);
    *slot = (block){.place = place,
                    .first = place.row * dataset->width + place.column,
                    .count = place.rows * place.columns,
                    .tasks = divide_up(place.columns, blocks->task_columns),
                    .last_use = ++blocks->clock,
                    .items = slot->items};
    blocks->next = slot->first + slot->count;
    return slot;
}

/* Loads the block's next task, letting go of the lock meanwhile. */
static void run_task(et_blocks *blocks, block *slot, et_workspace *work)
{
    const et_dataset *dataset = blocks->dataset;
    if (!slot->items)
        slot->items = malloc(et_block_size(blocks));
    char *items = slot->items;
    uint64_t skipped = slot->started++ * blocks->task_columns;
    size_t stride = slot->place.columns * dataset->item_size;
    et_rectangle part = slot->place;
    part.column += skipped;
    part.columns = ET_MIN(blocks->task_columns, part.columns - skipped);

    blocks->running++;
    pthread_mutex_unlock(&blocks->lock);
    et_error error;
    int status = items ? dataset->storage->load(dataset, part, items + skipped * dataset->item_size, stride,
                                                work, &error)
                       : et_fail_memory(&error);
    pthread_mutex_lock(&blocks->lock);
    blocks->running--;
    slot->finished++;
    if (status && !blocks->has_failed) {
        blocks->has_failed = true;
        blocks->failure = error;
    }
    pthread_cond_broadcast(&blocks->changed);
}

/* A block soon after this one that has a task left, or NULL. */
static block *look_ahead(et_blocks *blocks, block *slot)
{
    uint64_t total = blocks->dataset->rows * blocks->dataset->width;
    for (size_t i = 0; slot && i < blocks->slot_count / 2 && slot->first + slot->count < total; i++) {
        uint64_t item = slot->first + slot->count;
        slot = find(blocks, item);
        if (!slot)
            return begin(blocks, item);
        if (slot->started < slot->tasks)
            return slot;
    }
    return NULL;
}

/* A block whose next task brings item nearer or is worth doing while it loads, or NULL. */
static block *find_work(et_blocks *blocks, block *slot, uint64_t item)
{
    if (blocks->dataset->storage->is_sequential)
        return blocks->running ? NULL : begin(blocks, ET_MIN(item, blocks->next));
    if (!slot)
        return begin(blocks, item);
    return slot->started < slot->tasks ? slot : look_ahead(blocks, slot);
}

/* The loaded block that holds item, which stays until it is released. NULL after a failure. */
static block *acquire(et_blocks *blocks, uint64_t item, et_workspace *work, et_error *error)
{
    pthread_mutex_lock(&blocks->lock);
    block *slot = NULL;
    while (!blocks->has_failed) {
        if (!slot && (slot = find(blocks, item)))
            slot->users++;
        if (slot && slot->finished == slot->tasks) {
            slot->last_use = ++blocks->clock;
            break;
        }
        block *unfinished = find_work(blocks, slot, item);
        if (unfinished)
            run_task(blocks, unfinished, work);
        else
            pthread_cond_wait(&blocks->changed, &blocks->lock);
    }
    if (blocks->has_failed) {
        *error = blocks->failure;
        slot = NULL;
    }
    pthread_mutex_unlock(&blocks->lock);
    return slot;
}

static void release(et_blocks *blocks, block *slot, uint64_t copied)
{
    pthread_mutex_lock(&blocks->lock);
    slot->copied += copied;
    if (!--slot->users)
        pthread_cond_broadcast(&blocks->changed);
    pthread_mutex_unlock(&blocks->lock);
}

int et_blocks_read(et_blocks *blocks, uint64_t first, size_t count, char *out, et_workspace *work,
                   et_error *error)
{
    size_t size = blocks->dataset->item_size;
    for (uint64_t end = first + count; first < end;) {
        block *slot = acquire(blocks, first, work, error);
        if (!slot)
            return -1;
        uint64_t step = ET_MIN(end, slot->first + slot->count) - first;
        memcpy(out, slot->items + (first - slot->first) * size, step * size);
        out = (char *)out + step * size;
        first += step;
        release(blocks, slot, step);
    }
    return 0;
}
