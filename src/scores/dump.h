/* A dump: its keys, its shards, and what reading them has shown. */
#ifndef ET_SCORES_DUMP_H
#define ET_SCORES_DUMP_H

#include "io/shards.h"
#include "scores/aliases.h"
#include "scores/census.h"
#include "scores/extents.h"
#include "scores/info.h"

#include <earlytok/dump.h>

struct et_dump {
    char *path;                    /* as the user wrote it */
    char given_keys[ET_NAME_SIZE]; /* what followed it, to repeat in a remedy */
    et_keys keys;
    bool window_is_default, stride_is_default; /* given to all dumps, so the file's own value wins */
    et_shards shards;
    ET_VECTOR(et_array) arrays;

    /* Set by et_dump_describe. */
    bool is_described;
    et_info info;         /* of the first shard */
    et_metadata metadata; /* the keys, completed from the file */
    et_protocol protocol; /* what gives the scores their context, if the file does not */
    et_preset preset;     /* the tool whose positions the scores have */
    bool has_context;
    et_protocol stated; /* what the user says of scores that have their own contexts; stride is 0 if unsaid */
    bool flattens_rows; /* window rows are only a way of storing a list of scores */

    /* Added to the file's own pos, once the scores show that it counts from another base. */
    int pos_offset;
    et_sentinels sentinels;
    et_text_extents text_extents;
    et_aliases aliases; /* for as long as the scan that set them is open */
};

/* Opens the first shard to learn the format, the fields and the protocol. Does nothing the second time. */
int et_dump_describe(et_dump *dump, et_error *error);

/* Describes the dump, and refuses it if its scores have no context. */
int et_dump_require_context(et_dump *dump, et_error *error);

/* The bytes of its files, or of its arrays in memory. */
uint64_t et_dump_size(const et_dump *dump);

/* Another dump of the same files with the same keys. */
et_dump *et_dump_copy(const et_dump *dump, et_error *error);

/* The caller closes input->fd, which is -1 for arrays in memory. */
int et_dump_open_shard(const et_dump *dump, size_t shard, et_input *input, et_error *error);

static inline bool et_is_folder(const et_dump *dump)
{
    return dump->shards.spool < 0 && !dump->arrays.count && strcmp(dump->shards.at[0].path, dump->path) != 0;
}

/* A shard's path from the dump's folder. */
static inline const char *et_name_in_folder(const et_dump *dump, size_t shard)
{
    const char *rest = dump->shards.at[shard].path + strlen(dump->path);
    return rest + (*rest == '/');
}

/* Whether a dump that has been described scores a model's own output. */
static inline bool et_is_generated(const et_dump *dump)
{
    return dump->metadata.scored == ET_SCORED_GENERATED;
}

#endif
