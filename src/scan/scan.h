/* A scan: any number of accumulators (scan/accumulator.h) over some dumps, in as few reads as they allow.
 *
 * Nothing is read until an accumulator is awaited. If any must guess, one survey then keeps the start of the
 * dumps in memory, and they try their plans on that. One pass feeds all that share dumps, and only those whom
 * the survey misled go again. Accumulators that share no dump, directly or through others, are read apart.
 */
#ifndef ET_SCAN_SCAN_H
#define ET_SCAN_SCAN_H

#include "scan/accumulator.h"
#include "scan/settings.h"
#include "scores/names.h"

typedef struct et_scan et_scan;

/* Describes the dumps, which must outlive the scan. */
et_scan *et_scan_open(et_dump *const *dumps, size_t count, et_scan_settings settings, et_error *error);

/* Frees every accumulator, and so every result. Accepts NULL. */
void et_scan_close(et_scan *scan);

/* Frees the survey and any spill, before other scans are made. The results stay. */
void et_scan_stop_reading(et_scan *scan);

et_dump *et_scan_dump(const et_scan *scan, size_t number);
const et_scan_settings *et_scan_settings_of(const et_scan *scan);

/* Before anything is read. */
void et_scan_limit_threads(et_scan *scan, size_t most);

/* Some of a scan's dumps, by number. One may come twice. */
typedef struct et_dump_list {
    const size_t *at;
    size_t count;
} et_dump_list;

et_dump_list et_every_dump(const et_scan *scan);

#define ET_ONE_DUMP(number) ((et_dump_list){(const size_t[]){number}, 1})
#define ET_TWO_DUMPS(first, second) ((et_dump_list){(const size_t[]){first, second}, 2})

/* As et_name_runs, for those dumps as if there were no others. */
et_name *et_name_listed(const et_scan *scan, et_dump_list dumps, et_error *error);

/* Returns a new accumulator's struct, zeroed but for its et_accumulator, or NULL. One with no dumps only has
 * finish called, to combine the results of those that it waits for. */
void *et_scan_add(et_scan *scan, const et_accumulator_type *type, et_dump_list dumps, et_error *error);

/* The same, on the dumps of another accumulator. */
void *et_scan_add_beside(const et_accumulator *other, const et_accumulator_type *type, et_error *error);

/* Refuses one that could not be set up, or is no longer wanted, so that it never runs. Returns NULL. */
void *et_scan_withdraw(const et_accumulator *accumulator, const et_error *reason);

/* The latest accumulator of that type on just those dumps, or NULL; for work that analyses share. */
void *et_scan_find(const et_scan *scan, const et_accumulator_type *type, et_dump_list dumps);

/* These tie an accumulator to another, whose refusal becomes its own. */

/* It does not start until the other is done. */
int et_scan_wait_for(const et_accumulator *accumulator, const et_accumulator *other, et_error *error);
/* It runs beside a check on some of its dumps, and finishes only if that passes. */
int et_scan_rely_on(const et_accumulator *accumulator, const et_accumulator *check, et_error *error);

/* It does not start until the other is over, so that their sums are not in memory together. It needs nothing
 * from the other, and runs even if that is refused. */
void et_scan_queue_behind(const et_accumulator *accumulator, const et_accumulator *other);

/* These read what they must, and other accumulators share those reads. They fail with the accumulator's own
 * refusal, after which its stage is ET_REFUSED and the scan can go on; or with a fault in the reading. More
 * accumulators may be added between calls. */

/* Until it is done. */
int et_scan_await(const et_accumulator *accumulator, et_error *error);
/* Until it has been tried on the survey, even if it makes no guess. Its result is then that of the start. */
int et_scan_await_trial(const et_accumulator *accumulator, et_error *error);
/* Until all are done, or one is refused. */
int et_scan_await_all(et_scan *scan, et_error *error);

/* The name of a segment's domain, from 1, or NULL past the last. It lasts until the scan next reads. Before
 * finish, ask only for those that segments have. */
const char *et_scan_domain(const et_scan *scan, size_t domain);

/* A dump has one shift for the whole scan. It starts as shift=, or else as 1 for a tool that inserts no first
 * token when another dump's tool does. */
int64_t et_scan_shift(const et_scan *scan, size_t number);
void et_scan_set_shift(et_scan *scan, size_t number, int64_t shift);

/* Takes over the aliases, for a dump that has none. As with a shift, the caller then asks to start over. */
void et_scan_set_aliases(et_scan *scan, size_t number, et_aliases aliases);

/* Has every read of the dump feed these, one for each shard (scan/checksums.h). */
void et_scan_set_digests(et_scan *scan, size_t number, struct et_digest *const *digests);

/* Has the threads of every read hash what those digests queue. */
void et_scan_set_hasher(et_scan *scan, struct et_hasher *hasher);

et_scan_counts et_scan_counts_of(const et_scan *scan);

#endif
