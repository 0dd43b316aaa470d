// Makes the flow's texts out of V8's strings, without flattening them.
#include "replayer/node/agent/flow/state.h"

#include <stdlib.h>
#include <string.h>

enum { RECENT_TEXTS = 4096 };

// A string that grows by a piece at a time has its start ever deeper.
enum { DEEPEST_START = 256 };

// Once the texts take this much room, only short ones are added.
enum { ROOM_FOR_LONG_TEXTS = 16 << 20, ROOM_FOR_TEXTS = 48 << 20, SHORT_TEXT = 40 };

NODE_FUNCTION(void, copy_characters, v8_object, uint16_t *, uint32_t, uint32_t);
NODE_FUNCTION(void, copy_debug_name, char **, v8_handle);

struct common_texts common_texts;
struct common_keys common_keys;

// This cache is indexed by a few bits of the address of a string or a function.
static struct recent {
    v8_object address;
    uint32_t text;
} recent[RECENT_TEXTS];

static uint32_t room_taken;

static v8_handle make_key(const char *name)
{
    return v8_global(debugged, v8_string(debugged, name));
}

bool texts_prepare(void)
{
    common_keys = (struct common_keys){.length = make_key("length"),
                                       .value = make_key("value"),
                                       .last_index = make_key("lastIndex"),
                                       .constructor = make_key("constructor"),
                                       .message = make_key("message")};
    common_texts = (struct common_texts){.length = flow_log_text("length", SIZE_MAX),
                                         .size = flow_log_text("size", SIZE_MAX),
                                         .value = flow_log_text("value", SIZE_MAX),
                                         .last_index = flow_log_text("lastIndex", SIZE_MAX),
                                         .receiver = flow_log_text("this", SIZE_MAX)};
    return copy_characters && copy_debug_name;
}

void texts_forget_addresses(void)
{
    memset(recent, 0, sizeof recent);
}

static bool is_start_deep(v8_object string)
{
    for (int depth = 0; depth < DEEPEST_START; depth++) {
        if ((type_of(string) & STRING_REPRESENTATION) != CONS_STRING)
            return false;
        string = *field_of(string, CONS_FIRST);
    }
    return true;
}

static char *put_utf8(char *out, uint32_t code)
{
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
    while (more--)
        *out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    return out;
}

// A NUL becomes U+2400, its picture, and half of a pair becomes U+FFFD.
static size_t encode(const uint16_t *units, uint32_t count, char *bytes)
{
    char *out = bytes;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t code = units[i] ?: 0x2400;
        if ((code & 0xfc00) == 0xd800 && i + 1 < count && (units[i + 1] & 0xfc00) == 0xdc00)
            code = 0x10000 + ((code & 0x3ff) << 10 | (units[++i] & 0x3ff));
        else if ((code & 0xfffff800) == 0xd800)
            code = 0xfffd;
        out = put_utf8(out, code);
    }
    return (size_t)(out - bytes);
}

static uint32_t read_string(v8_object string)
{
    uint16_t units[FLOW_LONGEST_TEXT];
    char bytes[3 * FLOW_LONGEST_TEXT];
    uint32_t length = *(uint32_t *)field_of(string, STRING_LENGTH);
    if (room_taken > (length > SHORT_TEXT ? ROOM_FOR_LONG_TEXTS : ROOM_FOR_TEXTS) ||
        (length > FLOW_LONGEST_TEXT && is_start_deep(string)))
        return 0;
    length = length < FLOW_LONGEST_TEXT ? length : FLOW_LONGEST_TEXT;
    if (length)
        copy_characters(string, units, 0, length);
    uint32_t text = flow_log_text(bytes, encode(units, length, bytes));
    room_taken = text > room_taken ? text : room_taken;
    return text;
}

static uint32_t read_name(v8_object shared_info)
{
    char *name;
    copy_debug_name(&name, &shared_info);
    uint32_t text = flow_log_text(name, SIZE_MAX);
    free(name);
    return text;
}

static uint32_t recall(v8_object address, uint32_t (*read)(v8_object))
{
    struct recent *entry = &recent[address / WORD % RECENT_TEXTS];
    if (entry->address != address)
        *entry = (struct recent){.address = address, .text = read(address)};
    return entry->text;
}

uint32_t text_of_string(v8_object string)
{
    return recall(string, read_string);
}

uint32_t text_of_function(v8_object shared_info)
{
    return recall(shared_info, read_name);
}
