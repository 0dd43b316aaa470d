// Finds failures: breakpoints stand where a throwable is judged, and it is traced to its first
// throw.
#include "replayer/jvm/debugger.h"
#include "store/recording.h"

#include <stdlib.h>

enum { THROWS_KEPT = 256 };

static const struct probe {
    const char *class, *method;
    int slot; // of the throwable
    enum failure_kind kind;
} probes[] = {
    {"Ljava/lang/Thread;", "dispatchUncaughtException", 1, FAILURE_UNCAUGHT},
    {"Lorg/junit/internal/runners/model/EachTestNotifier;", "addFailure", 1, FAILURE_TEST},
    {"Lorg/junit/platform/engine/TestExecutionResult;", "failed", 0, FAILURE_TEST},
};

// Frames of these never name a test.
static const char *const libraries[] = {
    "java.",           "jdk.",          "sun.",         "org.junit.",        "junit.",
    "org.opentest4j.", "org.hamcrest.", "org.assertj.", "org.apache.maven.", "org.gradle."};

static struct thrown {
    jweak object;
    struct jvm_point point;
    int thread;
    jmethodID test; // the outermost method of the program's own
    bool is_judged;
} throws[THROWS_KEPT];
static size_t throw_count;

bool judging;

static const struct probe *probe_for(uint64_t class, jmethodID method)
{
    OWNED char *name = NULL;
    JVMTI(GetMethodName, method, &name, NULL, NULL);
    for (const struct probe *probe = probes; name && probe < probes + COUNT_OF(probes); probe++)
        if (id_of_text(probe->class, 0) == class && !strcmp(name, probe->method))
            return probe;
    return NULL;
}

void judge_class(jclass class)
{
    uint64_t id = class_id(class);
    jint count = 0;
    OWNED jmethodID *methods = NULL;
    for (size_t i = 0; i < COUNT_OF(probes); i++)
        if (id_of_text(probes[i].class, 0) == id)
            JVMTI(GetClassMethods, class, &count, &methods);
    for (int i = 0; i < count; i++)
        if (probe_for(id, methods[i]))
            JVMTI(SetBreakpoint, methods[i], 0);
}

void judge(JNIEnv *jni)
{
    judging = true;
    judge_class(JNI(FindClass, "java/lang/Thread"));
    enable(JVMTI_EVENT_CLASS_PREPARE);
    enable(JVMTI_EVENT_BREAKPOINT);
    enable(JVMTI_EVENT_EXCEPTION);
}

static struct thrown *find_throw(JNIEnv *jni, jobject object)
{
    for (struct thrown *each = throws; object && each < throws + THROWS_KEPT; each++)
        if (each->object && JNI(IsSameObject, each->object, object))
            return each;
    return NULL;
}

static bool is_library(jmethodID method)
{
    bool found = strstr(facts_of(method)->class, "$$Lambda");
    for (size_t i = 0; i < COUNT_OF(libraries); i++)
        found |= strncmp(facts_of(method)->class, libraries[i], strlen(libraries[i])) == 0;
    return found;
}

void judge_throw(JNIEnv *jni, jthread thread, jobject thrown, struct jvm_point point)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    if (find_throw(jni, thrown))
        return;
    int hidden, depth = frames_of(thread, frames, &hidden);
    while (depth && is_library(frames[depth - 1].method))
        depth--;
    struct thrown *slot = &throws[throw_count++ % THROWS_KEPT];
    if (slot->object)
        JNI(DeleteWeakGlobalRef, slot->object);
    *slot = (struct thrown){JNI(NewWeakGlobalRef, thrown), point, self.id,
                            depth ? frames[depth - 1].method : NULL};
}

void judge_breakpoint(JNIEnv *jni, jthread thread, jmethodID method)
{
    jclass class = NULL;
    jvalue judged;
    JVMTI(GetMethodDeclaringClass, method, &class);
    const struct probe *probe = probe_for(class_id(class), method);
    if (!probe || !self.in_program || !read_local(thread, 0, probe->slot, 'L', &judged))
        return;
    struct thrown never = {.point.event = present_event, .thread = self.id};
    struct thrown *thrown = find_throw(jni, judged.l) ?: &never;
    if (thrown->is_judged)
        return;
    thrown->is_judged = true;
    char *test =
        probe->kind == FAILURE_TEST && thrown->test ? function_name(thrown->test) : strdup("");
    report_texts(JVM_REPORT_FAILURE, (uint64_t)thrown->thread, probe->kind, &thrown->point,
                 sizeof thrown->point, (char *[]){test, preview(jni, 'L', judged), NULL});
}
