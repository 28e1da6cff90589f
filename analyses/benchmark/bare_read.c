/* bare_read FILE...: reads the files on two threads and does nothing with them. This is the floor. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 2, PIECE = 256 << 10 };

typedef struct share {
    char **paths;
    off_t offset;
    char buffer[PIECE];
} share;

/* Returns NULL if a file could not be read. */
static void *read_share(void *user)
{
    share *own = user;
    for (char **path = own->paths; *path; path++) {
        int file = open(*path, O_RDONLY);
        ssize_t size = PIECE;
        for (off_t at = own->offset; size == PIECE; at += (off_t)THREADS * PIECE)
            size = pread(file, own->buffer, PIECE, at);
        if (close(file) || size < 0)
            return NULL;
    }
    return own;
}

int main(int argc, char **argv)
{
    (void)argc;
    static share shares[THREADS];
    pthread_t other;
    void *others;
    shares[0].paths = shares[1].paths = argv + 1;
    shares[1].offset = PIECE;
    if (pthread_create(&other, NULL, read_share, &shares[1]))
        return EXIT_FAILURE;
    void *own = read_share(&shares[0]);
    return pthread_join(other, &others) || !own || !others ? EXIT_FAILURE : EXIT_SUCCESS;
}
