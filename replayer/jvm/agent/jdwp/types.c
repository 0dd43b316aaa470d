// Answers JDWP's ReferenceType, ClassType and Method commands.
#include "replayer/jvm/agent/first_versions.h"
#include "replayer/jvm/agent/jdwp/jdwp.h"

#include <classfile_constants.h>

enum { SIGNATURE = COMMAND(2, 1), LOADER, MODIFIERS, FIELDS, METHODS, VALUES, SOURCE_FILE, NESTED };
enum { STATUS = NESTED + 1, INTERFACES, CLASS_OBJECT, DEBUG_EXTENSION, GENERIC_SIGNATURE };
enum { GENERIC_FIELDS = GENERIC_SIGNATURE + 1, GENERIC_METHODS, FILE_VERSION = COMMAND(2, 17) };
enum { MODULE = COMMAND(2, 19), SUPERCLASS = COMMAND(3, 1) };
enum { LINES = COMMAND(6, 1), VARIABLES, BYTECODES, IS_OBSOLETE, GENERIC_VARIABLES };

static int list_members(struct exchange *exchange, jclass class, bool methods, bool with_generic)
{
    const int64_t synthetic = 0xf0000000; // JDWP has bits of its own for that
    jint count = 0, flags = 0;
    OWNED void **members = NULL;
    int error = (int)(methods ? JVMTI(GetClassMethods, class, &count, (jmethodID **)&members)
                              : JVMTI(GetClassFields, class, &count, (jfieldID **)&members));
    put_int(exchange->out, count);
    for (int i = 0; i < count; i++) {
        OWNED char *name = NULL, *signature = NULL, *generic = NULL;
        if (methods) {
            JVMTI(GetMethodName, members[i], &name, &signature, &generic);
            JVMTI(GetMethodModifiers, members[i], &flags);
        } else {
            JVMTI(GetFieldName, class, members[i], &name, &signature, &generic);
            JVMTI(GetFieldModifiers, class, members[i], &flags);
        }
        put_id(exchange->out, methods ? jdwp_method_id(class_id(class), method_id(members[i]))
                                      : field_id(class, members[i]));
        put_text(exchange->out, name);
        put_text(exchange->out, signature);
        if (with_generic)
            put_text(exchange->out, generic);
        put_int(exchange->out, flags & JVM_ACC_SYNTHETIC ? flags | synthetic : flags);
    }
    return error;
}

static int list_interfaces(FILE *out, jclass class)
{
    jint count = 0;
    OWNED jclass *interfaces = NULL;
    int error = (int)JVMTI(GetImplementedInterfaces, class, &count, &interfaces);
    put_int(out, count);
    for (int i = 0; i < count; i++)
        put_id(out, class_id(interfaces[i]));
    return error;
}

static bool is_nested_in(jclass class, const char *outer)
{
    OWNED char *signature = NULL;
    size_t size = strlen(outer) - 1;
    return !JVMTI(GetClassSignature, class, &signature, NULL) && !strncmp(signature, outer, size) &&
           signature[size] == '$' && !strchr(signature + size + 1, '$');
}

static int list_nested(struct exchange *exchange, jclass class)
{
    OWNED char *outer = NULL;
    jclass *classes;
    int count = loaded_classes(exchange->jni, &classes), nested = 0;
    JVMTI(GetClassSignature, class, &outer, NULL);
    for (int i = 0; i < count; i++)
        nested += is_nested_in(classes[i], outer);
    put_int(exchange->out, nested);
    for (int i = 0; i < count; i++)
        if (is_nested_in(classes[i], outer))
            put_type(exchange, classes[i]);
    return JDWP_NONE;
}

