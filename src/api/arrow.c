/* What a host asks of a dump before it loads a reader of Parquet and Arrow. */
#include "formats/arrow/stream.h"
#include "scores/dump.h"

#include <unistd.h>

/* A shard that cannot be opened is left for the analysis to refuse. */
int et_dump_lacks_opener(const et_dump *dump)
{
    bool lacks_opener = false;
    for (size_t shard = 0; shard < dump->shards.count && !lacks_opener; shard++) {
        et_input input;
        et_error unreported;
        if (et_dump_open_shard(dump, shard, &input, &unreported) || input.fd < 0)
            continue;
        lacks_opener = et_arrow_lacks_opener(&input);
        close(input.fd);
    }
    return lacks_opener;
}

int et_dump_pipe_copy(const et_dump *dump)
{
    return dump->shards.spool;
}
