/* Choosing among segments and pairing them, against a grid of every (pos, context). */
#include "scores/segment.h"
#include "analysis/common/nearest.h"
#include "support/random.h"
#include "support/results.h"

enum { SIDE = 40, MOST_SEGMENTS = 12, ROUNDS = 3000 };

/* How many times each (pos, context) is scored. */
typedef struct grid {
    int at[SIDE][SIDE];
} grid;

typedef struct sample {
    et_batch batch;
    double losses[MOST_SEGMENTS * SIDE];
    et_segment segments[MOST_SEGMENTS];
    et_segments all;
    grid scored;
} sample;

static double loss_at(int64_t pos, int64_t context)
{
    return (double)(pos * SIDE + context);
}

/* Also checks that each segment still points at its own losses. */
static grid grid_of(et_segments segments)
{
    grid result = {0};
    for (const et_segment *next = segments.at; next < segments.at + segments.count; next++)
        for (int64_t pos = next->pos; pos < et_segment_end(next); pos++) {
            assert_true(et_losses(next)[pos - next->pos] == loss_at(pos, et_context_at(next, pos)));
            result.at[pos][et_context_at(next, pos)]++;
        }
    return result;
}

static void draw(sample *self, uint64_t *random, et_arena *arena)
{
    *self = (sample){0};
    self->batch.loss.at = self->losses;
    size_t count = 1 + random_below(random, MOST_SEGMENTS);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t pos = 1 + random_below(random, SIDE - 1);
        et_segment *next = &self->segments[i];
        *next = (et_segment){pos,
                             &self->batch,
                             i * SIDE,
                             1 + random_below(random, SIDE - pos),
                             1 + random_below(random, ET_MIN(pos, 8)),
                             0,
                             random_below(random, 4) != 0};
        for (uint32_t j = 0; j < next->count; j++)
            self->losses[next->cell + j] = loss_at(pos + j, et_context_at(next, pos + j));
    }
    et_segments given = {self->segments, count};
    et_repeats repeats = {0};
    assert_true(et_remove_repeats(arena, given, &self->all, &repeats));
    assert_int_equal(repeats.count, et_count_scores(given) - et_count_scores(self->all));
    grid repeated = grid_of(given);
    self->scored = grid_of(self->all);
    for (int cell = 0; cell < SIDE * SIDE; cell++)
        assert_int_equal(self->scored.at[cell / SIDE][cell % SIDE],
                         repeated.at[cell / SIDE][cell % SIDE] > 0);
}

static void assert_selection(et_segments selected, const grid *expected)
{
    for (size_t i = 1; i < selected.count; i++)
        assert_true(et_segment_end(&selected.at[i - 1]) <= selected.at[i].pos);
    grid found = grid_of(selected);
    assert_memory_equal(&found, expected, sizeof found);
}

static grid largest_of(const grid *scored)
{
    grid result = {0};
    for (int pos = 0; pos < SIDE; pos++) {
        int context = SIDE - 1;
        while (context && !scored->at[pos][context])
            context--;
        result.at[pos][context] = context > 0;
    }
    return result;
}

static void selections_match_the_grid(void **state)
{
    (void)state;
    uint64_t random = 1;
    et_arena arena = {0};
    for (int round = 0; round < ROUNDS; round++, et_arena_empty(&arena)) {
        sample one;
        draw(&one, &random, &arena);
        et_segments selected;
        grid expected = largest_of(&one.scored);
        assert_true(et_select_largest(&arena, one.all, &selected));
        assert_selection(selected, &expected);

        int window = 1 + (int)random_below(&random, 9),
            stride = 1 + (int)random_below(&random, (uint32_t)window);
        expected = (grid){0};
        for (int pos = 1; pos < SIDE; pos++) {
            int context = pos <= window ? pos : pos - stride * ((pos - window + stride - 1) / stride);
            expected.at[pos][context] = one.scored.at[pos][context];
        }
        assert_true(et_select_protocol(&arena, one.all, window, stride, 0, &selected));
        assert_selection(selected, &expected);
    }
    et_arena_free(&arena);
}

/* For each token, the context of its score in b if pairs has it. */
static void assert_pairs(et_pairs pairs, const grid *a, const grid *b, bool same_context)
{
    grid found = {0};
    for (const et_pair *pair = pairs.at; pair < pairs.at + pairs.count; pair++) {
        assert_true(pair->a.pos == pair->b.pos && pair->a.count == pair->b.count);
        for (int64_t pos = pair->a.pos; pos < et_segment_end(&pair->a); pos++) {
            assert_true(et_losses(&pair->b)[pos - pair->b.pos] == loss_at(pos, et_context_at(&pair->b, pos)));
            assert_true(a->at[pos][et_context_at(&pair->a, pos)]);
            found.at[pos][et_context_at(&pair->b, pos)]++;
        }
    }
    for (int pos = 0; pos < SIDE; pos++)
        for (int context = 0; context < SIDE; context++) {
            int in_a = 0;
            for (int own = 0; own < SIDE; own++)
                in_a += a->at[pos][own] && (!same_context || own == context);
            assert_int_equal(found.at[pos][context], in_a && b->at[pos][context]);
        }
}

static void pairs_match_the_grid(void **state)
{
    (void)state;
    uint64_t random = 2;
    et_arena arena = {0};
    for (int round = 0; round < ROUNDS / 4; round++, et_arena_empty(&arena)) {
        sample a, b;
        draw(&a, &random, &arena);
        draw(&b, &random, &arena);
        et_segments a_largest, b_largest;
        assert_true(et_select_largest(&arena, a.all, &a_largest));
        assert_true(et_select_largest(&arena, b.all, &b_largest));
        grid a_grid = largest_of(&a.scored), b_grid = largest_of(&b.scored);
        et_pairs pairs;
        assert_true(et_pair_tokens(&arena, a_largest, b_largest, &pairs));
        assert_pairs(pairs, &a_grid, &b_grid, false);
        uint64_t shared = 0;
        for (size_t i = 0; i < pairs.count; i++)
            shared += pairs.at[i].a.count;
        assert_int_equal(et_count_shared(a_largest, b_largest), shared);
        assert_true(et_pair_scores(&arena, a_largest, b.all, &pairs));
        assert_pairs(pairs, &a_grid, &b.scored, true);
    }
    et_arena_free(&arena);
}

static void the_nearest_scores_match_the_grid(void **state)
{
    (void)state;
    uint64_t random = 3;
    et_arena arena = {0};
    const et_frame frame = {.pos = 1, .length = SIDE - 1};
    for (int round = 0; round < ROUNDS; round++, et_arena_empty(&arena)) {
        sample a, b;
        draw(&a, &random, &arena);
        draw(&b, &random, &arena);
        int least = 1 + (int)random_below(&random, 10), most = least + (int)random_below(&random, 25);
        et_nearest nearest;
        assert_true(et_nearest_of(&arena, &frame, -1, a.all, least, most, &nearest));
        if (round % 2)
            et_nearest_add(nearest, &frame, b.all, least, most);
        for (int pos = 1; pos < SIDE; pos++) {
            int found = 0;
            for (int context = least; context <= most; context++)
                if (a.scored.at[pos][context] || (round % 2 && b.scored.at[pos][context]))
                    found = context;
            assert_true(nearest.contexts[pos - 1] == found);
            assert_true(nearest.losses[pos - 1] == (found ? loss_at(pos, found) : -1));
        }
    }
    et_arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(selections_match_the_grid),
                                       cmocka_unit_test(pairs_match_the_grid),
                                       cmocka_unit_test(the_nearest_scores_match_the_grid)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
