#include "formats/csv/index.h"

#include "base/kernels.h"

#include <stdlib.h>

#if defined(__x86_64__) && !defined(ET_PORTABLE)
#define X86
#include <immintrin.h>
#endif

enum { BLOCK = 64 };

/* Bit i says whether block[i] is byte. */
static inline uint64_t find_byte(const char *block, char byte)
{
    uint64_t bits = 0;
#ifdef X86
    for (int i = 0; i < BLOCK; i += 16) {
        __m128i matches = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(block + i)), _mm_set1_epi8(byte));
        bits |= (uint64_t)_mm_movemask_epi8(matches) << i;
    }
#else
    unsigned char matches[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        matches[i] = (unsigned char)((block[i] == byte) << i % 8);
    for (int i = 0; i < BLOCK; i += 8) {
        uint64_t word;
        memcpy(&word, matches + i, sizeof word);
        bits |= word * ET_EACH_BYTE(1) >> 56 << i; /* the sum of the eight bytes */
    }
#endif
    return bits;
}

/* Writes the offsets of the set bits. It writes usual of them whatever their number, to save a branch. */
static inline uint32_t *write_offsets(uint32_t *out, uint64_t bits, uint32_t base, int usual)
{
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
#pragma GCC unroll 16
        for (int i = 0; i < usual; i++, bits &= bits - 1)
            *out++ = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << 63);
    } while (bits);
    return end;
}

/* The two steps that depend on the instruction set. */
typedef struct steps {
    uint64_t (*find_byte)(const char *block, char byte);
    uint32_t *(*write_offsets)(uint32_t *out, uint64_t bits, uint32_t base, int usual);
} steps;

/* The bytes from each opening quote to just before its closing one. */
static inline uint64_t find_inside(uint64_t quotes, uint64_t was_inside)
{
    for (int shift = 1; shift < BLOCK; shift *= 2)
        quotes ^= quotes << shift;
    return quotes ^ was_inside;
}

/* A quote opens after a separator, or after a closing one that it doubles. One that closes is followed by
 * those, or by CRLF. Returns the bytes that break these rules. */
static inline uint64_t find_faults(uint64_t returns, uint64_t quotes, uint64_t inside, uint64_t separators,
                                   uint64_t newlines, et_csv_carry *last)
{
    uint64_t closing = quotes & ~inside;
    uint64_t after_closing = closing << 1 | last->closing;
    uint64_t closing_returns = after_closing & returns & ~newlines;
    uint64_t faults = (quotes & inside & ~(separators << 1 | last->separator | after_closing)) |
                      (after_closing & ~(separators | quotes | closing_returns)) |
                      ((closing_returns << 1 | last->closing_return) & ~newlines);
    last->inside = -(inside >> 63);
    last->closing = closing >> 63;
    last->closing_return = closing_returns >> 63;
    return faults;
}

ET_ALWAYS_INLINE void scan(et_csv_index *index, size_t end, steps cpu)
{
    uint32_t *separators_end = index->separators.at + index->separators.count;
    uint32_t *newlines_end = index->newlines.at + index->newlines.count;
    uint32_t *quoted_end = index->quoted_newlines.at + index->quoted_newlines.count;
    et_span text = index->text;
    char delimiter = index->delimiter;
    char newline = index->newline;
    et_csv_carry last = index->carry;
    uint64_t faults = 0;
    bool has_quotes = index->has_quotes;
    for (size_t offset = index->scanned; offset < end && !faults; offset += BLOCK) {
        char tail[BLOCK];
        const char *block = text.at + offset;
        if (text.length - offset < BLOCK)
            block = memcpy(memset(tail, 0, BLOCK), block, text.length - offset);
        uint64_t newlines = cpu.find_byte(block, newline);
        uint64_t separators = cpu.find_byte(block, delimiter) | newlines;
        uint64_t quotes = cpu.find_byte(block, '"');
        /* Once true this stays so, which a processor predicts better than each block's quotes. */
        has_quotes |= quotes != 0;
        if (has_quotes) {
            uint64_t inside = find_inside(quotes, last.inside);
            separators &= ~inside;
            faults = find_faults(cpu.find_byte(block, '\r'), quotes, inside, separators, newlines, &last);
            separators &= (faults & -faults) - 1;
            quoted_end = cpu.write_offsets(quoted_end, newlines & inside, (uint32_t)offset, 2);
        }
        last.separator = separators >> 63;
        separators_end = cpu.write_offsets(separators_end, separators, (uint32_t)offset, 12);
        newlines_end = cpu.write_offsets(newlines_end, separators & newlines, (uint32_t)offset, 3);
    }
    index->scanned = end;
    index->carry = last;
    index->has_ended = faults || end == text.length;
    index->has_quotes = has_quotes;
    index->separators.count = (size_t)(separators_end - index->separators.at);
    index->newlines.count = (size_t)(newlines_end - index->newlines.at);
    index->quoted_newlines.count = (size_t)(quoted_end - index->quoted_newlines.at);
}

ET_VECTORISED static void scan_narrow(et_csv_index *index, size_t end)
{
    scan(index, end, (steps){find_byte, write_offsets});
}

#ifdef X86
#define WIDE __attribute__((target("avx512f,avx512bw,avx512vbmi2,bmi,popcnt")))

WIDE static inline uint64_t find_byte_wide(const char *block, char byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(byte));
}

WIDE static inline uint32_t *write_offsets_wide(uint32_t *out, uint64_t bits, uint32_t base, int usual)
{
    (void)usual;
    const int64_t eight = ET_EACH_BYTE(8);
    __m512i numbers = _mm512_add_epi8(
        _mm512_set1_epi64(0x0706050403020100),
        _mm512_set_epi64(7 * eight, 6 * eight, 5 * eight, 4 * eight, 3 * eight, 2 * eight, eight, 0));
    __m512i places = _mm512_maskz_compress_epi8(bits, numbers);
    uint32_t *end = out + __builtin_popcountll(bits);
    do {
        __m512i offsets = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places));
        _mm512_storeu_si512(out, _mm512_add_epi32(offsets, _mm512_set1_epi32((int)base)));
        places = _mm512_alignr_epi32(places, places, 4);
        out += 16;
    } while (out < end);
    return end;
}

WIDE static void scan_wide(et_csv_index *index, size_t end)
{
    scan(index, end, (steps){find_byte_wide, write_offsets_wide});
}
#endif

bool et_csv_index_start(et_csv_index *index, et_span text, char delimiter, char newline)
{
    index->text = text;
    index->delimiter = delimiter;
    index->newline = newline;
    index->scanned = index->separators.count = index->newlines.count = index->quoted_newlines.count = 0;
    index->carry = (et_csv_carry){.separator = 1};
    index->has_ended = index->has_quotes = false;
    return et_push(&index->separators, UINT32_MAX);
}

static bool make_room(et_offsets *offsets, size_t more)
{
    return et_reserve(offsets, offsets->count + more + BLOCK);
}

bool et_csv_index_extend(et_csv_index *index, size_t size)
{
    size = ET_MIN(size, index->text.length - index->scanned);
    if (!make_room(&index->separators, size) || !make_room(&index->newlines, size) ||
        !make_room(&index->quoted_newlines, size))
        return false;
#ifdef X86
    if (!index->stays_narrow && __builtin_cpu_supports("avx512vbmi2")) {
        scan_wide(index, index->scanned + size);
        return true;
    }
#endif
    scan_narrow(index, index->scanned + size);
    return true;
}

void et_csv_index_free(et_csv_index *index)
{
    free(index->separators.at);
    free(index->newlines.at);
    free(index->quoted_newlines.at);
}
