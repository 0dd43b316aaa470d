// Says which candidates of a search meet a JDWP client's requests.
//
// Filters apply in the order in which the client gave them, so a count sees only the hits that
// those before it have let through. A search does not know objects. So it ends at each hit that
// gets as far as a filter by instance, and the stop there decides.
#include "base/text.h"
#include "replayer/jvm/target/jdwp.h"

const struct filter *jdwp_filter_of(const struct event_request *request, enum filter_kind kind)
{
    ARRAY_EACH (filter, &request->filters)
        if (filter->kind == kind)
            return filter;
    return NULL;
}

// A pattern is a whole name, or else begins or ends with a star.
bool jdwp_matches_pattern(const char *pattern, const char *name)
{
    size_t length = strlen(pattern), name_length = strlen(name);
    if (*pattern == '*')
        return name_length >= length - 1 && text_is(name + name_length - (length - 1), pattern + 1);
    if (length && pattern[length - 1] == '*')
        return !strncmp(pattern, name, length - 1);
    return text_is(name, pattern);
}

static bool has_supertype(const struct supertypes *supertypes, const struct filter *filter)
{
    return supertypes->bits[filter->classifier / 8] >> filter->classifier % 8 & 1;
}

// Counts and instances are left to the caller.
static bool admits(const struct filter *filter, const struct candidate_stop *candidate)
{
    const struct jvm_hit *hit = &candidate->hit;
    switch (filter->kind) {
    case FILTER_THREAD:
        return filter->id == (uint64_t)hit->tid;
    case FILTER_SUPERTYPE:
        return filter->id == hit->class || (filter->id && has_supertype(&hit->of_class, filter));
    case FILTER_CLASS_MATCH:
        return jdwp_matches_pattern(filter->pattern, candidate->class);
    case FILTER_CLASS_EXCLUDE:
        return !jdwp_matches_pattern(filter->pattern, candidate->class);
    case FILTER_SOURCE_MATCH:
        return jdwp_matches_pattern(filter->pattern, basename(candidate->source));
    case FILTER_THROWN:
        return (!filter->id || has_supertype(&hit->of_thrown, filter)) &&
               (hit->uncaught ? filter->uncaught : filter->caught);
    default:
        return true;
    }
}

bool jdwp_filters_admit(const struct event_request *request, const struct candidate_stop *candidate)
{
    ARRAY_EACH (filter, &request->filters)
        if (!admits(filter, candidate))
            return false;
    return !request->is_spent;
}

// Backwards, a step is never a request, no class is ever loaded, and nothing is merely reported.
static bool is_sought(const struct event_request *request, bool is_backward)
{
    if (request->is_spent)
        return false;
    if (is_backward)
        return request->suspend != JDWP_SUSPEND_NONE && request->kind != JDWP_CLASS_PREPARE &&
               request->kind != JDWP_STEP;

    // JDI itself has such a request, and jdwp_lists.c serves it at far less cost.
    return request->kind != JDWP_CLASS_PREPARE || request->suspend != JDWP_SUSPEND_NONE ||
           request->filters.count;
}

// A step back could not go on from a stop that turns out to be of another instance.
bool jdwp_filters_are_sought(const struct event_request *request, const struct jvm_search *search)
{
    bool steps_back = search->backwards && search->step != NO_STEP;
    return is_sought(request, search->backwards) &&
           !(steps_back && jdwp_filter_of(request, FILTER_INSTANCE));
}

