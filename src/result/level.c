#include "result/level.h"

#include "base/text.h"

const et_level *et_level_for(et_loss_unit unit)
{
    static const et_level levels[] = {
        [ET_NATS_A_TOKEN] = {"ppl", "perplexity", "Perplexity", ET_PPL, .decimals = 2,
                             .is_exponential = true},
        [ET_BITS_PER_BYTE] = {"bits_per_byte", "bits per byte", "Bits per byte", ET_NATS, .decimals = 3}};
    return &levels[unit];
}

et_phrase et_nested_key(const char *object, const char *key)
{
    et_phrase path;
    et_format_into(path.text, sizeof path.text, "%s.%s", object, key);
    return path;
}
