// Follows the calls of java.lang.foreign. HotSpot generates a stub for each shape of downcall and
// for each upcall, and Java is given a thunk in the stub's place.
#include "recorder/jvm/agent/native.h"
#include "recorder/jvm/agent/thunks.h"

#include <string.h>

// JDK 19 and 20 pass fewer arguments, and ignore the rest.
static jlong (*real_make_downcall)(JNIEnv *, jclass, jobject type, jobject abi, jarray arguments,
                                   jarray results, jboolean has_return_buffer, jint captured_state,
                                   jboolean leaves_java);
static jlong (*real_make_upcall)(JNIEnv *, jclass, jobject handle, jobject abi, jobject registers,
                                 jboolean has_return_buffer, jlong buffer_size);
static jboolean (*real_free_downcall)(JNIEnv *, jclass, const void *stub);
static jboolean (*real_free_upcall)(JNIEnv *, jclass, const void *stub);

// A critical call stays in Java's state, where the collector must wait for it. A replay may park at
// any event, and the debugger would then wait too. So there the call leaves that state all the
// same.
static jlong make_downcall(JNIEnv *jni, jclass class, jobject type, jobject abi, jarray arguments,
                           jarray results, jboolean has_return_buffer, jint captured_state,
                           jboolean leaves_java)
{
    foreign_libraries_prepare();
    jlong stub = real_make_downcall(jni, class, type, abi, arguments, results, has_return_buffer,
                                    captured_state, leaves_java || replaying);
    if (!stub)
        return 0;
    return (jlong)thunks_around_downcall(
        (struct downcall){.stub = (void *)stub,
                          .takes_function_second = has_return_buffer,
                          .is_urgent = !leaves_java,
                          .stack_words = (uint32_t)JNI(GetArrayLength, arguments)});
}

static jlong make_upcall(JNIEnv *jni, jclass class, jobject handle, jobject abi, jobject registers,
                         jboolean has_return_buffer, jlong buffer_size)
{
    jlong stub =
        real_make_upcall(jni, class, handle, abi, registers, has_return_buffer, buffer_size);
    return stub ? (jlong)thunks_into_upcall((void *)stub) : 0;
}

static jboolean free_downcall(JNIEnv *jni, jclass class, void *thunk)
{
    return real_free_downcall(jni, class, thunks_free(thunk));
}

static jboolean free_upcall(JNIEnv *jni, jclass class, void *thunk)
{
    return real_free_upcall(jni, class, thunks_free(thunk));
}

void *downcalls_bind(const struct binding *binding)
{
    if (!is_in_hotspot(binding->function))
        return NULL;
    if (!strcmp(binding->name, "makeDowncallStub")) {
        real_make_downcall = binding->function;
        return make_downcall;
    }
    if (!strcmp(binding->name, "makeUpcallStub")) {
        real_make_upcall = binding->function;
        return make_upcall;
    }
    if (!strcmp(binding->name, "freeDowncallStub0")) {
        real_free_downcall = binding->function;
        return free_downcall;
    }
    if (!strcmp(binding->name, "freeUpcallStub0")) {
        real_free_upcall = binding->function;
        return free_upcall;
    }
    if (!strcmp(binding->name, "invokeNative")) // JDK 17 and 18 compile such calls inline
        tape_abandon("it called native code through jdk.incubator.foreign, which reprise cannot "
                     "follow as it does java.lang.foreign");
    return NULL;
}
