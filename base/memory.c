#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void (*on_no_memory)(void);

static void *checked(void *memory)
{
    if (!memory) {
        fputs("reprise: out of memory\n", stderr);
        if (on_no_memory)
            on_no_memory();
        _exit(125);
    }
    return memory;
}

void *allocate(size_t size)
{
    return checked(calloc(1, size ? size : 1));
}

char *copy_text(const char *text)
{
    return checked(strdup(text));
}

char *format_text(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

void *grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (items && needed <= *capacity)
        return items;
    size_t doubled = *capacity ? *capacity * 2 : 8;
    *capacity = needed > doubled ? needed : doubled;
    return checked(reallocarray(items, *capacity, item_size));
}

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
    buffer->data = grow(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->size += size;
    buffer->data[buffer->size] = 0;
    return buffer->data + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    uint8_t *room = buffer_extend(buffer, size);
    if (size)
        memcpy(room, data, size);
}
