#include "replayer/node/agent/previews.h"

#include "replayer/node/agent/hidden_state.h"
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
    [DETAIL_LINE] = {3, 12, 200, 80, 400},
    [DETAIL_FULL] = {3, 100, 10000, 200, 16 << 10},
    [DETAIL_JSON] = {DEEPEST, 10000, 256 << 10, 256 << 10, 1 << 20},
};

struct preview {
    FILE *out;
    bool json;
    struct limits limits;
    enum getter_use getters;
    bool needs_getters;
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
    bool has_symbol = key && is_symbol(key);
    size_t size = preview->json || has_symbol ? 0 : v8_write(debugged, key, name, sizeof name);
    size_t sign = size && *name == '#';
    if (has_symbol)
        write_primitive(preview, key);
    else if (size && sign + strspn(name + sign, plain) == size)
        fputs(name, preview->out);
    else
        write_string(preview, key);
    fputs(preview->json ? ":" : ": ", preview->out);
}

// An object's members. `list` is an array of items, a flat array of pairs, or the keys of its
// properties. The hidden members follow those.
struct members {
    enum { ITEMS, PAIRS, PROPERTIES } kind;
    v8_handle list;
    uint64_t listed, count; // without and with the hidden ones
    const struct hidden_state *hidden;
};

static struct members listed_members(v8_handle object)
{
    if (is_array(object) || is_typed_array(object))
        return (struct members){.kind = ITEMS,
                                .list = object,
                                .listed = is_array(object) ? array_length(object)
                                                           : typed_array_length(object)};
    // Weak collections and the iterators of collections have entries too.
    bool has_pairs = false;
    v8_handle entries = preview_entries(object, &has_pairs), list = entries ?: own_keys(object);
    return (struct members){.kind = !entries    ? PROPERTIES
                                    : has_pairs ? PAIRS
                                                : ITEMS,
                            .list = list,
                            .listed = list ? array_length(list) >> has_pairs : 0};
}

// What an error wraps is in properties that are not enumerable.
static void add_wrapped_errors(struct hidden_state *hidden, v8_handle error, struct members members)
{
    static const char *const names[] = {"cause", "errors"};
    for (size_t i = 0; i < COUNT_OF(names) && hidden->count < MOST_HIDDEN_MEMBERS; i++) {
        v8_handle key = v8_string(debugged, names[i]), value = own_property(error, key).value;
        for (uint32_t k = 0; value && k < members.listed; k++)
            if (*item_at(members.list, k) == *key)
                value = NULL;
        if (value)
            hidden->members[hidden->count++] = (struct hidden_member){.key = key, .value = value};
    }
}

static struct members members_of(struct preview *preview, v8_handle object,
                                 struct hidden_state *hidden)
{
    struct members members = listed_members(object);
    members.count = members.listed;
    if (members.kind != PROPERTIES || members.listed > preview->limits.items)
        return members;
    hidden_state_read(hidden, object, members.listed, preview->getters);
    if (is_error(object))
        add_wrapped_errors(hidden, object, members);
    preview->needs_getters |= hidden->needs_getters;
    members.kind = hidden->are_entries ? PAIRS : PROPERTIES;
    members.hidden = hidden;
    members.count += hidden->count;
    return members;
}

// An item has no key.
static struct hidden_member member_at(v8_handle object, struct members members, uint32_t index)
{
    if (index >= members.listed)
        return members.hidden->members[index - members.listed];
    v8_handle first = item_at(members.list, members.kind == PAIRS ? 2 * index : index);
    if (members.kind == ITEMS)
        return (struct hidden_member){.value = first};
    if (members.kind == PAIRS)
        return (struct hidden_member){.key = first, .value = item_at(members.list, 2 * index + 1)};
    return (struct hidden_member){.key = first,
                                  .value = first ? own_property(object, first).value : NULL};
}

