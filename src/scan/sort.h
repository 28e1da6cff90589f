/* Sorting a dump into a spill. One thread packs records while others decode, sort and write. */
#ifndef ET_SCAN_SORT_H
#define ET_SCAN_SORT_H

#include "scan/dump_reader.h"

/* Uses up a fresh reader of the dump's files. read_memory is as for et_spill_open. The spill is NULL unless
 * this returns ET_READ_OK. */
et_read_status et_sort_dump(et_dump_reader *reader, size_t read_memory, const et_scan_settings *settings,
                            et_spill **spill, et_error *error);

#endif
