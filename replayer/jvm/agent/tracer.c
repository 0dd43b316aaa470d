// Reports the calls of matching methods.
#include "recorder/jvm/agent/tests/arguments.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/jvm/agent/debugger.h"
#include "replayer/jvm/agent/previews/previews.h"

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

static char *patterns;
static size_t patterns_size;
static THREAD_LOCAL char *last_thrown;

void tracer_start(const char *given, size_t size)
{
    patterns = malloc(size + 1);
    if (!patterns)
        abort();
    memcpy(patterns, given, patterns_size = size);
    tracing = true;
    stopwatch_start();
    enable_event(JVMTI_EVENT_METHOD_ENTRY);
    enable_event(JVMTI_EVENT_METHOD_EXIT);
    enable_event(JVMTI_EVENT_EXCEPTION);
}

// A pattern may leave out the package, or the class too. A method of the JDK matches only by its
// whole name.
static bool matches(jmethodID method)
{
    bool is_own = !method_info_of(method)->is_boot;
    char *name = function_name(method), *own = strrchr(name, '.'), *with_class = own;
    while (with_class > name && with_class[-1] != '.')
        with_class--;
    bool found = !patterns_size && is_own;
    for (const char *each = patterns; each < patterns + patterns_size; each += strlen(each) + 1)
        found |= is_own ? !fnmatch(each, name, 0) || !fnmatch(each, with_class, 0) ||
                              !fnmatch(each, own + 1, 0)
                        : *each != '*' && !fnmatch(each, name, 0) && !strstr(name, "RepriseTicks");
    found &= !strstr(name, "$$Lambda") && !is_for_coverage(name);
    free(name);
    return found;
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
    *result = (struct method_match){method, matches(method)};
    tsearch(result, &known, compare_methods);
    return result->matches;
}

void tracer_note_entry(JNIEnv *jni, jthread thread, jmethodID method)
{
    if (!is_traced(method))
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

void tracer_note_throw(JNIEnv *jni, jobject thrown)
{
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
