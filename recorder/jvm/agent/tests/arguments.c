// JVMTI stops all threads to read a variable, which takes longer than a small test does. So it is
// asked only at a method's first call. If the interpreter's frame has the same objects then, later
// calls are read from there.
#include "recorder/jvm/agent/tests/arguments.h"

#include "recorder/syscalls/modules.h"

enum { MOST_OWN_FRAMES = 8, MOST_HOTSPOT_FRAMES = 8, LARGEST_FRAME = 1 << 16 };
enum { CALLER, RETURN_ADDRESS, LAST_LOCAL }; // the words at a frame pointer

struct argument_reader arguments_prepare(jmethodID method, const char *parameters)
{
    struct argument_reader reader = {.method = method};
    for (const char *at = parameters; (at = strchr(at, ';')); at++)
        reader.count += reader.count < MOST_HOOK_ARGUMENTS;
    JVMTI(GetMaxLocals, method, &reader.local_count);
    return reader;
}

// HotSpot is built with frame pointers. Gives NULL if they lead nowhere.
static void *const *interpreter_frame(void *const *frame)
{
    for (int i = 0; i < MOST_HOTSPOT_FRAMES; i++) {
        void *const *caller = frame[CALLER];
        if ((uintptr_t)caller - (uintptr_t)frame > LARGEST_FRAME)
            return NULL;
        if (!is_in_hotspot(frame[RETURN_ADDRESS]))
            return caller;
        frame = caller;
    }
    return NULL;
}

// A long or a double lies in the second of its two slots.
static bool read_from_frame(JNIEnv *jni, jmethodID method, int slot, char type, jvalue *value)
{
    void *const *callback = __builtin_frame_address(0);
    for (int i = 0; i < MOST_OWN_FRAMES && modules_in_agent(callback[RETURN_ADDRESS]); i++)
        callback = callback[CALLER];
    void *const *frame =
        is_in_hotspot(callback[RETURN_ADDRESS]) ? interpreter_frame(callback) : NULL;
    jint local_count = 0;
    slot += type == 'J' || type == 'D';
    if (!frame || JVMTI(GetMaxLocals, method, &local_count) || slot >= local_count)
        return false;
    void *const *local = frame + LAST_LOCAL + local_count - 1 - slot;
    if (is_reference(type))
        value->l = JNI(NewLocalRef, (jobject)local);
    else
        memcpy(value, local, type == 'J' || type == 'D' ? sizeof(jlong) : sizeof(jint));
    return true;
}

bool arguments_read_one(JNIEnv *jni, jmethodID method, int slot, char type, jvalue *value)
{
    return read_local(NULL, 0, slot, type, value) ||
           read_from_frame(jni, method, slot, type, value);
}

bool arguments_read(JNIEnv *jni, struct argument_reader *reader, void *const *callback,
                    struct hook_call *call)
{
    void *const *frame = reader->layout == FRAME_UNKNOWN ? NULL : interpreter_frame(callback);
    bool agrees = frame;
    for (int slot = 0; slot <= reader->count; slot++) {
        jobject *value = slot ? &call->arguments[slot - 1] : &call->receiver;

        // The address of a variable serves as a reference, since the collector keeps it up to date.
        jobject local =
            frame ? (jobject)(frame + LAST_LOCAL + reader->local_count - 1 - slot) : NULL;
        if (frame && reader->layout == FRAME_KNOWN) {
            *value = JNI(NewLocalRef, local);
            continue;
        }
        jvalue read;
        if (!arguments_read_one(jni, reader->method, slot, 'L', &read))
            return false;
        *value = read.l;
        agrees = agrees && JNI(IsSameObject, *value, local);
    }
    reader->layout = agrees ? FRAME_KNOWN : FRAME_UNKNOWN;
    return true;
}
