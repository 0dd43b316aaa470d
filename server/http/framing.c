#include "server/http/framing.h"

#include "server/http/quotas.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_HEADER = 256 };

static const char length_field[] = "Content-Length:", header_end[] = "\r\n\r\n";

static bool take_header_byte(struct framing *framing, char byte)
{
    buffer_append(&framing->pending, &byte, 1);
    const char *header = (const char *)framing->pending.data;
    size_t size = framing->pending.size, known = strlen(length_field);
    if (!byte || size > LONGEST_HEADER ||
        strncasecmp(header, length_field, size < known ? size : known) != 0)
        return false;
    if (!strstr(header, header_end))
        return true;
    const char *digits = header + known + strspn(header + known, " ");
    framing->length = strtoull(digits, NULL, 10);
    framing->pending.size = 0;
    return digits[strspn(digits, "0123456789")] == '\r' && *digits != '\r' && framing->length &&
           framing->length <= MESSAGE_LIMIT;
}

enum framing_outcome framing_feed(struct framing *framing, const char **data, size_t *size,
                                  struct buffer *message)
{
    for (; *size && !framing->length; ++*data, --*size)
        if (!take_header_byte(framing, **data))
            return FRAMING_BROKEN;
    if (!framing->length)
        return FRAMING_NEEDS_MORE;
    size_t missing = framing->length - framing->pending.size;
    size_t taken = *size < missing ? *size : missing;
    buffer_append(&framing->pending, *data, taken);
    *data += taken;
    *size -= taken;
    if (taken < missing)
        return FRAMING_NEEDS_MORE;
    *message = framing->pending;
    *framing = (struct framing){0};
    return FRAMING_WHOLE;
}

char *framing_wrap(const char *message)
{
    return format_text("%s %zu%s%s", length_field, strlen(message), header_end, message);
}
