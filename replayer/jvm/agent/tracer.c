// Reports the calls of matching methods.
#include "replayer/agent/stopwatch.h"
#include "replayer/jvm/agent/debugger.h"

#include <classfile_constants.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 255 };

struct verdict_on_method {
    jmethodID method;
    bool matches;
};

bool tracing;

static char *patterns;
static size_t patterns_size;
static THREAD_LOCAL char *last_thrown;

void trace(const char *given, size_t size)
{
    if (!(patterns = malloc(size + 1)))
        abort();
    memcpy(patterns, given, patterns_size = size);
    tracing = true;
    stopwatch_start();
    enable(JVMTI_EVENT_METHOD_ENTRY);
    enable(JVMTI_EVENT_METHOD_EXIT);
    enable(JVMTI_EVENT_EXCEPTION);
}

// A pattern may leave out the package, or the class too. The JDK's methods take the whole name.
static bool matches(jmethodID method)
{
    bool is_own = !facts_of(method)->is_boot;
    char *name = function_name(method), *own = strrchr(name, '.'), *with_class = own;
    while (with_class > name && with_class[-1] != '.')
        with_class--;
    bool found = !patterns_size && is_own;
    for (const char *each = patterns; each < patterns + patterns_size; each += strlen(each) + 1)
        found |= is_own ? !fnmatch(each, name, 0) || !fnmatch(each, with_class, 0) ||
                              !fnmatch(each, own + 1, 0)
                        : *each != '*' && !fnmatch(each, name, 0) && !strstr(name, "RepriseTicks");
    found &= !strstr(name, "$$Lambda");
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
    struct verdict_on_method **found = tfind(&method, &known, compare_methods), *verdict;
    if (found)
        return (*found)->matches;
    if (!(verdict = malloc(sizeof *verdict)))
        abort();
    *verdict = (struct verdict_on_method){method, matches(method)};
    tsearch(verdict, &known, compare_methods);
    return verdict->matches;
}

void trace_entry(JNIEnv *jni, jthread thread, jmethodID method)
{
    if (!is_traced(method))
        return;
    struct jvm_call call = {count_sighting(key_at(KEY_ENTRY, method, 0)),
                            (uint64_t)stopwatch_read(), tid_of(thread), line_at(method, 0, NULL)};
    char *texts[MOST_ARGUMENTS + 4] = {function_name(method), strdup(facts_of(method)->source),
                                       thread_name(thread)};
    jint flags = 0;
    JVMTI(GetMethodModifiers, method, &flags);
    int slot = !(flags & JVM_ACC_STATIC), count = 3;
    for (const char *at = facts_of(method)->signature + 1; *at != ')'; at = next_type(at)) {
        jvalue value;
        texts[count++] =
            read_local(thread, 0, slot, *at, &value) ? preview(jni, *at, value) : strdup("?");
        slot += *at == 'J' || *at == 'D' ? 2 : 1;
    }
    report_texts((struct message){.type = JVM_RESPONSE_CALL}, &call, sizeof call, texts);
}

void trace_throw(JNIEnv *jni, jobject thrown)
{
    free(last_thrown);
    last_thrown = preview(jni, 'L', (jvalue){.l = thrown});
}

void trace_exit(JNIEnv *jni, jthread thread, jmethodID method, bool threw, jvalue value)
{
    if (!is_traced(method))
        return;
    char *outcome = threw ? strdup(last_thrown ? last_thrown : "?")
                          : preview(jni, strchr(facts_of(method)->signature, ')')[1], value);
    report_texts((struct message){.type = threw ? JVM_RESPONSE_UNWIND : JVM_RESPONSE_RETURN,
                                  .returned = {.thread = (uint64_t)tid_of(thread),
                                               .nanoseconds = (uint64_t)stopwatch_read()}},
                 NULL, 0, (char *[]){outcome, NULL});
}
