// Answers JDWP's VirtualMachine commands, and dispatches all the others.
#include "recorder/syscalls/threads.h"
#include "replayer/jvm/agent/jdwp/jdwp.h"

#include <stdlib.h>

enum { VERSION = 1, BY_SIGNATURE, ALL_CLASSES, ALL_THREADS, TOP_GROUPS, ID_SIZES = 7 };
enum {
    NEW_STRING = CREATE_STRING & 0xff,
    CAPABILITIES,
    CLASS_PATHS,
    DISPOSE_OBJECTS,
    HOLD,
    RELEASE
};
enum { NEW_CAPABILITIES = 17, SET_STRATUM = 19, ALL_CLASSES_WITH_GENERIC, ALL_MODULES = 22 };

static void put_property(FILE *out, const char *name)
{
    OWNED char *value = NULL;
    JVMTI(GetSystemProperty, name, &value);
    put_text(out, value);
}

static int put_version(FILE *out)
{
    OWNED char *major = NULL;
    JVMTI(GetSystemProperty, "java.vm.specification.version", &major);
    put_text(out, "reprise");
    put_int(out, major ? strtol(major, NULL, 10) : OLDEST_JDK);
    put_int(out, 0);
    put_property(out, "java.vm.version");
    put_property(out, "java.vm.name");
    return JDWP_NONE;
}

// Gives the class's status as JDWP has it, or 0 if the class is not to be listed.
static int status_of(jclass class, uint64_t only)
{
    enum { READY = 7 };
    jint status = 0;
    if ((only && class_id(class) != only) || JVMTI(GetClassStatus, class, &status))
        return 0;
    return status & JVMTI_CLASS_STATUS_ARRAY      ? READY
           : status & JVMTI_CLASS_STATUS_PREPARED ? status
                                                  : 0;
}

static int list_classes(struct exchange *exchange, uint64_t only, bool with_generic)
{
    jclass *classes;
    int count = loaded_classes(exchange->jni, &classes), listed = 0;
    for (int i = 0; i < count; i++)
        listed += status_of(classes[i], only) != 0;
    put_int(exchange->out, listed);
    for (int i = 0; i < count; i++) {
        OWNED char *signature = NULL, *generic = NULL;
        int status = status_of(classes[i], only);
        if (!status)
            continue;
        JVMTI(GetClassSignature, classes[i], &signature, &generic);
        put_type(exchange, classes[i]);
        if (!only)
            put_text(exchange->out, signature);
        if (with_generic)
            put_text(exchange->out, generic);
        put_int(exchange->out, status);
    }
    return JDWP_NONE;
}

// Like the JDK's own agent, this leaves virtual threads out.
static int list_threads(struct exchange *exchange)
{
    int count = 0;
    for (int number = 1; number < program_threads; number++)
        count += thread_numbered(number) != NULL;
    put_int(exchange->out, count);
    for (int number = 1; number < program_threads; number++)
        if (thread_numbered(number))
            put_thread(exchange, platform_thread_numbered(exchange->jni, number));
    return JDWP_NONE;
}

static int put_capabilities(FILE *out, int count)
{
    enum { CHANGES, READS, BYTECODES, SYNTHETIC, OWNED_MONITORS, CONTENDED_MONITOR, MONITOR_INFO };
    enum {
        POPPING = 10,
        INSTANCE_FILTERS,
        DEBUG_EXTENSION,
        DEATH_REQUESTS,
        STRATA,
        MONITOR_FRAMES = 17,
        SOURCE_FILTERS
    };
    static const char able[32] = {
        [CHANGES] = 1,           [READS] = 1,           [BYTECODES] = 1,      [OWNED_MONITORS] = 1,
        [CONTENDED_MONITOR] = 1, [MONITOR_INFO] = 1,    [POPPING] = 1,        [DEBUG_EXTENSION] = 1,
        [DEATH_REQUESTS] = 1,    [STRATA] = 1,          [MONITOR_FRAMES] = 1, [SOURCE_FILTERS] = 1,
        [SYNTHETIC] = 1,         [INSTANCE_FILTERS] = 1};
    fwrite(able, 1, (size_t)count, out);
    return JDWP_NONE;
}

