#include "replayer/agent/amending.h"

#include "recorder/syscalls/map.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST_HEAD = 16 << 10, LONGEST_FIRST_LINE = 8 << 10 };

// The process later reads back the bytes of this write.
struct awaited {
    size_t reads_left;
    uint8_t *bytes; // NULL unless they have changed
};

static struct map awaited_writes; // by event

static const struct own_echo *echoes(size_t *count)
{
    *count = image->echoes.size / sizeof(struct own_echo);
    return image_at(image->echoes.offset);
}

static void *allocate_outside(size_t size)
{
    void *memory = OUTSIDE(calloc(1, size));
    if (!memory)
        diverge("there is no room for what the program wrote");
    return memory;
}

static struct awaited *awaited_at(uint64_t sequence)
{
    static bool is_indexed;
    size_t count;
    for (const struct own_echo *echo = echoes(&count); !is_indexed && count--; echo++) {
        if (!map_get(&awaited_writes, echo->write)) {
            outside_enter();
            map_put(&awaited_writes, echo->write, allocate_outside(sizeof(struct awaited)));
            outside_leave();
        }
        ((struct awaited *)map_get(&awaited_writes, echo->write))->reads_left +=
            echo->read != END_OF_TIME;
    }
    is_indexed = true;
    return map_get(&awaited_writes, sequence);
}

static void forget_if_read(struct awaited *awaited)
{
    if (awaited->reads_left)
        return;
    outside_enter();
    free(awaited->bytes);
    outside_leave();
    awaited->bytes = NULL;
}

static void join(uint8_t *out, const struct iovec *pieces, size_t size)
{
    for (size_t part; size; size -= part, pieces++) {
        part = MIN(pieces->iov_len, size);
        out = mempcpy(out, pieces->iov_base, part);
    }
}

void amending_note_write(uint64_t sequence, const struct iovec *pieces, size_t size,
                         bool has_changed)
{
    struct awaited *awaited = awaited_at(sequence);
    if (!awaited) {
        static uint8_t head[LONGEST_HEAD];
        join(head, pieces, MIN(size, sizeof head));
        amending_note_sent(head, MIN(size, sizeof head));
    } else if (has_changed) {
        awaited->bytes = allocate_outside(size);
        join(awaited->bytes, pieces, size);
        respond_with((struct message){.type = RESPONSE_ECHOED, .event = sequence}, awaited->bytes,
                     size);
        forget_if_read(awaited);
    }
}

// Reads come in the order of the list.
void amending_note_read(uint64_t sequence, uint8_t *data, size_t size)
{
    static size_t next;
    size_t count;
    for (const struct own_echo *all = echoes(&count); next < count && all[next].read <= sequence;
         next++) {
        struct own_echo echo = all[next];
        struct awaited *awaited = awaited_at(echo.write);
        if (awaited->bytes && echo.read == sequence && echo.offset + echo.size <= size)
            memcpy(data + echo.offset, awaited->bytes, echo.size);
        awaited->reads_left--;
        forget_if_read(awaited);
    }
}

// The first line of a request ends with the version, and that of a response begins with it.
void amending_note_sent(const void *data, size_t size)
{
    static const char version[] = "HTTP/1.";
    const char *line_end = memchr(data, '\n', MIN(size, LONGEST_FIRST_LINE));
    if (line_end && memmem(data, (size_t)(line_end - (const char *)data), version, strlen(version)))
        respond(RESPONSE_HTTP_REQUEST, data, MIN(size, LONGEST_HEAD));
}

void amending_note_unpacked(const void *decoder, unsigned flags, const void *input, size_t used)
{
    respond_with((struct message){.type = RESPONSE_UNPACKED,
                                  .unpacked = {.decoder = (uintptr_t)decoder, .flags = flags}},
                 input, used);
}

void amending_note_key(const void *key, size_t key_size, const void *iv, size_t iv_size)
{
    struct tls_key found = {.key_size = (uint8_t)key_size, .iv_size = (uint8_t)iv_size};
    if (key_size > sizeof found.key || iv_size > sizeof found.iv)
        return;
    memcpy(found.key, key, key_size);
    memcpy(found.iv, iv, iv_size);
    respond(RESPONSE_TLS_KEY, &found, sizeof found);
}
