/* Hand-built Arrow streams, lent to the library in place of pyarrow's. */
#ifndef ET_TESTS_ARROW_STREAMS_H
#define ET_TESTS_ARROW_STREAMS_H

#include <stddef.h>
#include <stdint.h>

/* An array together with its schema. Its buffers are used where they lie, so a sanitiser guards them. */
typedef struct arrow_node {
    const char *format, *name;
    int64_t length, offset;
    const void *buffers[4];
    const struct arrow_node *children[6]; /* up to the first NULL */
    const struct arrow_node *dictionary;
} arrow_node;

typedef struct arrow_loan {
    const arrow_node *batch;
    size_t repeats; /* how often a stream gives the batch */
    int failure;    /* an errno to give after those, or 0 to end */

    size_t unreleased; /* streams, schemas and arrays */
    size_t leaves;     /* a bit for each that the last request wanted */
} arrow_loan;

/* Whatever the library then takes for Parquet is read from the loan. */
void lend_arrow(arrow_loan *lent);

#define PARQUET_STAND_IN "PAR1PAR1"

#endif
