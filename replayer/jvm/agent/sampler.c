// Samples whichever Java thread is running, with the function that HotSpot has for profilers.
#include "recorder/jvm/agent/references.h"
#include "replayer/agent/stopwatch.h"
#include "replayer/agent/ticks.h"
#include "replayer/jvm/agent/debugger.h"

enum { INTERVAL_US = 500, DEEPEST = 256 };

// This is ASGCT_CallTrace, from HotSpot's forte.cpp. The count is negative if the stack cannot be
// walked.
struct call_trace {
    JNIEnv *jni;
    jint count;
    struct {
        jint index;
        jmethodID method;
    } * frames;
};

bool sampling;
THREAD_LOCAL JNIEnv *sampled_jni;

static void (*get_call_trace)(struct call_trace *trace, jint most, void *context);

// These methods count ticks and looks. Their time is charged to their caller.
static jmethodID ticking[2 * TICKS_METHODS + LOOKS_METHODS];

static bool is_ticking(jmethodID method)
{
    for (size_t i = 0; i < COUNT_OF(ticking); i++)
        if (ticking[i] == method)
            return true;
    return false;
}

static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    static __typeof__(*((struct call_trace *)0)->frames) frames[DEEPEST];
    static jmethodID methods[DEEPEST];
    struct call_trace trace = {.jni = sampled_jni, .count = 0, .frames = frames};
    if (!self.in_program || !sampled_jni)
        return;
    sampled_jni = NULL;
    get_call_trace(&trace, DEEPEST, context);
    size_t count = 0;
    for (int i = 0; i < trace.count; i++)
        if (!is_ticking(frames[i].method))
            methods[count++] = frames[i].method;
    if (count)
        respond_with((struct message){.type = JVM_RESPONSE_SAMPLE,
                                      .nanoseconds = (uint64_t)stopwatch_read()},
                     methods, count * sizeof(jmethodID));
    sampled_jni = trace.jni;
}

// A method has no id until someone has asked for it.
void sampler_prepare_class(jclass class)
{
    jint count;
    OWNED jmethodID *methods = NULL;
    OWNED char *signature = NULL;
    if (JVMTI(GetClassMethods, class, &count, &methods) ||
        JVMTI(GetClassSignature, class, &signature, NULL))
        return;
    if (!strcmp(signature, "L" TICKS_CLASS ";"))
        memcpy(ticking, methods, TICKS_METHODS * sizeof(jmethodID));
    if (!strcmp(signature, "L" JDK_TICKS_CLASS ";"))
        memcpy(ticking + TICKS_METHODS, methods, TICKS_METHODS * sizeof(jmethodID));
    if (!strcmp(signature, "L" LOOKS_CLASS ";"))
        memcpy(ticking + 2 * TICKS_METHODS, methods, LOOKS_METHODS * sizeof(jmethodID));
}

// HotSpot walks no stack unless somebody listens for classes that are loaded.
void sampler_start(JNIEnv *jni)
{
    get_call_trace = hotspot_function("AsyncGetCallTrace");
    if (!get_call_trace)
        refuse("this JVM cannot be profiled");
    sampling = true;
    for_each_class(jni, sampler_prepare_class);
    enable_event(JVMTI_EVENT_CLASS_LOAD);
    stopwatch_start();
    start_ticking(ITIMER_REAL, on_tick, INTERVAL_US);
}

void sampler_report_names(const jmethodID *methods, size_t count)
{
    for (; count--; methods++)
        report_texts(
            (struct message){.type = JVM_RESPONSE_FRAME,
                             .line = (uint64_t)line_at(*methods, 0, NULL)},
            NULL, 0,
            (char *[]){function_name(*methods), strdup(method_info_of(*methods)->source), NULL});
}
