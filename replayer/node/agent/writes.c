// Has the interpreter tell of each bytecode that may write to the heap, by putting the stubs of
// writes.S into its table of handlers.
#include "replayer/node/agent/debugger.h"

#include <string.h>

enum { STUB_COUNT = 768, STUB_SIZE = 16 };

_Static_assert(STUB_COUNT == DISPATCH_ROWS * DISPATCH_COLUMNS, "each handler has a stub");

NODE_FUNCTION(const void **, dispatch_table_of, struct isolate *);
NODE_FUNCTION(const char *, bytecode_name, uint8_t);

// writes.S has the first, and uses the others.
extern const char write_stubs[STUB_COUNT][STUB_SIZE];
const void *original_handlers[STUB_COUNT];
void (*write_observer)(void);

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool may_write(const char *bytecode)
{
    static const char *const prefixes[] = {WRITING_BYTECODES};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (has_prefix(bytecode, prefixes[i]))
            return !has_prefix(bytecode, REGISTER_BYTECODE);
    return false;
}

void observe_writes(void (*function)(void))
{
    if (!dispatch_table_of || !bytecode_name)
        return;
    const void **table = dispatch_table_of(debugged);
    write_observer = function;
    memcpy(original_handlers, table, sizeof original_handlers);
    for (uint8_t code = 0; strcmp(bytecode_name(code), LAST_BYTECODE) != 0; code++) {
        if (!may_write(bytecode_name(code)))
            continue;
        for (size_t entry = code; entry < STUB_COUNT; entry += DISPATCH_COLUMNS)
            table[entry] = write_stubs[entry];
    }
}
