#include "formats/detect.h"

#include <stdlib.h>
#include <string.h>

enum { HEAD_SIZE = 64 * 1024 };

/* In the order in which they are tried. CSV takes whatever is left. */
static const et_format *const formats[] = {
    &et_hdf5_format,        &et_npy_format,  &et_npz_format,     &et_llama_cpp_format, &et_arrow_format,
    &et_safetensors_format, &et_json_format, &et_fairseq_format, &et_numbers_format,   &et_csv_format,
};

#define MAGIC(text) text, sizeof(text) - 1

static const struct {
    const char *magic;
    size_t size;
    const char *kind, *remedy;
} unusable[] = {
    {MAGIC("FEA1\0"), "a Feather file of version 1", "write it again as version 2, or as Parquet"},
    {MAGIC("\x80\x02\x8a\x0a"), "a PyTorch .pt file",
     "convert it in Python with earlytok.convert(PATH, 'run.h5')"},
    {MAGIC("\xfd"
           "7zXZ"),
     "compressed with xz", "decompress it, or use gzip or zstd"},
    {MAGIC("BZh91AY"), "compressed with bzip2", "decompress it, or use gzip or zstd"},
    {MAGIC("\xd0\xcf\x11\xe0"), "an Excel workbook", "save it as CSV"},
    {MAGIC("GGUF"), "a model, not its scores",
     "make a dump with llama-perplexity --kl-divergence-base or earlytok-score"},
    {MAGIC("data: {"), "the chunks of a streamed response", "send the requests with stream=false"},
    {MAGIC("data:{"), "the chunks of a streamed response", "send the requests with stream=false"},
    {MAGIC("event: response."), "the chunks of a streamed response", "send the requests with stream=false"},
    {MAGIC("version https://git-lfs"), "a Git LFS pointer", "fetch the file with git lfs pull"},
};

static int refuse_unusable(const et_head *head, et_error *error)
{
    for (size_t i = 0; i < ET_LENGTH(unusable); i++)
        if (head->size >= unusable[i].size && memcmp(head->bytes, unusable[i].magic, unusable[i].size) == 0) {
            et_fail(error, "this is %s", unusable[i].kind);
            return et_remedy(error, "%s", unusable[i].remedy);
        }
    /* A safetensors header can start with the same two bytes, but its length then goes on with zeros. */
    bool is_pickle = head->size > 3 && head->bytes[0] == '\x80' && head->bytes[1] >= 2 &&
                     head->bytes[1] <= 5 && head->bytes[2] != 0;
    if (!is_pickle)
        return 0;
    et_fail(error, "this is a Python pickle, which cannot be read without running code");
    return et_remedy(error, "load it in Python and save the scores with numpy.savez or earlytok.Writer");
}

static const et_format *recognise(const et_head *head)
{
    size_t i = 0;
    while (i + 1 < ET_LENGTH(formats) && !formats[i]->recognises(head))
        i++;
    return formats[i];
}

static int refuse_partition(const et_input *input, const et_format *format, et_error *error)
{
    if (format == &et_arrow_format || !input->name_in_folder || !strchr(input->name_in_folder, '/'))
        return 0;
    et_fail(error, "a folder of shards must hold only files, unless they are Parquet or Arrow in partitions");
    return et_remedy(error, "move this elsewhere, or name the folder that holds the shards");
}

const et_format *et_find_format(const et_request *request, et_error *error)
{
    const et_input *input = request->input;
    if (input->fd < 0)
        return &et_memory_format;
    const et_format *format = NULL;
    et_bytes bytes = {0};
    et_source *source = et_source_open(input, error);
    if (source && et_source_read(source, &bytes, HEAD_SIZE, error) >= 0) {
        et_head head = {bytes.at, bytes.count, request};
        format = refuse_unusable(&head, error) ? NULL : recognise(&head);
    }
    et_source_close(source);
    free(bytes.at);
    return format && !refuse_partition(input, format, error) ? format : NULL;
}