static void write_member(struct preview *preview, v8_handle object, struct members members,
                         uint32_t index)
{
    HANDLE_SCOPE(debugged);
    struct hidden_member member = member_at(object, members, index);
    if (members.kind == PAIRS) {
        fputs(preview->json ? "[" : "", preview->out);
        write_value(preview, member.key);
        fputs(preview->json ? "," : " => ", preview->out);
    } else if (members.kind == PROPERTIES) {
        write_key(preview, member.key);
    }
    write_value(preview, member.value);
    fputs(preview->json && members.kind == PAIRS ? "]" : "", preview->out);
}

static void write_members(struct preview *preview, v8_handle object, struct members members)
{
    const char *comma = preview->json ? "," : ", ";
    uint32_t shown = 0;
    preview->path[preview->depth++] = object;
    for (; shown < members.count && shown < preview->limits.items &&
           shown < members.listed + MOST_HIDDEN_MEMBERS &&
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
    struct hidden_state hidden;
    struct members members = members_of(preview, object, &hidden);
    bool in_brackets = preview->json ? members.kind != PROPERTIES : members.list == object;
    v8_text(debugged, class, name, sizeof name);
    // The bundler of Node's fetch has put an underscore before the names of its classes.
    if (members.hidden && members.hidden->is_nodes && *name == '_')
        class = v8_string(debugged, name + 1);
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

static void write_error(struct preview *preview, v8_handle error)
{
    write_label(preview, "", detail_string(error, current_context(debugged)), "");
    if (preview->json || preview->getters == GETTERS_IGNORED ||
        preview->depth == preview->limits.depth)
        return;
    struct hidden_state hidden;
    struct members members = members_of(preview, error, &hidden);
    if (!members.count)
        return;
    fputs(" {", preview->out);
    write_members(preview, error, members);
    fputc('}', preview->out);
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
        write_error(preview, value);
    else if (is_date(value))
        write_label(preview, "", date_text(value), "");
    else if (is_regexp(value))
        write_label(preview, "/", regexp_source(value), "/");
    else if (is_promise(value))
        write_promise(preview, value);
    else
        write_container(preview, value);
}

static bool is_too_long(struct preview trial, v8_handle value)
{
    struct response_data text;
    response_begin(&text, "", 0);
    trial.out = text.out;
    trial.start = 0;
    write_value(&trial, value);
    response_drop(&text);
    return text.size >= (size_t)trial.limits.total;
}

static bool write_whole(FILE *out, v8_handle value, enum detail detail, enum getter_use getters)
{
    HANDLE_SCOPE(debugged);
    FORBID_JAVASCRIPT;
    struct preview preview = {.out = out,
                              .json = detail == DETAIL_JSON,
                              .limits = limits[detail],
                              .getters = getters,
                              .start = ftell(out)};
    // A line gives up depth, so that one large member does not crowd out the others.
    while (detail == DETAIL_LINE && preview.limits.depth > 1 && is_too_long(preview, value))
        preview.limits.depth--;
    write_value(&preview, value);
    fputc(0, out);
    return !preview.needs_getters;
}

bool write_preview(FILE *out, v8_handle value, enum detail detail)
{
    return write_whole(out, value, detail,
                       detail == DETAIL_BRIEF ? GETTERS_IGNORED : GETTERS_NOTED);
}

void write_preview_with_getters(FILE *out, v8_handle value, enum detail detail)
{
    write_whole(out, value, detail, GETTERS_CALLED);
}

v8_handle preview_if_marked(v8_handle source, v8_handle value)
{
    char start[sizeof SHOW_MARK];
    if (!value || self.id != image->thread || !debugged ||
        strcmp(v8_text(debugged, source, start, sizeof start), SHOW_MARK) != 0)
        return value;
    struct response_data both;
    response_begin(&both, "", 0);
    write_preview_with_getters(both.out, value, DETAIL_FULL);
    write_preview_with_getters(both.out, value, DETAIL_JSON);
    fclose(both.out);
    both.data[strlen(both.data)] = '\n';
    v8_handle shown = v8_string(debugged, both.data);
    free(both.data);
    return shown;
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

void response_drop(struct response_data *response)
{
    fclose(response->out);
    free(response->data);
}
