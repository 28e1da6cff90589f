#include "formats/arrays/dataset.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* A dataset whose items are their own indices, read in pieces by several threads. */
typedef struct trial {
    et_dataset dataset;
    uint64_t bad_row; /* fails to load; 0 for none */
    size_t piece;
    atomic_ullong next, tiles_loaded, wrong, failures;
    uint64_t loaded_to; /* of a sequential storage */
} trial;

static uint64_t tiles_over(uint64_t first, uint64_t count, uint64_t size)
{
    return (first + count - 1) / size - first / size + 1;
}

static int load_indices(const et_dataset *dataset, et_rectangle part, char *out, size_t stride,
                        et_workspace *work, et_error *error)
{
    (void)work;
    trial *test = dataset->state;
    if (test->bad_row && test->bad_row - part.row < part.rows)
        return et_fail(error, "bad row");
    test->tiles_loaded += tiles_over(part.row, part.rows, dataset->tile_rows) *
                          tiles_over(part.column, part.columns, dataset->tile_width);
    if (dataset->storage->is_sequential) {
        test->wrong += part.row * dataset->width + part.column != test->loaded_to;
        test->loaded_to += part.rows * part.columns;
    }
    for (uint64_t row = 0; row < part.rows; row++)
        for (uint64_t column = 0; column < part.columns; column++) {
            uint32_t index = (uint32_t)((part.row + row) * dataset->width + part.column + column);
            memcpy(out + row * stride + column * sizeof index, &index, sizeof index);
        }
    return 0;
}

static void *read_pieces(void *user)
{
    trial *test = user;
    uint64_t total = test->dataset.rows * test->dataset.width;
    et_slice slice = {0};
    et_error error;
    for (uint64_t first; (first = atomic_fetch_add(&test->next, test->piece)) < total;) {
        size_t count = ET_MIN(test->piece, total - first), wrong = 0;
        if (et_dataset_read(&test->dataset, first, count, &slice, NULL, &error)) {
            test->failures += !strcmp(error.cause, "bad row");
            break;
        }
        for (size_t i = 0; i < count; i++)
            wrong += ((const uint32_t *)(const void *)slice.at)[i] != first + i;
        test->wrong += wrong;
    }
    et_slice_free(&slice);
    return NULL;
}

static void run(trial *test, const uint64_t shape[4], bool is_sequential, int thread_count)
{
    et_storage storage = {.load = load_indices, .is_sequential = is_sequential};
    static const et_request request = {0};
    test->dataset = (et_dataset){.request = &request,
                                 .type = ET_UINT32,
                                 .item_size = sizeof(uint32_t),
                                 .rows = shape[0],
                                 .width = shape[1],
                                 .tile_rows = shape[2],
                                 .tile_width = shape[3],
                                 .storage = &storage,
                                 .state = test};
    assert_int_equal(et_dataset_start(&test->dataset, &(et_error){0}), 0);
    pthread_t threads[8];
    for (int i = 0; i < thread_count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, read_pieces, test), 0);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    et_dataset_close(&test->dataset);
    assert_int_equal(test->wrong, 0);
}

/* Rows, width, and a tile's rows and width. */
static const uint64_t shapes[][4] = {{1, 1, 1, 1},        {1000003, 1, 2958, 1}, {9000, 512, 1480, 4},
                                     {9000, 513, 1, 513}, {3, 700001, 1, 50000}, {5000, 300, 6000, 400}};

static void each_tile_is_loaded_once(void **state)
{
    (void)state;
    for (size_t i = 0; i < ET_LENGTH(shapes); i++) {
        const uint64_t *shape = shapes[i];
        trial test = {.piece = 10007};
        run(&test, shape, false, 1);
        assert_int_equal(test.tiles_loaded,
                         tiles_over(0, shape[0], shape[2]) * tiles_over(0, shape[1], shape[3]));
    }
}

static void threads_get_the_right_items(void **state)
{
    (void)state;
    for (size_t i = 0; i < ET_LENGTH(shapes); i++)
        run(&(trial){.piece = 10007}, shapes[i], false, 8);
}

static void a_row_of_tiles_may_be_too_large_to_hold(void **state)
{
    (void)state;
    run(&(trial){.piece = 65536}, (uint64_t[]){20000, 500, 20000, 3}, false, 3);
    run(&(trial){.piece = 65536}, (uint64_t[]){2, 7000000, 2, 100000}, false, 3);
}

static void a_stream_is_loaded_in_order(void **state)
{
    (void)state;
    run(&(trial){.piece = 100003}, (uint64_t[]){900, 1000, 40, 1000}, true, 8);
}

static void a_failure_reaches_the_readers(void **state)
{
    (void)state;
    trial test = {.piece = 10007, .bad_row = 5000};
    run(&test, shapes[2], false, 4);
    assert_true(test.failures > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_tile_is_loaded_once),
        cmocka_unit_test(threads_get_the_right_items),
        cmocka_unit_test(a_row_of_tiles_may_be_too_large_to_hold),
        cmocka_unit_test(a_stream_is_loaded_in_order),
        cmocka_unit_test(a_failure_reaches_the_readers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
