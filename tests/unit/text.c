/* The string helpers, and the searches that have a version for Linux and one for POSIX. */
#include "base/text.h"
#include "base/system.h"
#include "base/vector.h"
#include "support/results.h"

static void versions_are_ordered_by_their_numbers(void **state)
{
    (void)state;
    static const char *const ordered[] = {"",    "000", "00",   "01",    "010", "09", "0",   "0.05",
                                          "0.1", "1",   "1a",   "9",     "10",  "19", "100", "v",
                                          "v1",  "v2",  "v2.9", "v2.10", "v10", "va"};
    for (size_t i = 0; i < ET_LENGTH(ordered); i++)
        for (size_t j = 0; j < ET_LENGTH(ordered); j++) {
            int order = et_compare_versions(ordered[i], ordered[j]);
            assert_int_equal(order < 0, i < j);
            assert_int_equal(order > 0, i > j);
        }
}

static void a_word_is_found_in_any_case(void **state)
{
    (void)state;
    const char *text = "ranRANK3_rank";
    assert_ptr_equal(et_find_in_any_case(text, "rank"), text + 3);
    assert_null(et_find_in_any_case(text, "ranks"));
}

static void searches_keep_within_their_size(void **state)
{
    (void)state;
    const char text[] = "a,\0b,\"c,";
    assert_ptr_equal(et_find_last(text, 7, ','), text + 4);
    assert_ptr_equal(et_find_last(text, 7, 'a'), text);
    assert_null(et_find_last(text, 0, 'a'));
    assert_ptr_equal(et_find_bytes(text, 6, ",\"", 2), text + 4);
    assert_null(et_find_bytes(text, 5, ",\"", 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_are_ordered_by_their_numbers),
        cmocka_unit_test(a_word_is_found_in_any_case),
        cmocka_unit_test(searches_keep_within_their_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
