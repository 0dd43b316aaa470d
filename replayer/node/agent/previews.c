#include "replayer/node/agent/previews.h"

#include "replayer/node/agent/peek.h"
#include "replayer/node/agent/values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 8, NAME_SIZE = 128 };

static const struct limits {
    int depth;
    uint32_t items;
    int text, inner_text; // in bytes
    long total;           // it may be exceeded by at most one text
} limits[] = {
    [DETAIL_BRIEF] = {1, 8, 200, 40, 400},
    [DETAIL_FULL] = {3, 100, 10000, 200, 16 << 10},
    [DETAIL_JSON] = {DEEPEST, 10000, 256 << 10, 256 << 10, 1 << 20},
};

struct preview {
    FILE *out;
    bool json;
    struct limits limits;
    long start;
    int depth;
    v8_handle path[DEEPEST];
};

NODE_FUNCTION(v8_handle, current_context, struct isolate *);
NODE_FUNCTION(int, string_length, v8_handle);
NODE_FUNCTION(v8_handle, detail_string, v8_handle, v8_handle);
NODE_FUNCTION(v8_handle, constructor_name, v8_handle);
NODE_FUNCTION(v8_handle, preview_entries, v8_handle, bool *);
NODE_FUNCTION(v8_handle, date_text, v8_handle);
NODE_FUNCTION(v8_handle, regexp_source, v8_handle);
NODE_FUNCTION(uint32_t, array_length, v8_handle);
NODE_FUNCTION(size_t, typed_array_length, v8_handle);
NODE_FUNCTION(int, promise_state, v8_handle);
NODE_FUNCTION(v8_handle, promise_result, v8_handle);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);
NODE_FUNCTION(bool, is_function, v8_handle);
NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_typed_array, v8_handle);
NODE_FUNCTION(bool, is_map, v8_handle);
NODE_FUNCTION(bool, is_set, v8_handle);
NODE_FUNCTION(bool, is_error, v8_handle);
NODE_FUNCTION(bool, is_promise, v8_handle);
NODE_FUNCTION(bool, is_date, v8_handle);
NODE_FUNCTION(bool, is_regexp, v8_handle);
NODE_FUNCTION(bool, is_bigint, v8_handle);
NODE_FUNCTION(bool, is_symbol, v8_handle);

static void write_value(struct preview *preview, v8_handle value);

static void write_escaped(struct preview *preview, v8_handle string, bool in_quotes)
{
    enum { FIRST_OF_FOUR = 0xf0, FOLLOWER_MASK = 0xc0, FOLLOWER = 0x80, MOST_BYTES_PER_UNIT = 3 };
    int longest = preview->depth ? preview->limits.inner_text : preview->limits.text;
    int left = string ? string_length(string) : 0;
    int room = (left < longest / MOST_BYTES_PER_UNIT ? left * MOST_BYTES_PER_UNIT : longest) + 1;
    uint8_t *text = malloc((size_t)room);
    if (!text)
        abort();
    size_t size = v8_write(debugged, string, (char *)text, room);
    for (const uint8_t *at = text; at < text + size; at++) {
        left -= *at >= FIRST_OF_FOUR ? 2 : (*at & FOLLOWER_MASK) != FOLLOWER;
        if (*at == '\n' || *at == '\t')
            fputs(*at == '\n' ? "\\n" : "\\t", preview->out);
        else if (*at < ' ')
            fprintf(preview->out, "\\u%04x", *at);
        else if (in_quotes && (*at == '"' || *at == '\\'))
            fprintf(preview->out, "\\%c", *at);
        else
            fputc_unlocked(*at, preview->out);
    }
    fputs(left > 0 ? "…" : "", preview->out);
    free(text);
}

static void write_string(struct preview *preview, v8_handle string)
{
    fputc('"', preview->out);
    write_escaped(preview, string, true);
    fputc('"', preview->out);
}

// What JSON has no form for becomes a string. `string` may be NULL.
static void write_label(struct preview *preview, const char *before, v8_handle string,
                        const char *after)
{
    const char *quote = preview->json ? "\"" : "";
    fprintf(preview->out, "%s%s", quote, before);
    write_escaped(preview, string, preview->json);
    fprintf(preview->out, "%s%s", after, quote);
}

static void write_primitive(struct preview *preview, v8_handle value)
{
    struct value read = value_of(*value);
    double number = 1;
    if (read.kind == VALUE_BITS)
        memcpy(&number, &read.content, sizeof number);
    if (is_smi(*value))
        fprintf(preview->out, "%d", smi_value(*value));
    else if (number == 0 && signbit(number))
        fputs("-0", preview->out);
    else if (*value == *v8_undefined(debugged))
        fputs(preview->json ? "null" : "undefined", preview->out);
    else if (is_string(*value))
        write_string(preview, value);
    else if (!isfinite(number) || is_bigint(value) || is_symbol(value))
        write_label(preview, "", detail_string(value, current_context(debugged)),
                    is_bigint(value) ? "n" : "");
    else
        write_escaped(preview, detail_string(value, current_context(debugged)), false);
}

static void write_key(struct preview *preview, v8_handle key)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$";
    char name[NAME_SIZE];
    size_t size = preview->json ? 0 : v8_write(debugged, key, name, sizeof name);
    if (size && strspn(name, plain) == size)
        fputs(name, preview->out);
    else
        write_string(preview, key);
    fputs(preview->json ? ":" : ": ", preview->out);
}

// An object's members. `list` is an array of items, a flat array of pairs, or the keys of its
// properties.
struct members {
    enum { ITEMS, PAIRS, PROPERTIES } kind;
    v8_handle list;
    uint64_t count;
};

