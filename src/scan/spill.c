#include "scan/spill.h"

#include "io/atomic.h"
#include "io/source.h"
#include "io/temporary.h"

#include <stdlib.h>
#include <unistd.h>

enum { LEAST_READ = 4 << 10, WRITE_SIZE = 256 << 10, RECORDS_A_LEAP = 32 };

#define NO_KEY UINT64_MAX

/* A part of the file whose records are in order. */
typedef struct pile {
    uint64_t start, end; /* offsets */
    uint64_t first_key, last_key;
    bool has_long_heads; /* if not, its records have one size, and can be found without a walk */

    /* While it is being read. */
    uint64_t next;    /* the offset after the loaded bytes */
    uint64_t horizon; /* no record that is yet to be loaded has a smaller key */
    et_bytes loaded;  /* records from `taken` up to `whole`, and then the start of another */
    size_t taken, whole;
} pile;

struct et_spill {
    et_input file;
    et_record_layout layout;
    size_t read_memory;
    ET_VECTOR(pile) piles;
    size_t first_read, end_read; /* the piles that are being merged */
    uint64_t bytes_taken;
};

et_spill *et_spill_open(const char *path, et_record_layout layout, size_t read_memory, et_error *error)
{
    et_spill *spill = calloc(1, sizeof *spill);
    if (!spill) {
        et_fail_memory(error);
        return NULL;
    }
    *spill =
        (et_spill){{.path = path, .fd = et_temporary_file(path, error)}, layout, .read_memory = read_memory};
    if (spill->file.fd >= 0)
        return spill;
    free(spill);
    return NULL;
}

void et_spill_close(et_spill *spill)
{
    if (!spill)
        return;
    for (size_t i = 0; i < spill->piles.count; i++)
        free(spill->piles.at[i].loaded.at);
    free(spill->piles.at);
    close(spill->file.fd);
    free(spill);
}

const et_record_layout *et_spill_layout(const et_spill *spill)
{
    return &spill->layout;
}

double et_spill_progress(const et_spill *spill)
{
    return spill->file.size ? (double)spill->bytes_taken / (double)spill->file.size : 1;
}

/* Writing */

/* Writes the first size of the bytes, and removes them. */
static int write_out(et_spill *spill, et_bytes *bytes, size_t size, et_error *error)
{
    if (et_write_all(spill->file.fd, bytes->at, size)) {
        et_fail_system(error, "sort its scores in a temporary file", spill->file.path);
        return et_remedy(error,
                         "%.0f MB had been written to %s; make room there, or set TMPDIR to a larger disk",
                         (double)spill->file.size / 1e6, et_temporary_folder());
    }
    spill->file.size += size;
    bytes->count -= size;
    memmove(bytes->at, bytes->at + size, bytes->count);
    return 0;
}

/* Shuffled rows mostly make records of the least size, and a copy of a known size needs no call. */
static inline void copy_record(char *to, const char *record, size_t size)
{
    enum { LEAST_SIZE = ET_SHORT_HEAD_SIZE + sizeof(double) };
    if (size == LEAST_SIZE)
        memcpy(to, record, LEAST_SIZE);
    else
        memcpy(to, record, size);
}

/* Appends the records from *next on in the order, until there are size bytes. False when memory is short. The
 * arguments are copies, which the compiler need not fetch again after each record is stored. */
static bool gather(et_record_layout layout, et_bytes records, et_record_order order, size_t size,
                   size_t *next, et_bytes *gathered)
{
    size_t index = *next, filled = gathered->count;
    for (; index < order.sorted.count && filled < size; index++) {
        const char *record = et_sorted_record(&records, &order, index);
        size_t record_size = et_record_size(&layout, record, SIZE_MAX);
        if (!et_reserve(gathered, size + record_size))
            return false;
        copy_record(gathered->at + filled, record, record_size);
        filled += record_size;
    }
    gathered->count = filled;
    *next = index;
    return true;
}

