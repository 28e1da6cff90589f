/* Inspecting a dump: reading it through to learn how it can be got into the catalog's order. */
#ifndef ET_SCAN_INSPECT_H
#define ET_SCAN_INSPECT_H

#include "scan/dump_reader.h"
#include "scan/run.h"

typedef struct et_inspection_limits {
    size_t most_stints;
    bool is_glance; /* a dump whose first part is in order is taken to be so throughout */
} et_inspection_limits;

/* Uses up a fresh reader of the dump's files, which adds new documents to the catalog. It stops early once
 * the dump must be spilled. stints starts empty, and stays so unless the dump is to be sought. */
et_read_status et_inspect(et_dump_reader *reader, et_inspection_limits limits,
                          const et_scan_settings *settings, et_access *access, et_stints *stints,
                          et_error *error);

#endif
