// Runs the JDK's JDWP agent so that the program cannot tell, since a replay goes without it. Its
// callbacks run off the tape, its threads are made beforehand, and it draws no identity hash.
#include "recorder/agent/recording.h"
#include "recorder/jvm/agent/tests/hooks.h"

#include <stdio.h>
#include <stdlib.h>

// With room for what newer JDKs have added.
enum { CALLBACKS = 40, JNI_FUNCTIONS = 240 };

typedef void callback(long, long, long, long, long, long, long, long, long, long);

static const struct JNIInvokeInterface_ *real_vm;
static const struct jvmtiInterface_1_ *real_jvmti;
static const struct JNINativeInterface_ *real_jni;
static jvmtiEnv *first_environment;

static union {
    struct JNINativeInterface_ named;
    void *all[JNI_FUNCTIONS];
} guest_jni;

static union {
    jvmtiEventCallbacks named;
    callback *all[CALLBACKS];
} guest_callbacks;

static bool leave_program(void)
{
    bool was_in = self.in_program;
    self.in_program = false;
    debugger_holds++;
    return was_in;
}

static void return_to_program(bool was_in)
{
    debugger_holds--;
    self.in_program = was_in;
}

// clang-format off
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define EACH_CALLBACK(X) TEN(X, ) TEN(X, 1) TEN(X, 2) TEN(X, 3)
// clang-format on

#define X(n)                                                                                       \
    static void relay_##n(long a, long b, long c, long d, long e, long f, long g, long h, long i,  \
                          long j)                                                                  \
    {                                                                                              \
        callback *guest = guest_callbacks.all[n];                                                  \
        bool was_in = leave_program();                                                             \
        if (guest)                                                                                 \
            guest(a, b, c, d, e, f, g, h, i, j);                                                   \
        return_to_program(was_in);                                                                 \
    }
EACH_CALLBACK(X)
#undef X

// The JDWP agent's VMInit is called from reprise's own, whichever agent HotSpot has loaded first.
static jvmtiError set_callbacks(jvmtiEnv *environment, const jvmtiEventCallbacks *given, jint size)
{
#define X(n) relay_##n,
    __typeof__(guest_callbacks) relays = {.all = {EACH_CALLBACK(X)}}, wanted = {0};
#undef X
    if (environment != first_environment)
        return real_jvmti->SetEventCallbacks(environment, given, size);
    size = size < (jint)sizeof wanted ? size : (jint)sizeof wanted;
    memcpy(&wanted, given, (size_t)size);
    for (int i = 0; i < CALLBACKS; i++)
        relays.all[i] = wanted.all[i] ? relays.all[i] : NULL;
    guest_callbacks = wanted;
    relays.named.VMInit = NULL;
    relays.named.Breakpoint = hooks_wrap_callback(relays.named.Breakpoint);
    return real_jvmti->SetEventCallbacks(environment, &relays.named, size);
}

static jvmtiError set_breakpoint(jvmtiEnv *environment, jmethodID method, jlocation index)
{
    (void)environment;
    return hooks_set_breakpoint(method, index);
}

static jvmtiError clear_breakpoint(jvmtiEnv *environment, jmethodID method, jlocation index)
{
    (void)environment;
    return hooks_clear_breakpoint(method, index);
}

// The hooks need the events of breakpoints even while the agent has none of its own.
static jvmtiError set_mode(jvmtiEnv *environment, jvmtiEventMode mode, jvmtiEvent event,
                           jthread thread, ...)
{
    return event == JVMTI_EVENT_BREAKPOINT
               ? JVMTI_ERROR_NONE
               : real_jvmti->SetEventNotificationMode(environment, mode, event, thread);
}

// Tags are kept in a list here, since from JDK 21 on HotSpot finds a tag by the object's identity
// hash. The JDWP agent holds a lock of its own around these calls. Its other environments use tags
// only to learn of unloaded classes, and get none.
static struct tag {
    jweak object;
    jlong value;
} * tags;
static size_t tag_count;

static struct tag *find_tag(JNIEnv **jni, jobject object)
{
    real_vm->GetEnv(java_vm, (void **)jni, JNI_VERSION_9);
    for (size_t i = tag_count; i--;)
        if ((**jni)->IsSameObject(*jni, tags[i].object, object))
            return &tags[i];
    return NULL;
}

static jvmtiError get_tag(jvmtiEnv *environment, jobject object, jlong *value)
{
    JNIEnv *jni;
    const struct tag *tag = environment == first_environment ? find_tag(&jni, object) : NULL;
    *value = tag ? tag->value : 0;
    return JVMTI_ERROR_NONE;
}

static jvmtiError set_tag(jvmtiEnv *environment, jobject object, jlong value)
{
    JNIEnv *jni;
    if (environment != first_environment)
        return JVMTI_ERROR_NONE;
    struct tag *tag = find_tag(&jni, object);
    if (tag && value) {
        tag->value = value;
    } else if (tag) {
        JNI(DeleteWeakGlobalRef, tag->object);
        *tag = tags[--tag_count];
    } else if (value) {
        tags = realloc(tags, (tag_count + 1) * sizeof *tags);
        if (!tags)
            abort();
        tags[tag_count++] = (struct tag){JNI(NewWeakGlobalRef, object), value};
    }
    return JVMTI_ERROR_NONE;
}

