/* The blocks of a lone document. */
#include "stats/groups.h"
#include "support/results.h"

#include <stdlib.h>

/* Counts the tokens from first up to end into their groups, in stretches that are announced or not. */
static et_groups count_tokens(int64_t first, int64_t end, int64_t stretch, size_t *unit_count)
{
    et_units units = {0};
    et_sums sums = {0};
    for (int64_t pos = first; pos < end; pos++) {
        if (stretch && (pos - first) % stretch == 0)
            et_expect_tokens(&units, 7, ET_MIN(stretch, end - pos));
        ++*et_sums_at(&sums, et_unit_for(&units, 7, pos), 0, 1);
    }
    et_tally tally = {0};
    et_groups groups;
    if (!et_tally_add(&tally, &units, &sums) || !et_tally_groups(&tally, &units, &groups))
        abort();
    et_sums_free(&sums);
    *unit_count = units.block_count;
    return groups;
}

static void expecting_tokens_saves_units_and_changes_no_group(void **state)
{
    (void)state;
    static const int64_t lengths[] = {1, 32, 33, 1024, 1025, 4096, 4097, 20000};
    for (size_t i = 0; i < ET_LENGTH(lengths); i++)
        for (int64_t first = 1; first < 200; first += 99) {
            size_t plain_units, units;
            et_groups plain = count_tokens(first, first + lengths[i], 0, &plain_units);
            et_groups told = count_tokens(first, first + lengths[i], 4096, &units);
            assert_int_equal(told.block_length, plain.block_length);
            assert_int_equal(told.count, plain.count);
            for (size_t group = 0; group < plain.count; group++)
                assert_true(et_group_sum(&told, group, 0) == et_group_sum(&plain, group, 0));
            assert_true(lengths[i] <= ET_MOST_BLOCKS ? units == plain_units : units < plain_units);
            et_groups_free(&plain);
            et_groups_free(&told);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(expecting_tokens_saves_units_and_changes_no_group)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
