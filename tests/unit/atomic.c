/* Atomic files and folders. The calls that change a folder are replaced here, so that a test can fail or be
 * killed at each one in turn. */
#include "io/atomic.h"
#include "base/text.h"
#include "io/folder.h"
#include "support/results.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static int calls_left = -1;
static bool dies;
static void (*while_writing)(void);

static bool is_struck(void)
{
    if (calls_left < 0 || calls_left-- > 0)
        return false;
    if (dies)
        (void)raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
/* This one fails where the real one would replace a file, so no test passes if that is ever tried. */
int renameat(int from, const char *old_name, int to, const char *new_name)
{
    if (is_struck() || linkat(from, old_name, to, new_name, 0) != 0)
        return -1;
    return unlinkat(from, old_name, 0);
}

int fsync(int fd)
{
    (void)fd;
    if (while_writing)
        while_writing();
    return is_struck() ? -1 : 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

static void save(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    assert_int_equal(et_write_all(fd, text, strlen(text)), 0);
    close(fd);
}

static bool holds(const char *path, const char *text)
{
    char found[64] = "";
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, found, sizeof found - 1);
    close(fd);
    return length >= 0 && strcmp(found, text) == 0;
}

static int entries_in(const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder))
        count++;
    assert_true(folder && closedir(folder) == 0);
    return count - 2; /* "." and ".." */
}

static struct stat stat_of(const char *path)
{
    struct stat found = {0};
    assert_int_equal(lstat(path, &found), 0);
    return found;
}

static int remove_entry(const char *path, const struct stat *entry, int type, struct FTW *place)
{
    (void)entry, (void)type;
    return place->level ? remove(path) : 0;
}

static int empty_scratch(void **state)
{
    return chdir(*state) || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void a_file_keeps_its_links_and_permissions(void **state)
{
    (void)state;
    et_error error;
    assert_int_equal(mkdir("sub", 0777) || symlink("real", "sub/link") || symlink("loop", "loop"), 0);
    assert_int_equal(et_write_file("sub/link", "first", 5, &error), 0);
    assert_int_equal(chmod("sub/real", 0640), 0);
    assert_int_equal(et_write_file("sub/link", "second", 6, &error), 0);
    assert_true(holds("sub/real", "second"));
    assert_true(S_ISLNK(stat_of("sub/link").st_mode));
    assert_int_equal(stat_of("sub/real").st_mode & 0777, 0640);
    assert_int_equal(entries_in("sub"), 2);
    assert_int_equal(et_write_file("loop", "", 0, &error), -1);
    assert_int_equal(et_write_file("sub", "", 0, &error), -1);
    assert_int_equal(et_write_file("missing/file", "", 0, &error), -1);
    assert_contains(error.remedy, "folder");
}

static void a_descriptor_is_appended_to(void **state)
{
    (void)state;
    save("log", "before ");
    int fd = open("log", O_WRONLY | O_APPEND);
    char path[32];
    et_format_into(path, sizeof path, "/dev/fd/%d", fd);
    et_error error;
    assert_int_equal(et_write_file(path, "after", 5, &error), 0);
    close(fd);
    assert_true(holds("log", "before after"));
}

static void a_failed_file_leaves_the_old_one(void **state)
{
    (void)state;
    save("file", "old");
    et_error error;
    calls_left = 0;
    assert_int_equal(et_write_file("file", "new", 3, &error), -1);
    assert_true(holds("file", "old"));
    assert_int_equal(entries_in("."), 1);
}

static const et_folder_file old_files[] = {{"a", "old", 3}, {"b", "old", 3}, {"gone", "old", 3}};
static const et_folder_file new_files[] = {{"a", "new", 3}, {"b", "new", 3}, {"added", "new", 3}};

static void write_old_report(void)
{
    et_error error;
    assert_int_equal(et_write_folder("out", old_files, 3, &error), 0);
    assert_int_equal(mkdir("out/drafts", 0777), 0);
    save("out/notes", "mine");
    save("out/drafts/paper", "mine");
}

static int count_old(void)
{
    return holds("out/a", "old") + holds("out/b", "old") + holds("out/gone", "old");
}

static int count_new(void)
{
    return holds("out/a", "new") + holds("out/b", "new") + holds("out/added", "new");
}

static void assert_unmixed(void)
{
    assert_true(count_old() == 0 || count_new() == 0);
    assert_true(holds("out/notes", "mine") && holds("out/drafts/paper", "mine"));
}

static void a_folder_keeps_what_is_not_the_reports(void **state)
{
    (void)state;
    write_old_report();
    assert_int_equal(chmod("out/a", 0600) || symlink("out", "link"), 0);
    ino_t identity = stat_of("out").st_ino;
    et_error error;
    assert_int_equal(et_write_folder("link/", new_files, 3, &error), 0);
    assert_unmixed();
    assert_int_equal(count_new(), 3);
    assert_int_equal(stat_of("out").st_ino, identity);
    assert_int_equal(stat_of("out/a").st_mode & 0777, 0600);
    assert_int_equal(stat_of("out/notes").st_nlink, 1);
    assert_int_equal(entries_in("out"), 6);
    assert_int_equal(entries_in("."), 2);
}

static void assert_refused_for(const char *path, const char *text)
{
    int entries = entries_in("out");
    et_error error;
    assert_int_equal(et_write_folder("out", new_files, 3, &error), -1);
    assert_string_equal(error.file, path);
    assert_true(holds(path, text));
    assert_int_equal(count_new(), 0);
    assert_int_equal(entries_in("out"), entries);
}

static void a_file_that_no_report_wrote_is_not_replaced(void **state)
{
    (void)state;
    assert_int_equal(mkdir("out", 0777), 0);
    save("out/a", "mine");
    assert_refused_for("out/a", "mine");
    assert_int_equal(rename("out/a", "elsewhere") || symlink("../elsewhere", "out/a"), 0);
    assert_refused_for("out/a", "mine");

    assert_int_equal(unlink("out/a"), 0);
    write_old_report();
    save("out/added", "mine");
    assert_refused_for("out/added", "mine");
    assert_int_equal(unlink("out/added") || unlink("out/.earlytok-files"), 0);
    assert_refused_for("out/a", "old");
}

static void edit_meanwhile(void)
{
    save("out/b", "edited");
}

static void an_edited_file_is_the_users(void **state)
{
    (void)state;
    write_old_report();
    while_writing = edit_meanwhile;
    assert_refused_for("out/b", "edited");
    while_writing = NULL;

    assert_int_equal(unlink("out/b"), 0);
    save("out/gone", "edited");
    et_error error;
    assert_int_equal(et_write_folder("out", new_files, 3, &error), 0);
    assert_int_equal(count_new(), 3);
    assert_true(holds("out/gone", "edited"));
}

static void a_folder_is_made_but_nothing_is_cleared_for_it(void **state)
{
    (void)state;
    et_error error;
    assert_int_equal(et_write_folder("deep/er/out", new_files, 3, &error), 0);
    assert_true(holds("deep/er/out/a", "new"));
    assert_int_equal(et_write_folder("deep/er/out/a", new_files, 3, &error), -1);
    assert_int_equal(mkdir("deep/a", 0777), 0);
    assert_int_equal(et_write_folder("deep", new_files, 3, &error), -1);
    assert_string_equal(error.file, "deep/a");
    assert_int_equal(entries_in("deep"), 2);
}

static void a_failure_at_any_step_leaves_a_whole_report(void **state)
{
    int failures = 0;
    for (int step = 0, unused = -1; unused < 0; step++) {
        assert_int_equal(empty_scratch(state), 0);
        write_old_report();
        et_error error;
        calls_left = step;
        int status = et_write_folder("out", new_files, 3, &error);
        unused = calls_left;
        calls_left = -1;
        failures += status != 0;
        assert_unmixed();
        assert_int_equal(status == 0 ? count_new() : count_old(), 3);
        assert_int_equal(entries_in("out"), 6);
    }
    assert_true(failures >= 12);
}

/* Whether a writer that works in the folder from was killed before it finished. */
static bool is_killed_at(int step, const char *from, const char *path)
{
    pid_t child = fork();
    if (child == 0) {
        et_error error;
        calls_left = step;
        dies = true;
        _exit(chdir(from) || et_write_folder(path, new_files, 3, &error));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) || WEXITSTATUS(status) == 0);
    return WIFSIGNALED(status);
}

