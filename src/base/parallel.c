#include "base/parallel.h"

#include "base/vector.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct loop {
    void (*job)(void *self, size_t index, size_t thread);
    void *self;
    size_t count;
    atomic_size_t next_index, next_thread;
    cpu_set_t allowed; /* empty if unknown */
} loop;

static void take_jobs(loop *shared, size_t thread)
{
    for (size_t index; (index = atomic_fetch_add(&shared->next_index, 1)) < shared->count;)
        shared->job(shared->self, index, thread);
}

static void *run_thread(void *user)
{
    loop *shared = user;
    sched_setaffinity(0, sizeof shared->allowed, &shared->allowed);
    take_jobs(shared, atomic_fetch_add(&shared->next_thread, 1));
    return NULL;
}

/* A scheduler that packs threads together would leave a new one beside its parent for all of a short run. So
 * it starts on another processor, and is then free to move. */
static bool start_thread(pthread_t *thread, loop *shared)
{
    cpu_set_t elsewhere = shared->allowed;
    CPU_CLR(sched_getcpu(), &elsewhere);
    pthread_attr_t attributes;
    bool is_started = false;
    if (CPU_COUNT(&elsewhere) && !pthread_attr_init(&attributes)) {
        is_started = !pthread_attr_setaffinity_np(&attributes, sizeof elsewhere, &elsewhere) &&
                     !pthread_create(thread, &attributes, run_thread, shared);
        pthread_attr_destroy(&attributes);
    }
    return is_started || !pthread_create(thread, NULL, run_thread, shared);
}

void et_parallel_for(size_t threads, size_t count, void (*job)(void *self, size_t index, size_t thread),
                     void *self)
{
    if (!count)
        return;
    loop shared = {job, self, count, .next_index = 1, .next_thread = 1};
    sched_getaffinity(0, sizeof shared.allowed, &shared.allowed);
    size_t wanted = ET_MIN(threads, count), started = 0;
    pthread_t *others = wanted > 1 ? calloc(wanted - 1, sizeof *others) : NULL;
    while (others && started + 1 < wanted && start_thread(&others[started], &shared))
        started++;
    job(self, 0, 0);
    take_jobs(&shared, 0);
    while (started)
        pthread_join(others[--started], NULL);
    free(others);
}
