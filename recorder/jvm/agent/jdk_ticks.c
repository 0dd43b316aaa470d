// Chooses which of the JDK's boot classes tick. A replay must choose alike, so a change here is a
// change of the tape's rules.
//
// A method may tick only if it runs whatever the compilers do. That rules out each method which
// HotSpot may replace by an *intrinsic*, and all that it calls, such as those of Arrays, String and
// the buffers. It also rules out the code that loads classes, links call sites, handles references
// or mounts virtual threads, and the java.util.concurrent that this is built on. Those classes are
// safe for threads, and under --chaos their callers tick before each call.
#include "recorder/jvm/agent/objects.h"
#include "recorder/jvm/agent/tick_sites.h"
#include "recorder/jvm/agent/ticks.h"
#include "recorder/jvm/agent/verification.h"

#include <fnmatch.h>

struct row {
    const char *classes;   // a pattern, in which `*` matches any text
    const char *methods;   // as in `struct tick_plan`; none ticks if it is empty
    bool knows_intrinsics; // which those methods are not, and are not called by
};

static const char sources[] = " forEachRemaining tryAdvance ";

// These can work for far longer than it takes to pass over their input. A class with ticks cannot
// come from the JDK's archive of classes, so the list is kept short.
static const struct row long_workers[] = {
    {.classes = "java/util/regex/Pattern$*", .methods = " match match0 match1 match2 "},
    // HotSpot only takes this class's intrinsic as a hint.
    {.classes = "java/util/stream/Streams$RangeIntSpliterator",
     .methods = sources,
     .knows_intrinsics = true},
    {.classes = "java/util/stream/*", .methods = sources},
    {.classes = "java/util/*Random*Spliterator", .methods = sources},
    {.classes = "jdk/internal/util/random/*Spliterator", .methods = sources},
    {.classes = "java/util/DualPivotQuicksort", .methods = " sort "},
    {.classes = "java/util/*TimSort", .methods = " sort mergeLo mergeHi "},
    {.classes = "java/util/AbstractCollection", .methods = " containsAll removeAll retainAll "},
    {.classes = "java/util/AbstractSet", .methods = " removeAll "},
    {.classes = "java/util/ArrayList", .methods = " batchRemove "},
    {.classes = "java/util/zip/DeflaterOutputStream", .methods = " write finish "},
    {.classes = "java/math/BigInteger",
     .methods = " <init> multiply square pow oddModPow modPow2 toString passesMillerRabin "
                "lucasLehmerSequence ",
     .knows_intrinsics = true},
    {.classes = "java/math/MutableBigInteger",
     .methods = " divideMagnitude divideKnuth hybridGCD binaryGCD modInverse sqrt "},
    {.classes = "com/sun/crypto/provider/PBKDF2KeyImpl", .methods = " deriveKey "},
    {.classes = "com/sun/org/apache/*"}, // XML
    {.classes = "com/sun/imageio/*"},
    {0},
};

// These are not safe for threads, and get dense ticks under --chaos.
static const struct row unsafe_classes[] = {
    {.classes = "java/lang/AbstractStringBuilder"}, // C2 is told to leave its calls alone
    {.classes = "java/security/MessageDigest"},
    {.classes = "sun/security/provider/DigestBase",
     .methods = " engineUpdate engineDigest engineReset ",
     .knows_intrinsics = true},
    {.classes = "java/text/*"},
    {.classes = "sun/util/calendar/*"},
    {.classes = "com/sun/org/apache/*"},
    {.classes = "java/util/regex/Matcher"},
    {.classes = "java/util/*/*", .methods = ""},
    {.classes = "java/util/Weak*", .methods = ""},
    {.classes = "java/util/ImmutableCollections*", .methods = ""},
    {.classes = "java/util/Array[DL]*"},
    {.classes = "java/util/Linked*"},
    {.classes = "java/util/*HashMap*"},
    {.classes = "java/util/Tree*"},
    {.classes = "java/util/Enum*"},
    {.classes = "java/util/Abstract*"},
    {.classes = "java/util/*Set"},
    {.classes = "java/util/*Calendar"},
    {.classes = "java/util/PriorityQueue*"},
    {.classes = "java/util/Vector*"},
    {.classes = "java/util/Stack"},
    {.classes = "java/util/Formatter"},
    {.classes = "java/util/Scanner"},
    {.classes = "java/util/StringJoiner"},
    {.classes = "java/util/SplittableRandom"},
    {0},
};