static void kill_at_every_step(void **state, const char *from, const char *path)
{
    int step = 0;
    for (bool killed = true; killed; step++) {
        assert_int_equal(empty_scratch(state), 0);
        write_old_report();
        killed = is_killed_at(step, from, path);
        assert_unmixed();
        if (holds("out/gone", "old") || holds("out/added", "new"))
            assert_int_equal(count_old() + count_new(), 3);
        assert_false(is_killed_at(-1, from, path));
        assert_unmixed();
        assert_int_equal(count_new(), 3);
        assert_int_equal(entries_in("out"), 6);
    }
    assert_true(step > 12);
}

static void a_kill_at_any_step_never_mixes_reports(void **state)
{
    kill_at_every_step(state, ".", "out");
    kill_at_every_step(state, "out", ".");
}

static void writers_take_turns(void **state)
{
    (void)state;
    write_old_report();
    for (int i = 0; i < 4; i++) {
        if (fork() != 0)
            continue;
        et_error error;
        int status = 0;
        for (int round = 0; round < 20; round++)
            status |= et_write_folder("out", i % 2 ? old_files : new_files, 3, &error);
        _exit(status != 0);
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    assert_unmixed();
    assert_int_equal(count_old() + count_new(), 3);
    assert_int_equal(entries_in("."), 1);
}

int main(void)
{
    char scratch[1024];
    const char *parent = getenv("TMPDIR");
    et_format_into(scratch, sizeof scratch, "%s/earlytok-atomic-XXXXXX", parent ? parent : P_tmpdir);
    if (!mkdtemp(scratch))
        return 1;
#define IN_SCRATCH(test) cmocka_unit_test_prestate_setup_teardown(test, empty_scratch, empty_scratch, scratch)
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_file_keeps_its_links_and_permissions),
        IN_SCRATCH(a_descriptor_is_appended_to),
        IN_SCRATCH(a_failed_file_leaves_the_old_one),
        IN_SCRATCH(a_folder_keeps_what_is_not_the_reports),
        IN_SCRATCH(a_file_that_no_report_wrote_is_not_replaced),
        IN_SCRATCH(an_edited_file_is_the_users),
        IN_SCRATCH(a_folder_is_made_but_nothing_is_cleared_for_it),
        IN_SCRATCH(a_failure_at_any_step_leaves_a_whole_report),
        IN_SCRATCH(a_kill_at_any_step_never_mixes_reports),
        IN_SCRATCH(writers_take_turns),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return rmdir(scratch) || failures;
}
