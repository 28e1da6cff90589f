#include "base/text.h"
#include "base/vector.h"
#include "formats/hdf5/library.h"
#include "scores/dump.h"

#include <earlytok/writer.h>

#include <dirent.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { ROWS = 700, WIDTH = 300, CELLS = ROWS * WIDTH };

static float scores[CELLS];
static int32_t tokens[CELLS];
static const char *ids[ROWS];
static et_error error;

/* The name of a file in the current folder, or NULL. */
static const char *any_file(void)
{
    static char name[512];
    *name = '\0';
    DIR *folder = opendir(".");
    assert_non_null(folder);
    for (struct dirent *entry; folder && (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            snprintf(name, sizeof name, "%s", entry->d_name);
    if (folder)
        closedir(folder);
    return *name ? name : NULL;
}

static int enter_folder(void **state)
{
    for (size_t i = 0; i < CELLS; i++) {
        scores[i] = (float)(i % 997) / 100 + 1;
        tokens[i] = (int32_t)(i * 7919 % 50000);
    }
    for (size_t i = 0; i < ROWS; i++)
        ids[i] = i < ROWS / 2 ? "first" : "zwei\xc3\x9f";
    const char *parent = getenv("TMPDIR");
    char *folder = et_new_text("%s/earlytok-XXXXXX", parent ? parent : P_tmpdir);
    if (!folder)
        return -1;
    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int leave_folder(void **state)
{
    for (const char *name; (name = any_file());)
        unlink(name);
    int status = chdir("/") || rmdir(*state);
    free(*state);
    return status;
}

static int append_rows(et_writer *writer, size_t first, size_t rows)
{
    et_array arrays[] = {{"nll", scores + first * WIDTH, ET_FLOAT32, rows, WIDTH},
                         {"token", tokens + first * WIDTH, ET_INT32, rows, WIDTH},
                         {"doc", ids + first, ET_STRING, rows, 0}};
    return et_writer_append(writer, arrays, ET_LENGTH(arrays), &error);
}

/* Reads through HDF5's own filters and conversions, not earlytok's. */
static void *read_back(const char *name, hid_t type, size_t count)
{
    hid_t file = H5Fopen("run.h5", H5F_ACC_RDONLY, H5P_DEFAULT), dataset = H5Dopen2(file, name, H5P_DEFAULT);
    hid_t space = H5Dget_space(dataset);
    assert_int_equal(H5Sget_simple_extent_npoints(space), count);
    void *items = malloc(count * H5Tget_size(type));
    assert_true(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items) >= 0);
    H5Sclose(space);
    H5Dclose(dataset);
    H5Fclose(file);
    return items;
}

static void expect_items(const char *name, hid_t type, const void *expected, size_t count)
{
    void *items = read_back(name, type, count);
    assert_memory_equal(items, expected, count * H5Tget_size(type));
    free(items);
}

static void rows_come_back_however_they_were_appended(void **state)
{
    (void)state;
    static const size_t steps[] = {1, 13, ROWS};
    for (size_t i = 0; i < ET_LENGTH(steps); i++) {
        et_writer *writer = et_writer_open("run.h5", &error);
        for (size_t first = 0; first < ROWS; first += steps[i])
            assert_int_equal(append_rows(writer, first, ET_MIN(steps[i], ROWS - first)), 0);
        assert_int_equal(et_writer_finish(writer, &error), 0);
        expect_items("nll", H5T_NATIVE_FLOAT, scores, CELLS);
        expect_items("token", H5T_NATIVE_INT32, tokens, CELLS);

        hid_t text = H5Tcopy(H5T_C_S1);
        H5Tset_size(text, H5T_VARIABLE);
        H5Tset_cset(text, H5T_CSET_UTF8);
        char **read = read_back("doc", text, ROWS);
        for (size_t row = 0; row < ROWS; row++) {
            assert_string_equal(read[row], ids[row]);
            H5free_memory(read[row]);
        }
        free(read);
        H5Tclose(text);
    }
}

static void a_row_may_be_wider_than_a_chunk(void **state)
{
    (void)state;
    size_t width = CELLS / 3 - 1;
    et_array arrays[] = {{"nll", scores, ET_FLOAT32, 3, width}, {"token", tokens, ET_INT32, 3, width}};
    et_writer *writer = et_writer_open("run.h5", &error);
    assert_int_equal(et_writer_append(writer, arrays, 2, &error), 0);
    assert_int_equal(et_writer_finish(writer, &error), 0);
    expect_items("nll", H5T_NATIVE_FLOAT, scores, 3 * width);
    expect_items("token", H5T_NATIVE_INT32, tokens, 3 * width);
}

static void half_floats_keep_their_values(void **state)
{
    (void)state;
    et_array arrays[] = {{"half", (uint16_t[]){0x3e00, 0xc100}, ET_FLOAT16, 2, 0},
                         {"brain", (uint16_t[]){0x3fc0, 0xc020}, ET_BFLOAT16, 2, 0}};
    et_writer *writer = et_writer_open("run.h5", &error);
    assert_int_equal(et_writer_append(writer, arrays, 2, &error), 0);
    assert_int_equal(et_writer_finish(writer, &error), 0);
    expect_items("half", H5T_NATIVE_FLOAT, (float[]){1.5F, -2.5F}, 2);
    expect_items("brain", H5T_NATIVE_FLOAT, (float[]){1.5F, -2.5F}, 2);
}

static void a_refused_call_leaves_the_file_as_it_was(void **state)
{
    (void)state;
    et_writer *writer = et_writer_open("run.h5", &error);
    assert_int_equal(append_rows(writer, 0, 2), 0);
    et_array fewer = {"nll", scores, ET_FLOAT32, 1, WIDTH}, narrower = {"nll", scores, ET_FLOAT32, 1, 2};
    assert_int_equal(et_writer_append(writer, &fewer, 1, &error), -1);
    assert_int_equal(et_writer_append(writer, &narrower, 1, &error), -1);
    assert_non_null(strstr(error.cause, "width"));
    assert_int_equal(et_writer_set(writer, "window", "wide", &error), -1);
    assert_int_equal(et_writer_set(writer, "earlytok_format", "2", &error), -1);
    assert_int_equal(et_writer_finish(writer, &error), 0);
    expect_items("nll", H5T_NATIVE_FLOAT, scores, 2 * (size_t)WIDTH);
}

static void no_file_is_left_without_scores(void **state)
{
    (void)state;
    et_writer *writer = et_writer_open("run.h5", &error);
    assert_int_equal(append_rows(writer, 0, ROWS), 0);
    et_writer_abandon(writer);
    assert_null(any_file());
    assert_int_equal(et_writer_finish(et_writer_open("run.h5", &error), &error), -1);
    assert_null(any_file());
}

static int open_as_dump(const char *path)
{
    et_dump *dump = et_dump_open(path, &error);
    int status = dump ? et_dump_describe(dump, &error) : -1;
    et_dump_close(dump);
    return status;
}

static void what_a_dead_writer_leaves_is_refused(void **state)
{
    (void)state;
    for (int is_killed = 0; is_killed < 2; is_killed++) {
        pid_t child = fork();
        if (!child) {
            append_rows(et_writer_open("run.h5", &error), 0, ROWS);
            if (!is_killed)
                H5close(); /* as at exit */
            raise(SIGKILL);
        }
        waitpid(child, NULL, 0);
        assert_int_equal(access("run.h5", F_OK), -1);
        assert_int_equal(open_as_dump(any_file()), -1);
        assert_non_null(strstr(error.cause, "incomplete"));
        unlink(any_file());
    }
}

static void a_full_disk_is_an_error(void **state)
{
    (void)state;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    for (rlim_t room = 0; room < sizeof scores; room += 100000) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
        et_writer *writer = et_writer_open("run.h5", &error);
        if (writer)
            append_rows(writer, 0, ROWS);
        int status = writer ? et_writer_finish(writer, &error) : -1;
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_int_equal(status, -1);
        assert_int_equal(error.status, ET_ERROR_SYSTEM);
        assert_null(any_file());
        assert_int_equal(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_ALL), 0);
    }
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(rows_come_back_however_they_were_appended),
        IN_FOLDER(a_row_may_be_wider_than_a_chunk),
        IN_FOLDER(half_floats_keep_their_values),
        IN_FOLDER(a_refused_call_leaves_the_file_as_it_was),
        IN_FOLDER(no_file_is_left_without_scores),
        IN_FOLDER(what_a_dead_writer_leaves_is_refused),
        IN_FOLDER(a_full_disk_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
