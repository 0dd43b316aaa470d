// Supports a JVM that was started with the JDK's JDWP agent. Only a recording loads that agent. The
// program could notice two things that it does: it creates threads, which takes ids, and it prints
// its port. So both modes do those here.
#include "recorder/jvm/agent/jvm.h"

#include <string.h>
#include <unistd.h>

// The JDWP agent takes one thread, and two more for each client.
enum { SPARE_THREADS = 65 };

static bool is_wanted;
static jthread spares[SPARE_THREADS];
static _Atomic int spares_taken;

// HotSpot finds this before it looks for libjdwp.so.
EXPORTED jint Agent_OnLoad_jdwp(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    is_wanted = true;
    return jvm_load_debugger(vm, options);
}

bool live_debugger_is_wanted(void)
{
    return is_wanted;
}

void live_debugger_prepare(JNIEnv *jni)
{
    for (int i = 0; is_wanted && i < SPARE_THREADS; i++)
        spares[i] = JNI(NewGlobalRef, new_system_thread(jni, "JDWP"));
}

jthread live_debugger_take_thread(void)
{
    int place = spares_taken++;
    return place < SPARE_THREADS ? spares[place] : NULL;
}

void live_debugger_announce_port(const char *line)
{
    tape_begin(EVENT_PORT);
    line = tape_text(line);
    tape_end();
    int depth = inside_enter();
    (void)!write(STDOUT_FILENO, line, line ? strlen(line) : 0);
    inside_leave(depth);
}
