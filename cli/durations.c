// Reads the options that give a length of time.
#include "cli/command.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static const struct unit {
    int milliseconds;
    const char *spellings[6];
} units[] = {
    {1, {"ms", "msec", "msecs", "millisecond", "milliseconds"}},
    {SECOND, {"", "s", "sec", "secs", "second", "seconds"}},
    {MINUTE, {"m", "min", "mins", "minute", "minutes"}},
    {HOUR, {"h", "hr", "hrs", "hour", "hours"}},
    {DAY, {"d", "day", "days"}},
};

// Gives 0 if there is no such unit.
static int milliseconds_in(const char *name)
{
    for (const struct unit *unit = units; unit < units + COUNT_OF(units); unit++)
        for (size_t i = 0; i < COUNT_OF(unit->spellings) && unit->spellings[i]; i++)
            if (strcasecmp(name, unit->spellings[i]) == 0)
                return unit->milliseconds;
    return 0;
}

int64_t duration_option(const char *option, const char *text)
{
    char *rest;
    double count = strtod(text, &rest);
    int unit = milliseconds_in(rest + strspn(rest, " "));
    double milliseconds = count * unit + 0.5;
    if (!isdigit((unsigned char)*text) || !unit || !(milliseconds < 0x1p52))
        die("%s takes a time such as 90s, 30m or 7d, not \"%s\"", option, text);
    if (milliseconds < 1)
        die("%s must be at least 1ms, not %s", option, text);
    return (int64_t)milliseconds;
}
