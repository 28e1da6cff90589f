/* Reading through gzip and zstd. */
#include "io/source.h"
#include "base/text.h"
#include "io/temporary.h"
#include "support/gzip.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include <cmocka.h>

enum { TEXT_SIZE = 3000, ROOM = 4000, BLOCK = 1 << 17 };

static char text[TEXT_SIZE];

static int make_text(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < TEXT_SIZE; i++)
        text[i] = "0123456789.,\n"[et_mix(i) % 13];
    return 0;
}

static void add_gzip(et_bytes *file)
{
    assert_true(et_reserve(file, file->count + ROOM));
    file->count += gzip_into(file->at + file->count, ROOM, text, TEXT_SIZE);
}

static void add_zstd(et_bytes *file)
{
    assert_true(et_reserve(file, file->count + ROOM));
    file->count += ZSTD_compress(file->at + file->count, ROOM, text, TEXT_SIZE, 3);
}

/* How many whole copies of the text the file holds, or -1. Half of each read is given back. */
static int count_copies(const char *bytes, size_t size, size_t step, et_error *error)
{
    et_input input = {.path = "file", .fd = et_temporary_file("file", error), .size = size};
    assert_int_equal(write(input.fd, bytes, size), size);
    et_source *source = et_source_open(&input, error);
    et_bytes all = {0};
    int64_t got = -1;
    while (source && (got = et_source_read(source, &all, step, error)) > 0) {
        all.count -= (size_t)got / 2;
        assert_true(et_source_unread(source, all.at + all.count, (size_t)got / 2));
    }
    for (size_t i = 0; !got && i < all.count; i++)
        assert_int_equal(all.at[i], text[i % TEXT_SIZE]);
    assert_true(got || all.count % TEXT_SIZE == 0);
    free(all.at);
    et_source_close(source);
    close(input.fd);
    return got ? -1 : (int)(all.count / TEXT_SIZE);
}

static void check_every_cut(void (*add)(et_bytes *))
{
    et_bytes file = {0};
    add(&file);
    size_t member = file.count;
    add(&file);
    for (size_t size = 4; size <= file.count; size++) {
        et_error error = {0};
        int expected = size % member ? -1 : (int)(size / member);
        assert_int_equal(count_copies(file.at, size, 1000, &error), expected);
        assert_true(expected > 0 || strstr(error.cause, "truncated"));
    }
    free(file.at);
}

static void a_stream_cut_anywhere_is_refused(void **unused)
{
    (void)unused;
    check_every_cut(add_gzip);
    check_every_cut(add_zstd);
}

static void a_gzip_header_or_trailer_may_span_two_blocks(void **unused)
{
    (void)unused;
    for (size_t end = BLOCK - 30; end < BLOCK + 30; end++) {
        et_bytes member = {0};
        add_gzip(&member);
        /* A file name in the first header makes the first member end where wanted. */
        enum { HEADER = 10, FLAGS = 3, HAS_NAME = 8 };
        char *file = calloc(end + member.count + 16, 1);
        size_t body = member.count - HEADER;
        memcpy(file, member.at, HEADER);
        file[FLAGS] = HAS_NAME;
        memset(file + HEADER, 'n', end - member.count - 1);
        memcpy(file + end - body, member.at + HEADER, body);
        memcpy(file + end, file, HEADER + 5);
        memcpy(file + end + HEADER + 6, member.at + HEADER, body);
        et_error error = {0};
        assert_int_equal(count_copies(file, end + member.count + 16, end % 7 + 1, &error), 2);
        free(file);
        free(member.at);
    }
}

static void damage_is_refused(void **unused)
{
    (void)unused;
    et_bytes file = {0};
    et_error error = {0};
    add_gzip(&file);
    memset(file.at + file.count, 'x', 20);
    assert_int_equal(count_copies(file.at, file.count + 20, 1000, &error), -1);
    assert_non_null(strstr(error.cause, "damaged"));
    file.at[file.count - 6] ^= 1;
    assert_int_equal(count_copies(file.at, file.count, 1000, &error), -1);
    assert_non_null(strstr(error.cause, "checksum"));
    free(file.at);
}

static void byte_order_marks_are_dropped(void **unused)
{
    (void)unused;
    char file[6 + TEXT_SIZE] = "\ufeff\ufeff";
    memcpy(file + 6, text, TEXT_SIZE);
    et_error error = {0};
    assert_int_equal(count_copies(file, sizeof file, 2, &error), 1);
    assert_int_equal(count_copies(file, 3, 2, &error), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_cut_anywhere_is_refused),
        cmocka_unit_test(a_gzip_header_or_trailer_may_span_two_blocks),
        cmocka_unit_test(damage_is_refused),
        cmocka_unit_test(byte_order_marks_are_dropped),
    };
    return cmocka_run_group_tests(tests, make_text, NULL);
}
