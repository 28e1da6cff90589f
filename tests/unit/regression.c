/* A fit's sums from whole stretches, whose shapes are remembered, against those from one token at a time. */
#include "stats/regression.h"
#include "support/random.h"
#include "support/results.h"

#include <stdlib.h>

enum { WINDOW = 200, STRETCHES = 6000 };

static et_stretch_shape draw_shape(uint64_t *random)
{
    et_stretch_shape shape = {.count = 1 + random_below(random, WINDOW / 2)};
    for (int side = 0; side < 2; side++) {
        shape.context[side] = 1 + random_below(random, WINDOW / 2);
        shape.step[side] = random_below(random, 4) != 0;
    }
    return shape;
}

static et_design make_design(void)
{
    et_design design = {0};
    assert_true(
        et_design_add(&design, (et_part){.sign = {1, -1}, .least = 1, .most = WINDOW}, ET_QUADRATIC, 1, 1));
    assert_true(
        et_design_add(&design, (et_part){.sign = {1, 0}, .least = 1, .most = WINDOW}, ET_LINEAR, 1, 2));
    return design;
}

/* So many shapes also overflow the cache. */
static void stretches_add_what_their_tokens_would(void **state)
{
    (void)state;
    et_design design = make_design();
    size_t width = et_design_width(&design);
    double *whole = calloc(2 * width, sizeof *whole), *single = whole + width, y[WINDOW];
    assert_non_null(whole);
    et_shape_cache whole_cache = {0}, single_cache = {0};
    uint64_t random = 1;
    et_stretch_shape shape = draw_shape(&random);
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        if (random_below(&random, 4))
            shape = draw_shape(&random);
        for (uint32_t i = 0; i < shape.count; i++) {
            y[i] = random_normal(&random);
            et_stretch_shape token = {
                {shape.context[0] + i * shape.step[0], shape.context[1] + i * shape.step[1]}, .count = 1};
            assert_true(et_design_observe(&design, &single_cache, token, &y[i], single));
        }
        assert_true(et_design_observe(&design, &whole_cache, shape, y, whole));
        if (stretch < STRETCHES / 10 && !random_below(&random, 20))
            et_design_settle(&design, &whole_cache, whole);
    }
    et_design_settle(&design, &whole_cache, whole);
    et_design_settle(&design, &single_cache, single);
    for (size_t i = 0; i < width; i++)
        assert_true(fabs(whole[i] - single[i]) <= 1e-9 * (1 + fabs(single[i])));
    et_shape_cache_free(&whole_cache);
    et_shape_cache_free(&single_cache);
    et_design_free(&design);
    free(whole);
}

static void add_stretches(const et_design *design, et_shape_cache *cache, uint64_t random, double *sums)
{
    double y[WINDOW] = {0};
    for (int stretch = 0; stretch < STRETCHES / 3; stretch++)
        assert_true(et_design_observe(design, cache, draw_shape(&random), y, sums));
    et_design_settle(design, cache, sums);
}

/* Which bundles a cache has served depends on the number of threads. */
static void a_used_cache_gives_the_bits_of_a_fresh_one(void **state)
{
    (void)state;
    et_design design = make_design();
    size_t width = et_design_width(&design);
    double *sums = calloc(3 * width, sizeof *sums);
    assert_non_null(sums);
    et_shape_cache fresh = {0}, used = {0};
    add_stretches(&design, &used, 1, sums + 2 * width);
    add_stretches(&design, &used, 2, sums + width);
    add_stretches(&design, &fresh, 2, sums);
    assert_memory_equal(sums, sums + width, width * sizeof *sums);
    et_shape_cache_free(&fresh);
    et_shape_cache_free(&used);
    et_design_free(&design);
    free(sums);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(stretches_add_what_their_tokens_would),
                                       cmocka_unit_test(a_used_cache_gives_the_bits_of_a_fresh_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
