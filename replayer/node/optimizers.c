// Turns V8's optimising compilers off for an exact stop. Only those that were on come back, since
// the build or the program may have turned some off.
#include "replayer/node/debugger.h"

#include <stdlib.h>
#include <string.h>

NODE_FUNCTION(void, deoptimize_all, struct isolate *);
NODE_ADDRESS(uint8_t, flag_values);

// While they are off: for each byte of V8's flags, whether we cleared it.
static uint8_t *cleared;

void forbid_optimizers(void)
{
    if (cleared)
        return;
    size_t size = node_spans[SYMBOL_flag_values].size;
    if (!(cleared = malloc(size)))
        abort();
    memcpy(cleared, flag_values, size);
    v8_set_flags("--no-turbofan --no-use-osr");
    if (layout.has_maglev)
        v8_set_flags("--no-maglev");
    for (size_t i = 0; i < size; i++)
        cleared[i] &= (uint8_t)~flag_values[i];
    deoptimize_all(debugged);
}

void allow_optimizers(void)
{
    for (size_t i = 0; cleared && i < node_spans[SYMBOL_flag_values].size; i++)
        flag_values[i] |= cleared[i];
    free(cleared);
    cleared = NULL;
}
