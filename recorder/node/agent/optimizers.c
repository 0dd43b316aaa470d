#include "recorder/node/agent/optimizers.h"

#include "recorder/node/agent/v8.h"

#include <stdlib.h>
#include <string.h>

NODE_FUNCTION(void, deoptimize_all, struct isolate *);
NODE_ADDRESS(uint8_t, flag_values);

// The bits of V8's flags that the agent cleared. Only those are set again, since the build or the
// program may have turned a compiler off.
static uint8_t *cleared;

static int holding_threads;
static THREAD_LOCAL unsigned holds;

void optimizers_drop_code(void)
{
    outside_enter();
    deoptimize_all(v8_current_isolate());
    outside_leave();
}

static void clear_flags(void)
{
    size_t size = node_spans[SYMBOL_flag_values].size;
    cleared = malloc(size);
    if (!cleared)
        abort();
    memcpy(cleared, flag_values, size);
    v8_set_flags(FLAGS_NO_TURBOFAN);
    if (layout.has_maglev)
        v8_set_flags(FLAGS_NO_MAGLEV);
    for (size_t i = 0; i < size; i++)
        cleared[i] &= (uint8_t)~flag_values[i];
}

static void restore_flags(void)
{
    for (size_t i = 0; i < node_spans[SYMBOL_flag_values].size; i++)
        flag_values[i] |= cleared[i];
    free(cleared);
}

void optimizers_forbid(enum optimizer_hold hold)
{
    bool first = !holds;
    holds |= hold;
    if (first && holding_threads++ == 0)
        clear_flags();
    if (first)
        optimizers_drop_code();
}

void optimizers_allow(enum optimizer_hold hold)
{
    bool last = holds == hold;
    holds &= ~(unsigned)hold;
    if (last && --holding_threads == 0)
        restore_flags();
}
