// Redefines java.lang.ref.Reference so that it tells of each new reference, and counts each look.
#include "recorder/jvm/agent/internals.h"
#include "recorder/jvm/agent/objects.h"
#include "recorder/jvm/agent/reference_code.h"
#include "recorder/jvm/agent/references.h"

struct reference_class reference_class;

static jclass looks_class;
static jfieldID seen_field, due_field;
static jmethodID getter;
static size_t due_offset, intrinsic_offset;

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
    bool fits =
        class_view_open(&view, old, old_size) &&
        reference_code_write_changed(out, &view, (struct byte_span){.at = old, .size = old_size});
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
    reference_code_write_looks(out);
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
