// Redefines java.lang.ref.Reference so that it tells of each new reference, and counts each look.
#include "recorder/jvm/agent/class_file.h"
#include "recorder/jvm/agent/class_view.h"
#include "recorder/jvm/agent/internals.h"
#include "recorder/jvm/agent/objects.h"
#include "recorder/jvm/agent/references.h"

#include <classfile_constants.h>

#define REFERENCE "java/lang/ref/Reference"
#define MAKER "(Ljava/lang/Object;Ljava/lang/ref/ReferenceQueue;)V" // a constructor

struct reference_class reference_class;

static jclass looks_class;
static jfieldID seen_field, due_field;
static jmethodID getter;
static size_t due_offset, intrinsic_offset;

// Constants are appended to a pool, and each of these gives the new one's index.
struct pool {
    FILE *out;
    char *bytes;
    size_t size;
    unsigned count;
};

static void open_pool(struct pool *pool, unsigned count)
{
    pool->count = count;
    pool->out = open_memstream(&pool->bytes, &pool->size);
    if (!pool->out)
        abort();
}

static void close_pool(struct pool *pool, FILE *out)
{
    fclose(pool->out);
    fwrite(pool->bytes, 1, pool->size, out);
    free(pool->bytes);
}

static unsigned add_text(struct pool *pool, const char *text)
{
    class_file_put_utf8(pool->out, text);
    return pool->count++;
}

static unsigned add_link(struct pool *pool, uint8_t tag, unsigned first, unsigned second)
{
    fputc(tag, pool->out);
    class_file_put_u2(pool->out, first);
    if (second)
        class_file_put_u2(pool->out, second);
    return pool->count++;
}

static unsigned add_class(struct pool *pool, const char *name)
{
    return add_link(pool, JVM_CONSTANT_Class, add_text(pool, name), 0);
}

struct member {
    unsigned name, type, link;
};

static struct member add_member(struct pool *pool, unsigned class, const char *name,
                                const char *type)
{
    struct member member;
    member.name = add_text(pool, name);
    member.type = add_text(pool, type);
    unsigned both = add_link(pool, JVM_CONSTANT_NameAndType, member.name, member.type);
    member.link =
        add_link(pool, *type == '(' ? JVM_CONSTANT_Methodref : JVM_CONSTANT_Fieldref, class, both);
    return member;
}

#define U2(number) (uint8_t)((number) >> 8), (uint8_t)(number)

static void put_member(FILE *out, unsigned flags, struct member member, unsigned attributes)
{
    const uint8_t bytes[] = {U2(JVM_ACC_STATIC | flags), U2(member.name), U2(member.type),
                             U2(attributes)};
    fwrite(bytes, 1, sizeof bytes, out);
}

struct attribute_names {
    unsigned code, annotations, hidden;
};

// @Hidden keeps a method's frame out of stack traces.
static void put_method(FILE *out, struct attribute_names names, struct member method,
                       const uint8_t *code, size_t size)
{
    enum { MAX_STACK = 6, MAX_LOCALS = 1 };
    const uint8_t hidden[] = {U2(names.annotations), U2(0), U2(6), U2(1), U2(names.hidden), U2(0)};
    const uint8_t head[] = {U2(names.code), U2(0), U2(12 + size), U2(MAX_STACK),
                            U2(MAX_LOCALS), U2(0), U2(size)};
    put_member(out, code ? 0 : JVM_ACC_NATIVE, method, code ? 2 : 1);
    fwrite(hidden, 1, sizeof hidden, out);
    if (!code)
        return;
    fwrite(head, 1, sizeof head, out);
    fwrite(code, 1, size, out);
    class_file_put_u4(out, 0); // no handlers, and no attributes of the code
}

