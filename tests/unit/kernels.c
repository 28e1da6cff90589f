/* The vector loops against plain ones, bit for bit, and the index against a linear search. */
#include "base/kernels.h"
#include "base/index.h"
#include "formats/chunk.h"
#include "support/random.h"
#include "support/results.h"

enum { MOST = 300, HALVES = 1 << 16 };

/* The order of additions that every instruction set must keep. */
static double sum_in_lanes(const double *terms, size_t count)
{
    volatile double lanes[16] = {0};
    size_t whole = count - count % 16;
    for (size_t i = 0; i < whole; i++)
        lanes[i % 16] += terms[i];
    for (size_t half = 8; half; half /= 2)
        for (size_t j = 0; j < half; j++)
            lanes[j] += lanes[j + half];
    for (size_t i = whole; i < count; i++)
        lanes[0] += terms[i];
    return lanes[0];
}

static void sums_have_the_same_bits_as_plain_loops(void **state)
{
    (void)state;
    uint64_t random = 1;
    double x[MOST], y[MOST], products[MOST], differences[MOST], squares[MOST];
    for (size_t i = 0; i < MOST; i++) {
        x[i] = exp(4 * random_normal(&random));
        y[i] = random_normal(&random);
        products[i] = x[i] * y[i];
        differences[i] = x[i] - y[i];
        squares[i] = (x[i] - y[i]) * (x[i] - y[i]);
    }
    for (size_t count = 0; count < MOST - 3; count++) {
        size_t first = count % 3;
        assert_true(et_sum(x + first, count) == sum_in_lanes(x + first, count));
        assert_true(et_dot(x + first, y + first, count) == sum_in_lanes(products + first, count));
        et_differences found = et_sum_differences(x + first, y + first, count);
        assert_true(found.sum == sum_in_lanes(differences + first, count));
        assert_true(found.squares == sum_in_lanes(squares + first, count));
    }
}

static void unknown_items_are_passed_over(void **state)
{
    (void)state;
    uint64_t random = 2;
    double x[MOST], y[MOST], differences[MOST];
    size_t known = 0;
    for (size_t i = 0; i < MOST; i++) {
        bool is_known = random_normal(&random) > 0;
        x[i] = is_known ? random_normal(&random) : NAN;
        y[i] = random_normal(&random);
        differences[i] = is_known ? x[i] - y[i] : 0;
        known += is_known;
        assert_int_equal(et_count_known(x, i + 1), known);
        assert_true(et_sum_known_differences(x, y, i + 1) == sum_in_lanes(differences, i + 1));
    }
}

static double decode_half(unsigned bits, int mantissa_bits)
{
    int most_exponent = (1 << (15 - mantissa_bits)) - 1, exponent = (int)(bits & 0x7fff) >> mantissa_bits;
    double mantissa = ldexp(bits & ((1U << mantissa_bits) - 1), -mantissa_bits);
    double size = exponent == most_exponent
                      ? (mantissa != 0 ? NAN : INFINITY)
                      : ldexp(mantissa + (exponent != 0), ET_MAX(exponent, 1) - most_exponent / 2);
    return bits >> 15 ? -size : size;
}

static void every_two_byte_float_widens_exactly(void **state)
{
    (void)state;
    static uint16_t halves[HALVES];
    static double wide[HALVES];
    for (unsigned bits = 0; bits < HALVES; bits++)
        halves[bits] = (uint16_t)bits;
    for (int mantissa_bits = 7; mantissa_bits <= 10; mantissa_bits += 3) {
        assert_false(et_widen(wide, halves, mantissa_bits == 7 ? ET_BFLOAT16 : ET_FLOAT16, HALVES, 1, 100));
        for (unsigned bits = 0; bits < HALVES; bits++) {
            double expected = decode_half(bits, mantissa_bits);
            assert_true(wide[bits] == expected || (isnan(wide[bits]) && isnan(expected)));
        }
    }
}

static void an_unusual_value_is_seen_wherever_it_is(void **state)
{
    (void)state;
    static const float values[] = {NAN, INFINITY, -INFINITY, -100, 1e-30F, 0, -0.0F, -99.99F};
    enum { UNUSUAL = 7, COUNT = 150 };
    for (size_t kind = 0; kind < ET_LENGTH(values); kind++)
        for (size_t place = 0; place < COUNT; place++) {
            char unaligned[COUNT * sizeof(float) + 1];
            double losses[COUNT];
            for (size_t i = 0; i < COUNT; i++)
                memcpy(unaligned + 1 + i * sizeof(float), i == place ? &values[kind] : &(float){-2},
                       sizeof(float));
            assert_int_equal(et_widen(losses, unaligned + 1, ET_FLOAT32, COUNT, -1, 100), kind >= UNUSUAL);
            assert_int_equal(et_count_ordinary(losses, COUNT, 100), kind < UNUSUAL ? place : COUNT);
            assert_true(losses[(place + 1) % COUNT] == 2);
        }
}

static void a_stretch_ends_wherever_it_is_broken(void **state)
{
    (void)state;
    for (size_t place = 1; place <= MOST; place++) {
        uint32_t labels[MOST];
        int64_t numbers[MOST];
        for (size_t i = 0; i < MOST; i++) {
            labels[i] = 7 + (i == place);
            numbers[i] = (int64_t)(i + (i >= place));
        }
        assert_int_equal(et_equal_items_end(&(et_items){.at = labels, .type = ET_UINT32}, 0, MOST), place);
        assert_int_equal(et_count_steady(numbers, MOST, 1), place);
    }
}

static void keys_are_numbered_as_they_are_first_seen(void **state)
{
    (void)state;
    uint64_t random = 2, seen[4000];
    size_t count = 0;
    et_index index = {0};
    for (uint32_t round = 0; round < ET_LENGTH(seen); round++) {
        uint64_t key = round < 200 ? 50 + round / 2 : random_below(&random, 1500);
        size_t expected = 0;
        while (expected < count && seen[expected] != key)
            expected++;
        seen[expected] = key;
        count += expected == count;
        assert_int_equal(et_index_add(&index, key), expected);
    }
    et_index_free(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums_have_the_same_bits_as_plain_loops),
        cmocka_unit_test(unknown_items_are_passed_over),
        cmocka_unit_test(every_two_byte_float_widens_exactly),
        cmocka_unit_test(an_unusual_value_is_seen_wherever_it_is),
        cmocka_unit_test(a_stretch_ends_wherever_it_is_broken),
        cmocka_unit_test(keys_are_numbered_as_they_are_first_seen),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
