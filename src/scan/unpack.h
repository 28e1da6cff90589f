/* Turning records back into a batch. */
#ifndef ET_SCAN_UNPACK_H
#define ET_SCAN_UNPACK_H

#include "scan/record_order.h"

/* Fills a batch with the records in that order, and lists its entries, which have no owner. False when memory
 * is short. */
bool et_unpack_records(const et_record_layout *layout, const et_bytes *records, const et_record_order *order,
                       et_batch *batch, et_entries *entries);

#endif
