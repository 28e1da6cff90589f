/* Gets some dumps into one order, in bounded memory.
 *
 * The order is that of the catalog, which numbers documents as they are first met. Every dump is at first
 * hoped to be in it, and streams. When a read shows otherwise, each dump is inspected in turn. The first
 * whose documents are whole sets the order, another such dump is read by seeking where that pays
 * (scan/stints.h), and any other is sorted through a temporary file (scan/spill.h). A dump that starts in
 * order gets only a glance at first, and is read through if there turns out to be more disorder to explain.
 *
 * Every choice rests on the files alone, and never on timing or the number of threads.
 */
#ifndef ET_SCAN_ORDER_H
#define ET_SCAN_ORDER_H

#include "scan/dump_reader.h"
#include "scan/run.h"

/* How one dump is read. The caller sets the first three members, and zeroes the rest. */
typedef struct et_ordered_dump {
    et_dump *dump;
    et_field_set wants;
    struct et_digest *const *digests; /* as in et_run */

    et_access access;
    et_stints stints;      /* if it is sought */
    et_spill *spill;       /* if it is spilled; NULL until that has been done */
    et_cell_counts counts; /* for either, from the read that saw the whole of it */
} et_ordered_dump;

/* The caller sets the first three members and the catalog's uses_fingerprints, and zeroes the rest. */
typedef struct et_order {
    et_ordered_dump *dumps;
    size_t count;
    const et_scan_settings *settings;
    et_catalog catalog;
    bool needs_inspection;
    enum { ET_NOT_INSPECTED, ET_GLANCED_AT, ET_READ_THROUGH } inspected;
} et_order;

/* How much the readers of one read may hold between them; see et_backlog. */
static inline size_t et_most_backlog(const et_scan_settings *settings)
{
    return et_memory_share(settings, 4);
}

/* Does whatever inspecting and spilling is due. ET_READ_RESTARTS means that a dump was amended.
 */
et_read_status et_order_prepare(et_order *order, et_error *error);

/* After that, sets up a reader that gives one of the dumps in order, unless that is still only hoped. */
int et_order_reader(et_order *order, size_t dump, et_dump_reader *reader, et_error *error);

/* These take what a read has shown, for the next et_order_prepare to mend. */
void et_order_note_disorder(et_order *order, size_t dump);
/* Fails if the dump has been spilled already. */
int et_order_note_overlap(et_order *order, size_t dump, et_error *error);
/* A dump's positions have moved, so whatever was made from the old ones is void. */
void et_order_note_new_positions(et_order *order);

/* Frees all but the array of dumps. */
void et_order_free(et_order *order);

#endif