/* Writes end at multiples of WRITE_SIZE, as the kernel can then cache the file in large blocks. */
static int write_in_order(et_spill *spill, const et_bytes *records, const et_record_order *order,
                          et_bytes *gathered, et_error *error)
{
    for (size_t next = 0; next < order->sorted.count || gathered->count;) {
        size_t size = WRITE_SIZE - spill->file.size % WRITE_SIZE;
        if (!gather(spill->layout, *records, *order, size, &next, gathered))
            return et_fail_memory(error);
        if (write_out(spill, gathered, ET_MIN(size, gathered->count), error))
            return -1;
    }
    return 0;
}

int et_spill_add(et_spill *spill, const et_bytes *records, const et_record_order *order, et_error *error)
{
    if (!order->sorted.count)
        return 0;
    /* Records that follow on from the last pile make it longer, so ordered input is one pile. */
    uint64_t first_key = et_record_key(et_sorted_record(records, order, 0));
    bool follows_on = spill->piles.count && spill->piles.at[spill->piles.count - 1].last_key <= first_key;
    if (!follows_on && !et_push(&spill->piles, (pile){.start = spill->file.size, .first_key = first_key}))
        return et_fail_memory(error);
    et_bytes gathered = {0};
    int status = write_in_order(spill, records, order, &gathered, error);
    free(gathered.at);
    pile *last = &spill->piles.at[spill->piles.count - 1];
    last->end = spill->file.size;
    last->has_long_heads |= records->count != order->sorted.count * et_least_record_size(&spill->layout);
    last->last_key = et_record_key(et_sorted_record(records, order, order->sorted.count - 1));
    return status;
}

/* Reading */

static void start_reading(et_spill *spill, size_t first, size_t end)
{
    spill->first_read = first;
    spill->end_read = end;
    spill->bytes_taken = 0;
    for (size_t i = first; i < end; i++) {
        pile *own = &spill->piles.at[i];
        own->next = own->start;
        own->horizon = own->first_key;
        own->loaded.count = own->taken = own->whole = 0;
    }
}

/* Adds size bytes to what is loaded, or the rest of the pile. */
static int load_more(et_spill *spill, pile *own, size_t size, et_error *error)
{
    et_bytes *loaded = &own->loaded;
    if (own->taken)
        memmove(loaded->at, loaded->at + own->taken, loaded->count - own->taken);
    loaded->count -= own->taken;
    own->whole -= own->taken;
    own->taken = 0;

    size = (size_t)ET_MIN(size, own->end - own->next);
    if (!et_reserve(loaded, loaded->count + size))
        return et_fail_memory(error);
    if (et_read_at(&spill->file, loaded->at + loaded->count, size, own->next, error))
        return -1;
    loaded->count += size;
    own->next += size;
    size_t whole = own->whole, least_size = et_least_record_size(&spill->layout);
    if (!own->has_long_heads && loaded->count >= whole + least_size)
        whole = (loaded->count / least_size - 1) * least_size;
    size_t last = whole;
    for (; (size = et_record_size(&spill->layout, loaded->at + whole, loaded->count - whole)); whole += size)
        last = whole;
    if (last < whole)
        own->horizon = et_record_key(loaded->at + last);
    own->whole = whole;
    if (own->next == own->end)
        own->horizon = NO_KEY;
    return 0;
}

/* Loads more of the piles that are running low, and finds the least of their horizons. */
static int top_up(et_spill *spill, size_t wanted, uint64_t *horizon, et_error *error)
{
    size_t affordable = spill->read_memory / (spill->end_read - spill->first_read);
    size_t share = ET_MAX(ET_MIN(affordable, wanted), LEAST_READ);
    *horizon = NO_KEY;
    for (size_t i = spill->first_read; i < spill->end_read; i++) {
        pile *own = &spill->piles.at[i];
        size_t left = own->whole - own->taken;
        if (own->next < own->end && left < share / 2 && load_more(spill, own, share - left, error))
            return -1;
        *horizon = ET_MIN(*horizon, own->horizon);
    }
    return 0;
}

