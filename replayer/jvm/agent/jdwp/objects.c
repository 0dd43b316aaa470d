// Answers the JDWP commands about objects, strings, arrays, class loaders and modules.
#include "replayer/jvm/agent/jdwp/jdwp.h"

#include <classfile_constants.h>

enum {
    TYPE = COMMAND(9, 1),
    VALUES,
    MONITOR = COMMAND(9, 5),
    KEEP = COMMAND(9, 7),
    LET_GO,
    IS_COLLECTED
};
enum {
    STRING_VALUE = COMMAND(10, 1),
    LENGTH = COMMAND(13, 1),
    ELEMENTS,
    REFLECTED = COMMAND(17, 1)
};
enum { VISIBLE_CLASSES = COMMAND(14, 1), MODULE_NAME = COMMAND(18, 1), MODULES_LOADER };

int put_field_values(struct exchange *exchange, jobject object)
{
    JNIEnv *jni = exchange->jni;
    int32_t count = wire_int(&exchange->in);
    put_int(exchange->out, count);
    for (; count > 0; count--) {
        jclass class;
        char type;
        jint flags = 0;
        jfieldID field = take_field(exchange, &class, &type);
        if (!field || JVMTI(GetFieldModifiers, class, field, &flags))
            return JDWP_INVALID_FIELD;
        bool is_static = flags & JVM_ACC_STATIC;
        if (!is_static && !(object && JNI(IsInstanceOf, object, class)))
            return JDWP_INVALID_FIELD;
        put_value(exchange, type, read_field(jni, class, is_static ? NULL : object, field, type),
                  true);
    }
    return JDWP_NONE;
}

static int put_elements(struct exchange *exchange, jarray array, char type)
{
    JNIEnv *jni = exchange->jni;
    int32_t first = wire_int(&exchange->in), count = wire_int(&exchange->in);
    jsize length = JNI(GetArrayLength, array);
    if (first < 0 || first > length)
        return JDWP_INVALID_INDEX;
    if (count == -1) // JDI asks for the rest in this way
        count = length - first;
    if (count < 0 || count > length - first)
        return JDWP_INVALID_LENGTH;
    fputc(type, exchange->out);
    put_int(exchange->out, count);
    for (int32_t at = first; at < first + count; at++)
        put_value(exchange, type, read_element(jni, array, at, type), is_reference(type));
    return JDWP_NONE;
}

static int put_monitor(struct exchange *exchange, jobject object)
{
    jvmtiMonitorUsage usage = {0};
    int error = (int)JVMTI(GetObjectMonitorUsage, object, &usage);
    put_thread(exchange, usage.owner);
    put_int(exchange->out, usage.entry_count);
    put_int(exchange->out, usage.waiter_count);
    for (int i = 0; i < usage.waiter_count; i++)
        put_thread(exchange, usage.waiters[i]);
    return error;
}

static int list_visible_classes(struct exchange *exchange, jobject loader)
{
    jint count = 0;
    OWNED jclass *classes = NULL;
    int error = (int)JVMTI(GetClassLoaderClasses, loader, &count, &classes);
    put_int(exchange->out, count);
    for (int i = 0; i < count; i++)
        put_type(exchange, classes[i]);
    return error;
}

static int answer_about_module(struct exchange *exchange, jobject module)
{
    JNIEnv *jni = exchange->jni;
    bool wants_name = exchange->command == MODULE_NAME;
    char type;
    jfieldID field = own_field(JNI(GetObjectClass, module), wants_name ? "name" : "loader", &type);
    jobject value = JNI(GetObjectField, module, field);
    if (wants_name)
        put_text(exchange->out, value ? JNI(GetStringUTFChars, value, NULL) : "");
    else
        put_object(exchange, value);
    return JDWP_NONE;
}

int jdwp_answer_object(struct exchange *exchange)
{
    JNIEnv *jni = exchange->jni;
    jobject object = take_object(exchange);
    OWNED char *signature = NULL;
    if (!object || JVMTI(GetClassSignature, JNI(GetObjectClass, object), &signature, NULL))
        return JDWP_INVALID_OBJECT;
    int command = exchange->command;
    if ((command == STRING_VALUE && strcmp(signature, "Ljava/lang/String;") != 0) ||
        (command == REFLECTED && strcmp(signature, "Ljava/lang/Class;") != 0) ||
        (command >= MODULE_NAME && strcmp(signature, "Ljava/lang/Module;") != 0) ||
        ((command == LENGTH || command == ELEMENTS) && *signature != '['))
        return JDWP_INVALID_OBJECT;
    switch (command) {
    case TYPE:
    case REFLECTED:
        put_type(exchange, command == TYPE ? JNI(GetObjectClass, object) : object);
        return JDWP_NONE;
    case VALUES:
        return put_field_values(exchange, object);
    case MONITOR:
        return put_monitor(exchange, object);
    case IS_COLLECTED:
        fputc(false, exchange->out);
        return JDWP_NONE;
    case KEEP: // nothing that has an id is collected during a pause
    case LET_GO:
        return JDWP_NONE;
    case VISIBLE_CLASSES:
        return list_visible_classes(exchange, object);
    case MODULE_NAME:
    case MODULES_LOADER:
        return answer_about_module(exchange, object);
    case STRING_VALUE:
        put_text(exchange->out, JNI(GetStringUTFChars, object, NULL));
        return JDWP_NONE;
    case LENGTH:
        put_int(exchange->out, JNI(GetArrayLength, object));
        return JDWP_NONE;
    case ELEMENTS:
        return put_elements(exchange, object, signature[1]);
    default:
        return JDWP_NOT_IMPLEMENTED;
    }
}