int jdwp_answer_type(struct exchange *exchange)
{
    JNIEnv *jni = exchange->jni;
    FILE *out = exchange->out;
    jclass class = take_class(exchange);
    int command = exchange->command, error = JDWP_NONE;
    jint number = 0, minor = 0;
    jobject loader = NULL;
    OWNED char *text = NULL, *generic = NULL;
    if (!class)
        return JDWP_INVALID_CLASS;
    switch (command) {
    case SIGNATURE:
    case GENERIC_SIGNATURE:
        JVMTI(GetClassSignature, class, &text, &generic);
        put_text(out, text);
        if (command == GENERIC_SIGNATURE)
            put_text(out, generic);
        return JDWP_NONE;
    case LOADER:
        JVMTI(GetClassLoader, class, &loader);
        put_object(exchange, loader);
        return JDWP_NONE;
    case MODIFIERS:
    case STATUS:
        error = (int)(command == STATUS ? JVMTI(GetClassStatus, class, &number)
                                        : JVMTI(GetClassModifiers, class, &number));
        put_int(out, number);
        return error;
    case FIELDS:
    case METHODS:
    case GENERIC_FIELDS:
    case GENERIC_METHODS:
        return list_members(exchange, class, command == METHODS || command == GENERIC_METHODS,
                            command > METHODS);
    case VALUES:
        return put_field_values(exchange, NULL);
    case SOURCE_FILE:
        error = (int)JVMTI(GetSourceFileName, class, &text);
        put_text(out, text);
        return error;
    case INTERFACES:
        return list_interfaces(out, class);
    case CLASS_OBJECT:
        put_object(exchange, class);
        return JDWP_NONE;
    case DEBUG_EXTENSION:
        error = (int)JVMTI(GetSourceDebugExtension, class, &text);
        put_text(out, text);
        return error;
    case NESTED:
        return list_nested(exchange, class);
    case FILE_VERSION:
        error = (int)JVMTI(GetClassVersionNumbers, class, &minor, &number);
        put_int(out, number);
        put_int(out, minor);
        return error;
    case MODULE:
        put_object(exchange, JNI(GetModule, class));
        return JDWP_NONE;
    case SUPERCLASS:
        put_id(out, class_id(JNI(GetSuperclass, class)));
        return JDWP_NONE;
    default:
        return JDWP_NOT_IMPLEMENTED;
    }
}

static int put_lines(FILE *out, jmethodID method)
{
    jlocation first = -1, last = -1;
    JVMTI(GetMethodLocation, method, &first, &last);
    const struct first_version *version = first_version_of(method);
    const jvmtiLineNumberEntry *lines = version ? version->lines : method_info_of(method)->lines;
    jint count = version ? version->line_count : method_info_of(method)->line_count;
    if (version)
        last = version->size - 1;
    put_id(out, (uint64_t)first);
    put_id(out, (uint64_t)last);
    put_int(out, count);
    for (int i = 0; i < count; i++) {
        put_id(out, (uint64_t)lines[i].start_location);
        put_int(out, lines[i].line_number);
    }
    return JDWP_NONE;
}

static int put_variables(FILE *out, jmethodID method, bool with_generic)
{
    jint count = 0, argument_slots = 0;
    OWNED jvmtiLocalVariableEntry *locals = NULL;
    int error = (int)JVMTI(GetLocalVariableTable, method, &count, &locals);
    JVMTI(GetArgumentsSize, method, &argument_slots);
    const struct first_version *version = first_version_of(method);
    if (version)
        count = version->variable_count;
    put_int(out, argument_slots);
    put_int(out, count);
    for (const jvmtiLocalVariableEntry *local = version ? version->variables : locals; count--;
         local++) {
        put_id(out, (uint64_t)local->start_location);
        put_text(out, local->name);
        put_text(out, local->signature);
        if (with_generic)
            put_text(out, local->generic_signature);
        put_int(out, local->length);
        put_int(out, local->slot);
    }
    return error ? JDWP_ABSENT_INFORMATION : JDWP_NONE;
}

int jdwp_answer_method(struct exchange *exchange)
{
    jmethodID method = take_method(exchange, take_class(exchange));
    jint size = 0;
    OWNED unsigned char *code = NULL;
    if (!method)
        return JDWP_INVALID_METHOD;
    switch (exchange->command) {
    case LINES:
        return put_lines(exchange->out, method);
    case VARIABLES:
    case GENERIC_VARIABLES:
        return put_variables(exchange->out, method, exchange->command == GENERIC_VARIABLES);
    case BYTECODES:
        JVMTI(GetBytecodes, method, &size, &code);
        put_int(exchange->out, size);
        if (size)
            fwrite(code, 1, (size_t)size, exchange->out);
        return JDWP_NONE;
    case IS_OBSOLETE:
        fputc(false, exchange->out);
        return JDWP_NONE;
    default:
        return JDWP_NOT_IMPLEMENTED;
    }
}