/* Where the loaded records end whose keys are at most the horizon. */
static size_t find_horizon(const et_record_layout *layout, const pile *own, uint64_t horizon)
{
    const char *loaded = own->loaded.at;
    size_t end = own->taken, leap = RECORDS_A_LEAP * et_least_record_size(layout);
    while (!own->has_long_heads && end + leap < own->whole && et_record_key(loaded + end + leap) <= horizon)
        end += leap;
    while (end < own->whole && et_record_key(loaded + end) <= horizon)
        end += et_record_size(layout, loaded + end, SIZE_MAX);
    return end;
}

/* Appends the loaded records whose keys are at most the horizon. False when memory is short. */
static bool take_up_to(const et_spill *spill, pile *own, uint64_t horizon, et_bytes *records)
{
    size_t end = find_horizon(&spill->layout, own, horizon);
    size_t size = end - own->taken;
    if (!size)
        return true;
    if (!et_reserve(records, records->count + size))
        return false;
    memcpy(records->at + records->count, own->loaded.at + own->taken, size);
    records->count += size;
    own->taken = end;
    return true;
}

int et_spill_take(et_spill *spill, size_t size, et_bytes *records, et_error *error)
{
    records->count = 0;
    for (uint64_t horizon = 0; spill->piles.count && horizon != NO_KEY && 2 * records->count < size;) {
        if (top_up(spill, size, &horizon, error))
            return -1;
        for (size_t i = spill->first_read; i < spill->end_read; i++)
            if (!take_up_to(spill, &spill->piles.at[i], horizon, records))
                return et_fail_memory(error);
    }
    spill->bytes_taken += records->count;
    return 0;
}

/* Merging, for when there are too many piles to keep a little of each in memory. */

/* Adds the piles that are being read to another spill, where they become one. */
static int merge_piles(et_spill *from, et_spill *to, et_error *error)
{
    et_bytes records = {0};
    et_record_order order = {0};
    int status;
    do {
        status = et_spill_take(from, WRITE_SIZE, &records, error);
        if (!status && !et_sort_records(&from->layout, &records, &order))
            status = et_fail_memory(error);
        if (!status)
            status = et_spill_add(to, &records, &order, error);
    } while (!status && records.count);
    free(records.at);
    et_record_order_free(&order);
    return status;
}

/* Merges so many piles at a time into a new file. It starts from the end, so that the old file can shrink as
 * the new one grows. */
static int merge_into_fewer(et_spill *spill, size_t at_a_time, et_error *error)
{
    et_spill *merged = et_spill_open(spill->file.path, spill->layout, spill->read_memory, error);
    int status = merged ? 0 : -1;
    while (!status && spill->piles.count) {
        size_t first = spill->piles.count - ET_MIN(at_a_time, spill->piles.count);
        start_reading(spill, first, spill->piles.count);
        status = merge_piles(spill, merged, error);
        if (!status && ftruncate(spill->file.fd, (off_t)spill->piles.at[first].start))
            status = et_fail_system(error, "shorten a temporary file", spill->file.path);
        while (spill->piles.count > first)
            free(spill->piles.at[--spill->piles.count].loaded.at);
    }
    if (!status) {
        et_spill old = *spill;
        *spill = *merged;
        *merged = old;
    }
    et_spill_close(merged);
    return status;
}

int et_spill_rewind(et_spill *spill, et_error *error)
{
    size_t most_piles = ET_MAX(spill->read_memory / LEAST_READ, 2);
    while (spill->piles.count > most_piles)
        if (merge_into_fewer(spill, ET_MIN(most_piles, spill->piles.count / most_piles + 1), error))
            return -1;
    start_reading(spill, 0, spill->piles.count);
    return 0;
}
