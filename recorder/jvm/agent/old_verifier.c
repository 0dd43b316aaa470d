// libverify asks HotSpot for a class's methods by their index. These hooks give it the methods in
// the order of verification.h, with their original code.
#include "recorder/jvm/agent/verification.h"
#include "recorder/syscalls/imports.h"

#include <string.h>

// Each takes a class, an index, and up to two more words.
typedef long accessor(JNIEnv *, jclass, jint, long, long);

// These tell nothing of a method's code.
// clang-format off
#define UNCHANGED(X) \
    X(JVM_GetMethodIxArgsSize) X(JVM_GetMethodIxExceptionIndexes) X(JVM_GetMethodIxExceptionsCount) \
    X(JVM_GetMethodIxModifiers) X(JVM_GetMethodIxNameUTF) X(JVM_GetMethodIxSignatureUTF) \
    X(JVM_IsConstructorIx) X(JVM_IsVMGeneratedMethodIx)

// X(function, its result for the original `code`)
#define CHANGED(X) \
    X(JVM_GetMethodIxByteCodeLength, code->instructions.size) \
    X(JVM_GetMethodIxByteCode, memcpy((void *)a, code->instructions.at, code->instructions.size)) \
    X(JVM_GetMethodIxExceptionTableLength, code->handlers.size / HANDLER_ROW) \
    X(JVM_GetMethodIxExceptionTableEntry, read_handler(code, (jint)a, (jint *)b)) \
    X(JVM_GetMethodIxLocalsCount, code->max_locals) \
    X(JVM_GetMethodIxMaxStack, code->max_stack)
// clang-format on

// The entry has an int for each number of the row.
static jint *read_handler(const struct code_view *code, jint row, jint *entry)
{
    for (int i = 0; i < HANDLER_ROW / 2; i++)
        entry[i] = (jint)big_endian_u2(code->handlers.at + row * HANDLER_ROW + 2 * i);
    return entry;
}

#define X(name)                                                                                    \
    static long real_##name(JNIEnv *jni, jclass class, jint index, long a, long b)                 \
    {                                                                                              \
        return HOTSPOT(#name, accessor)(jni, class, verification->methods[index].index, a, b);     \
    }
#define X_IGNORING_RESULT(name, result) X(name)
UNCHANGED(X)
CHANGED(X_IGNORING_RESULT)
#undef X

#define X(name, result)                                                                            \
    static long original_##name(JNIEnv *jni, jclass class, jint index, long a, long b)             \
    {                                                                                              \
        const struct code_view *code = verification->methods[index].original;                      \
        return code ? (long)(result) : real_##name(jni, class, index, a, b);                       \
    }
CHANGED(X)
#undef X

static void *choose(const char *name)
{
#define REAL(name) {#name, real_##name},
#define ORIGINAL(name, result) {#name, original_##name},
    static const struct import hooks[] = {UNCHANGED(REAL) CHANGED(ORIGINAL)};
    return imports_find(hooks, COUNT_OF(hooks), name);
}

bool old_verifier_follow(void)
{
    static const char name[] = "libverify.so";
    if (!open_jdk_library(hotspot_function("JVM_GC"), name))
        return false;
    imports_redirect(name, choose);
    return true;
}
