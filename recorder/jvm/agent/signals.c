// Records the signals that Java code handles. HotSpot's dispatcher would run that code whenever one
// came. A program thread of the agent's takes its place, and makes an event for each signal.
#include "recorder/jvm/agent/jvm.h"
#include "recorder/syscalls/imports.h"

#include <linux/futex.h>
#include <signal.h>

// How the JDK asks HotSpot for its dispatcher.
#define IN_JAVA ((void *)2)

static _Atomic uint32_t pending[NSIG], arrivals;

static void on_signal(int number)
{
    pending[number]++;
    arrivals++;
    kernel_call(SYS_futex, &arrivals, FUTEX_WAKE_PRIVATE, 1);
}

static int await_signal(void)
{
    for (;;) {
        uint32_t seen = arrivals;
        for (int number = 1; number < NSIG; number++)
            if (pending[number] && pending[number]--)
                return number;
        kernel_call(SYS_futex, &arrivals, FUTEX_WAIT_PRIVATE, seen);
    }
}

// Signal.dispatch() only starts a thread for the handler.
static void dispatch(int number)
{
    JNIEnv *jni;
    JavaVMAttachArgs name = {.version = JNI_VERSION_9, .name = "Signal Dispatcher"};
    if ((*java_vm)->AttachCurrentThreadAsDaemon(java_vm, (void **)&jni, &name) != JNI_OK)
        return;
    jclass class = JNI(FindClass, "jdk/internal/misc/Signal");
    JNI(CallStaticVoidMethod, class, JNI(GetStaticMethodID, class, "dispatch", "(I)V"), number);
    JNI(ExceptionClear);
    (*java_vm)->DetachCurrentThread(java_vm);
}

static void *dispatch_signals(void *unused)
{
    (void)unused;
    tape_shorten_timeout();
    for (threads_join_tape();;) {
        int number = replaying ? 0 : await_signal();
        if (!tape_abandoned) {
            tape_begin(EVENT_SIGNAL);
            number = (int)tape_size((size_t)number, NSIG - 1);
            tape_end();
        }
        dispatch(number);
        tape_yield();
    }
    return NULL;
}

static void *register_signal(jint number, void *handler)
{
    static bool has_dispatcher;
    if (handler == IN_JAVA && !has_dispatcher && is_java_thread_on_tape())
        has_dispatcher = threads_start(dispatch_signals) == 0;
    void *old = HOTSPOT("JVM_RegisterSignal", register_signal)(
        number, handler == IN_JAVA && has_dispatcher ? on_signal : handler);
    return (void *)natives_record_number((long)(old == on_signal ? IN_JAVA : old));
}

static jboolean raise_signal(jint number)
{
    return (jboolean)natives_record_number(!replaying &&
                                           HOTSPOT("JVM_RaiseSignal", raise_signal)(number));
}

void *signals_find_hook(const char *name)
{
    static const struct import hooks[] = {
        {"JVM_RegisterSignal", register_signal},
        {"JVM_RaiseSignal", raise_signal},
    };
    return imports_find(hooks, COUNT_OF(hooks), name);
}
