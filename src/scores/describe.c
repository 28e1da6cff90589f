/* Deciding where a dump's contexts come from. */
#include "scores/dump.h"
#include "scores/file.h"

static void merge_metadata(et_dump *dump)
{
    const et_metadata *file = &dump->info.metadata;
    dump->metadata = dump->keys.metadata;
    bool knows_window = file->window || (dump->info.gives_context && dump->keys.rows != ET_ROWS_DOCUMENTS &&
                                         !dump->info.is_response && !dump->keys.preset);
    if (dump->window_is_default && knows_window)
        dump->metadata.window = 0;
    /* A file that states its window and no stride is nonoverlapping. */
    if (dump->stride_is_default && (file->stride || file->window))
        dump->metadata.stride = 0;
    et_metadata_complete(&dump->metadata, file);
}

static int use_plain_protocol(et_dump *dump, et_error *error)
{
    int64_t window = dump->metadata.window, stride = dump->metadata.stride;
    if (dump->keys.overlap > 0) {
        et_fail(error, "overlap= is fairseq's --context-window, and this dump is not known to be fairseq's");
        return et_remedy(error, "add protocol=fairseq, or give stride= in its place");
    }
    if (stride > window) {
        et_fail(error, "stride=%lld is longer than window=%lld", (long long)stride, (long long)window);
        return et_remedy(error, "if each window's first token is not scored, use protocol=hf");
    }
    dump->protocol = et_protocol_plain(window, stride && window != ET_WINDOW_FULL ? stride : window);
    return 0;
}

/* Under --ppl-stride, llama.cpp adds half the stride to its window. Later versions first enlarge the window
 * to their batch, and then round it up. Where versions differ, only the run's own log tells. */
static int enlarge_llama_cpp_window(et_dump *dump, et_error *error)
{
    enum { USUAL_BATCH = 2048, ROUNDED_TO = 256 };
    et_metadata *metadata = &dump->metadata;
    if (dump->keys.strided_window) {
        metadata->window = dump->keys.strided_window;
        return 0;
    }
    if (!metadata->stride || metadata->stride >= metadata->window || metadata->window == ET_WINDOW_FULL)
        return 0;
    bool fills_batch = 2 * metadata->window > USUAL_BATCH;
    metadata->window += metadata->stride / 2;
    if (fills_batch && metadata->window % ROUNDED_TO == 0)
        return 0;
    et_fail(error,
            "under --ppl-stride llama.cpp enlarges its window to %lld or more, by its version and batch size",
            (long long)metadata->window);
    return et_remedy(error, "add chunk= with the \"Calculation chunk\" in its log");
}

static int use_preset(et_dump *dump, et_error *error)
{
    const et_info *info = &dump->info;
    dump->preset = dump->keys.preset;
    if (dump->preset == ET_PRESET_LLAMA_CPP && enlarge_llama_cpp_window(dump, error))
        return -1;
    if (et_protocol_from_preset(dump->preset, dump->metadata.window, dump->metadata.stride,
                                dump->keys.overlap, &dump->protocol, error))
        return -1;
    if (info->layout != ET_LAYOUT_WINDOW)
        return 0;
    /* Rows as wide as the window keep every position. Any others hold only the tokens that the tool scores.
     */
    bool is_full_width = info->rules.is_matrix && info->most_context >= dump->protocol.window;
    bool rows_are_windows =
        is_full_width && !dump->keys.rows && (dump->preset == ET_PRESET_HF || info->has[ET_FIELD_START]);
    dump->metadata.stride = dump->protocol.stride;
    dump->flattens_rows = !rows_are_windows;
    if (rows_are_windows) {
        dump->stated = dump->protocol;
        dump->protocol = (et_protocol){0};
    }
    return 0;
}

/* Keys that were given for this dump alone must agree with the contexts that it states. */
static int note_stated_protocol(et_dump *dump, et_error *error)
{
    const et_keys *keys = &dump->keys;
    if (!keys->metadata.window || dump->window_is_default)
        return 0;
    int64_t stride = dump->stride_is_default ? 0 : keys->metadata.stride;
    if (keys->preset)
        return et_protocol_from_preset(keys->preset, keys->metadata.window, stride, keys->overlap,
                                       &dump->stated, error);
    dump->stated = (et_protocol){.window = keys->metadata.window, .stride = stride};
    return 0;
}

