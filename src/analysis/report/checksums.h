/* SHA-256 of a report's inputs. */
#ifndef ET_ANALYSIS_REPORT_CHECKSUMS_H
#define ET_ANALYSIS_REPORT_CHECKSUMS_H

#include "scores/dump.h"

#include <stdatomic.h>

typedef struct et_checksum {
    char hex[65]; /* empty for arrays in memory */
} et_checksum;

/* A file's checksum is that of sha256sum. A folder's is the checksum of what sha256sum prints in it for its
 * shards in natural order. It may run beside a scan of the dumps, and gives up once is_abandoned is set. */
int et_find_checksums(et_dump *const *dumps, size_t count, size_t threads, const atomic_bool *is_abandoned,
                      et_checksum *checksums, et_error *error);

#endif
