// Defines the two classes that only a JDWP client sees.
#include "recorder/jvm/agent/class_file.h"
#include "replayer/jvm/agent/jdwp/jdwp.h"

#include <classfile_constants.h>

// Each method is static, native and gives a boolean.
static jclass define(JNIEnv *jni, const char *name, const char *super, const char *const *methods,
                     unsigned count)
{
    enum { NAME = 1, SUPER_NAME, SIGNATURE, CLASS, SUPER, FIRST_METHOD, JAVA_5 = 49 };
    static const uint8_t links[] = {JVM_CONSTANT_Class, 0, NAME, JVM_CONSTANT_Class, 0, SUPER_NAME};
    struct wire_writer file;
    wire_writer_open(&file);
    FILE *out = file.file;
    class_file_put_u4(out, 0xcafebabe);
    class_file_put_u4(out, JAVA_5);
    class_file_put_u2(out, FIRST_METHOD + count);
    class_file_put_utf8(out, name);
    class_file_put_utf8(out, super);
    class_file_put_utf8(out, "()Z");
    fwrite(links, 1, sizeof links, out);
    for (unsigned i = 0; i < count; i++)
        class_file_put_utf8(out, methods[i]);
    class_file_put_u4(out, JVM_ACC_PUBLIC << 16 | CLASS);
    class_file_put_u4(out, SUPER << 16); // and no interfaces
    class_file_put_u4(out, count);       // after no fields
    for (unsigned i = 0; i < count; i++) {
        class_file_put_u4(out, (JVM_ACC_PUBLIC | JVM_ACC_STATIC | JVM_ACC_NATIVE) << 16 |
                                   (FIRST_METHOD + i));
        class_file_put_u4(out, SIGNATURE << 16);
    }
    class_file_put_u2(out, 0);
    struct wire bytes = wire_written(&file);
    jclass class = JNI(DefineClass, name, NULL, (const jbyte *)bytes.at, (jsize)wire_left(bytes));
    wire_writer_close(&file);
    return class;
}

// A client calls the methods of reprise.Time to go backwards. The server answers those calls, so
// the methods need no code.
void own_classes_define_time(JNIEnv *jni)
{
    static const char *const methods[] = {TIME_METHODS};
    jclass class = define(jni, "reprise/Time", "java/lang/Object", methods, COUNT_OF(methods));
    if (class)
        JNI(GetStaticMethodID, class, *methods, "()Z"); // which prepares it
}

jthrowable own_classes_new_pause(JNIEnv *jni, const char *message)
{
    static jclass class;
    if (!class)
        class = JNI(NewGlobalRef, define(jni, "reprise/Pause", "java/lang/Throwable", NULL, 0));
    jthrowable pause = class ? JNI(AllocObject, class) : NULL;
    if (!pause)
        return NULL;
    jfieldID field = JNI(GetFieldID, class, "detailMessage", "Ljava/lang/String;");
    JNI(SetObjectField, pause, field, JNI(NewStringUTF, message));
    return pause;
}