static struct members members_of(v8_handle object)
{
    if (is_array(object) || is_typed_array(object))
        return (struct members){.kind = ITEMS,
                                .list = object,
                                .count = is_array(object) ? array_length(object)
                                                          : typed_array_length(object)};
    bool has_pairs = false, has_entries = is_map(object) || is_set(object);
    v8_handle list = has_entries ? preview_entries(object, &has_pairs) : own_keys(object);
    return (struct members){.kind = !has_entries ? PROPERTIES
                                    : has_pairs  ? PAIRS
                                                 : ITEMS,
                            .list = list,
                            .count = list ? array_length(list) >> has_pairs : 0};
}

static void write_member(struct preview *preview, v8_handle object, struct members members,
                         uint32_t index)
{
    HANDLE_SCOPE(debugged);
    v8_handle first = item_at(members.list, members.kind == PAIRS ? 2 * index : index);
    if (members.kind == ITEMS) {
        write_value(preview, first);
    } else if (members.kind == PAIRS) {
        fputs(preview->json ? "[" : "", preview->out);
        write_value(preview, first);
        fputs(preview->json ? "," : " => ", preview->out);
        write_value(preview, item_at(members.list, 2 * index + 1));
        fputs(preview->json ? "]" : "", preview->out);
    } else {
        write_key(preview, first);
        write_value(preview, first ? own_property(object, first).value : NULL);
    }
}

static void write_members(struct preview *preview, v8_handle object, struct members members)
{
    const char *comma = preview->json ? "," : ", ";
    uint32_t shown = 0;
    preview->path[preview->depth++] = object;
    for (; shown < members.count && shown < preview->limits.items &&
           ftell(preview->out) - preview->start < preview->limits.total;
         shown++) {
        fputs(shown ? comma : "", preview->out);
        write_member(preview, object, members, shown);
    }
    preview->depth--;
    if (shown == members.count)
        return;
    char rest[NAME_SIZE];
    snprintf(rest, sizeof rest, "… %llu more", (unsigned long long)(members.count - shown));
    fputs(shown ? comma : "", preview->out);
    fputs(preview->json && members.kind == PROPERTIES ? "\"…\":" : "", preview->out);
    write_label(preview, rest, NULL, "");
}

static void write_container(struct preview *preview, v8_handle object)
{
    char name[NAME_SIZE];
    v8_handle class = constructor_name(object);
    if (preview->depth == preview->limits.depth) {
        write_label(preview, "[", class, "]");
        return;
    }
    struct members members = members_of(object);
    bool in_brackets = preview->json ? members.kind != PROPERTIES : members.list == object;
    v8_text(debugged, class, name, sizeof name);
    if (!preview->json && strcmp(name, is_array(object) ? "Array" : "Object") != 0) {
        write_escaped(preview, class, false);
        if (members.kind != PROPERTIES)
            fprintf(preview->out, "(%llu)", (unsigned long long)members.count);
        fputc(' ', preview->out);
    }
    fputc(in_brackets ? '[' : '{', preview->out);
    write_members(preview, object, members);
    fputc(in_brackets ? ']' : '}', preview->out);
}

static void write_promise(struct preview *preview, v8_handle promise)
{
    int state = promise_state(promise);
    if (state == PROMISE_PENDING || preview->json || preview->depth == preview->limits.depth) {
        static const char *const states[] = {"Promise {<pending>}", "Promise {<fulfilled>}",
                                             "Promise {<rejected>}"};
        write_label(preview, states[state], NULL, "");
        return;
    }
    fputs(state == PROMISE_REJECTED ? "Promise {<rejected> " : "Promise {", preview->out);
    preview->path[preview->depth++] = promise;
    write_value(preview, promise_result(promise));
    preview->depth--;
    fputc('}', preview->out);
}

static bool is_on_path(const struct preview *preview, v8_handle object)
{
    for (int i = 0; i < preview->depth; i++)
        if (*preview->path[i] == *object)
            return true;
    return false;
}

// A NULL value stands for one that only a getter could tell.
static void write_value(struct preview *preview, v8_handle value)
{
    if (!value)
        write_label(preview, "[Getter]", NULL, "");
    else if (!is_object(value))
        write_primitive(preview, value);
    else if (is_proxy(value) || is_on_path(preview, value))
        write_label(preview, is_proxy(value) ? "[Proxy]" : "[Circular]", NULL, "");
    else if (is_function(value))
        write_label(preview, string_length(name_of_function(value)) ? "[Function " : "[Function",
                    name_of_function(value), "]");
    else if (is_error(value))
        write_label(preview, "", detail_string(value, current_context(debugged)), "");
    else if (is_date(value))
        write_label(preview, "", date_text(value), "");
    else if (is_regexp(value))
        write_label(preview, "/", regexp_source(value), "/");
    else if (is_promise(value))
        write_promise(preview, value);
    else
        write_container(preview, value);
}

void write_preview(FILE *out, v8_handle value, enum detail detail)
{
    HANDLE_SCOPE(debugged);
    FORBID_JAVASCRIPT;
    write_value(&(struct preview){.out = out,
                                  .json = detail == DETAIL_JSON,
                                  .limits = limits[detail],
                                  .start = ftell(out)},
                value);
    fputc(0, out);
}

void response_begin(struct response_data *response, const void *head, size_t size)
{
    response->out = open_memstream(&response->data, &response->size);
    if (!response->out)
        abort();
    fwrite(head, 1, size, response->out);
}

void response_send(struct response_data *response, int type)
{
    fclose(response->out);
    respond(type, response->data, response->size);
    free(response->data);
}
