#include "analysis/split/seeds.h"

#include "analysis/common/models.h"

static bool same_seed(const et_dump *a, const et_dump *b)
{
    return strcmp(a->metadata.seed, b->metadata.seed) == 0;
}

static const et_dump *dump_at(const et_seed_roll *roll, size_t place)
{
    return et_scan_dump(roll->scan, roll->dumps.at[place]);
}

static bool is_of_side(const et_dump *dump, const et_dump *main, size_t side)
{
    const et_metadata *own = &dump->metadata, *wanted = &main->metadata;
    if (et_is_role(own->model))
        return et_names_side(own->model, side);
    return strcmp(own->model, wanted->model) == 0;
}

static int64_t stated_stride(const et_metadata *metadata)
{
    return metadata->stride ? metadata->stride : metadata->window;
}

/* As far as the keys and metadata say, since no score has been read yet. */
static bool may_share_protocol(const et_dump *a, const et_dump *b)
{
    if (a->keys.at_window || b->keys.at_window)
        return a->keys.at_window == b->keys.at_window && a->keys.at_stride == b->keys.at_stride;
    if (!a->metadata.window || !b->metadata.window)
        return true;
    return a->metadata.window == b->metadata.window &&
           stated_stride(&a->metadata) == stated_stride(&b->metadata);
}

/* Whether the dump at this place is another seed of a side. */
static bool replicates(const et_seed_roll *roll, size_t place, size_t side)
{
    const et_dump *dump = dump_at(roll, place), *main = dump_at(roll, side);
    if (!*dump->metadata.seed || !*main->metadata.seed || same_seed(dump, main) ||
        !is_of_side(dump, main, side))
        return false;
    if (!roll->protocols)
        return may_share_protocol(dump, main);
    return et_is_same_protocol(roll->protocols[roll->dumps.at[place]], roll->protocols[roll->dumps.at[side]]);
}

/* The side's count of seeds if it lacks that of the dump at this place. */
static size_t find_seed(const et_seed_roll *roll, size_t side, size_t place)
{
    size_t seed = 0;
    while (seed < roll->counts[side] &&
           !same_seed(dump_at(roll, roll->mains[side][seed]), dump_at(roll, place)))
        seed++;
    return seed;
}

static bool has_seed(const et_seed_roll *roll, size_t side, size_t place)
{
    return find_seed(roll, side, place) < roll->counts[side];
}

static bool is_main(const et_seed_roll *roll, size_t place)
{
    for (size_t side = 0; side < 2; side++)
        for (size_t seed = 0; seed < roll->counts[side]; seed++)
            if (roll->mains[side][seed] == place)
                return true;
    return false;
}

static int enrol(et_seed_roll *roll, size_t place, et_error *error)
{
    for (size_t side = 0; side < 2; side++) {
        if (!replicates(roll, place, side) || has_seed(roll, side, place))
            continue;
        if (roll->counts[side] == ET_MOST_SEEDS)
            return et_fail(error, "a side has more than the limit of %d seeds", ET_MOST_SEEDS);
        roll->mains[side][roll->counts[side]++] = place;
        roll->has_seeds = true;
        break;
    }
    return 0;
}

static int refuse_seed(const et_dump *dump, et_error *error)
{
    et_fail(error, "neither the baseline nor the candidate has a run with its seed, '%s'",
            dump->metadata.seed);
    et_remedy(error, "give each dump its seed=, and each seed's runs the model=, window and stride "
                     "of the first two");
    return et_in_file(error, dump->path);
}

int et_call_roll(et_seed_roll *roll, const et_scan *scan, et_dump_list dumps,
                 const et_run_protocol *protocols, et_error *error)
{
    *roll = (et_seed_roll){scan, dumps, protocols, .counts = {1, 1}, .mains = {{0}, {1}}};
    for (size_t place = 2; place < dumps.count; place++)
        if (enrol(roll, place, error))
            return -1;
    for (size_t place = 2; place < dumps.count && roll->has_seeds; place++)
        if (!has_seed(roll, 0, place) && !has_seed(roll, 1, place))
            return refuse_seed(dump_at(roll, place), error);
    roll->is_paired = roll->counts[0] == roll->counts[1];
    for (size_t seed = 0; seed < roll->counts[0]; seed++)
        roll->is_paired &= has_seed(roll, 1, roll->mains[0][seed]);
    return 0;
}

/* Whether a dump that is no side's main one is an extra run for that of a side. */
static bool serves(const et_seed_roll *roll, size_t place, size_t side, size_t main)
{
    const et_dump *extra = dump_at(roll, place);
    bool is_other_side =
        is_of_side(extra, dump_at(roll, !side), !side) && !is_of_side(extra, dump_at(roll, side), side);
    return same_seed(extra, dump_at(roll, main)) && !is_other_side;
}

et_dump_list et_dumps_of_split(const et_seed_roll *roll, size_t index, size_t *room)
{
    if (!roll->has_seeds)
        return roll->dumps;
    size_t baseline = 0, candidate = 1, count = 0;
    if (index < roll->counts[0])
        baseline = roll->mains[0][index];
    else
        candidate = roll->mains[1][index - roll->counts[0] + 1];
    if (roll->is_paired)
        candidate = roll->mains[1][find_seed(roll, 1, baseline)];
    room[count++] = roll->dumps.at[baseline];
    room[count++] = roll->dumps.at[candidate];
    for (size_t place = 2; place < roll->dumps.count; place++)
        if (!is_main(roll, place) && (serves(roll, place, 0, baseline) || serves(roll, place, 1, candidate)))
            room[count++] = roll->dumps.at[place];
    return (et_dump_list){room, count};
}