static int describe_windows(et_dump *dump, et_error *error)
{
    int64_t given = dump->keys.metadata.window, own = dump->info.most_context;
    if (dump->keys.rows == ET_ROWS_DOCUMENTS && given && dump->metadata.window == given)
        return use_plain_protocol(dump, error);
    if (given && given < own && !dump->window_is_default) {
        et_fail(error, "window=%lld is shorter than the rows, which hold %lld scores", (long long)given,
                (long long)own);
        return et_remedy(error,
                         "use at=%lld to select that window's scores, or rows=documents if each row "
                         "is a document that was scored in such windows",
                         (long long)given);
    }
    /* Rows that give their starts may be narrower than the window, if every document is. */
    if (!dump->info.has[ET_FIELD_START] || dump->metadata.window < own ||
        dump->metadata.window == ET_WINDOW_FULL)
        dump->metadata.window = own;
    bool states_stride = dump->keys.metadata.stride && !dump->stride_is_default;
    if (states_stride && dump->info.has[ET_FIELD_START] && !dump->info.has[ET_FIELD_CONTEXT])
        dump->stated = (et_protocol){.window = dump->metadata.window, .stride = dump->keys.metadata.stride};
    return 0;
}

static int choose_protocol(et_dump *dump, et_error *error)
{
    const et_info *info = &dump->info;
    dump->protocol = dump->stated = (et_protocol){0};
    dump->preset = info->preset;
    dump->flattens_rows = false;
    if (info->preset && (info->gives_context || !dump->metadata.window))
        return 0;
    bool has_known_rows = info->layout == ET_LAYOUT_WINDOW && info->width;
    bool has_own_contexts = info->gives_context && !has_known_rows && !info->is_response;
    if (dump->keys.preset && !(has_own_contexts && info->has[ET_FIELD_CONTEXT]))
        return use_preset(dump, error);
    if (has_own_contexts)
        return note_stated_protocol(dump, error);
    if (info->layout == ET_LAYOUT_WINDOW)
        return describe_windows(dump, error);
    if (info->is_response && !dump->metadata.window && !info->gives_context && !info->context_remedy)
        dump->metadata.window = ET_WINDOW_FULL;
    return dump->metadata.window ? use_plain_protocol(dump, error) : 0;
}

static int refuse_without_context(const et_dump *dump, et_error *error)
{
    et_fail(error, "the dump does not say how much context each token had");
    et_remedy(error, "%s",
              dump->info.context_remedy
                  ? dump->info.context_remedy
                  : "add window=L and stride=S as it was scored, window=full if the model saw each "
                    "whole prefix, or context=COL; for the transformers guide's loop, which does not score a "
                    "window's first token, add protocol=hf too");
    return et_in_file(error, dump->path);
}

static int check_selection(const et_dump *dump, et_error *error)
{
    int64_t window = dump->keys.at_window;
    if (window && !dump->has_context)
        return refuse_without_context(dump, error);
    if (!window || dump->metadata.prefixes != ET_PREFIXES_NO || window == dump->metadata.window)
        return 0;
    et_fail(error, "with prefixes=no, the scores of window %lld cannot be taken from other windows",
            (long long)window);
    return et_remedy(error, "score the model at that window");
}

/* One file that is named by itself is a part that the user chose. */
static int check_shard_total(const et_dump *dump, et_error *error)
{
    size_t stated = (size_t)dump->metadata.shards;
    if (!stated || !et_is_folder(dump) || stated == dump->shards.count)
        return 0;
    et_fail(error, "the run was written in %zu shards, and the folder holds %zu", stated, dump->shards.count);
    return et_remedy(error, "put all of one run's shards there; to read these on purpose, add shards=%zu",
                     dump->shards.count);
}

int et_dump_describe(et_dump *dump, et_error *error)
{
    if (dump->is_described)
        return 0;
    et_file file;
    int status = et_file_open(&file, dump, 0, 0, ET_PIECE_SIZE, NULL, error);
    dump->info = file.info;
    et_file_close(&file);
    if (status)
        return -1;
    merge_metadata(dump);
    status = choose_protocol(dump, error);
    dump->has_context = dump->info.gives_context || dump->protocol.window;
    if (status || check_selection(dump, error) || check_shard_total(dump, error))
        return et_in_file(error, dump->path);
    dump->is_described = true;
    return 0;
}

int et_dump_require_context(et_dump *dump, et_error *error)
{
    if (et_dump_describe(dump, error))
        return -1;
    return dump->has_context ? 0 : refuse_without_context(dump, error);
}