// class RepriseLooks {
//     static long seen;
//     static volatile long due; // reading it also keeps a compiler from reusing an old referent
//     static native boolean track(Reference reference);
//     static native boolean settle(long look);
//     static boolean look() { return ++seen >= due && settle(seen); }
//     static void made(Reference reference) {
//         if (track(reference)) reference.next = reference;
//         seen = 0;
//         look();
//     }
// }
static void write_looks_class(FILE *out)
{
    enum { JAVA_5 = 49 }; // that version needs no stack maps
    struct pool pool;
    open_pool(&pool, 1);
    unsigned class = add_class(&pool, LOOKS_CLASS), super = add_class(&pool, "java/lang/Object");
    struct member seen = add_member(&pool, class, "seen", "J");
    struct member due = add_member(&pool, class, "due", "J");
    struct member track = add_member(&pool, class, "track", "(L" REFERENCE ";)Z");
    struct member settle = add_member(&pool, class, "settle", "(J)Z");
    struct member look = add_member(&pool, class, "look", "()Z");
    struct member made = add_member(&pool, class, "made", "(L" REFERENCE ";)V");
    struct member next = add_member(&pool, add_class(&pool, REFERENCE), "next", "L" REFERENCE ";");
    struct attribute_names names;
    names.code = add_text(&pool, "Code");
    names.annotations = add_text(&pool, "RuntimeVisibleAnnotations");
    names.hidden = add_text(&pool, "Ljdk/internal/vm/annotation/Hidden;");
    // clang-format off
    const uint8_t head[] = {U2(JVM_ACC_SYNTHETIC), U2(class), U2(super), U2(0), U2(2)};
    const uint8_t look_code[] = {
        JVM_OPC_getstatic, U2(seen.link), JVM_OPC_lconst_1, JVM_OPC_ladd, JVM_OPC_dup2,
        JVM_OPC_putstatic, U2(seen.link),
        JVM_OPC_getstatic, U2(due.link), JVM_OPC_lcmp, JVM_OPC_ifge, U2(5),
        JVM_OPC_iconst_0, JVM_OPC_ireturn,
        JVM_OPC_getstatic, U2(seen.link), JVM_OPC_invokestatic, U2(settle.link), JVM_OPC_ireturn,
    };
    const uint8_t made_code[] = {
        JVM_OPC_aload_0, JVM_OPC_invokestatic, U2(track.link), JVM_OPC_ifeq, U2(8),
        JVM_OPC_aload_0, JVM_OPC_aload_0, JVM_OPC_putfield, U2(next.link),
        JVM_OPC_lconst_0, JVM_OPC_putstatic, U2(seen.link),
        JVM_OPC_invokestatic, U2(look.link), JVM_OPC_pop, JVM_OPC_return,
    };
    // clang-format on
    class_file_put_u4(out, 0xcafebabe);
    class_file_put_u4(out, JAVA_5);
    class_file_put_u2(out, pool.count);
    close_pool(&pool, out);
    fwrite(head, 1, sizeof head, out);
    put_member(out, 0, seen, 0);
    put_member(out, JVM_ACC_VOLATILE, due, 0);
    class_file_put_u2(out, LOOKS_METHODS);
    put_method(out, names, track, NULL, 0);
    put_method(out, names, settle, NULL, 0);
    put_method(out, names, look, look_code, sizeof look_code);
    put_method(out, names, made, made_code, sizeof made_code);
    class_file_put_u2(out, 0); // no attributes of the class
}

// Writes a Code attribute from its length on, with `ending` in place of the last instruction.
// `attribute` is added to the code's own, unless it is empty.
static void put_changed_code(FILE *out, const struct code_view *code, struct byte_span ending,
                             struct byte_span attribute)
{
    size_t kept = code->instructions.size - 1;
    class_file_put_u4(out, (uint32_t)(code->whole.size - 1 + ending.size + attribute.size));
    class_file_put_u2(out, code->max_stack + 1);
    class_file_put_u2(out, code->max_locals + 1);
    class_file_put_u4(out, (uint32_t)(kept + ending.size));
    fwrite(code->instructions.at, 1, kept, out);
    fwrite(ending.at, 1, ending.size, out);
    class_file_put_u2(out, 0); // no handlers
    class_file_put_u2(out, big_endian_u2(code->attributes.at) + (attribute.size != 0));
    fwrite(code->attributes.at + 2, 1, code->attributes.size - 2, out);
    if (attribute.size)
        fwrite(attribute.at, 1, attribute.size, out);
}

// `return value` becomes `do result = value; while (look()); return result`. The collector may run
// between the read and the look, but then the read is made again.
static void put_look(FILE *out, const struct code_view *code, unsigned look, unsigned stack_map)
{
    uint8_t last = code->instructions.at[code->instructions.size - 1];
    uint8_t store = last == JVM_OPC_areturn ? JVM_OPC_astore_0 : JVM_OPC_istore_0;
    uint8_t load = last == JVM_OPC_areturn ? JVM_OPC_aload_0 : JVM_OPC_iload_0;
    unsigned back = -(unsigned)(code->instructions.size + 3);
    // clang-format off
    const uint8_t ending[] = {
        store + code->max_locals, JVM_OPC_invokestatic, U2(look), JVM_OPC_ifne, U2(back),
        load + code->max_locals, last,
    };
    // clang-format on
    const uint8_t frame_at_start[] = {U2(stack_map), U2(0), U2(3), U2(1), 0};
    put_changed_code(out, code, (struct byte_span){.at = ending, .size = sizeof ending},
                     (struct byte_span){.at = frame_at_start, .size = sizeof frame_at_start});
}

