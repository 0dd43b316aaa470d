// Preempts Java threads. Each loop turn and recursive call in the program's own classes is a
// *tick*, which counts down. At zero there is an event, where another thread may get its turn. So
// spin loops end, and data races show.
#include "recorder/jvm/agent/class_file.h"
#include "recorder/jvm/agent/jvm.h"
#include "recorder/syscalls/chaos.h"
#include "recorder/syscalls/clocks.h"

#include <classfile_constants.h>
#include <stdlib.h>

enum { TICKS_PER_EVENT = 1 << 16, TURN_NS = 2000000, CHAOS_DOUBLINGS = 18 };

static jclass ticks_class; // once it is defined
static jfieldID left_field;

// Gives the number of ticks until the next event. HotSpot finds this because it looks for a boot
// class's natives in its agents too.
EXPORTED jint Java_java_lang_RepriseTicks_turn(void)
{
    if (!is_java_thread_on_tape())
        return INT32_MAX;
    static int64_t last_offer;
    int64_t ticks = TICKS_PER_EVENT;
    if (chaos) {
        ticks = (int64_t)chaos->draw_below(16ULL << chaos->draw_below(CHAOS_DOUBLINGS - 4));
        tape_offer_turn();
    } else if (!replaying && steady_nanoseconds() - last_offer > TURN_NS) {
        last_offer = steady_nanoseconds();
        tape_offer_turn();
    }
    tape_begin(EVENT_TURN);
    ticks = tape_integer(ticks);
    tape_end();
    return (jint)ticks;
}

enum { ANNOTATIONS_NAME = 17, HIDDEN_TYPE }; // the last constants

// Begins a method's attributes. @Hidden keeps its frame out of the trace of a stack overflow.
static void put_attributes(FILE *out, unsigned others)
{
    static const uint16_t hidden[] = {ANNOTATIONS_NAME, 0, 6, 1, HIDDEN_TYPE, 0};
    bool is_hidden = tape_has_rules(RULES_WITH_JVM_INTERNALS);
    class_file_put_u2(out, others + is_hidden);
    for (size_t i = 0; is_hidden && i < COUNT_OF(hidden); i++)
        class_file_put_u2(out, hidden[i]);
}

// public class RepriseTicks {
//     static int left;
//     @Hidden static native int turn();
//     @Hidden public static void tick() { if (--left < 0) left = turn(); }
//     @Hidden public static void tick(int many) { if ((left -= many) < 0) left = turn(); }
// }
static void write_ticks_class(FILE *out)
{
    enum {
        NAME = 1,
        SUPER_NAME,
        LEFT_NAME,
        AN_INT,
        TURN_NAME,
        GIVES_INT,
        TICK_NAME,
        TAKES_NOTHING
    };
    enum { TAKES_INT = TAKES_NOTHING + 1, CODE, CLASS, SUPER, LEFT_TYPE, TURN_TYPE, LEFT, TURN };
    enum { JAVA_5 = 49, MOST_STACK = 2 }; // that version needs no stack maps
    static const char *const texts[] = {
        TICKS_CLASS, "java/lang/Object", "left", "I", "turn", "()I", "tick", "()V", "(I)V", "Code"};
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
    _Static_assert(ANNOTATIONS_NAME == TURN + 1, "they follow the links");
    class_file_put_u2(out, HIDDEN_TYPE + 1);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        class_file_put_utf8(out, texts[i]);
    fwrite(links, 1, sizeof links, out);
    class_file_put_utf8(out, "RuntimeVisibleAnnotations");
    class_file_put_utf8(out, "Ljdk/internal/vm/annotation/Hidden;");
    for (size_t i = 0; i < COUNT_OF(members); i++)
        class_file_put_u2(out, members[i]);
    put_attributes(out, 0);
    for (uint16_t parameters = 0; parameters < 2; parameters++) {
        // clang-format off
        const uint8_t code[] = {
            JVM_OPC_getstatic, 0, LEFT, parameters ? JVM_OPC_iload_0 : JVM_OPC_iconst_1,
            JVM_OPC_isub, JVM_OPC_dup, JVM_OPC_putstatic, 0, LEFT, JVM_OPC_ifge, 0, 9,
            JVM_OPC_invokestatic, 0, TURN, JVM_OPC_putstatic, 0, LEFT,
            JVM_OPC_return,
        };
        const uint16_t method[] = {
            CODE, 0, 12 + sizeof code, MOST_STACK, parameters, 0, sizeof code,
        };
        // clang-format on
        class_file_put_u2(out, JVM_ACC_PUBLIC | JVM_ACC_STATIC);
        class_file_put_u2(out, TICK_NAME);
        class_file_put_u2(out, TAKES_NOTHING + parameters);
        put_attributes(out, 1);
        for (size_t i = 0; i < COUNT_OF(method); i++)
            class_file_put_u2(out, method[i]);
        fwrite(code, 1, sizeof code, out);
        class_file_put_u4(out, 0); // no handlers, and no attributes of the code
    }
    class_file_put_u2(out, 0); // or of the class
}

// It is in java.lang, which every class loader and module can reach.
void ticks_define(JNIEnv *jni)
{
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        abort();
    write_ticks_class(out);
    fclose(out);
    jclass class = JNI(DefineClass, TICKS_CLASS, NULL, (jbyte *)bytes, (jsize)size);
    free(bytes);
    left_field = class ? JNI(GetStaticFieldID, class, "left", "I") : NULL; // which prepares it
    if (left_field)
        ticks_class = JNI(NewGlobalRef, class);
    else
        tape_abandon("the JVM would not take the class that counts its loops");
}

bool ticks_are_defined(void)
{
    return ticks_class;
}

int ticks_left(JNIEnv *jni)
{
    return JNI(GetStaticIntField, ticks_class, left_field);
}

int ticks_exchange_left(JNIEnv *jni, int left)
{
    int before = ticks_left(jni);
    JNI(SetStaticIntField, ticks_class, left_field, left);
    return before;
}

uint8_t *ticks_add(const char *name, jobject loader, const uint8_t *bytes, size_t *size)
{
    (void)name;
    return ticks_class && loader && !tape_abandoned ? class_file_add_ticks(bytes, size, TICKS_CLASS)
                                                    : NULL;
}
