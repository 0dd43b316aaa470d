#include "replayer/jvm/agent/flow/interpreter.h"

#include "recorder/jvm/agent/internals.h"

// These words are counted from the frame pointer, as in HotSpot's frame_x86.hpp.
enum { CALLER = 0, VARIABLES = -7, STACK_BASE = -9 };

enum { LONGEST_OFFSET = 1 << 20 };

static ptrdiff_t last_sp, last_fp; // from a thread's JNIEnv
static const unsigned *collections;

// A thread's JNIEnv is a part of its JavaThread, to which its java.lang.Thread points.
bool interpreter_prepare(JNIEnv *jni)
{
    size_t anchor, sp, fp, heap, count;
    jthread own;
    if (!internals_find_field("JavaThread", "_anchor", &anchor) ||
        !internals_find_field("JavaFrameAnchor", "_last_Java_sp", &sp) ||
        !internals_find_field("JavaFrameAnchor", "_last_Java_fp", &fp) ||
        !internals_find_field("Universe", "_collectedHeap", &heap) ||
        !internals_find_field("CollectedHeap", "_total_collections", &count) ||
        JVMTI(GetCurrentThread, &own))
        return false;
    ptrdiff_t thread = FIELD_OF_TYPE(own, "eetop", 'J').j - (intptr_t)jni;
    last_sp = thread + (ptrdiff_t)(anchor + sp);
    last_fp = thread + (ptrdiff_t)(anchor + fp);
    collections = (const unsigned *)(*(const char **)heap + count);
    return true;
}

// Newer JDKs keep a number of words from the frame pointer, where older ones keep an address.
static const intptr_t *address_in(const intptr_t *frame, int word)
{
    return labs(frame[word]) < LONGEST_OFFSET ? frame + frame[word] : (const intptr_t *)frame[word];
}

struct interpreter_frame interpreter_frame(JNIEnv *jni)
{
    const intptr_t *frame = *(const intptr_t *const *)((const char *)jni + last_fp);
    const intptr_t *top = *(const intptr_t *const *)((const char *)jni + last_sp);
    const intptr_t *base = address_in(frame, STACK_BASE);
    return (struct interpreter_frame){.address = frame,
                                      .caller = (const intptr_t *)frame[CALLER],
                                      .variables = address_in(frame, VARIABLES),
                                      .stack = base - 1,
                                      .depth = (int)(base - top)};
}

// A long or a double lies in the second of its two slots. The address of a slot serves as a
// reference, since the collector keeps it up to date.
jvalue interpreter_read(JNIEnv *jni, const intptr_t *slot, char type)
{
    if (is_reference(type))
        return (jvalue){.l = *slot ? JNI(NewLocalRef, (jobject)slot) : NULL};
    return (jvalue){.j = slot[1 - slots_of(type)]};
}

unsigned interpreter_collections(void)
{
    return *collections;
}
