#include "progress.h"

#include "commands.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30, GRACE_SECONDS = 2 };
static const double QUIET_SECONDS = 0.5, REDRAW_SECONDS = 0.1;

static volatile sig_atomic_t deferred_signal;

static struct {
    bool is_wanted, is_drawn;
    double next_time;
} bar;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static void draw_bar(double fraction)
{
    double done = fmin(fmax(fraction, 0), 1);
    char filled[BAR_WIDTH + 1] = {0};
    memset(filled, '#', (size_t)(done * BAR_WIDTH));
    fprintf(stderr, "\rReading [%-*s] %3.0f%%", BAR_WIDTH, filled, 100 * done);
    bar.is_drawn = true;
}

static int on_progress(void *user, double fraction)
{
    (void)user;
    if (bar.is_wanted && seconds_now() >= bar.next_time) {
        draw_bar(fraction);
        bar.next_time = seconds_now() + REDRAW_SECONDS;
    }
    return deferred_signal;
}

void start_progress(et_options *options)
{
    const char *terminal = getenv("TERM");
    bar.is_wanted = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    bar.next_time = seconds_now() + QUIET_SECONDS;
    et_options_set_progress(options, on_progress, NULL);
}

void end_progress(void)
{
    if (bar.is_drawn)
        fputs("\r\033[K", stderr);
    bar.is_drawn = false;
}

void raise_deferred_signal(void)
{
    if (!deferred_signal)
        return;
    signal(deferred_signal, SIG_DFL);
    raise(deferred_signal);
}

/* The alarm ends a process that is blocked, say on a silent pipe, and so never sees the request. */
static void on_signal(int number)
{
    if (number == SIGALRM || deferred_signal) {
        raise_deferred_signal();
        return;
    }
    deferred_signal = number;
    alarm(GRACE_SECONDS);
}

void defer_signals(void)
{
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction defer = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, inherited;
    sigaction(SIGALRM, &defer, NULL);
    /* A signal that was ignored at the start, as under nohup, stays ignored. */
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (sigaction(endings[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(endings[i], &defer, NULL);
}
