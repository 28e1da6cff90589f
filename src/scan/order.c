#include "scan/order.h"

#include "base/assert.h"
#include "scan/inspect.h"
#include "scan/sort.h"

#include <stdlib.h>

enum { LEAST_PIECE_SIZE = 256 };
/* So many dumps are always kept open, as spilling them would be slow and save little. */
enum { FEW_DUMPS = 4 };
/* What any open file is taken to cost, as one of HDF5 does. It also keeps their number well below the usual
 * limit on descriptors. */
enum { OPEN_FILE_BYTES = 640 << 10 };

static bool is_spilled(et_access access)
{
    return access != ET_STREAMED && access != ET_SOUGHT;
}

static void forget_dump(et_ordered_dump *own)
{
    et_spill_close(own->spill);
    free(own->stints.at);
    *own = (et_ordered_dump){own->dump, own->wants, own->digests, .access = own->access};
}

static void forget_all(et_order *order)
{
    for (size_t i = 0; i < order->count; i++)
        forget_dump(&order->dumps[i]);
    et_index_truncate(&order->catalog.docs, 0);
}

void et_order_free(et_order *order)
{
    forget_all(order);
    et_catalog_free(&order->catalog);
}

/* The more dumps are read together, the smaller the pieces of each. A score is allowed 1,024 bytes, since in
 * the worst case it has a strip and an entry to itself, in each of a few buffers. A small dump has small
 * pieces too, as fresh memory for large ones would take longer to get than to fill. */
static size_t choose_piece_size(const et_order *order, const et_dump *dump, size_t dump_count)
{
    enum { SMALL_PIECE_SIZE = 1 << 13, BYTES_A_SCORE = 512 };
    uint64_t suited = ET_MAX(ET_MIN(et_dump_size(dump) / BYTES_A_SCORE, ET_PIECE_SIZE), SMALL_PIECE_SIZE);
    size_t affordable = et_memory_share(order->settings, 1024 * dump_count);
    return ET_MAX(ET_MIN(affordable, suited), LEAST_PIECE_SIZE);
}

/* A reader of the dump's files from start to end, for a read of so many dumps. */
static et_dump_reader plain_reader(et_order *order, const et_ordered_dump *own, size_t dump_count)
{
    return (et_dump_reader){.dump = own->dump,
                            .wants = own->wants,
                            .digests = own->digests,
                            .piece_size = choose_piece_size(order, own->dump, dump_count),
                            .sequencer = {own->dump, .catalog = &order->catalog}};
}

int et_order_reader(et_order *order, size_t dump, et_dump_reader *reader, et_error *error)
{
    const et_ordered_dump *own = &order->dumps[dump];
    *reader = plain_reader(order, own, order->count);
    reader->stints = own->access == ET_SOUGHT ? &own->stints : NULL;
    reader->spill = own->spill;
    return own->spill ? et_spill_rewind(own->spill, error) : 0;
}

/* The dump was described without its details, and each is taken to cost what its losses do. A shard is opened
 * while the one before is still in use. */
static size_t open_cost(const et_ordered_dump *own)
{
    const et_info *info = &own->dump->info;
    size_t columns = 1;
    for (et_field field = 0; field < ET_FIELDS; field++)
        columns += info->block_size && info->has[field] && et_has_field(own->wants, field);
    return OPEN_FILE_BYTES * ET_MIN(own->dump->shards.count, 2) + columns * info->cache_size;
}

/* Spills the dumps that there is no room to keep open. */
static void make_room(et_order *order)
{
    size_t used = 0;
    for (size_t i = 0; i < order->count; i++) {
        et_ordered_dump *own = &order->dumps[i];
        if (is_spilled(own->access))
            continue;
        size_t needed = open_cost(own);
        if (i >= FEW_DUMPS && used + needed > et_memory_share(order->settings, 8))
            own->access = ET_SPILLED_FOR_ROOM;
        else
            used += needed;
    }
}

