// A JDWP client's event requests: how they are read, and which candidates of a search meet them.
#include "replayer/jvm/target/jdwp.h"

#include "replayer/process/requests.h"

#include <fnmatch.h>

enum modifier {
    COUNT = 1,
    THREAD_ONLY = 3,
    CLASS_ONLY,
    CLASS_MATCH,
    CLASS_EXCLUDE,
    LOCATION,
    THROWN,
    FIELD,
    STEP,
    SOURCE_MATCH = 12,
    PLATFORM_THREADS,
};

enum { MOST_REQUESTS = 10000 };

static void request_free(struct event_request *request)
{
    text_list_free(&request->only);
    text_list_free(&request->except);
    text_list_free(&request->sources);
    free(request->step_origin.keys.items);
}

static bool take_modifier(struct event_request *request, struct wire *in)
{
    uint64_t class, member;
    switch (wire_number(in, 1)) {
    case COUNT:
        request->count = wire_int(in);
        return request->count > 0;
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
        request->step = (uint32_t)wire_int(in);
        return request->step < NO_STEP;
    case PLATFORM_THREADS:
        return true;
    default:
        return false;
    }
}

// The kind of key that a request watches everywhere. Gives KEY_NONE if it has a location or needs
// no search, and -1 if it is not served. No class is ever said to be unloaded.
static int kind_of_key_for(enum jdwp_event kind)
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

static enum jdwp_error read_request(struct event_request *request, struct wire *in)
{
    request->kind = (uint8_t)wire_number(in, 1);
    request->suspend = (uint8_t)wire_number(in, 1);
    int key_kind = kind_of_key_for(request->kind);
    bool is_served = key_kind >= 0;
    for (int32_t left = wire_int(in); is_served && left > 0; left--)
        is_served = take_modifier(request, in);
    if (key_kind > 0)
        request->key = make_key((enum key_kind)key_kind, 0, 0, 0);
    if (in->failed)
        return JDWP_ILLEGAL_ARGUMENT;
    return is_served ? JDWP_NONE : JDWP_NOT_IMPLEMENTED;
}

static bool find_step_origin(struct jvm_target *jvm, struct event_request *request)
{
    struct error error;
    struct jvm_query frame = {.thread = (int32_t)request->thread};
    return RETRY_IF_KILLED(&error, jvm_find_origin(jvm, frame, &request->step_origin, &error));
}

enum jdwp_error jdwp_requests_add(struct jvm_target *jvm, struct wire *in, FILE *out)
{
    struct jdwp_session *session = jvm->jdwp;
    struct event_request request = {
        .id = ++session->last_request, .caught = true, .uncaught = true, .step = NO_STEP};
    enum jdwp_error code = read_request(&request, in);
    if (!code && session->requests.count == MOST_REQUESTS)
        code = JDWP_ILLEGAL_ARGUMENT;
    if (!code && request.step != NO_STEP && !find_step_origin(jvm, &request))
        code = JDWP_INTERNAL;
    if (code) {
        request_free(&request);
        return code;
    }
    ARRAY_PUSH(&session->requests, request);
    put_int(out, request.id);
    return JDWP_NONE;
}

void jdwp_requests_remove(struct jdwp_session *session, int kind, int32_t id)
{
    size_t kept = 0;
    ARRAY_EACH (request, &session->requests) {
        if ((!kind || (int)request->kind == kind) && (!id || request->id == id))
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
    if (request->class && request->class != candidate->hit.class)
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

static bool admits_throw(const struct event_request *request, const struct jvm_hit *hit)
{
    bool found = !request->thrown;
    for (size_t i = 0; i < MOST_ANCESTORS; i++)
        found |= hit->ancestors[i] == request->thrown;
    return found && (hit->uncaught ? request->uncaught : request->caught);
}

// Backwards, a step is never a request, and no class is ever loaded.
static bool can_stop(const struct event_request *request, bool is_backward)
{
    return !request->is_spent && request->suspend != JDWP_SUSPEND_NONE &&
           !(is_backward && (request->kind == JDWP_CLASS_PREPARE || request->kind == JDWP_STEP));
}

static bool matches(const struct event_request *request, const struct candidate_stop *candidate,
                    bool is_backward)
{
    const struct jvm_hit *hit = &candidate->hit;
    if (!can_stop(request, is_backward) || !admits_class(request, candidate))
        return false;
    if (request->kind == JDWP_STEP)
        return candidate->is_step;
    if (request->thread && request->thread != (uint64_t)hit->thread)
        return false;
    int kind = kind_of_key_for(request->kind);
    if (kind == KEY_NONE)
        return request->key == hit->point.key;
    return kind == (int)kind_of_key(hit->point.key) &&
           (kind == KEY_THROW ? admits_throw(request, hit) : !hit->uncaught);
}

const struct event_request *jdwp_requests_step(const struct jdwp_session *session)
{
    const struct event_request *last = NULL;
    ARRAY_EACH (request, &session->requests)
        if (request->step != NO_STEP && !request->is_spent)
            last = request;
    return last;
}

void jdwp_requests_watch(struct jdwp_session *session, struct jvm_search *search)
{
    session->was_backward = search->backwards;
    ARRAY_EACH (request, &session->requests) {
        request->hits = 0;
        if (request->key && can_stop(request, search->backwards))
            ARRAY_PUSH(&search->keys, request->key);
    }
    const struct event_request *step = jdwp_requests_step(session);
    if (search->backwards || !step)
        return;
    search->origin.here = step->step_origin.here;
    jvm_append_keys(&search->origin.keys, &step->step_origin.keys);
}

// A backward search sees its candidates out of order, so it does not count them.
bool jdwp_requests_count_hit(struct jdwp_session *session, const struct candidate_stop *candidate,
                             bool is_backward)
{
    bool ends = false;
    ARRAY_EACH (request, &session->requests) {
        if (!matches(request, candidate, is_backward))
            continue;
        request->hits += !is_backward;
        ends |= is_backward || request->hits >= request->count;
    }
    return ends;
}

bool jdwp_request_settle(struct event_request *request, const struct candidate_stop *found,
                         bool is_backward)
{
    bool is_met = found->class && matches(request, found, is_backward);
    int64_t hits = is_backward ? is_met && request->count == 1 : request->hits;
    request->hits = 0;
    if (is_met && hits >= request->count) {
        request->is_spent = request->count > 0;
        return true;
    }
    if (hits < request->count)
        request->count -= (int32_t)hits;
    return false;
}