// Gives the first row that matches, unless that says that nothing ticks.
static const struct row *find_row(const struct row *row, const char *name)
{
    for (; row->classes; row++) {
        size_t fixed = strcspn(row->classes, "*[");
        if (!strncmp(row->classes, name, fixed) && !fnmatch(row->classes, name, 0))
            return row->methods && !*row->methods ? NULL : row;
    }
    return NULL;
}

static const struct row *find_dense_row(const char *name)
{
    return ticks_are_dense() ? find_row(unsafe_classes, name) : NULL;
}

uint8_t *jdk_ticks_add(const char *name, const uint8_t *bytes, size_t *size)
{
    static const char mark[] = "Ljdk/internal/vm/annotation/IntrinsicCandidate;";
    const struct row *dense = find_dense_row(name), *row = dense ?: find_row(long_workers, name);
    if (!row || (!row->knows_intrinsics && memmem(bytes, *size, mark, strlen(mark))))
        return NULL;
    struct tick_plan plan = {
        .ticks_class = JDK_TICKS_CLASS, .methods = row->methods, .is_dense = dense};
    return tick_sites_add(bytes, size, &plan);
}

static bool should_tick(jclass class)
{
    OWNED char *signature = NULL;
    if (JVMTI(GetClassSignature, class, &signature, NULL) || *signature != 'L' ||
        strchr(signature, '.')) // a hidden class cannot be changed
        return false;
    signature[strlen(signature) - 1] = '\0';
    return find_dense_row(signature + 1) || find_row(long_workers, signature + 1);
}

// No method of these classes is running yet. One that was would lose its lines in stack traces.
void jdk_ticks_catch_up(JNIEnv *jni)
{
    jint count = 0, chosen = 0;
    OWNED jclass *classes = NULL;
    if (!tape_has_rules(RULES_WITH_INLINE_TICKS) || tape_abandoned)
        return;
    JVMTI(GetLoadedClasses, &count, &classes);
    for (jint i = 0; i < count; i++) {
        if (should_tick(classes[i]))
            classes[chosen++] = classes[i];
        else
            JNI(DeleteLocalRef, classes[i]);
    }
    verification_begin_redefinition();
    jvmtiError error = chosen ? JVMTI(RetransformClasses, chosen, classes) : JVMTI_ERROR_NONE;
    verification_end_redefinition();
    if (error)
        tape_abandon("the JVM would not let its own classes count their loops (error %d)", error);
}

static bool sets_up_jdk(JNIEnv *jni, jmethodID method)
{
    OWNED char *name = NULL, *signature = NULL;
    jclass class = NULL;
    jobject loader = NULL;
    if (JVMTI(GetMethodName, method, &name, NULL, NULL) ||
        JVMTI(GetMethodDeclaringClass, method, &class))
        return false;
    JVMTI(GetClassSignature, class, &signature, NULL);
    JVMTI(GetClassLoader, class, &loader);
    bool is_boot = signature && !loader;
    JNI(DeleteLocalRef, loader);
    JNI(DeleteLocalRef, class);
    return is_boot && (!strcmp(name, "<clinit>") ||
                       !strcmp(signature, "Ljava/lang/invoke/MethodHandleNatives;"));
}

// Code without ticks reaches code with them when HotSpot links a call site or initialises a class.
// It may hold a spin lock then, as ForkJoinPool does, and the thread that spins would never yield.
bool jdk_ticks_may_switch(JNIEnv *jni)
{
    enum { MOST_FRAMES = 64, SLOTS = 4093 };
    static struct verdict {
        jmethodID method;
        bool sets_up;
    } verdicts[SLOTS];
    jvmtiFrameInfo frames[MOST_FRAMES];
    jint count = 0;
    JVMTI(GetStackTrace, NULL, 0, MOST_FRAMES, frames, &count);
    for (jint i = 0; i < count; i++) {
        jmethodID method = frames[i].method;
        struct verdict *verdict = &verdicts[(uintptr_t)method % SLOTS];
        if (verdict->method != method)
            *verdict = (struct verdict){.method = method, .sets_up = sets_up_jdk(jni, method)};
        if (verdict->sets_up)
            return false;
    }
    return true;
}
