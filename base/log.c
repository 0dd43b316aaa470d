#include "base/log.h"

#include "base/clock.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_listed(const char *list, const char *topic)
{
    while (*list) {
        size_t length = strcspn(list, ",");
        if (length == strlen(topic) && strncmp(list, topic, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

bool log_is_on(const char *topic)
{
    const char *topics = getenv("REPRISE_LOG");
    return topics && (is_listed(topics, "all") || is_listed(topics, topic));
}

// One call of fprintf() writes the line, so that lines of different threads do not mix.
void log_line(const char *topic, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "[%.3f %d %s] %s\n", (double)steady_ms() / 1000, gettid(), topic, text);
}

void log_failed_assertion(const char *file, int line, const char *claim)
{
    fprintf(stderr, "reprise: internal error at %s:%d: expected %s\n", file, line, claim);
    abort();
}
