// Reports the calls of matching methods.
#include "replayer/jvm/debugger.h"

#include <classfile_constants.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <time.h>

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
    enable(JVMTI_EVENT_METHOD_ENTRY);
    enable(JVMTI_EVENT_METHOD_EXIT);
    enable(JVMTI_EVENT_EXCEPTION);
}

// A pattern may leave out the package, or the class too. The JDK's methods take the whole name.
static bool matches(JNIEnv *jni, jmethodID method)
{
    jclass class = NULL;
    jobject loader = NULL;
    JVMTI(GetMethodDeclaringClass, method, &class);
    JVMTI(GetClassLoader, class, &loader);
    char *name = function_name(jni, method), *own = strrchr(name, '.'), *with_class = own;
    while (with_class > name && with_class[-1] != '.')
        with_class--;
    bool found = !patterns_size && loader;
    for (const char *each = patterns; each < patterns + patterns_size; each += strlen(each) + 1)
        found |= loader ? !fnmatch(each, name, 0) || !fnmatch(each, with_class, 0) ||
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

static bool is_traced(JNIEnv *jni, jmethodID method)
{
    static void *known;
    struct verdict_on_method **found = tfind(&method, &known, compare_methods), *verdict;
    if (found)
        return (*found)->matches;
    if (!(verdict = malloc(sizeof *verdict)))
        abort();
    *verdict = (struct verdict_on_method){method, matches(jni, method)};
    tsearch(verdict, &known, compare_methods);
    return verdict->matches;
}

static uint64_t processor_time(void)
{
    struct timespec now = {0};
    kernel_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)(now.tv_sec * 1000000000 + now.tv_nsec);
}

void trace_entry(JNIEnv *jni, jthread thread, jmethodID method)
{
    if (!is_traced(jni, method))
        return;
    struct jvm_call call = {count_sighting(key_at(jni, KEY_ENTRY, method, 0)), processor_time(),
                            self.id, line_at(method, 0, NULL)};
    char *texts[MOST_ARGUMENTS + 3] = {function_name(jni, method), source_path(jni, method)};
    jint flags = 0;
    OWNED char *signature = NULL;
    JVMTI(GetMethodModifiers, method, &flags);
    JVMTI(GetMethodName, method, NULL, &signature, NULL);
    int slot = !(flags & JVM_ACC_STATIC), count = 2;
    for (const char *at = signature + 1; *at != ')'; at++) {
        jvalue value;
        texts[count++] =
            read_local(thread, 0, slot, *at, &value) ? preview(jni, *at, value) : strdup("?");
        slot += *at == 'J' || *at == 'D' ? 2 : 1;
        at += strspn(at, "[");
        at = *at == 'L' ? strchr(at, ';') : at;
    }
    report_texts(JVM_REPORT_CALL, 0, 0, &call, sizeof call, texts);
}

void trace_throw(JNIEnv *jni, jobject thrown)
{
    free(last_thrown);
    last_thrown = preview(jni, 'L', (jvalue){.l = thrown});
}

void trace_exit(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                jboolean threw, jvalue value)
{
    (void)environment, (void)thread;
    OWNED char *signature = NULL;
    if (!self.in_program || !is_traced(jni, method) ||
        JVMTI(GetMethodName, method, NULL, &signature, NULL))
        return;
    char *outcome = threw ? strdup(last_thrown ? last_thrown : "?")
                          : preview(jni, strchr(signature, ')')[1], value);
    report_texts(threw ? JVM_REPORT_UNWIND : JVM_REPORT_RETURN, (uint64_t)self.id, processor_time(),
                 NULL, 0, (char *[]){outcome, NULL});
}
