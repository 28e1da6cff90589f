/* The word-at-a-time number readers against the C library. */
#include "core/digits.h"
#include "core/text.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#define DIGITS "0123456789"

enum { ROOM = 64 + ET_SLACK };

static bool reads_as_strtod_does(const char *text)
{
    double value = 0;
    const char *end = et_read_decimal(text, '.', &value);
    if (!end)
        return false;
    char read[ROOM] = "";
    char *rest = NULL;
    double expected = strtod(memcpy(read, text, (size_t)(end - text)), &rest);
    assert_memory_equal(&value, &expected, sizeof value);
    assert_false(*rest || et_is_digit(*end));
    return true;
}

static void printed_losses_are_read_to_the_bit(void **unused)
{
    (void)unused;
    for (uint64_t i = 0; i < 400000; i++) {
        char text[ROOM] = "";
        double value = (double)(et_mix(i) >> 11) * 0x1p-53 * (i % 3 ? 99 : -1) / (double)(1 << i % 11);
        int places = 1 + (int)(i % 23);
        et_format_into(text, sizeof text, "%.*f,5", places, value);
        assert_true(reads_as_strtod_does(text) || places > 17 || strtod(text, NULL) == 0);
    }
}

static void any_other_text_is_read_rightly_or_left(void **unused)
{
    (void)unused;
    static const char bytes[] = "00112233445566778899999000..-+e,/: \xb0\xff";
    size_t decimals = 0;
    for (uint64_t i = 0; i < 400000; i++) {
        char text[ROOM] = "";
        for (uint64_t j = 0; j < 24; j++)
            text[j] = bytes[et_mix(i * 24 + j) % (i % 2 ? sizeof bytes - 1 : 27)];
        decimals += reads_as_strtod_does(text);

        size_t length = i % 19;
        int64_t number = 0;
        bool is_whole = length && length <= 16 && strspn(text, DIGITS) >= length;
        assert_int_equal(et_read_digits(text, length, &number), is_whole);
        text[length] = '\0';
        assert_true(!is_whole || number == strtoll(text, NULL, 10));
    }
    assert_true(decimals > 10000);
}

static bool is_short_decimal(const char *text)
{
    text += *text == '-';
    size_t whole = strspn(text, DIGITS);
    if (whole < 1 || whole > 2 || text[whole] != '.')
        return false;
    size_t places = strspn(text + whole + 1, DIGITS);
    return places <= 12 && !text[whole + 1 + places];
}

static void lanes_agree_with_the_c_library(void **unused)
{
    (void)unused;
    enum { COUNT = 100 };
    static const char bytes[] = "0123456789012345678901234567890123456789-.e/:\xb5";
    for (uint64_t state = 0; state < 4000000;) {
        char text[COUNT][ROOM] = {""};
        et_span spans[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            for (size_t j = 0; j < 20; j++)
                text[i][j] = bytes[et_mix(state++) % (sizeof bytes - 1)];
            text[i][0] = i % 2 ? '-' : text[i][0];
            text[i][et_mix(state++) % 9 % 5] = '.';
            spans[i] = (et_span){text[i], et_mix(state++) % 19};
        }
        double values[COUNT];
        assert_false(et_read_short_decimals(spans, COUNT, '.', values));
        for (size_t i = 0; i < COUNT; i++) {
            int64_t number = 0;
            et_span tail = {text[i] + 5, spans[i].length % 10};
            bool is_whole = tail.length % 9 && strspn(tail.at, DIGITS) >= tail.length;
            assert_int_equal(et_read_short_wholes(&tail, 1, &number), is_whole);
            char digits[ROOM] = "";
            assert_true(!is_whole || number == strtoll(memcpy(digits, tail.at, tail.length), NULL, 10));

            text[i][spans[i].length] = '\0';
            double expected = strtod(text[i], NULL);
            if (is_short_decimal(text[i]))
                assert_memory_equal(&values[i], &expected, sizeof expected);
            else
                assert_true(isnan(values[i]));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printed_losses_are_read_to_the_bit),
        cmocka_unit_test(lanes_agree_with_the_c_library),
        cmocka_unit_test(any_other_text_is_read_rightly_or_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
