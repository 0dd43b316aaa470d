// Makes a class that counts ticks, and lets the classes of every loader reach it.
#include "recorder/jvm/agent/class_file.h"
#include "recorder/jvm/agent/internals.h"
#include "recorder/jvm/agent/ticks.h"

#include <classfile_constants.h>
#include <stdlib.h>

static void *(*real_load)(const struct hotspot_symbol *name, void *loader, struct hotspot_thread *);

// The constants.
enum { NAME = 1, SUPER_NAME, LEFT_NAME, AN_INT, TURN_NAME, GIVES_INT, TICK_NAME, TAKES_NOTHING };
enum { TAKES_INT = TAKES_NOTHING + 1, CODE, CLASS, SUPER, LEFT_TYPE, TURN_TYPE, LEFT, TURN };
enum { ANNOTATIONS_NAME = TURN + 1, HIDDEN_TYPE };

// Begins a method's attributes. @Hidden keeps its frame out of the trace of a stack overflow.
static void put_attributes(FILE *out, unsigned others)
{
    static const uint16_t hidden[] = {ANNOTATIONS_NAME, 0, 6, 1, HIDDEN_TYPE, 0};
    bool is_hidden = tape_has_rules(RULES_WITH_JVM_INTERNALS);
    class_file_put_u2(out, others + is_hidden);
    for (size_t i = 0; is_hidden && i < COUNT_OF(hidden); i++)
        class_file_put_u2(out, hidden[i]);
}

static void put_tick(FILE *out, uint16_t parameters)
{
    enum { MOST_STACK = 2 };
    // A loop may end long before its bound, or have a negative one. So `many` is first cut down to
    // `min(many >>> 1, 1024)`.
    // clang-format off
    static const uint8_t limit[] = {
        JVM_OPC_iload_0, JVM_OPC_iconst_1, JVM_OPC_iushr, JVM_OPC_dup, JVM_OPC_istore_0,
        JVM_OPC_sipush, 4, 0, JVM_OPC_if_icmple, 0, 7, JVM_OPC_sipush, 4, 0, JVM_OPC_istore_0,
    };
    const uint8_t count[] = {
        JVM_OPC_getstatic, 0, LEFT, parameters ? JVM_OPC_iload_0 : JVM_OPC_iconst_1,
        JVM_OPC_isub, JVM_OPC_dup, JVM_OPC_putstatic, 0, LEFT, JVM_OPC_ifge, 0, 9,
        JVM_OPC_invokestatic, 0, TURN, JVM_OPC_putstatic, 0, LEFT,
        JVM_OPC_return,
    };
    // clang-format on
    size_t limit_size = parameters && tape_has_rules(RULES_WITH_INLINE_TICKS) ? sizeof limit : 0;
    uint32_t size = (uint32_t)(limit_size + sizeof count);
    class_file_put_u2(out, JVM_ACC_PUBLIC | JVM_ACC_STATIC);
    class_file_put_u2(out, TICK_NAME);
    class_file_put_u2(out, TAKES_NOTHING + parameters);
    put_attributes(out, 1);
    class_file_put_u2(out, CODE);
    class_file_put_u4(out, 12 + size);
    class_file_put_u2(out, MOST_STACK);
    class_file_put_u2(out, parameters);
    class_file_put_u4(out, size);
    fwrite(limit, 1, limit_size, out);
    fwrite(count, 1, sizeof count, out);
    class_file_put_u4(out, 0); // no handlers, and no attributes of the code
}

// public class RepriseTicks {
//     static int left;
//     @Hidden static native int turn();
//     @Hidden public static void tick() { if (--left < 0) left = turn(); }
//     @Hidden public static void tick(int many) { if ((left -= many) < 0) left = turn(); }
// }
static void write_class(FILE *out, const char *name)
{
    enum { JAVA_5 = 49 }; // that version needs no stack maps
    const char *const texts[] = {
        name, "java/lang/Object", "left", "I", "turn", "()I", "tick", "()V", "(I)V", "Code"};
    // clang-format off
    static const uint8_t links[] = {
        JVM_CONSTANT_Class, 0, NAME,
        JVM_CONSTANT_Class, 0, SUPER_NAME,
        JVM_CONSTANT_NameAndType, 0, LEFT_NAME, 0, AN_INT,
        JVM_CONSTANT_NameAndType, 0, TURN_NAME, 0, GIVES_INT,
        JVM_CONSTANT_Fieldref, 0, CLASS, 0, LEFT_TYPE,
        JVM_CONSTANT_Methodref, 0, CLASS, 0, TURN_TYPE,
    };
    static const uint16_t members[] = {
        JVM_ACC_PUBLIC | JVM_ACC_SYNTHETIC, CLASS, SUPER, 0,
        1, JVM_ACC_STATIC, LEFT_NAME, AN_INT, 0,
        TICKS_METHODS, JVM_ACC_STATIC | JVM_ACC_NATIVE, TURN_NAME, GIVES_INT,
    };
    // clang-format on
    class_file_put_u4(out, 0xcafebabe);
    class_file_put_u4(out, JAVA_5);
    class_file_put_u2(out, HIDDEN_TYPE + 1);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        class_file_put_utf8(out, texts[i]);
    fwrite(links, 1, sizeof links, out);
    class_file_put_utf8(out, "RuntimeVisibleAnnotations");
    class_file_put_utf8(out, "Ljdk/internal/vm/annotation/Hidden;");
    for (size_t i = 0; i < COUNT_OF(members); i++)
        class_file_put_u2(out, members[i]);
    put_attributes(out, 0);
    put_tick(out, 0);
    put_tick(out, 1);
    class_file_put_u2(out, 0); // the class has no attributes
}

jclass ticks_class_define(JNIEnv *jni, const char *name)
{
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        abort();
    write_class(out, name);
    fclose(out);
    jclass class = JNI(DefineClass, name, NULL, (jbyte *)bytes, (jsize)size);
    free(bytes);
    return class;
}

// This stands in for HotSpot's call of a loader's loadClass(). HotSpot then lists the class as
// known to that loader, which its compilers rely on.
static void *load(const struct hotspot_symbol *name, void *loader, struct hotspot_thread *thread)
{
    if (!loader ||
        (!internals_symbol_is(name, TICKS_CLASS) && !internals_symbol_is(name, JDK_TICKS_CLASS)))
        return real_load(name, loader, thread);
    // After the loader come a protection domain, until JDK 23; a bool that only matters on failure;
    // and the thread. These arguments fit both forms.
    void *(*resolve)(const struct hotspot_symbol *, void *, void *, void *, void *) =
        internals_address(JVM_RESOLVE_CLASS);
    return resolve(name, NULL, NULL, thread, thread);
}

void ticks_class_bypass_loaders(void)
{
    if (internals_have(JVM_RESOLVE_CLASS) && internals_have(JVM_LOAD_CLASS))
        real_load = internals_hook(JVM_LOAD_CLASS, load);
}
