/* The digest of bytes that were read anyway. To show which bytes it does not read for itself, a test spoils
 * them in the file and offers the true ones. */
#include "io/digest.h"
#include "base/parallel.h"
#include "io/atomic.h"
#include "io/source.h"
#include "io/temporary.h"
#include "support/random.h"
#include "support/results.h"

#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <unistd.h>

enum { BLOCK = 8192, BLOCKS = 400, SIZE = BLOCK * BLOCKS, MEMORY = 32 * BLOCK };

static uint8_t content[SIZE];
static char expected[ET_DIGEST_HEX_SIZE];
static et_input input;
static et_hasher *hasher;

static int make_content(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (size_t i = 0; i < SIZE; i++)
        content[i] = (uint8_t)random_bits(&seed);
    struct sha256_ctx whole;
    uint8_t sum[SHA256_DIGEST_SIZE];
    sha256_init(&whole);
    sha256_update(&whole, SIZE, content);
    sha256_digest(&whole, sizeof sum, sum);
    base16_encode_update(expected, sizeof sum, sum);
    return 0;
}

static void open_file(const void *bytes, size_t size)
{
    et_error error;
    input = (et_input){.path = "file", .fd = et_temporary_file("file", &error), .size = size};
    hasher = et_hasher_new(MEMORY);
    input.digest = et_digest_new(et_hash_stream_new(hasher, false), size, MEMORY);
    assert_int_equal(et_write_all(input.fd, bytes, size), 0);
}

static void close_file(void)
{
    et_digest_free(input.digest);
    et_hasher_free(hasher);
    close(input.fd);
}

static void assert_checksum(const char *wanted)
{
    char hex[ET_DIGEST_HEX_SIZE];
    et_error error;
    for (int again = 0; again < 2; again++) {
        assert_int_equal(et_digest_finish(input.digest, input.fd, input.path, hex, &error), 0);
        assert_string_equal(hex, wanted);
    }
    close_file();
}

static void offer(size_t block)
{
    et_digest_offer(input.digest, content + block * BLOCK, BLOCK, block * BLOCK);
}

static void pass_by(size_t block)
{
    et_digest_keep_up(input.digest, input.fd, (double)block / BLOCKS);
    while (et_hasher_work(hasher))
        continue;
}

static void spoil(size_t block)
{
    assert_int_equal(pwrite(input.fd, "spoilt", 6, (off_t)(block * BLOCK)), 6);
}

static void offer_only_copy(size_t block)
{
    spoil(block);
    offer(block);
}

static void it_gives_the_standards_examples(void **state)
{
    (void)state;
    open_file("", 0);
    assert_checksum("e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    open_file("abc", 3);
    assert_checksum("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void bytes_nearly_in_order_are_not_read_again(void **state)
{
    (void)state;
    open_file(content, SIZE);
    for (size_t i = 0; i < BLOCKS; i++)
        spoil(i);
    for (size_t i = 0; i < BLOCKS; i++) {
        offer(i ^ 7);
        pass_by(i ^ 7);
    }
    assert_checksum(expected);
}

static void only_the_gaps_are_read(void **state)
{
    (void)state;
    open_file(content, SIZE);
    for (size_t i = 100; i < BLOCKS - 20; i++) {
        if (i % 5)
            offer_only_copy(i);
        pass_by(i);
    }
    assert_checksum(expected);
}

/* As when a header is skipped and two datasets are read side by side. */
static void bytes_far_ahead_do_not_displace_near_ones(void **state)
{
    (void)state;
    open_file(content, SIZE);
    for (size_t i = 1; i < BLOCKS / 2; i++)
        spoil(i);
    for (size_t i = 1; i < BLOCKS / 2; i++) {
        offer(BLOCKS / 2 + i);
        offer(i);
        pass_by(i);
    }
    assert_checksum(expected);
}

/* As when a library reads the file. */
static void it_follows_readers_that_offer_nothing(void **state)
{
    (void)state;
    open_file(content, SIZE);
    for (size_t i = 0; i < BLOCKS; i++) {
        pass_by(i);
        if (i >= MEMORY / BLOCK)
            spoil(i - MEMORY / BLOCK);
    }
    assert_checksum(expected);
}

static void a_long_gap_is_read_only_as_fast_as_it_is_hashed(void **state)
{
    (void)state;
    open_file(content, SIZE);
    spoil(BLOCKS / 2);
    pass_by(BLOCKS);
    /* By now it has read the start of the gap, but not the middle. */
    spoil(0);
    assert_int_equal(pwrite(input.fd, content + SIZE / 2, BLOCK, SIZE / 2), BLOCK);
    assert_checksum(expected);
}

static void memory_is_bounded(void **state)
{
    (void)state;
    open_file(content, SIZE);
    /* The last of the reads ahead finds the memory full. */
    size_t last = BLOCKS / 2 + MEMORY / BLOCK;
    for (size_t i = 0; BLOCKS / 2 + i < last; i++) {
        offer(i);
        offer_only_copy(BLOCKS / 2 + i);
    }
    static const uint8_t zeros[BLOCK];
    et_digest_offer(input.digest, zeros, BLOCK, last * BLOCK);
    assert_checksum(expected);
}

static void read_somewhere(void *seed, size_t index, size_t thread)
{
    (void)thread;
    uint64_t state = *(uint64_t *)seed << 32 | index;
    uint8_t bytes[3 * BLOCK];
    size_t near = index * BLOCK + random_below(&state, 8 * BLOCK);
    size_t offset = (random_below(&state, 8) ? near : random_bits(&state)) % SIZE;
    size_t size = random_below(&state, sizeof bytes);
    et_error error;
    if (et_read_at(&input, bytes, ET_MIN(size, SIZE - offset), offset, &error))
        abort();
    pass_by(index);
}

static void any_reads_from_any_threads_give_one_answer(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        open_file(content, SIZE);
        et_parallel_for(1 + seed % 4, BLOCKS, read_somewhere, &seed);
        assert_checksum(expected);
    }
}

static void reading_an_input_feeds_its_digest(void **state)
{
    (void)state;
    open_file(content, SIZE);
    uint8_t bytes[BLOCK];
    et_error error;
    assert_int_equal(et_read_at(&input, bytes, BLOCK, 0, &error), 0);
    spoil(0);
    assert_checksum(expected);
}

static void a_file_that_shrinks_is_an_error(void **state)
{
    (void)state;
    open_file(content, SIZE);
    assert_int_equal(ftruncate(input.fd, SIZE - 1), 0);
    char hex[ET_DIGEST_HEX_SIZE];
    et_error error;
    assert_int_equal(et_digest_finish(input.digest, input.fd, input.path, hex, &error), -1);
    assert_contains(error.cause, "shorter");
    close_file();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_the_standards_examples),
        cmocka_unit_test(bytes_nearly_in_order_are_not_read_again),
        cmocka_unit_test(only_the_gaps_are_read),
        cmocka_unit_test(bytes_far_ahead_do_not_displace_near_ones),
        cmocka_unit_test(it_follows_readers_that_offer_nothing),
        cmocka_unit_test(a_long_gap_is_read_only_as_fast_as_it_is_hashed),
        cmocka_unit_test(memory_is_bounded),
        cmocka_unit_test(any_reads_from_any_threads_give_one_answer),
        cmocka_unit_test(reading_an_input_feeds_its_digest),
        cmocka_unit_test(a_file_that_shrinks_is_an_error),
    };
    return cmocka_run_group_tests(tests, make_content, NULL);
}
