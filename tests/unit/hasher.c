/* Streams that share a hasher, against Nettle's checksum of each alone. */
#include "io/hasher.h"
#include "base/parallel.h"
#include "base/vector.h"
#include "support/random.h"
#include "support/results.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>

enum { STREAMS = 5, SIZE = 1 << 20, MEMORY = 1 << 19 };

static uint8_t content[STREAMS][SIZE];

static int make_content(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t stream = 0; stream < STREAMS; stream++)
        for (size_t i = 0; i < SIZE; i++)
            content[stream][i] = (uint8_t)random_bits(&seed);
    return 0;
}

static void assert_result(et_hash_stream *stream, const uint8_t *bytes, size_t size)
{
    struct sha256_ctx whole;
    uint8_t sum[SHA256_DIGEST_SIZE];
    char expected[ET_DIGEST_HEX_SIZE] = "", found[ET_DIGEST_HEX_SIZE];
    sha256_init(&whole);
    sha256_update(&whole, size, bytes);
    sha256_digest(&whole, sizeof sum, sum);
    base16_encode_update(expected, sizeof sum, sum);
    et_hash_result(stream, found);
    assert_string_equal(found, expected);
}

static void bytes_wait_for_a_partner_unless_they_go_alone(void **state)
{
    (void)state;
    et_hasher *hasher = et_hasher_new(MEMORY);
    et_hash_stream *first = et_hash_stream_new(hasher, false), *second = et_hash_stream_new(hasher, false);
    et_hash_stream *lone = et_hash_stream_new(hasher, true);
    et_hash_later(first, content[0], 1000);
    assert_false(et_hasher_work(hasher));
    et_hash_later(lone, content[2], 1000);
    assert_true(et_hasher_work(hasher));
    assert_false(et_hasher_work(hasher));
    et_hash_later(second, content[1], 333);
    assert_true(et_hasher_work(hasher));
    assert_result(first, content[0], 1000);
    assert_result(second, content[1], 333);
    assert_result(lone, content[2], 1000);
    et_hasher_free(hasher);
}

static void bytes_stop_waiting_before_the_queue_is_full(void **state)
{
    (void)state;
    et_hasher *hasher = et_hasher_new(MEMORY);
    et_hash_stream *stream = et_hash_stream_new(hasher, false);
    et_hash_later(stream, content[0], MEMORY / 2);
    assert_false(et_hash_has_room(stream));
    assert_true(et_hasher_work(hasher));
    assert_true(et_hash_has_room(stream));
    et_hash_later(stream, content[0], 1); /* which is left for et_hasher_free */
    et_hasher_free(hasher);
}

typedef struct trial {
    uint64_t seed;
    et_hasher *hasher;
    et_hash_stream *streams[STREAMS];
} trial;

static void add_stream(void *user, size_t index, size_t thread)
{
    (void)thread;
    trial *self = user;
    uint64_t seed = self->seed << 32 | index;
    for (size_t done = 0, size; done < SIZE; done += size) {
        size = random_below(&seed, (size_t)2 << random_below(&seed, 18));
        size = ET_MIN(size, SIZE - done);
        et_hash_function *add = random_below(&seed, 16) ? et_hash_later : et_hash_now;
        add(self->streams[index], content[index] + done, size);
        while (random_below(&seed, 4) && et_hasher_work(self->hasher))
            continue;
    }
}

static void any_parcels_from_any_threads_give_one_answer(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        trial self = {seed, .hasher = et_hasher_new(MEMORY)};
        for (size_t i = 0; i < STREAMS; i++)
            self.streams[i] = et_hash_stream_new(self.hasher, i == seed % 7);
        et_parallel_for(1 + seed % STREAMS, STREAMS, add_stream, &self);
        for (size_t i = 0; i < STREAMS; i++)
            assert_result(self.streams[i], content[i], SIZE);
        et_hasher_free(self.hasher);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_wait_for_a_partner_unless_they_go_alone),
        cmocka_unit_test(bytes_stop_waiting_before_the_queue_is_full),
        cmocka_unit_test(any_parcels_from_any_threads_give_one_answer),
    };
    return cmocka_run_group_tests(tests, make_content, NULL);
}