// Gives false unless the class has the three methods in the shape that is expected.
static bool write_reference_class(FILE *out, const struct class_view *view, struct byte_span old)
{
    enum { HEAD_SIZE = 8, LENGTH_SIZE = 4, METHODS = 3 };
    struct pool pool;
    open_pool(&pool, view->constant_count);
    unsigned class = add_class(&pool, LOOKS_CLASS), stack_map = add_text(&pool, "StackMapTable");
    unsigned look = add_member(&pool, class, "look", "()Z").link;
    unsigned made = add_member(&pool, class, "made", "(L" REFERENCE ";)V").link;
    const uint8_t tell[] = {JVM_OPC_aload_0, JVM_OPC_invokestatic, U2(made), JVM_OPC_return};
    fwrite(old.at, 1, HEAD_SIZE, out);
    class_file_put_u2(out, pool.count);
    fwrite(view->constants[1], 1, (size_t)(view->constants_end - view->constants[1]), out);
    close_pool(&pool, out);

    const uint8_t *copied = view->constants_end;
    int changed = 0;
    for (unsigned i = 0; i < view->method_count; i++) {
        const struct method_view *method = &view->methods[i];
        const struct code_view *code = &method->code;
        bool makes = class_view_has_text(view, method->type, MAKER);
        bool looks = class_view_has_text(view, method->name, "get") ||
                     class_view_has_text(view, method->name, "refersTo");
        if ((!makes && !looks) || !code->whole.at || code->handlers.size ||
            (looks && code->stack_map.at))
            continue;
        fwrite(copied, 1, (size_t)(code->whole.at - LENGTH_SIZE - copied), out);
        if (looks)
            put_look(out, code, look, stack_map);
        else
            put_changed_code(out, code, (struct byte_span){.at = tell, .size = sizeof tell},
                             (struct byte_span){0});
        copied = code->whole.at + code->whole.size;
        changed++;
    }
    fwrite(copied, 1, (size_t)(old.at + old.size - copied), out);
    return changed == METHODS;
}

// HotSpot has opened the JDK's image already, and libjimage shares it. The caller frees the bytes.
static uint8_t *read_reference_class(size_t *size)
{
    void *library = open_jdk_library(hotspot_function("JVM_GC"), "libjimage.so");
    OWNED char *home = NULL;
    if (!library || JVMTI(GetSystemProperty, "java.home", &home))
        return NULL;
    void *(*open_image)(const char *path, jint *error) = dlsym(library, "JIMAGE_Open");
    jlong (*find)(void *image, const char *module, const char *version, const char *name,
                  jlong *size) = dlsym(library, "JIMAGE_FindResource");
    jlong (*get)(void *image, jlong location, void *bytes, jlong size) =
        dlsym(library, "JIMAGE_GetResource");
    FREED char *path = format("%s/lib/modules", home);
    void *image = open_image && find && get ? open_image(path, &(jint){0}) : NULL;
    jlong length = 0;
    jlong location = image ? find(image, "java.base", "9", REFERENCE ".class", &length) : 0;
    uint8_t *bytes = location ? malloc((size_t)length) : NULL;
    if (bytes)
        *size = (size_t)get(image, location, bytes, length);
    return bytes;
}

static bool redefine(jclass class)
{
    size_t old_size, size;
    FREED uint8_t *old = read_reference_class(&old_size);
    if (!old)
        return false;
    FREED char *bytes = NULL;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        abort();
    struct class_view view;
    bool fits = class_view_open(&view, old, old_size) &&
                write_reference_class(out, &view, (struct byte_span){.at = old, .size = old_size});
    class_view_close(&view);
    fclose(out);
    jvmtiClassDefinition definition = {
        .klass = class, .class_byte_count = (jint)size, .class_bytes = (uint8_t *)bytes};
    return fits && !JVMTI(RedefineClasses, 1, &definition);
}

