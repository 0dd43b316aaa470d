// Lets a client open the objects in the console's entries, as they were when they were logged. A
// console process has just written one entry, and answers for the objects in it.
//
// The id of an object in the entry itself is "entry:KEY:INDEX". The id of one that a console
// process gives out later is "child:SERIAL:" and V8's own id.
#include "base/json_text.h"
#include "replayer/node/target/target.h"
#include "replayer/node/target/v8_text.h"
#include "replayer/node/target/values.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_CONSOLE_PROCESSES = 16 };

struct console_process {
    uint64_t key, serial;
    struct replica *replica;
    text_list objects; // its own ids for those in the entry
};

struct object_id {
    bool is_in_entry;
    uint64_t number; // the key or the serial
    const char *rest;
};

json_t *node_entry_objects(const struct console_entry *entry)
{
    char *prefix = format_text("entry:%" PRIu64 ":", entry->key);
    char *text = v8_text_number_objects(entry->text, prefix);
    json_t *objects = json_parse_loosely(text);
    free(text);
    free(prefix);
    return objects ?: json_array();
}

value_list node_open_entry(struct target *target, const struct console_entry *entry)
{
    value_list values = {0};
    json_t *objects = node_entry_objects(entry), *object;
    size_t index;
    json_array_foreach (objects, index, object)
        ARRAY_PUSH(&values, node_value(node_target(target), object, NULL));
    json_decref(objects);
    return values;
}

static bool parse_id(const char *text, struct object_id *id)
{
    id->is_in_entry = starts_with(text, "entry:");
    if (!id->is_in_entry && !starts_with(text, "child:"))
        return false;
    char *end;
    id->number = strtoull(strchr(text, ':') + 1, &end, 10);
    id->rest = end + 1;
    return *end == ':';
}

static const char *id_member(const struct inspector_request *request)
{
    return json_object_get(request->params, "errorObjectId") ? "errorObjectId" : "objectId";
}

bool node_is_about_console_object(const struct inspector_request *request)
{
    return parse_id(string_member(request->params, id_member(request)), &(struct object_id){0});
}

static bool answers_for(const struct console_process *process, struct object_id id)
{
    return id.number == (id.is_in_entry ? process->key : process->serial);
}

static void free_process(struct console_process *process)
{
    replica_free(process->replica);
    text_list_free(&process->objects);
    free(process);
}

void node_free_console_processes(struct node_target *node)
{
    ARRAY_EACH (process, &node->console_processes)
        free_process(*process);
    ARRAY_FREE(&node->console_processes);
}

static void hear_objects(void *objects, struct message response, const void *data)
{
    if (response.type != RESPONSE_CONSOLE_ENTRY)
        return;
    struct console_entry *entry = node_console_entry(response, data);
    v8_text_list_objects(entry->text, objects);
    free(entry);
}

static struct console_process *start_process(struct node_target *node,
                                             const struct console_entry *entry, struct error *error)
{
    struct console_process *process = allocate(sizeof *process);
    *process =
        (struct console_process){.key = entry->key, .serial = ++node->console_processes_ever};
    node->base.stop_planning(node->base.context);
    process->replica = cursor_copy_at_entry(
        node->cursor, node_entry_header(entry), node_entry_condition(entry),
        (struct observer){.handle = hear_objects, .context = &process->objects}, error);
    if (process->replica)
        return process;
    free_process(process);
    return NULL;
}

// Takes the process off the list, or starts one.
static struct console_process *take_process(struct node_target *node, struct object_id id,
                                            struct error *error)
{
    ARRAY_EACH (slot, &node->console_processes) {
        struct console_process *process = *slot;
        if (answers_for(process, id) && !replica_is_lost(process->replica)) {
            ARRAY_REMOVE(&node->console_processes, slot);
            return process;
        }
    }
    const struct console_entry *entry =
        id.is_in_entry ? console_find(&node->base.console, id.number) : NULL;
    if (entry)
        return start_process(node, entry, error);
    fail(error, "that object is no longer at hand; fold its entry and open it again");
    return NULL;
}

static void put_back(struct node_target *node, struct console_process *process)
{
    if (node->console_processes.count == MOST_CONSOLE_PROCESSES) {
        free_process(node->console_processes.items[0]);
        ARRAY_REMOVE(&node->console_processes, node->console_processes.items);
    }
    ARRAY_PUSH(&node->console_processes, process);
}

// Turns one of our ids back into V8's.
static void restore_id(const struct console_process *process, json_t *object, const char *member)
{
    struct object_id id;
    if (!parse_id(string_member(object, member), &id) || !answers_for(process, id))
        return;
    size_t index = strtoull(id.rest, NULL, 10);
    if (!id.is_in_entry)
        json_object_set_new(object, member, json_string(id.rest));
    else if (index < process->objects.count)
        json_object_set_new(object, member, json_string(process->objects.items[index]));
}

static char *ask(const struct console_process *process, const struct inspector_request *request,
                 struct error *error)
{
    json_t *params = json_deep_copy(request->params), *argument;
    size_t index;
    restore_id(process, params, id_member(request));
    json_array_foreach (json_object_get(params, "arguments"), index, argument)
        restore_id(process, argument, "objectId");
    char *text = json_finish(
        json_pack("{sI ss so}", "id", request->id, "method", request->method, "params", params));
    char *answer;
    if (inspector_ask(process->replica, text, &answer, (struct observer){0}, error) && !answer)
        fail(error, "that would have to wait, and time stands still in a replay");
    free(text);
    return answer;
}

char *node_ask_console_process(struct node_target *node, const struct inspector_request *request,
                               struct error *error)
{
    if (text_is(request->method, "Runtime.releaseObject"))
        return json_finish(json_pack("{sI s{}}", "id", request->id, "result"));
    struct object_id id = {0};
    parse_id(string_member(request->params, id_member(request)), &id);
    struct console_process *process = take_process(node, id, error);
    if (!process)
        return NULL;
    char *answer = ask(process, request, error);
    if (!answer) {
        free_process(process);
        return NULL;
    }
    put_back(node, process);
    if (flag_member(request->params, "returnByValue"))
        return answer;
    char *prefix = format_text("child:%" PRIu64 ":", process->serial);
    char *renamed = v8_text_prefix_objects(answer, prefix);
    free(prefix);
    free(answer);
    return renamed;
}