// The JVM runs Java code to load classes and to link calls. Its own debugger does not step into
// that.
static bool is_linking(const struct candidate_stop *entry)
{
    uint64_t key = entry->hit.point.key, class = entry->hit.class;
    uint64_t load = id_of_method("loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
    return text_is(entry->class, "java.lang.invoke.MethodHandleNatives") ||
           (jvm_is_jdk_class(entry->class) &&
            (key == make_key(KEY_ENTRY, class, load, 0) ||
             key == make_key(KEY_ENTRY, class, id_of_method("<clinit>", "()V"), 0)));
}

static void follow_linking(struct request_step *step, const struct candidate_stop *candidate)
{
    const struct jvm_hit *hit = &candidate->hit;
    bool is_entry = kind_of_key(hit->point.key) == KEY_ENTRY;
    if (hit->tid != step->origin.here.tid)
        return;
    if (hit->depth < step->linking_depth + is_entry)
        step->linking_depth = 0;
    if (!step->linking_depth && is_entry && is_linking(candidate))
        step->linking_depth = hit->depth;
}

static bool ends_step(const struct request_step *step, const struct candidate_stop *candidate)
{
    const struct jvm_hit *hit = &candidate->hit, *origin = &step->origin.here;
    if (step->linking_depth || hit->tid != origin->tid)
        return false;
    if (!step->is_by_bytecode || step->depth == STEP_OUT)
        return candidate->is_step;
    return candidate->is_step ||
           (kind_of_key(hit->point.key) == KEY_BYTECODE && hit->depth <= origin->depth);
}

static bool is_for(const struct event_request *request, const struct candidate_stop *candidate)
{
    uint64_t key = candidate->hit.point.key;
    enum key_kind kind = kind_of_key(key);
    switch (request->kind) {
    case JDWP_STEP:
        return ends_step(&request->step, candidate);
    case JDWP_BREAKPOINT:
    case JDWP_FIELD_ACCESS:
    case JDWP_FIELD_MODIFICATION:
        return request->key == key;
    case JDWP_METHOD_EXIT:
    case JDWP_METHOD_RESULT:
        return kind == KEY_EXIT && !candidate->hit.uncaught;
    default:
        return request->key && kind_of_key(request->key) == kind;
    }
}

static bool may_pass(const struct event_request *request, const struct candidate_stop *candidate,
                     bool is_backward)
{
    ARRAY_EACH (filter, &request->filters) {
        if (filter->kind == FILTER_INSTANCE)
            return true;
        // A search backwards sees its candidates out of order, so it does not count them.
        bool is_early =
            filter->kind == FILTER_COUNT && !is_backward && filter->passed + 1 != filter->count;
        if (is_early || !admits(filter, candidate))
            return false;
    }
    return true;
}

static bool has_instance(struct jvm_target *jvm, uint64_t id)
{
    struct jdwp_reply reply = {0};
    bool has = jdwp_ask_about(jvm, OWN_HAS_INSTANCE, id, &reply) == JDWP_NONE && reply.data.size &&
               *reply.data.data;
    jdwp_reply_free(&reply);
    return has;
}

// `jvm` is NULL during a search, in which the hit is known to fail before any filter by instance.
static bool pass(struct jvm_target *jvm, struct event_request *request,
                 const struct candidate_stop *candidate, bool is_backward)
{
    ARRAY_EACH (filter, &request->filters) {
        if (filter->kind == FILTER_COUNT && !is_backward) {
            if (filter->passed == filter->count || ++filter->passed < filter->count)
                return false;
        } else if (filter->kind == FILTER_INSTANCE ? !jvm || !has_instance(jvm, filter->id)
                                                   : !admits(filter, candidate)) {
            return false;
        }
    }
    return true;
}

static bool is_in_passed_call(const struct jvm_search *search, const struct jvm_hit *hit)
{
    enum key_kind kind = kind_of_key(hit->point.key);
    return (kind == KEY_ENTRY || kind == KEY_EXIT) && !search->backwards &&
           (search->step == STEP_OVER || search->step == STEP_OUT) &&
           hit->tid == search->origin.here.tid && hit->depth > search->origin.here.depth;
}

bool jdwp_filters_judge(struct jdwp_session *session, const struct jvm_search *search,
                        const struct candidate_stop *candidate)
{
    bool ends = false, is_inner = is_in_passed_call(search, &candidate->hit);
    ARRAY_EACH (request, &session->requests) {
        if (!jdwp_filters_are_sought(request, search))
            continue;
        if (request->kind == JDWP_STEP && request->reaches_jdk)
            follow_linking(&request->step, candidate);
        if (!is_for(request, candidate) || !may_pass(request, candidate, search->backwards) ||
            (is_inner && jdwp_requests_skip_calls(session, request)))
            continue;
        ends = true;
        session->would_suspend |= request->suspend != JDWP_SUSPEND_NONE;
    }
    if (ends && is_inner)
        jdwp_requests_step(session)->step.inner_stops++;
    if (ends || search->backwards)
        return ends;
    ARRAY_EACH (request, &session->requests)
        if (request->filters.count && is_sought(request, false) && is_for(request, candidate))
            pass(NULL, request, candidate, false);
    return false;
}

// A method's entry and its first bytecode are two hits at one location, and a move that starts at
// the first passes over the second.
static bool is_breakpoint_at_entry(const struct event_request *request, uint64_t key)
{
    return request->kind == JDWP_BREAKPOINT && kind_of_key(key) == KEY_ENTRY &&
           request->key == key_beside(key, KEY_BYTECODE, 0);
}

bool jdwp_filters_settle(struct jvm_target *jvm, struct event_request *request,
                         const struct candidate_stop *found, bool is_backward)
{
    bool is_met =
        is_sought(request, is_backward) &&
        (is_for(request, found) || is_breakpoint_at_entry(request, found->hit.point.key)) &&
        pass(jvm, request, found, is_backward);
    ARRAY_EACH (filter, &request->filters) {
        filter->count -= filter->passed;
        filter->passed = 0;
        request->is_spent |= filter->kind == FILTER_COUNT && !filter->count;
    }
    return is_met;
}
