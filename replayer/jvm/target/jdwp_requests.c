// Reads and keeps a JDWP client's event requests, and says what a search must watch for them.
#include "replayer/jvm/target/jdwp.h"

enum { MOST_REQUESTS = 10000, MOST_FILTERS = 10000, MOST_INNER_STOPS = 32 };

static void request_free(struct event_request *request)
{
    ARRAY_EACH (filter, &request->filters)
        free(filter->pattern);
    free(request->filters.items);
    free(request->step.origin.keys.items);
}

static bool is_about_field(enum jdwp_event kind)
{
    return kind == JDWP_FIELD_ACCESS || kind == JDWP_FIELD_MODIFICATION;
}

// These three say what the request is for, and so are no filters afterwards.

static enum jdwp_error take_location(struct event_request *request, struct wire *in)
{
    wire_number(in, 1);
    uint64_t class = wire_id(in), method = wire_id(in);
    request->key = make_key(KEY_BYTECODE, class, method, (int64_t)wire_id(in));
    return request->kind == JDWP_BREAKPOINT ? JDWP_NONE : JDWP_NOT_IMPLEMENTED;
}

static enum jdwp_error take_field(struct event_request *request, struct wire *in)
{
    wire_id(in);
    uint64_t field = wire_id(in);
    request->key =
        make_key(request->kind == JDWP_FIELD_ACCESS ? KEY_READ : KEY_CHANGE, field, field, 0);
    return is_about_field(request->kind) ? JDWP_NONE : JDWP_ILLEGAL_ARGUMENT;
}

static enum jdwp_error take_step(struct event_request *request, struct wire *in)
{
    request->step.thread = wire_id(in);
    request->step.is_by_bytecode = !wire_int(in);
    uint32_t depth = (uint32_t)wire_int(in);
    if (depth >= NO_STEP || request->kind != JDWP_STEP)
        return JDWP_ILLEGAL_ARGUMENT;
    request->step.depth = depth;
    return JDWP_NONE;
}

static enum jdwp_error take_modifier(struct event_request *request, struct wire *in)
{
    struct filter filter = {.kind = (uint8_t)wire_number(in, 1)};
    switch (filter.kind) {
    case FILTER_LOCATION:
        return take_location(request, in);
    case FILTER_FIELD:
        return take_field(request, in);
    case FILTER_STEP:
        return take_step(request, in);
    case FILTER_PLATFORM_THREADS: // no virtual thread is said to start or to end
        return JDWP_NONE;
    case FILTER_COUNT:
        filter.count = wire_int(in);
        if (filter.count <= 0)
            return JDWP_INVALID_COUNT;
        break;
    case FILTER_THREAD:
    case FILTER_SUPERTYPE:
    case FILTER_INSTANCE:
        filter.id = wire_id(in);
        break;
    case FILTER_CLASS_MATCH:
    case FILTER_CLASS_EXCLUDE:
    case FILTER_SOURCE_MATCH:
        filter.pattern = wire_text(in);
        break;
    case FILTER_THROWN:
        filter.id = wire_id(in);
        filter.caught = wire_number(in, 1);
        filter.uncaught = wire_number(in, 1);
        break;
    default:
        return JDWP_ILLEGAL_ARGUMENT;
    }
    ARRAY_PUSH(&request->filters, filter);
    return JDWP_NONE;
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
    int32_t count = wire_int(in);
    int key_kind = kind_of_key_for(request->kind);
    if (key_kind < 0)
        return JDWP_NOT_IMPLEMENTED;
    if (request->suspend > JDWP_SUSPEND_ALL || count > MOST_FILTERS)
        return JDWP_ILLEGAL_ARGUMENT;
    enum jdwp_error code = JDWP_NONE;
    while (!code && count-- > 0)
        code = take_modifier(request, in);
    if (key_kind)
        request->key = make_key((enum key_kind)key_kind, 0, 0, 0);
    bool lacks_step = request->kind == JDWP_STEP && request->step.depth == NO_STEP;
    return in->failed || (!code && lacks_step) ? JDWP_ILLEGAL_ARGUMENT : code;
}

// To watch the JDK's own methods is slow, and most clients leave them out.
static bool may_reach_jdk(const struct event_request *request)
{
    ARRAY_EACH (filter, &request->filters) {
        const char *pattern = filter->pattern;
        if (filter->kind == FILTER_CLASS_EXCLUDE && jdwp_matches_pattern(pattern, "java."))
            return false;
        if (filter->kind == FILTER_CLASS_MATCH && *pattern != '*' && !jvm_is_jdk_class(pattern))
            return false;
    }
    return true;
}

