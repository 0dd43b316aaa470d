// Reports the calls of matching methods.
#include "recorder/jvm/agent/tests/arguments.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/jvm/agent/debugger.h"
#include "replayer/jvm/agent/previews/previews.h"
#include "replayer/jvm/agent/waypoints.h"

#include <classfile_constants.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 255 };

struct method_match {
    jmethodID method;
    bool matches;
};

bool tracing;

// What decides whether the methods of a class are traced.
struct candidate_class {
    const char *name;
    bool is_boot, is_in_files;
};

static struct jvm_tracing sizes;
static const char *names, *globs; // each is a list of texts
static THREAD_LOCAL char *last_thrown;

void tracer_start(JNIEnv *jni, const struct jvm_tracing *given, size_t size)
{
    static char *texts;
    sizes = *given;
    texts = malloc(size);
    if (!texts)
        abort();
    memcpy(texts, given + 1, size - sizeof *given);
    names = texts;
    globs = names + sizes.names;
    waypoints_take_files(globs + sizes.globs, sizes.files);
    tracing = true;
    stopwatch_pause();
    enable_event(JVMTI_EVENT_BREAKPOINT);
    enable_event(JVMTI_EVENT_CLASS_PREPARE);
    enable_event(JVMTI_EVENT_EXCEPTION);
    for_each_class(jni, tracer_watch_class);
    redefinitions_visit_obsolete(tracer_watch_method);
    stopwatch_resume();
}

static bool is_in_files(jclass class)
{
    if (!sizes.globs && !sizes.files)
        return true;
    FREED char *source = source_path(class);
    for (const char *glob = globs; glob < globs + sizes.globs; glob += strlen(glob) + 1)
        if (!strcmp(glob, source) || !fnmatch(glob, source, 0))
            return true;
    return sizes.files && waypoints_is_users(class);
}

// A pattern may leave out the package, or the class too. A method of the JDK matches only by its
// whole name.
static bool matches(const struct candidate_class *class, const char *method)
{
    FREED char *name = format("%s.%s", class->name, method);
    const char *with_class = strrchr(class->name, '.');
    with_class = with_class ? name + (with_class + 1 - class->name) : name;
    bool found = !sizes.names && !class->is_boot;
    for (const char *each = names; each < names + sizes.names; each += strlen(each) + 1)
        found |= class->is_boot
                     ? *each != '*' && !fnmatch(each, name, 0) && !strstr(name, "RepriseTicks")
                     : !fnmatch(each, name, 0) || !fnmatch(each, with_class, 0) ||
                           !fnmatch(each, method, 0);
    return found && class->is_in_files && !strstr(name, "$$Lambda") && !is_for_coverage(name);
}

static bool method_matches(jmethodID method)
{
    const struct method_info *info = method_info_of(method);
    jclass class = NULL;
    JVMTI(GetMethodDeclaringClass, method, &class);
    return matches(&(struct candidate_class){.name = info->class,
                                             .is_boot = info->is_boot,
                                             .is_in_files = is_in_files(class)},
                   info->name);
}

void tracer_watch_class(jclass class)
{
    jobject loader = NULL;
    if (!tracing || JVMTI(GetClassLoader, class, &loader) || (!loader && !sizes.names) ||
        !is_in_files(class))
        return;
    FREED char *name = class_name(class);
    struct candidate_class candidate = {.name = name, .is_boot = !loader, .is_in_files = true};
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++) {
        OWNED char *method = NULL;
        if (!JVMTI(GetMethodName, methods[i], &method, NULL, NULL) && matches(&candidate, method))
            call_events_watch(methods[i]);
    }
}

static int compare_methods(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(jmethodID));
}

static bool is_traced(jmethodID method)
{
    static void *known;
    struct method_match **found = tfind(&method, &known, compare_methods), *result;
    if (found)
        return (*found)->matches;
    result = malloc(sizeof *result);
    if (!result)
        abort();
    *result = (struct method_match){method, method_matches(method)};
    tsearch(result, &known, compare_methods);
    return result->matches;
}

void tracer_watch_method(jmethodID method)
{
    if (tracing && is_traced(method))
        call_events_watch(method);
}

void tracer_note_entry(JNIEnv *jni, jthread thread, jmethodID method)
{
    bool is_wanted = is_traced(method);
    call_events_note_entry(is_wanted);
    if (!is_wanted)
        return;
    struct jvm_call call = {.point = hits_count(key_at(KEY_ENTRY, method, 0)),
                            .nanoseconds = (uint64_t)stopwatch_read(),
                            .tid = tid_of(thread),
                            .line = line_at(method, 0, NULL)};
    char *texts[MOST_ARGUMENTS + 4] = {function_name(method),
                                       strdup(method_info_of(method)->source), thread_name(thread)};
    jint flags = 0;
    JVMTI(GetMethodModifiers, method, &flags);
    int slot = !(flags & JVM_ACC_STATIC), count = 3;
    for (const char *at = method_info_of(method)->signature + 1; *at != ')'; at = next_type(at)) {
        jvalue value;
        texts[count++] = arguments_read_one(jni, method, slot, *at, &value)
                             ? preview_value(jni, *at, value, DETAIL_BRIEF)
                             : strdup("?");
        slot += *at == 'J' || *at == 'D' ? 2 : 1;
    }
    report_texts((struct message){.type = JVM_RESPONSE_CALL}, &call, sizeof call, texts);
}

// If the events were off, this call's entry has been missed. A method may also return at once.
void tracer_note_breakpoint(JNIEnv *jni, jthread thread, jvmtiFrameInfo place)
{
    if (!call_events_expect() && !place.location) {
        tracer_note_entry(jni, thread, place.method);
        call_events_expect();
    }
}

void tracer_note_throw(JNIEnv *jni, jobject thrown)
{
    call_events_expect();
    free(last_thrown);
    last_thrown = preview_value(jni, 'L', (jvalue){.l = thrown}, DETAIL_BRIEF);
}

void tracer_note_exit(JNIEnv *jni, jthread thread, jmethodID method, bool threw, jvalue value)
{
    if (!is_traced(method))
        return;
    char type = strchr(method_info_of(method)->signature, ')')[1];
    char *outcome =
        threw ? strdup(last_thrown ?: "?") : preview_value(jni, type, value, DETAIL_BRIEF);
    report_texts((struct message){.type = threw ? JVM_RESPONSE_UNWIND : JVM_RESPONSE_RETURN,
                                  .returned = {.thread = (uint64_t)tid_of(thread),
                                               .nanoseconds = (uint64_t)stopwatch_read()}},
                 NULL, 0, (char *[]){outcome, NULL});
}