static int answer_with_text(struct exchange *exchange)
{
    JNIEnv *jni = exchange->jni;
    char *text = wire_text(&exchange->in);
    if ((exchange->command & 0xff) == BY_SIGNATURE)
        list_classes(exchange, id_of_text(text, 0), false);
    else
        put_object(exchange, JNI(NewStringUTF, text));
    free(text);
    return JDWP_NONE;
}

int jdwp_answer_vm(struct exchange *exchange)
{
    FILE *out = exchange->out;
    jint count = 0;
    OWNED jobject *objects = NULL;
    switch (exchange->command & 0xff) {
    case VERSION:
        return put_version(out);
    case BY_SIGNATURE:
    case NEW_STRING:
        return answer_with_text(exchange);
    case ALL_CLASSES:
        return list_classes(exchange, 0, false);
    case ALL_CLASSES_WITH_GENERIC:
        return list_classes(exchange, 0, true);
    case ALL_THREADS:
        return list_threads(exchange);
    case TOP_GROUPS:
    case ALL_MODULES:
        if ((exchange->command & 0xff) == TOP_GROUPS)
            JVMTI(GetTopThreadGroups, &count, &objects);
        else
            JVMTI(GetAllModules, &count, &objects);
        put_int(out, count);
        for (int i = 0; i < count; i++)
            put_object(exchange, objects[i]);
        return JDWP_NONE;
    case ID_SIZES:
        for (int kinds = 5; kinds--;)
            put_int(out, sizeof(uint64_t));
        return JDWP_NONE;
    case CAPABILITIES:
        return put_capabilities(out, 7);
    case NEW_CAPABILITIES:
        return put_capabilities(out, 32);
    case CLASS_PATHS:
        put_text(out, "");
        put_id(out, 0); // two empty lists
        return JDWP_NONE;
    case DISPOSE_OBJECTS:
    case HOLD:
    case RELEASE:
    case SET_STRATUM:
        return JDWP_NONE;
    default:
        return JDWP_NOT_IMPLEMENTED;
    }
}

static int dispatch(struct exchange *exchange)
{
    enum { VM = 1, TYPE, CLASS, METHOD = 6, OBJECT = 9, STRING, THREAD, GROUP, ARRAY, LOADER };
    enum { FRAME = 16, CLASS_OBJECT, MODULE, OWN = OWN_PRESENT_THREAD >> 8 };
    int command = exchange->command;
    int error = jdwp_runs_code((uint32_t)command) ? jdwp_answer_invocation(exchange)
                                                  : jdwp_answer_write(exchange);
    if (error >= 0)
        return error;
    switch (command >> 8) {
    case VM:
        return jdwp_answer_vm(exchange);
    case TYPE:
    case CLASS:
        return jdwp_answer_type(exchange);
    case METHOD:
        return jdwp_answer_method(exchange);
    case OBJECT:
    case STRING:
    case ARRAY:
    case LOADER:
    case CLASS_OBJECT:
    case MODULE:
        return jdwp_answer_object(exchange);
    case THREAD:
    case GROUP:
    case FRAME:
        return jdwp_answer_thread(exchange);
    case OWN:
        return jdwp_answer_own(exchange);
    default:
        return JDWP_NOT_IMPLEMENTED;
    }
}

// The reply to a command with a missing object has its id, so that reprise can go and fetch it.
void jdwp_answer(JNIEnv *jni, struct message request, const void *data)
{
    struct wire_writer reply;
    wire_writer_open(&reply);
    struct exchange exchange = {.jni = jni,
                                .command = (int)request.inspect.command,
                                .in = {.at = data, .end = (uint8_t *)data + request.size},
                                .out = reply.file};
    int error = request.type == JVM_REQUEST_DESCRIBE
                    ? jdwp_describe_event(&exchange, (enum jdwp_event)request.inspect.command)
                    : dispatch(&exchange);
    JNI(ExceptionClear);
    if (exchange.in.failed)
        error = JDWP_ILLEGAL_ARGUMENT;
    else if (exchange.missing)
        error = JDWP_INVALID_OBJECT;
    if (error) {
        rewind(reply.file);
        put_id(reply.file, exchange.missing);
    }
    struct wire bytes = wire_written(&reply);
    respond_with((struct message){.type = JVM_RESPONSE_REPLY, .error_code = (uint64_t)error},
                 bytes.at, wire_left(bytes));
    wire_writer_close(&reply);
}