static bool awaits_jdk_class(const struct event_request *request)
{
    const struct filter *match = jdwp_filter_of(request, FILTER_CLASS_MATCH);
    return request->kind == JDWP_CLASS_PREPARE && match && jvm_is_jdk_class(match->pattern) &&
           !strchr(match->pattern, '*');
}

// Gives each filter that names a class its place among the classes.
static void list_classifiers(struct jdwp_session *session, key_list *classes)
{
    ARRAY_EACH (request, &session->requests) {
        ARRAY_EACH (filter, &request->filters) {
            if (!filter->id || (filter->kind != FILTER_SUPERTYPE && filter->kind != FILTER_THROWN))
                continue;
            filter->classifier = 0;
            while (filter->classifier < classes->count &&
                   classes->items[filter->classifier] != filter->id)
                filter->classifier++;
            if (filter->classifier == classes->count)
                ARRAY_PUSH(classes, filter->id);
        }
    }
}

static bool has_too_many(struct jdwp_session *session)
{
    key_list classes = {0};
    if (jdwp_filter_of(&session->requests.items[session->requests.count - 1], FILTER_SUPERTYPE) ||
        jdwp_filter_of(&session->requests.items[session->requests.count - 1], FILTER_THROWN))
        list_classifiers(session, &classes);
    free(classes.items);
    return classes.count > MOST_CLASSIFIERS || session->requests.count > MOST_REQUESTS;
}

enum jdwp_error jdwp_requests_add(struct jvm_target *jvm, struct wire *in, FILE *out)
{
    struct jdwp_session *session = jvm->jdwp;
    struct event_request request = {.id = ++session->last_request, .step.depth = NO_STEP};
    enum jdwp_error code = read_request(&request, in);
    if (code) {
        request_free(&request);
        return code;
    }
    enum key_kind kind = kind_of_key(request.key);
    if (kind == KEY_ENTRY || kind == KEY_EXIT || request.step.depth == STEP_INTO)
        request.reaches_jdk = may_reach_jdk(&request);
    request.has_boot_class = awaits_jdk_class(&request);
    ARRAY_PUSH(&session->requests, request);
    if (has_too_many(session)) {
        jdwp_requests_remove(session, request.kind, request.id);
        return JDWP_ILLEGAL_ARGUMENT;
    }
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

struct event_request *jdwp_requests_step(const struct jdwp_session *session)
{
    struct event_request *last = NULL;
    ARRAY_EACH (request, &session->requests)
        if (request->kind == JDWP_STEP && !request->is_spent)
            last = request;
    return last;
}

void jdwp_requests_restart_steps(struct jdwp_session *session)
{
    ARRAY_EACH (request, &session->requests) {
        ARRAY_FREE(&request->step.origin.keys);
        request->step.origin.here = (struct jvm_hit){0};
        request->step.linking_depth = request->step.inner_stops = 0;
    }
}

// To show what a method has returned, an IDE asks for the stepping thread's exits, and resumes
// after each. In a replay each takes as long as a step, and a call may hold millions.
bool jdwp_requests_skip_calls(const struct jdwp_session *session,
                              const struct event_request *request)
{
    enum key_kind kind = kind_of_key(request->key);
    if (kind != KEY_ENTRY && kind != KEY_EXIT)
        return false;
    const struct event_request *step = jdwp_requests_step(session);
    const struct filter *thread = jdwp_filter_of(request, FILTER_THREAD);
    return step && step->step.inner_stops >= MOST_INNER_STOPS && thread &&
           thread->id == step->step.thread && !jdwp_filter_of(request, FILTER_COUNT);
}

static void watch_request(const struct jdwp_session *session, const struct event_request *request,
                          struct jvm_search *search)
{
    enum key_kind kind = kind_of_key(request->key);
    if (!search->backwards && jdwp_requests_skip_calls(session, request)) {
        if (kind == KEY_EXIT)
            ARRAY_PUSH(&search->keys, key_beside(search->origin.here.point.key, KEY_EXIT, 0));
    } else if ((kind == KEY_ENTRY || kind == KEY_EXIT) &&
               jdwp_filter_of(request, FILTER_SUPERTYPE)) {
        ARRAY_PUSH(&search->keys, make_key(kind, 0, 0, IN_SUBTYPES));
    } else {
        if (request->key)
            ARRAY_PUSH(&search->keys, request->key);
        if (request->reaches_jdk)
            ARRAY_PUSH(&search->keys, make_key(kind ?: KEY_ENTRY, 0, 0, IN_THE_JDK));
    }
}

void jdwp_requests_watch(struct jdwp_session *session, struct jvm_search *search)
{
    list_classifiers(session, &search->classifiers);
    ARRAY_EACH (request, &session->requests) {
        ARRAY_EACH (filter, &request->filters)
            filter->passed = 0;
        if (jdwp_filters_are_sought(request, search))
            watch_request(session, request, search);
    }
}
