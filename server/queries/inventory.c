#include "server/queries/inventory.h"

#include "base/json_read.h"
#include "base/json_text.h"
#include "base/text.h"
#include "replayer/queries/query_ops.h"
#include "replayer/run/tapes.h"

#include <fcntl.h>
#include <stdlib.h>

enum { RESULT, DESCRIPTOR };
enum { MOST_OF_A_KIND = 100000 };

// Each set is an object with the members as its keys.
struct inventory {
    json_t *versions, *read, *written, *connected, *listening;
    json_t *bound; // by descriptor
    json_t *properties;
    char *property; // whose value comes next
};

static void add(json_t *set, const char *text)
{
    if (*text && json_object_size(set) < MOST_OF_A_KIND)
        json_object_set_new_nocheck(set, text, json_null());
}

static void note_open(struct inventory *inventory, const char *path, int64_t flags)
{
    if (flags & (O_DIRECTORY | O_PATH) || starts_with(path, "/proc/") ||
        starts_with(path, "/sys/") || starts_with(path, "/dev/"))
        return;
    if ((flags & O_ACCMODE) != O_WRONLY && !(flags & O_TRUNC))
        add(inventory->read, path);
    if ((flags & O_ACCMODE) != O_RDONLY)
        add(inventory->written, path);
}

// A server that asks for any port learns which it got from getsockname.
static void note_socket_call(struct inventory *inventory, long call, const struct event *event)
{
    char descriptor[32], *address = event_address(event);
    snprintf(descriptor, sizeof descriptor, "%d", (int)event_field(event, DESCRIPTOR).integer);
    const char *bound = string_member(inventory->bound, descriptor);
    if (call == SYS_connect) {
        add(inventory->connected, address);
    } else if (call == SYS_bind) {
        json_object_set_new(inventory->bound, descriptor, json_text(address));
    } else if (call == SYS_listen && bound) {
        add(inventory->listening, bound);
    } else if (call == SYS_getsockname && bound && strrchr(bound, ':') &&
               !strcmp(strrchr(bound, ':'), ":0") &&
               json_object_del(inventory->listening, bound) == 0) {
        add(inventory->listening, address);
        json_object_del(inventory->bound, descriptor);
    }
    free(address);
}

static void note_property(struct inventory *inventory, const char *text)
{
    char *name = inventory->property;
    if (name && *name && json_object_size(inventory->properties) < MOST_OF_A_KIND)
        json_object_set_new(inventory->properties, name, json_text(text));
    inventory->property = name ? NULL : copy_text(text);
    free(name);
}

static void note_event(void *context, const struct event *event)
{
    struct inventory *inventory = context;
    long call = (long)event->kind - EVENT_SYSTEM_CALL;
    for (int i = 0; event->kind == EVENT_VERSIONS && *event_text(event, i) && i < MOST_OF_A_KIND;
         i += 2)
        json_object_set_new(inventory->versions, event_text(event, i),
                            json_text(event_text(event, i + 1)));
    if (event->kind == EVENT_PROPERTY)
        note_property(inventory, event_text(event, 0));
    if (call < 0 || (call != SYS_connect && event_field(event, RESULT).integer < 0))
        return;
    if (call == SYS_open || call == SYS_openat) {
        int path = call == SYS_open ? 1 : 2;
        note_open(inventory, event_text(event, path), event_field(event, path + 1).integer);
    } else if (call == SYS_rename || call == SYS_renameat || call == SYS_renameat2) {
        add(inventory->written, event_text(event, call == SYS_rename ? 2 : 4));
    } else if (call == SYS_connect || call == SYS_bind || call == SYS_listen ||
               call == SYS_getsockname) {
        note_socket_call(inventory, call, event);
    }
}

static json_t *take_members(json_t *set)
{
    json_t *list = json_array(), *unused;
    const char *member;
    json_object_foreach (set, member, unused)
        json_array_append_new(list, json_text(member));
    json_decref(set);
    return list;
}

// The runtime's own flags come before the script.
static json_t *flags_of(const struct process *process)
{
    const struct query_ops *ops = runtime_of(process)->queries;
    char *variable = format_text("%s=", ops->options_variable);
    json_t *flags = json_array();
    ARRAY_EACH (setting, &process->environment)
        if (starts_with(*setting, variable) && (*setting)[strlen(variable)])
            json_array_append_new(flags, json_text(*setting + strlen(variable)));
    free(variable);
    const text_list *argv = &process->argv;
    for (size_t i = 1;
         i < argv->count && *argv->items[i] == '-' && strcmp(argv->items[i], "--") != 0; i++) {
        char *word = format_text(" %s ", argv->items[i]);
        json_array_append_new(flags, json_text(argv->items[i]));
        if (strstr(ops->flags_with_value, word) && i + 1 < argv->count)
            json_array_append_new(flags, json_text(argv->items[++i]));
        free(word);
    }
    return flags;
}

json_t *inventory_describe(const struct query_scope *scope, struct error *error)
{
    const struct process *process = query_scope_process(scope);
    const struct query_ops *ops = runtime_of(process)->queries;
    struct inventory inventory = {.versions = json_object(),
                                  .read = json_object(),
                                  .written = json_object(),
                                  .connected = json_object(),
                                  .listening = json_object(),
                                  .bound = json_object(),
                                  .properties = json_object()};
    json_t *names = json_array();
    ARRAY_EACH (setting, &process->environment)
        json_array_append_new(
            names, json_take_text(format_text("%.*s", (int)strcspn(*setting, "="), *setting)));
    json_object_set_new(inventory.versions, runtime_of(process)->name,
                        json_text(process->runtime + strcspn(process->runtime, "0123456789")));
    bool fine = tapes_scan_process(scope->reader, process, note_event, &inventory, error);
    json_t *answer = json_pack(
        "{so so so so so so so}", "flags", flags_of(process), "versions", inventory.versions,
        "environment", names, "filesRead", take_members(inventory.read), "filesWritten",
        take_members(inventory.written), "connections", take_members(inventory.connected),
        "listening", take_members(inventory.listening));
    if (ops->has_properties)
        json_object_set(answer, "properties", inventory.properties);
    json_decref(inventory.properties);
    json_decref(inventory.bound);
    free(inventory.property);
    if (fine)
        return answer;
    json_decref(answer);
    return NULL;
}