static jvmtiError get_hash(jvmtiEnv *environment, jobject object, jint *hash)
{
    (void)environment, (void)object;
    *hash = 0;
    return JVMTI_ERROR_NONE;
}

// VMSupport is hidden from the JDWP agent, which would run its Java code only to publish an address
// to other tools.
static jclass find_class(JNIEnv *jni, const char *name)
{
    return strcmp(name, "jdk/internal/vm/VMSupport") ? real_jni->FindClass(jni, name) : NULL;
}

static jobject new_object(JNIEnv *jni, jclass class, jmethodID constructor, ...)
{
    bool is_thread =
        !tape_abandoned && JNI(IsSameObject, class, JNI(FindClass, "java/lang/Thread"));
    jthread spare = is_thread ? live_debugger_take_thread() : NULL;
    if (spare)
        return JNI(NewLocalRef, spare);
    if (is_thread)
        tape_abandon("debuggers attached to it too many times");
    va_list arguments;
    va_start(arguments, constructor);
    jobject made = JNI(NewObjectV, class, constructor, arguments);
    va_end(arguments);
    return made;
}

struct start {
    jvmtiStartFunction routine;
    const void *argument;
};

static void run_guest_thread(jvmtiEnv *environment, JNIEnv *jni, void *context)
{
    struct start start = *(struct start *)context;
    free(context);
    *jni = &guest_jni.named;
    start.routine(environment, jni, (void *)start.argument);
}

static jvmtiError start_thread(jvmtiEnv *environment, jthread thread, jvmtiStartFunction routine,
                               const void *argument, jint priority)
{
    struct start *start = malloc(sizeof *start);
    if (!start)
        return JVMTI_ERROR_OUT_OF_MEMORY;
    *start = (struct start){routine, argument};
    return real_jvmti->RunAgentThread(environment, thread, run_guest_thread, start, priority);
}

static jint get_environment(JavaVM *vm, void **result, jint version)
{
    static struct jvmtiInterface_1_ functions;
    jint error = real_vm->GetEnv(vm, result, version);
    jvmtiEnv *environment = *result;
    if (error || (version & JVMTI_VERSION_MASK_INTERFACE_TYPE) != JVMTI_VERSION_INTERFACE_JVMTI)
        return error;
    if (!first_environment) {
        first_environment = environment;
        real_jvmti = *environment;
        functions = *real_jvmti;
        functions.SetEventCallbacks = set_callbacks;
        functions.SetBreakpoint = set_breakpoint;
        functions.ClearBreakpoint = clear_breakpoint;
        functions.SetEventNotificationMode = set_mode;
        functions.GetTag = get_tag;
        functions.SetTag = set_tag;
        functions.GetObjectHashCode = get_hash;
        functions.RunAgentThread = start_thread;
        hooks_share_breakpoints(environment, real_jvmti);
    }
    *environment = &functions;
    return JNI_OK;
}

jint jvm_load_debugger(JavaVM *vm, const char *options)
{
    static struct JNIInvokeInterface_ functions;
    static JavaVM guest_vm = &functions;
    const void *in_hotspot = java_library ? hotspot_function("JNI_CreateJavaVM") : (*vm)->GetEnv;
    jint (*on_load)(JavaVM *, const char *, void *) =
        dlsym(open_jdk_library(in_hotspot, "libjdwp.so"), "Agent_OnLoad");
    options = options ? options : "";
    if (java_library && (strstr(options, "onthrow=") || strstr(options, "onuncaught=y") ||
                         strstr(options, "launch=")))
        tape_abandon("its JDWP agent is to start later, or to launch a program");
    if (!on_load || !java_library || tape_abandoned)
        return on_load ? on_load(vm, options, NULL) : JNI_ERR;
    real_vm = *vm;
    functions = *real_vm;
    functions.GetEnv = get_environment;
    jdwp_transport_tap(!strstr(options, "quiet=y"));
    char *quiet;
    return asprintf(&quiet, "%s%s", options, strchr(options, '=') ? ",quiet=y" : "") < 0
               ? JNI_ERR
               : on_load(&guest_vm, quiet, NULL);
}

void jvm_start_debugger(JNIEnv *jni, jthread thread)
{
    if (!guest_callbacks.named.VMInit)
        return;
    real_jni = *jni;
    memcpy(&guest_jni, real_jni, sizeof guest_jni);
    guest_jni.named.FindClass = find_class;
    guest_jni.named.NewObject = new_object;
    *jni = &guest_jni.named;
    bool was_in = leave_program();
    guest_callbacks.named.VMInit(first_environment, jni, thread);
    return_to_program(was_in);
    *jni = real_jni;
}
