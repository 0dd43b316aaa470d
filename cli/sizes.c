// Reads the options that give an amount of memory.
#include "cli/command.h"

#include "store/allowance.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

uint64_t size_option(const char *option, const char *text, uint64_t least)
{
    static const char prefixes[] = "kmgt";
    char *unit;
    double size = strtod(text, &unit);
    unit += strspn(unit, " ");
    const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;
    if (prefix) {
        size *= (double)(UINT64_C(1) << 10 * (prefix - prefixes + 1));
        unit += 1 + (tolower((unsigned char)unit[1]) == 'i');
    }
    if (!isdigit((unsigned char)*text) || (*unit && strcasecmp(unit, "b") != 0) || !(size < 0x1p62))
        die("%s takes a size such as 512MB or 2GB, not \"%s\"", option, text);
    if (size < (double)least)
        die("%s must be at least %" PRIu64 "MB, not %s", option, least >> 20, text);
    return (uint64_t)size;
}

uint64_t take_memory_option(const char *text)
{
    enum { LEAST_MEMORY = 64 << 20 };
    uint64_t bytes = size_option("--memory", text, LEAST_MEMORY);
    allowance_set(bytes);
    return bytes;
}

uint64_t default_memory(void)
{
    return allowance_get().checkpoints;
}
