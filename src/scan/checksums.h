/* SHA-256 of a scan's inputs, made from the bytes that it reads anyway. */
#ifndef ET_SCAN_CHECKSUMS_H
#define ET_SCAN_CHECKSUMS_H

#include "scan/scan.h"

typedef struct et_checksums et_checksums;

/* Call it before the scan first reads. */
et_checksums *et_checksums_begin(et_scan *scan, et_error *error);

/* Reads whatever the scan has skipped. */
int et_checksums_finish(et_checksums *self, et_error *error);

/* A file's checksum is that of sha256sum. A folder's is the checksum of what sha256sum prints in it for its
 * shards in natural order. Arrays in memory give NULL. */
const char *et_checksum_of(const et_checksums *self, size_t dump);

/* The scan must not read again. Accepts NULL. */
void et_checksums_free(et_checksums *self);

#endif
