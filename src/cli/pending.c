/* Stands in for the parts of the library that are not written yet. Linked last, so that real ones win. */
#include "commands.h"
#include "message.h"

#define WEAK __attribute__((weak))
#define PENDING(name)                                                                                        \
    WEAK et_result *et_##name(et_dump *const *dumps, size_t count, const et_options *options,                \
                              et_error *error)                                                               \
    {                                                                                                        \
        (void)dumps, (void)count, (void)options;                                                             \
        refuse(error, #name " is not built yet");                                                            \
        return NULL;                                                                                         \
    }

PENDING(reach)
PENDING(tokens)
PENDING(slopes)
PENDING(published)
