/* stopwatch FILE COMMAND...: runs the command, and writes its seconds, CPU seconds and peak KiB to FILE.
 * Linux counts a parent's memory in its child's peak, so the parent has to be as small as this. */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

int main(int argc, char **argv)
{
    pid_t child;
    int status;
    struct rusage usage;
    double start = now();
    if (argc < 3 || posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ))
        return 127;
    if (waitpid(child, &status, 0) < 0 || getrusage(RUSAGE_CHILDREN, &usage))
        return 127;
    double elapsed = now() - start;
    FILE *file = fopen(argv[1], "w");
    if (!file)
        return 127;
    fprintf(file, "%f %f %ld\n", elapsed, seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss);
    return fclose(file) || !WIFEXITED(status) ? 127 : WEXITSTATUS(status);
}
