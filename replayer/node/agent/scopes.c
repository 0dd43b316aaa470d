// To describe a pause, V8 copies every variable of every scope of every frame into an object. In a
// large program that is most of a step's time, and few of them are ever looked at. So it is given
// empty objects, and each is swapped for the real one when a client first asks about it.
#include "replayer/node/agent/debugger.h"

#include <stdlib.h>

struct deferred_scope {
    v8_handle empty, real;
    int frame, scope;
    struct deferred_scope *next;
};

NODE_FUNCTION(v8_handle, make_object, struct isolate *);
NODE_FUNCTION(void, paused_frame, void **, struct isolate *, int);
NODE_FUNCTION(int, scope_type, void *);
NODE_FUNCTION(void, scopes_advance, void *);

static struct deferred_scope *deferred_scopes;
static bool deferring;
static int frames_seen, scopes_seen;

void defer_scopes(bool defer)
{
    deferring = defer;
    frames_seen = 0;
}

NODE_HOOK(void **, scopes_of_frame, void **scopes, void *frame)
{
    frames_seen++;
    scopes_seen = 0;
    return real_scopes_of_frame(scopes, frame);
}

NODE_HOOK(v8_handle, scope_object, void *scope)
{
    int number = scopes_seen++;
    // The global scope and that of a `with` are objects already.
    if (!deferring || scope_type(scope) == GLOBAL_SCOPE || scope_type(scope) == WITH_SCOPE)
        return real_scope_object(scope);
    v8_handle empty = make_object(debugged);
    struct deferred_scope *deferred = malloc(sizeof *deferred);
    if (!deferred)
        abort();
    *deferred = (struct deferred_scope){.empty = v8_global(debugged, empty),
                                        .real = NULL,
                                        .frame = frames_seen - 1,
                                        .scope = number,
                                        .next = deferred_scopes};
    deferred_scopes = deferred;
    return empty;
}

v8_handle variables_of_scope(void *scope)
{
    return real_scope_object(scope);
}

static v8_handle make_real(const struct deferred_scope *deferred)
{
    void *frame, *scope;
    paused_frame(&frame, debugged, deferred->frame);
    real_scopes_of_frame(&scope, frame);
    for (int i = 0; i < deferred->scope; i++)
        scopes_advance(scope);
    v8_handle real = v8_global(debugged, real_scope_object(scope));
    delete_object(scope);
    delete_object(frame);
    return real;
}

NODE_HOOK(void *, find_remote_object, void *response, void *injected_script, void *id,
          v8_handle *object)
{
    real_find_remote_object(response, injected_script, id, object);
    for (struct deferred_scope *deferred = deferred_scopes; deferred && *object;
         deferred = deferred->next) {
        if (**object != *deferred->empty)
            continue;
        if (!deferred->real)
            deferred->real = make_real(deferred);
        *object = v8_local(debugged, *deferred->real);
        break;
    }
    return response;
}
