/* A route: how to read dumps whose shards, taken one after another, are not in one common order.
 *
 * Each dump is inspected for its stretches: shards that are in order by themselves. The documents are then
 * ranked in an order that every stretch agrees with, so that the stretches can be merged as they stream. A
 * dump for which that fails is sorted in memory.
 */
#ifndef ET_SCAN_ROUTE_H
#define ET_SCAN_ROUTE_H

#include "scan/order.h"
#include "scan/stream.h"

typedef struct et_stretch {
    size_t dump, first_shard, end_shard;
    ET_VECTOR(uint32_t) docs; /* while the route is being made */
    et_order_key first, last;
} et_stretch;

typedef struct et_route_dump {
    bool is_sorted;
    et_store *store;
    et_facts facts; /* from loading the store */
} et_route_dump;

typedef struct et_route {
    et_route_dump *dumps;
    size_t dump_count;
    ET_VECTOR(et_stretch) stretches; /* of the dumps that stream, in order */
    size_t most_open;                /* stretches at one time */
    uint32_t *rank_of, *doc_of;      /* NULL until the route is made */
    size_t ranked;
    bool must_restart; /* a dump's pos_offset has changed */
} et_route;

/* feeds has one for each dump, over all its shards, to be copied. Dumps already marked is_sorted stay so. */
et_read_status et_route_make(et_route *route, const et_feed *feeds, et_catalog *catalog,
                             const et_scan_settings *settings, et_error *error);

/* Frees all but dumps, and keeps their is_sorted. */
void et_route_forget(et_route *route);

#endif
