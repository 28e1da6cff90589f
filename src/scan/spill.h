/* A spill: any number of records in a temporary file, which come back in order. It is an external merge sort.
 *
 * Records are sorted in memory, as many at a time as fit, and each such lot is written as a pile. Reading
 * keeps a little of every pile in memory, and takes from them all whatever cannot be preceded by a record
 * that is still on disk. The file has no name, so it goes with the process however that ends.
 */
#ifndef ET_SCAN_SPILL_H
#define ET_SCAN_SPILL_H

#include "scan/record_order.h"

typedef struct et_spill et_spill;

/* path is the input, to be named in errors, and must outlive the spill. Reading will take about read_memory
 * bytes. */
et_spill *et_spill_open(const char *path, et_record_layout layout, size_t read_memory, et_error *error);

const et_record_layout *et_spill_layout(const et_spill *spill);

/* Writes the records in that order. */
int et_spill_add(et_spill *spill, const et_bytes *records, const et_record_order *order, et_error *error);

/* After the last records have been added, and before each read. */
int et_spill_rewind(et_spill *spill, et_error *error);

/* Replaces records with about size bytes of them, or with none at the end. No later call gives a record that
 * comes before one of these. They are left to be sorted among themselves, which other threads can do. */
int et_spill_take(et_spill *spill, size_t size, et_bytes *records, et_error *error);

/* The share of the records that has been taken. */
double et_spill_progress(const et_spill *spill);

/* Accepts NULL. */
void et_spill_close(et_spill *spill);

#endif
