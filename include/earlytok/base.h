/* Version, errors and arrays: what the other headers share. */
#ifndef EARLYTOK_BASE_H
#define EARLYTOK_BASE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ET_API extern "C" __attribute__((visibility("default")))
#else
#define ET_API __attribute__((visibility("default")))
#endif

#define ET_VERSION "0.2.0"

/* The version of the library in use, which may be newer than ET_VERSION. */
ET_API const char *et_version(void);

typedef enum et_status {
    ET_OK,
    ET_ERROR_INPUT,  /* a dump, key or option that cannot be used */
    ET_ERROR_SYSTEM, /* the operating system refused: a missing file, a full disk */
    ET_ERROR_MEMORY,
    ET_ERROR_CANCELLED /* the progress callback asked to stop */
} et_status;

/* Filled by any call that fails, which then returns -1 or NULL. The caller owns it and has nothing to
 * free. Parts that do not apply are empty strings. */
typedef struct et_error {
    et_status status;
    char file[512];
    char place[192]; /* "line 3", "document a, position 7" */
    char cause[512];
    char remedy[1024];
} et_error;

/* Writes the error as one line that is safe to print on a terminal, cut to size. Returns buffer. */
ET_API const char *et_error_message(const et_error *error, char *buffer, size_t size);

typedef enum et_type {
    ET_FLOAT64,
    ET_FLOAT32,
    ET_FLOAT16,
    ET_BFLOAT16,
    ET_INT64,
    ET_INT32,
    ET_INT16,
    ET_INT8,
    ET_UINT64,
    ET_UINT32,
    ET_UINT16,
    ET_UINT8, /* also booleans */
    ET_STRING /* each element is a const char * to UTF-8 text */
} et_type;

/* A named array in the caller's memory: row-major, contiguous, in the host's byte order. */
typedef struct et_array {
    const char *name; /* a field, as a dataset would be named: "logprob", "doc", "start"... */
    const void *data;
    et_type type;
    size_t rows;
    size_t columns; /* 0 for a one-dimensional array */
} et_array;

/* Frees text that the library allocated for the caller. */
ET_API void et_free(void *text);

#endif
