// The EventRequest commands.
#include "server/jdwp/session.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
    COUNT = 1,
    THREAD_ONLY = 3,
    CLASS_ONLY,
    CLASS_MATCH,
    CLASS_EXCLUDE,
    LOCATION,
    THROWN,
    FIELD
};
enum { STEP = FIELD + 1, INSTANCE_ONLY, SOURCE_MATCH, PLATFORM_THREADS };
enum { MOST_REQUESTS = 10000 };

static void request_free(struct event_request *request)
{
    text_list_free(&request->only);
    text_list_free(&request->except);
    text_list_free(&request->sources);
    free(request->footing.keys.items);
}

static bool take_modifier(struct event_request *request, struct wire *in)
{
    uint64_t class, member;
    switch (wire_number(in, 1)) {
    case COUNT:
        return (request->count = wire_int(in)) > 0;
    case THREAD_ONLY:
        request->thread = wire_id(in);
        return true;
    case CLASS_ONLY:
        request->class = wire_id(in);
        return true;
    case SOURCE_MATCH:
        ARRAY_PUSH(&request->sources, wire_text(in));
        return true;
    case CLASS_MATCH:
        ARRAY_PUSH(&request->only, wire_text(in));
        return true;
    case CLASS_EXCLUDE:
        ARRAY_PUSH(&request->except, wire_text(in));
        return true;
    case LOCATION:
        wire_number(in, 1);
        class = wire_id(in);
        member = wire_id(in);
        request->key = make_key(KEY_BYTECODE, class, member, (int64_t)wire_id(in));
        return true;
    case THROWN:
        request->thrown = wire_id(in);
        request->caught = wire_number(in, 1);
        request->uncaught = wire_number(in, 1);
        return true;
    case FIELD:
        wire_id(in);
        member = wire_id(in);
        request->key =
            make_key(request->kind == JDWP_FIELD_ACCESS ? KEY_READ : KEY_CHANGE, member, member, 0);
        return true;
    case STEP:
        request->thread = wire_id(in);
        wire_int(in); // every step is by lines
        return (request->step = (uint32_t)wire_int(in)) < NO_STEP;
    case PLATFORM_THREADS:
        return true;
    default:
        return false;
    }
}

// The sightings that a kind of request is about, whatever their place. Gives -1 for one that is
// not served. No class is ever said to be unloaded.
static int kind_of_key_for(int kind)
{
    switch (kind) {
    case JDWP_EXCEPTION:
        return KEY_THROW;
    case JDWP_CLASS_PREPARE:
        return KEY_CLASS;
    case JDWP_METHOD_ENTRY:
        return KEY_ENTRY;
    case JDWP_METHOD_EXIT:
    case JDWP_METHOD_RESULT:
        return KEY_EXIT;
    case JDWP_STEP:
    case JDWP_BREAKPOINT:
    case JDWP_FIELD_ACCESS:
    case JDWP_FIELD_MODIFICATION:
    case JDWP_THREAD_START:
    case JDWP_THREAD_DEATH:
    case JDWP_CLASS_UNLOAD:
    case JDWP_VM_DEATH:
        return KEY_NONE;
    default:
        return -1;
    }
}

enum jdwp_error add_request(struct jdwp_session *session, struct wire *in, FILE *out)
{
    struct event_request request = {++session->last_request, .caught = true, .uncaught = true,
                                    .step = NO_STEP};
    request.kind = (uint8_t)wire_number(in, 1);
    request.suspend = (uint8_t)wire_number(in, 1);
    bool known = kind_of_key_for(request.kind) >= 0;
    for (int32_t left = wire_int(in); known && left > 0; left--)
        known = take_modifier(&request, in);
    if (kind_of_key_for(request.kind) > 0)
        request.key = make_key((enum key_kind)kind_of_key_for(request.kind), 0, 0, 0);
    if (!known || in->failed || session->requests.count == MOST_REQUESTS) {
        request_free(&request);
        return known || in->failed ? JDWP_ILLEGAL_ARGUMENT : JDWP_NOT_IMPLEMENTED;
    }
    if (request.step != NO_STEP)
        find_footing(session->viewer, (int)request.thread, 0, &request.footing, &(struct error){0});
    ARRAY_PUSH(&session->requests, request);
    put_int(out, request.id);
    return JDWP_NONE;
}

void drop_requests(struct jdwp_session *session, int kind, int32_t id)
{
    size_t kept = 0;
    ARRAY_EACH (request, &session->requests) {
        if ((!kind || request->kind == kind) && (!id || request->id == id))
            request_free(request);
        else
            session->requests.items[kept++] = *request;
    }
    session->requests.count = kept;
}

static bool admits_class(const struct event_request *request,
                         const struct candidate_stop *candidate)
{
    const char *class = candidate->class;
    if (request->class && request->class != candidate->sighting.class)
        return false;
    ARRAY_EACH (pattern, &request->sources)
        if (fnmatch(*pattern, basename(candidate->source), 0) != 0)
            return false;
    ARRAY_EACH (pattern, &request->only)
        if (fnmatch(*pattern, class, 0) != 0)
            return false;
    ARRAY_EACH (pattern, &request->except)
        if (fnmatch(*pattern, class, 0) == 0)
            return false;
    return true;
}

static bool admits_throw(const struct event_request *request, const struct sighting *sighting)
{
    bool found = !request->thrown;
    for (size_t i = 0; i < MOST_ANCESTORS; i++)
        found |= sighting->ancestors[i] == request->thrown;
    return found && (sighting->uncaught ? request->uncaught : request->caught);
}

bool request_matches(const struct event_request *request, const struct candidate_stop *candidate)
{
    const struct sighting *sighting = &candidate->sighting;
    int kind = kind_of_key_for(request->kind);
    if (request->count < 0 || request->suspend == SUSPEND_NONE ||
        (request->thread && request->kind != JDWP_STEP &&
         request->thread != (uint64_t)sighting->thread) ||
        !admits_class(request, candidate))
        return false;
    if (request->kind == JDWP_STEP)
        return candidate->is_step;
    return kind ? kind == (int)kind_of_key(sighting->point.key) &&
                      (kind == KEY_THROW ? admits_throw(request, sighting) : !sighting->uncaught)
                : request->key == sighting->point.key;
}