static bool define_looks_class(JNIEnv *jni)
{
    FREED char *bytes = NULL;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    if (!out)
        abort();
    write_looks_class(out);
    fclose(out);
    looks_class =
        JNI(NewGlobalRef, JNI(DefineClass, LOOKS_CLASS, NULL, (jbyte *)bytes, (jsize)size));
    if (!looks_class)
        return false;
    seen_field = JNI(GetStaticFieldID, looks_class, "seen", "J");
    due_field = JNI(GetStaticFieldID, looks_class, "due", "J");
    reference_class_set_due(jni, INT64_MAX);
    // Binding a native method runs Java code, so it must not wait for a call that only one mode
    // makes.
    JNI(CallStaticBooleanMethod, looks_class, JNI(GetStaticMethodID, looks_class, "settle", "(J)Z"),
        0L);
    return !JNI(ExceptionCheck);
}

// A static field's offset is within its class object.
static size_t offset_of_field(JNIEnv *jni, jclass class, const char *name)
{
    jclass unsafe = JNI(FindClass, "jdk/internal/misc/Unsafe");
    jfieldID instance = JNI(GetStaticFieldID, unsafe, "theUnsafe", "Ljdk/internal/misc/Unsafe;");
    jmethodID find =
        JNI(GetMethodID, unsafe, "objectFieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J");
    return (size_t)JNI(CallLongMethod, JNI(GetStaticObjectField, unsafe, instance), find, class,
                       JNI(NewStringUTF, name));
}

// The interpreter and the compilers each have their own code for get(), and would ignore the new
// bytecodes. So it is made to look like a plain method. A jmethodID points to HotSpot's pointer.
static bool make_plain(jmethodID method, jmethodID plain)
{
    static const char *const entries[] = {"_i2i_entry", "_from_interpreted_entry"};
    size_t offsets[COUNT_OF(entries)];
    if (!internals_find_field("Method", "_intrinsic_id", &intrinsic_offset) ||
        !internals_find_field("Method", entries[0], &offsets[0]) ||
        !internals_find_field("Method", entries[1], &offsets[1]))
        return false;
    char *changed = *(char **)method, *model = *(char **)plain;
    memset(changed + intrinsic_offset, 0, sizeof(uint16_t));
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        memcpy(changed + offsets[i], model + offsets[0], sizeof(void *));
    return true;
}

// Goes from a method to its class, as HotSpot has them.
static bool find_final_kind(JNIEnv *jni)
{
    static const char *const path[][2] = {{"Method", "_constMethod"},
                                          {"ConstMethod", "_constants"},
                                          {"ConstantPool", "_pool_holder"},
                                          {"InstanceKlass", "_reference_type"}};
    const uint8_t *at = (void *)JNI(GetMethodID, reference_class.final_references, "<init>", MAKER);
    for (size_t i = 0, offset; i < COUNT_OF(path); i++) {
        if (!at || !internals_find_field(path[i][0], path[i][1], &offset))
            return false;
        at = *(const uint8_t *const *)at + offset;
    }
    reference_class.final_kind = *at;
    return true;
}

bool reference_class_change(JNIEnv *jni)
{
    jclass class = JNI(FindClass, REFERENCE);
    if (!define_looks_class(jni))
        return false;
    reference_class = (struct reference_class){
        .final_references = JNI(NewGlobalRef, JNI(FindClass, "java/lang/ref/FinalReference")),
        .referent = JNI(GetFieldID, class, "referent", "Ljava/lang/Object;"),
        .next = JNI(GetFieldID, class, "next", "L" REFERENCE ";"),
        .discovered = JNI(GetFieldID, class, "discovered", "L" REFERENCE ";"),
        .next_offset = offset_of_field(jni, class, "next"),
        .discovered_offset = offset_of_field(jni, class, "discovered"),
    };
    due_offset = offset_of_field(jni, looks_class, "due");
    getter = JNI(GetMethodID, class, "get", "()Ljava/lang/Object;");
    jmethodID plain = JNI(GetMethodID, class, "refersTo", "(Ljava/lang/Object;)Z");
    return !JNI(ExceptionCheck) && find_final_kind(jni) && redefine(class) &&
           make_plain(getter, plain);
}

int64_t reference_class_count_look(JNIEnv *jni)
{
    jlong number = JNI(GetStaticLongField, looks_class, seen_field) + 1;
    JNI(SetStaticLongField, looks_class, seen_field, number);
    return number;
}

void reference_class_set_due(JNIEnv *jni, int64_t look)
{
    JNI(SetStaticLongField, looks_class, due_field, look);
}

void reference_class_make_due(void)
{
    *(volatile int64_t *)(address_in_handle(looks_class) + due_offset) = 0;
}

bool reference_class_counts_all(void)
{
    return !*(uint16_t *)(*(char **)getter + intrinsic_offset);
}
