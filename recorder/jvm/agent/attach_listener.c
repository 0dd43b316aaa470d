#include "recorder/jvm/agent/attach_listener.h"

#include "base/text.h"
#include "recorder/syscalls/imports.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

// HotSpot takes no more than 256 KB after the head of a request.
enum { LARGEST_REQUEST = 257 << 10 };

// A request is a series of texts that end with NUL. In version 1 they are the version, the
// operation and three arguments. In version 2 they are the version, the size of the rest, the
// operation and its arguments.
static struct {
    char bytes[LARGEST_REQUEST + 1];
    size_t size, taken;
    bool is_read;
} request;

static int listener_id;
static jthread listener;
static THREAD_LOCAL bool is_listener;
static THREAD_LOCAL int connection = -1;

// Gives NULL if the request has not come that far.
static const char *text_at(int index)
{
    const char *text = request.bytes, *end = request.bytes + request.size;
    for (; text < end && index; index--)
        text += strlen(text) + 1;
    return text < end && text + strlen(text) < end ? text : NULL;
}

// HotSpot refuses any other version at once.
static bool is_whole(void)
{
    enum { LAST_OF_VERSION_1 = 4 };
    const char *version = text_at(0), *size = text_at(1);
    if (text_is(version, "1"))
        return text_at(LAST_OF_VERSION_1);
    if (!text_is(version, "2"))
        return version;
    return size &&
           request.size - (size_t)(strchr(size, 0) + 1 - request.bytes) >= strtoul(size, NULL, 10);
}

static bool runs_java_code(void)
{
    // clang-format off
    static const char *const commands[] = {
        "VM.system_properties", "GC.run_finalization", "GC.finalizer_info", "Thread.dump_to_file",
        "Thread.vthread_", "ManagementAgent.", "JFR.", "JVMTI.agent_load",
    };
    // clang-format on
    int first = text_is(text_at(0), "2") ? 2 : 1;
    const char *operation = text_at(first), *line = text_at(first + 1);
    if (starts_with(operation, "load") || starts_with(operation, "properties") ||
        starts_with(operation, "agentProperties"))
        return true;
    for (size_t i = 0; starts_with(operation, "jcmd") && line && i < COUNT_OF(commands); i++)
        if (strstr(line, commands[i]))
            return true;
    return false;
}

// The listener then has the baton until it waits for the next tool.
static void transfer_request(void)
{
    self.in_program = true;
    tape_begin(EVENT_TOOL_REQUEST);
    request.size = tape_size(request.size, LARGEST_REQUEST);
    tape_bytes(request.bytes, request.size);
    tape_end();
}

static void receive_request(void)
{
    while (!is_whole()) {
        ssize_t size =
            read(connection, request.bytes + request.size, LARGEST_REQUEST - request.size);
        if (size <= 0)
            return;
        request.size += (size_t)size;
        request.bytes[request.size] = 0;
    }
    if (runs_java_code() && !tape_abandoned)
        transfer_request();
}

static int accept_tool(int socket, struct sockaddr *address, socklen_t *size)
{
    if (!is_listener)
        return accept(socket, address, size);
    if (self.in_program)
        tape_yield();
    request.size = request.taken = 0;
    request.is_read = replaying;
    if (replaying) {
        transfer_request();
        return connection = socket;
    }
    self.in_program = false;
    return connection = accept(socket, address, size);
}

// HotSpot reads only after it has checked who the tool's user is.
static ssize_t read_from_tool(int descriptor, void *data, size_t size)
{
    if (descriptor < 0 || descriptor != connection)
        return read(descriptor, data, size);
    if (!request.is_read)
        receive_request();
    request.is_read = true;
    size = MIN(size, request.size - request.taken);
    memcpy(data, request.bytes + request.taken, size);
    request.taken += size;
    return (ssize_t)size;
}

// The listener ends if one of these fails, as where /tmp cannot be written.
#define OPENING_CALLS(X) X(socket) X(bind) X(listen) X(chmod) X(chown) X(rename)

static int make_opening_call(const char *name, long first, long second, long third)
{
    int (*real)(long, long, long) = dlsym(RTLD_DEFAULT, name);
    if (!is_listener)
        return real(first, second, third);
    return (int)natives_record_number(replaying ? 0 : real(first, second, third));
}

#define X(name)                                                                                    \
    static int call_##name(long first, long second, long third)                                    \
    {                                                                                              \
        return make_opening_call(#name, first, second, third);                                     \
    }
OPENING_CALLS(X)
#undef X

// In a replay each tool is root.
static int describe_tool(int socket, int level, int name, void *value, socklen_t *size)
{
    if (!replaying || !is_listener)
        return getsockopt(socket, level, name, value, size);
    memset(value, 0, *size);
    return 0;
}

static void *hook_hotspot(const char *name)
{
#define X(name) {#name, call_##name},
    static const struct import hooks[] = {{"accept", accept_tool},
                                          {"read", read_from_tool},
                                          {"__read_chk", read_from_tool},
                                          {"getsockopt", describe_tool},
                                          OPENING_CALLS(X)};
#undef X
    return imports_find(hooks, COUNT_OF(hooks), name);
}

void attach_listener_follow(void)
{
    if (!tape_has_rules(RULES_WITH_ATTACH_LISTENER))
        return;
    listener_id = threads_next_id();
    imports_redirect(JVM_LIBRARY, hook_hotspot);
}

// The JVM may not be far enough for JVMTI to give a thread's name.
static bool has_listener_name(JNIEnv *jni, jthread thread)
{
    jfieldID field = JNI(GetFieldID, JNI(GetObjectClass, thread), "name", "Ljava/lang/String;");
    jstring name = JNI(GetObjectField, thread, field);
    const char *text = name ? JNI(GetStringUTFChars, name, NULL) : NULL;
    bool has_name = text_is(text, "Attach Listener");
    if (text)
        JNI(ReleaseStringUTFChars, name, text);
    return has_name;
}

int attach_listener_claim(JNIEnv *jni, jthread thread)
{
    static bool is_claimed;
    if (!listener_id || !has_listener_name(jni, thread))
        return 0;
    if (is_claimed) {
        tape_abandon("a tool attached to it after its socket in /tmp had been removed");
        return 0;
    }
    is_claimed = is_listener = true;
    listener = JNI(NewGlobalRef, thread);
    return listener_id;
}

bool attach_listener_is_alive(void)
{
    jint state = 0;
    return listener && !JVMTI(GetThreadState, listener, &state) &&
           (state & JVMTI_THREAD_STATE_ALIVE);
}

jobjectArray attach_listener_list_others(JNIEnv *jni, jclass caller)
{
    jobjectArray all = HOTSPOT("JVM_GetAllThreads", attach_listener_list_others)(jni, caller);
    if (!all || !listener)
        return all;
    jsize kept = 0;
    for (jsize i = 0; i < JNI(GetArrayLength, all); i++) {
        jobject thread = JNI(GetObjectArrayElement, all, i);
        if (!JNI(IsSameObject, thread, listener))
            JNI(SetObjectArrayElement, all, kept++, thread);
        JNI(DeleteLocalRef, thread);
    }
    jobjectArray others = JNI(NewObjectArray, kept, JNI(FindClass, "java/lang/Thread"), NULL);
    for (jsize i = 0; others && i < kept; i++) {
        jobject thread = JNI(GetObjectArrayElement, all, i);
        JNI(SetObjectArrayElement, others, i, thread);
        JNI(DeleteLocalRef, thread);
    }
    return others;
}
