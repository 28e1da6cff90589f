/* What the command says on standard error. */
#ifndef ET_CLI_MESSAGE_H
#define ET_CLI_MESSAGE_H

#include <earlytok/base.h>

/* These fill an error as the library does, and return -1. */
int refuse(et_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
int advise(et_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

void print_error(const et_error *error);

/* Finds, among the names that it is shown, the one that a mistyped word most likely meant. */
typedef struct suggestion {
    const char *word;
    const char *name; /* NULL while none is near */
    size_t distance;
} suggestion;

void consider(suggestion *best, const char *name);

#endif
