// Lists what kept Node's event loop alive at the end. Node numbers each handle, request and timer
// as it makes it, and that number leads to the stack that started it.
#include "replayer/node/queries/queries.h"

enum { WAITS_SHOWN = 50 };

// No list of timers is public, but they can be found on the heap by their prototype.
static const char timer_prototype[] = "Object.getPrototypeOf((process.getBuiltinModule ?? "
                                      "require)('timers').setTimeout(() => {}).close())";

static const char list_waits[] =
    "function () {"
    "  const address = (a) => a?.port ? ` ${a.address}:${a.port}` : '';"
    "  const detail = (h) => h.spawnargs ? ` ${h.spawnargs.join(' ')}` :"
    "    h._connectionKey ? ` listening on ${h._connectionKey.replace(/^-?\\d+:/, '')}` :"
    "    address(h._peername) || (h._host ? ` ${h._host}` : '');"
    "  const idOf = (t) => t[Object.getOwnPropertySymbols(t).find((s) => "
    "/^async_?id/i.test(s.description))];"
    "  const isQuietStream = (h) => h._isStdio || (h._handle && h.readable !== undefined &&"
    "    !h._handle.reading && !h.connecting && !h.writableLength);"
    "  const timers = this.filter((t) => t._destroyed === false && t.hasRef()).map((t) =>"
    "    [`${t._repeat ? 'an interval' : 'a timer'} of ${t._idleTimeout} ms`, idOf(t)]);"
    "  const natives = [...process._getActiveHandles(), ...process._getActiveRequests()]"
    "    .filter((h) => !isQuietStream(h))"
    "    .map((h) => [h.constructor.name + detail(h), (h._handle ?? h).getAsyncId?.()]);"
    "  return [...natives, ...timers];"
    "}";

static json_t *id_of(const json_t *result, const char *member)
{
    return json_copy(json_object_get(json_object_get(result, member), "objectId"));
}

static json_t *ask_node(struct conversation *inspector)
{
    json_t *prototype = id_of(conversation_ask(inspector, "Runtime.evaluate",
                                               json_pack("{ss sb}", "expression", timer_prototype,
                                                         "includeCommandLineAPI", true)),
                              "result");
    json_t *timers = id_of(conversation_ask(inspector, "Runtime.queryObjects",
                                            json_pack("{so*}", "prototypeObjectId", prototype)),
                           "objects");
    const json_t *result =
        conversation_ask(inspector, "Runtime.callFunctionOn",
                         json_pack("{so* ss sb}", "objectId", timers, "functionDeclaration",
                                   list_waits, "returnByValue", true));
    return json_object_get(json_object_get(result, "result"), "value");
}

json_t *js_list_handles(const struct query_scope *scope, struct target *target, struct error *error)
{
    if (!scope->debugger->go_to(scope, target, "end", error))
        return NULL;
    struct conversation inspector = {.replica = js_copy_present(target, error), .error = error};
    json_t *found = ask_node(&inspector);
    if (!inspector.has_failed && !json_is_array(found))
        query_scope_note(scope, "Node would not say what its event loop was waiting for");
    json_t *handles = json_is_array(found) ? json_incref(found) : json_array();
    if (conversation_end(&inspector))
        return handles;
    json_decref(handles);
    return NULL;
}

json_t *js_describe_waits(const struct query_scope *scope, struct target *target,
                          struct error *error)
{
    json_t *found = js_list_handles(scope, target, error), *wait;
    if (!found)
        return NULL;
    json_t *waits = json_array();
    size_t index;
    json_array_foreach (found, index, wait) {
        const char *what = json_string_value(json_array_get(wait, 0));
        json_int_t id = json_integer_value(json_array_get(wait, 1));
        struct task task = {.series = RESOURCE_TASKS,
                            .number = id > 0 && index < WAITS_SHOWN ? (uint64_t)id : 0};
        json_array_append_new(waits, json_pack("{ss so}", "what", what ? what : "", "scheduled",
                                               js_describe_scheduling(target, task, task, 1)));
    }
    json_decref(found);
    return waits;
}
