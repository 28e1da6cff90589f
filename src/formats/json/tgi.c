/* Text Generation Inference's details. A cached prefix is null, and details.tokens is generated text. */
#include "formats/json/server.h"

const et_json_server et_json_tgi = {
    .format = "TGI responses",
    .paths = {[ET_JSON_VALUE] = "prefill[].logprob", [ET_FIELD_TOKEN] = "prefill[].id"},
};
