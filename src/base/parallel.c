#include "base/parallel.h"

#include "base/vector.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct loop {
    void (*job)(void *self, size_t index, size_t thread);
    void *self;
    size_t count;
    atomic_size_t next_index, next_thread;
} loop;

static void take_jobs(loop *shared, size_t thread)
{
    for (size_t index; (index = atomic_fetch_add(&shared->next_index, 1)) < shared->count;)
        shared->job(shared->self, index, thread);
}

static void *run_thread(void *user)
{
    loop *shared = user;
    take_jobs(shared, atomic_fetch_add(&shared->next_thread, 1));
    return NULL;
}

void et_parallel_for(size_t threads, size_t count, void (*job)(void *self, size_t index, size_t thread),
                     void *self)
{
    if (!count)
        return;
    loop shared = {job, self, count, .next_index = 1, .next_thread = 1};
    size_t wanted = ET_MIN(threads, count), started = 0;
    pthread_t *others = wanted > 1 ? calloc(wanted - 1, sizeof *others) : NULL;
    while (others && started + 1 < wanted && pthread_create(&others[started], NULL, run_thread, &shared) == 0)
        started++;
    job(self, 0, 0);
    take_jobs(&shared, 0);
    while (started)
        pthread_join(others[--started], NULL);
    free(others);
}
