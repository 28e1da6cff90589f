#include "result/unit.h"

const et_unit_words *et_words_for(et_loss_unit unit)
{
    static const et_unit_words words[] = {
        [ET_NATS_A_TOKEN] = {.key = "nats",
                             .side_keys = {"baseline_nll", "candidate_nll"},
                             .name = "nats",
                             .loss_axis = "Loss (nats)",
                             .gain_axis = "Gain (nats a token)",
                             .reading = {"ppl", "perplexity", "Perplexity", ET_PPL, .decimals = 2,
                                         .is_exponential = true}},
        [ET_BITS_PER_BYTE] = {
            .key = "bits_per_byte",
            .side_keys = {"baseline_bits_per_byte", "candidate_bits_per_byte"},
            .name = "bits per byte",
            .loss_axis = "Loss (bits per byte)",
            .gain_axis = "Gain (bits per byte)",
            .reading = {"bits_per_byte", "bits per byte", "Bits per byte", ET_NATS, .decimals = 3}}};
    return &words[unit];
}
