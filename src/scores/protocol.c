#include "scores/protocol.h"

#include "base/error.h"
#include "base/vector.h"

enum { YARN_STRIDE = 256 };

const char *const et_preset_names[ET_PRESETS + 1] = {"none", "fairseq", "hf",    "lm-eval", "llama.cpp",
                                                     "gptq", "yarn",    "cache", NULL};

et_protocol et_protocol_plain(int64_t window, int64_t stride)
{
    return (et_protocol){.window = window,
                         .stride = stride,
                         .first_least = 1,
                         .first_most = window,
                         .later_least = ET_MAX(1, window - stride + 1)};
}

bool et_preset_inserts_start(et_preset preset)
{
    return preset == ET_PRESET_FAIRSEQ || preset == ET_PRESET_LM_EVAL || preset == ET_PRESET_YARN;
}

static int bad_stride(et_preset preset, int64_t window, int64_t stride, et_error *error)
{
    et_fail(error, "protocol=%s cannot have stride=%lld with window=%lld", et_preset_names[preset],
            (long long)stride, (long long)window);
    return et_remedy(error, "give window= and stride= as that tool was given them");
}

static int fairseq(int64_t window, int64_t stride, int64_t overlap, et_protocol *protocol, et_error *error)
{
    if (overlap < 0)
        overlap = stride ? window - stride : 0;
    if (overlap < 0 || overlap >= window || (stride && stride != window - overlap)) {
        et_fail(error, "overlap= and stride= must add up to window=%lld", (long long)window);
        return et_remedy(error,
                         "give fairseq's --tokens-per-sample as window= and --context-window as overlap=");
    }
    *protocol = et_protocol_plain(window, window - overlap);
    /* Blocks are cut from the start, and see all earlier text until there is more of it than overlap. */
    protocol->first_most = (overlap / protocol->stride + 1) * protocol->stride;
    return 0;
}

int et_protocol_from_preset(et_preset preset, int64_t window, int64_t stride, int64_t overlap,
                            et_protocol *protocol, et_error *error)
{
    bool feeds_its_targets =
        preset != ET_PRESET_FAIRSEQ && preset != ET_PRESET_LM_EVAL && preset != ET_PRESET_CACHE;
    int64_t least_window = preset == ET_PRESET_LLAMA_CPP ? 3 : feeds_its_targets ? 2 : 1;
    if (window < least_window || window == ET_WINDOW_FULL) {
        et_fail(error, "protocol=%s needs a window of %lld or more", et_preset_names[preset],
                (long long)least_window);
        return et_remedy(error, "add window= with the length that the tool was given");
    }
    if (preset == ET_PRESET_FAIRSEQ)
        return fairseq(window, stride, overlap, protocol, error);

    int64_t usual = preset == ET_PRESET_YARN ? YARN_STRIDE : preset == ET_PRESET_CACHE ? 1 : window;
    bool is_fixed = preset == ET_PRESET_LM_EVAL || preset == ET_PRESET_GPTQ || preset == ET_PRESET_CACHE;
    stride = stride ? stride : usual;
    if (stride > window - (preset == ET_PRESET_YARN) || (is_fixed && stride != usual))
        return bad_stride(preset, window, stride, error);

    int64_t largest = preset == ET_PRESET_CACHE ? window + 1 : window - feeds_its_targets;
    *protocol = et_protocol_plain(largest, stride);
    protocol->refills_last = preset == ET_PRESET_LM_EVAL;
    if (preset == ET_PRESET_LLAMA_CPP)
        protocol->first_least = protocol->later_least = stride == window ? window / 2 + 1 : window - stride;
    return 0;
}

/* How far into its window's scored tokens a pos past the first window lies; negative if it is skipped. */
static int64_t offset_in_window(const et_protocol *protocol, int64_t pos)
{
    int64_t skipped = protocol->stride - (protocol->window - protocol->later_least + 1);
    return (pos - protocol->first_most - 1) % protocol->stride - skipped;
}

int64_t et_protocol_next_scored(const et_protocol *protocol, int64_t pos)
{
    if (pos <= protocol->first_most)
        return ET_MAX(pos, protocol->first_least);
    int64_t offset = offset_in_window(protocol, pos);
    return offset < 0 ? pos - offset : pos;
}

int64_t et_protocol_context(const et_protocol *protocol, int64_t pos, int64_t *count, int *step)
{
    *step = 1;
    if (pos <= protocol->first_most) {
        *count = protocol->first_most - pos + 1;
        return pos < protocol->first_least ? 0 : pos;
    }
    if (protocol->stride == 1) {
        *step = 0;
        *count = ET_MOST_POS;
        return protocol->window;
    }
    int64_t offset = offset_in_window(protocol, pos);
    int64_t context = protocol->later_least + offset;
    *count = protocol->window - context + 1;
    return offset < 0 ? 0 : context;
}
