/* bare_unpack CODEC FILE [OFFSET SIZE]...: decompresses those stretches of the file on two threads, and does
 * nothing with them. This is the floor for a compressed input. CODEC is gzip, deflate, zstd or chunks.
 */
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

enum { THREADS = 2, PIECE = 256 << 10, LARGEST_CHUNK = 4 << 20 };

typedef struct share {
    const char *codec;
    unsigned char *file;
    char **stretches; /* an offset and a size for each */
    int first, count;
    unsigned char buffer[LARGEST_CHUNK];
} share;

static bool inflate_stream(share *own, unsigned char *bytes, size_t size)
{
    struct inflate_state state;
    isal_inflate_init(&state);
    state.crc_flag = strcmp(own->codec, "gzip") == 0 ? ISAL_GZIP : ISAL_DEFLATE;
    state.next_in = bytes;
    state.avail_in = (uint32_t)size;
    do {
        state.next_out = own->buffer;
        state.avail_out = PIECE;
        if (isal_inflate(&state) != ISAL_DECOMP_OK)
            return false;
    } while (!state.avail_out);
    return state.block_state == ISAL_BLOCK_FINISH;
}

static bool inflate_chunk(share *own, const unsigned char *bytes, size_t size)
{
    struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
    size_t made;
    bool is_whole =
        state && !libdeflate_zlib_decompress(state, bytes, size, own->buffer, LARGEST_CHUNK, &made);
    libdeflate_free_decompressor(state);
    return is_whole;
}

static bool unpack_zstd(share *own, const unsigned char *bytes, size_t size)
{
    ZSTD_DCtx *state = ZSTD_createDCtx();
    ZSTD_inBuffer in = {bytes, size, 0};
    size_t left = 1;
    while (state && left && !ZSTD_isError(left))
        left = ZSTD_decompressStream(state, &(ZSTD_outBuffer){own->buffer, PIECE, 0}, &in);
    ZSTD_freeDCtx(state);
    return !left;
}

static bool unpack(share *own, unsigned char *bytes, size_t size)
{
    if (strcmp(own->codec, "zstd") == 0)
        return unpack_zstd(own, bytes, size);
    if (strcmp(own->codec, "chunks") == 0)
        return inflate_chunk(own, bytes, size);
    return inflate_stream(own, bytes, size);
}

/* Returns NULL if a stretch is damaged. */
static void *unpack_share(void *user)
{
    share *own = user;
    for (ptrdiff_t i = own->first; i < own->count; i += THREADS) {
        size_t offset = strtoull(own->stretches[2 * i], NULL, 10);
        if (!unpack(own, own->file + offset, strtoull(own->stretches[2 * i + 1], NULL, 10)))
            return NULL;
    }
    return own;
}

int main(int argc, char **argv)
{
    int descriptor = argc > 2 ? open(argv[2], O_RDONLY) : -1;
    if (descriptor < 0)
        return EXIT_FAILURE;
    void *file = mmap(NULL, (size_t)lseek(descriptor, 0, SEEK_END), PROT_READ, MAP_PRIVATE, descriptor, 0);
    static share shares[THREADS];
    for (int i = 0; i < THREADS; i++) {
        shares[i].codec = argv[1];
        shares[i].file = file;
        shares[i].stretches = argv + 3;
        shares[i].first = i;
        shares[i].count = (argc - 3) / 2;
    }
    pthread_t other;
    void *others;
    if (file == MAP_FAILED || pthread_create(&other, NULL, unpack_share, &shares[1]))
        return EXIT_FAILURE;
    void *own = unpack_share(&shares[0]);
    return pthread_join(other, &others) || !own || !others ? EXIT_FAILURE : EXIT_SUCCESS;
}
