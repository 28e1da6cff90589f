/* The fast way to write a float32 gives the digits of the general one. */
#include "base/real_digits.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static void check(double number)
{
    char fast[ET_DIGITS_SIZE], general[ET_DIGITS_SIZE];
    size_t length = et_shortest_digits(general, number);
    assert_int_equal(et_real_digits(fast, number), length);
    assert_memory_equal(fast, general, length);
}

static void floats_of_every_size(void **state)
{
    (void)state;
    for (uint32_t bits = 0x39000000; bits < 0x46000000; bits += 401) {
        float number;
        memcpy(&number, &bits, sizeof number);
        check(number);
    }
}

static void short_fractions_and_edges(void **state)
{
    (void)state;
    for (int shift = 0; shift < 24; shift++)
        for (int mantissa = 1; mantissa < 4096; mantissa++)
            check(ldexp(mantissa, -shift));
    static const float edges[] = {0x1p-9F, 0.01F, 0.1F, 1, 10, 100, 1000};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) {
        check(nextafterf(edges[i], 0));
        check(edges[i]);
        check(nextafterf(edges[i], INFINITY));
    }
    check(0);
    check(-2.5);
    check(0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(floats_of_every_size),
                                       cmocka_unit_test(short_fractions_and_edges)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
