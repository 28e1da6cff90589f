/* Dumps: the per-token scores of one run, in a file, a folder of shards or memory. */
#ifndef EARLYTOK_DUMP_H
#define EARLYTOK_DUMP_H

#include "base.h"

typedef struct et_dump et_dump;

/* Opens "PATH[,key=value]...", where PATH is a file, a folder of shards or "-" for standard input. An
 * existing file's whole name wins over reading its commas as keys. The scores are read by each analysis,
 * so the files must not change until the dump is closed. */
ET_API et_dump *et_dump_open(const char *spec, et_error *error);

/* A dump over arrays in memory, read as the datasets of an HDF5 file are. The descriptions are copied; the
 * data is borrowed until the dump is closed. */
ET_API et_dump *et_dump_from_arrays(const et_array *arrays, size_t count, et_error *error);

/* Sets a key, replacing any earlier value. value is NULL for a key that stands alone, such as "nll". */
ET_API int et_dump_set(et_dump *dump, const char *key, const char *value, et_error *error);

/* As et_dump_set, but a value that the dump was already given stays. */
ET_API int et_dump_set_default(et_dump *dump, const char *key, const char *value, et_error *error);

/* Accepts NULL. */
ET_API void et_dump_close(et_dump *dump);

typedef struct et_key_help {
    const char *name;
    const char *argument; /* "L|full"; in square brackets where the key may stand alone */
    const char *help;
} et_key_help;

/* Describes the keys of a dump, from index 0. NULL past the last. */
ET_API const et_key_help *et_dump_key(size_t index);

#endif
