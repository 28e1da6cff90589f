/* Sorting records in memory. They stay where they are, and an order says which comes next. */
#ifndef ET_SCAN_RECORD_ORDER_H
#define ET_SCAN_RECORD_ORDER_H

#include "scan/records.h"

/* Starts zeroed, and can be used again. */
typedef struct et_record_order {
    /* Each item has a record's offset in its low half. The sort keeps part of a key in the other. */
    ET_VECTOR(uint64_t) sorted, spare;
    ET_VECTOR(uint32_t) tallies; /* of each digit */
} et_record_order;

/* Records with the same key keep their order. False when memory is short. */
bool et_sort_records(const et_record_layout *layout, const et_bytes *records, et_record_order *order);

/* For a walk in that order. It has the processor fetch a later record meanwhile, as they lie all over. */
static inline const char *et_sorted_record(const et_bytes *records, const et_record_order *order,
                                           size_t index)
{
    enum { AHEAD = 32 };
    if (index + AHEAD < order->sorted.count)
        __builtin_prefetch(records->at + (uint32_t)order->sorted.at[index + AHEAD]);
    return records->at + (uint32_t)order->sorted.at[index];
}

void et_record_order_free(et_record_order *order);

#endif