static et_read_status inspect_dump(et_order *order, et_ordered_dump *own, bool may_glance, et_error *error)
{
    /* Stints count pieces and strips, so this reader must cut the same pieces as the later ones. */
    et_dump_reader reader = plain_reader(order, own, order->count);
    size_t known = order->catalog.docs.keys.count;
    /* The dump that sets the order is always read through. */
    et_inspection_limits limits = {et_memory_share(order->settings, 16 * order->count) / sizeof(et_stint),
                                   .is_glance = may_glance && known > 0};
    et_read_status status = et_inspect(&reader, limits, order->settings, &own->access, &own->stints, error);
    own->counts = reader.sequencer.counts;
    if (is_spilled(own->access)) /* it can take any order, so it must not impose one on those that follow */
        et_index_truncate(&order->catalog.docs, known);
    return status;
}

static et_read_status inspect_all(et_order *order, bool may_glance, bool *has_found_fault, et_error *error)
{
    forget_all(order);
    for (size_t i = 0; i < order->count; i++) {
        et_ordered_dump *own = &order->dumps[i];
        if (is_spilled(own->access))
            continue;
        et_read_status status = inspect_dump(order, own, may_glance, error);
        if (status != ET_READ_OK)
            return status;
        *has_found_fault |= own->access != ET_STREAMED;
    }
    order->inspected = may_glance ? ET_GLANCED_AT : ET_READ_THROUGH;
    return ET_READ_OK;
}

/* Among many dumps, a glance at the start of each usually finds the one that is out of order. If it finds
 * none, all are read through. With two dumps, glances would save nothing. */
static et_read_status inspect(et_order *order, et_error *error)
{
    bool may_glance = order->inspected == ET_NOT_INSPECTED && order->count > 2, has_found_fault = false;
    et_read_status status = inspect_all(order, may_glance, &has_found_fault, error);
    if (status == ET_READ_OK && may_glance && !has_found_fault)
        status = inspect_all(order, false, &has_found_fault, error);
    order->needs_inspection = status != ET_READ_OK;
    return status;
}

static et_read_status spill_dump(et_order *order, et_ordered_dump *own, et_error *error)
{
    enum { READ_BYTES_A_SCORE = 32 };
    forget_dump(own);
    et_dump_reader reader = plain_reader(order, own, 1);
    size_t read_memory = READ_BYTES_A_SCORE * choose_piece_size(order, own->dump, order->count);
    et_read_status status = et_sort_dump(&reader, read_memory, order->settings, &own->spill, error);
    own->counts = reader.sequencer.counts;
    return status;
}

et_read_status et_order_prepare(et_order *order, et_error *error)
{
    make_room(order);
    et_read_status status = order->needs_inspection ? inspect(order, error) : ET_READ_OK;
    for (size_t i = 0; status == ET_READ_OK && i < order->count; i++)
        if (is_spilled(order->dumps[i].access) && !order->dumps[i].spill)
            status = spill_dump(order, &order->dumps[i], error);
    if (status == ET_READ_RESTARTS)
        et_order_note_new_positions(order);
    return status;
}

void et_order_note_disorder(et_order *order, size_t dump)
{
    ET_ASSERT(!order->dumps[dump].spill);
    /* Only with other dumps in play, and not all read through, might the fault not be this one's own. */
    if (order->count > 1 && order->inspected != ET_READ_THROUGH)
        order->needs_inspection = true;
    else
        order->dumps[dump].access = ET_SPILLED_FOR_ROWS;
}

int et_order_note_overlap(et_order *order, size_t dump, et_error *error)
{
    et_ordered_dump *own = &order->dumps[dump];
    if (!own->spill) {
        own->access = ET_SPILLED_FOR_OVERLAP;
        return 0;
    }
    et_fail(error, "the scores of %d consecutive tokens take more than the limit of %zu MiB",
            ET_RECORD_LENGTH, et_most_backlog(order->settings) >> 20);
    et_remedy(error, "check that doc and pos tell the tokens apart, or keep fewer windows of each");
    return et_in_file(error, own->dump->path);
}

void et_order_note_new_positions(et_order *order)
{
    forget_all(order);
    order->needs_inspection |= order->inspected != ET_NOT_INSPECTED;
}
