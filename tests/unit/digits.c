/* The fast readers and writer of numbers against the C library. */
#include "base/digits.h"
#include "base/text.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define DIGITS "0123456789"

enum { COUNT = 100, ROOM = 32 + ET_SLACK };

typedef struct texts {
    char bytes[COUNT][ROOM];
    et_span spans[COUNT];
} texts;

static bool is_plain_decimal(const char *text)
{
    text += *text == '-';
    size_t whole = strspn(text, DIGITS);
    if (whole < 1 || whole > 2 || text[whole] != '.')
        return false;
    size_t places = strspn(text + whole + 1, DIGITS);
    return places <= 20 && !text[whole + 1 + places];
}

/* Returns how many were read. */
static size_t check_decimals(texts *some)
{
    double values[COUNT];
    bool are_all_read = et_read_decimals(some->spans, COUNT, '.', values);
    size_t read = 0;
    for (size_t i = 0; i < COUNT; i++) {
        char *text = some->bytes[i];
        text[some->spans[i].length] = '\0';
        double expected = strtod(text, NULL);
        if (isnan(values[i]))
            continue;
        assert_true(is_plain_decimal(text));
        assert_memory_equal(&values[i], &expected, sizeof expected);
        read++;
    }
    assert_int_equal(are_all_read, read == COUNT);
    return read;
}

/* With is_halfway, each lies between two doubles, as nearly as its places allow. */
static size_t check_printed_losses(int places, bool is_halfway, uint64_t *state)
{
    texts some = {0};
    for (size_t i = 0; i < COUNT; i++) {
        double value = (double)(et_mix(++*state) >> 11) * 0x1p-53 * (i % 2 ? 99 : -99) / (1 << i % 17);
        long double printed = is_halfway ? ((long double)value + nextafter(value, 0)) / 2 : value;
        int length = et_format_into(some.bytes[i], ROOM, "%#.*Lf77", places, printed);
        some.spans[i] = (et_span){some.bytes[i], (size_t)length - 2};
    }
    return check_decimals(&some);
}

static void printed_losses_are_read_to_the_bit(void **unused)
{
    (void)unused;
    uint64_t state = 0;
    for (int trial = 0; trial < 100; trial++)
        for (int places = 0; places <= 20; places++) {
            assert_in_range(check_printed_losses(places, false, &state), COUNT - 1, COUNT);
            check_printed_losses(places, true, &state);
        }
}

static void any_other_text_is_read_rightly_or_left(void **unused)
{
    (void)unused;
    static const char bytes[] = DIGITS DIGITS DIGITS DIGITS "0000-.e/:\xb5";
    size_t decimals = 0;
    for (uint64_t state = 0, trial = 0; trial < 2000; trial++) {
        texts some = {0};
        for (size_t i = 0; i < COUNT; i++) {
            char *text = some.bytes[i];
            for (size_t j = 0; j < 32; j++)
                text[j] = bytes[et_mix(state++) % (sizeof bytes - 1)];
            text[0] = i % 2 ? '-' : text[0];
            text[et_mix(state++) % 9 % 5] = '.';
            some.spans[i] = (et_span){text, et_mix(state++) % (trial % 2 ? 15 : 28)};

            et_span tail = {text + 5, et_mix(state++) % 19};
            bool is_whole = tail.length && tail.length <= 16 && strspn(tail.at, DIGITS) >= tail.length;
            int64_t number = 0;
            char digits[ROOM] = "";
            assert_int_equal(et_read_wholes(&tail, 1, &number), is_whole);
            assert_true(!is_whole || number == strtoll(memcpy(digits, tail.at, tail.length), NULL, 10));
        }
        decimals += check_decimals(&some);
    }
    assert_true(decimals > 10000);
}

static void a_written_float32_reads_back_as_the_same_double(void **state)
{
    (void)state;
    size_t written = 0;
    for (uint64_t i = 0; i < 200000; i++) {
        /* Every other has few bits, as a bfloat16 does. The first few lie beside the powers of ten. */
        float number = ldexpf((float)(et_mix(i) >> (i % 2 ? 40 : 56)), -(int)(i % 41));
        int power = (int)(i / 2) - 5;
        if (i < 16)
            number = nextafterf(powf(10, (float)power), i % 2 ? 0 : INFINITY);
        char text[ET_SLACK + 1];
        size_t length = et_write_decimal(text, number);
        text[length] = '\0';
        written += length > 0;
        assert_true(!length || strtod(text, NULL) == number);
    }
    assert_true(written > 80000);
    char text[ET_SLACK];
    const double others[] = {0, -2.5, 0.1, 3, 20, 100, 1e-5F, NAN, INFINITY};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_int_equal(et_write_decimal(text, others[i]), 0);
    assert_int_equal(et_write_decimal(text, 12.5), 4);
    assert_memory_equal(text, "12.5", 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_losses_are_read_to_the_bit),
        cmocka_unit_test(any_other_text_is_read_rightly_or_left),
        cmocka_unit_test(a_written_float32_reads_back_as_the_same_double),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
