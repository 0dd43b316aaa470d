// Breakpoints stand on the methods through which the JDK takes data to write. A library's own
// streams end in one of those.
#include "replayer/jvm/agent/sends.h"

#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/waypoints.h"

#include <classfile_constants.h>
#include <sys/param.h>

enum { LONGEST_DATA = 64 << 20 };

// These keep what they are given, and so does a receiver that gathers what it reads.
static const char keepers[] = " java.io.ByteArrayOutputStream java.io.CharArrayWriter "
                              "java.io.StringWriter ";

// These take data, although they are no streams.
static const char takers[] = " java.nio.file.Files java.io.RandomAccessFile "
                             "java.net.http.HttpRequest$BodyPublishers "
                             "jdk.internal.net.http.websocket.WebSocketImpl ";

static const char methods[] = " write writeString writeBytes writeUTF print println append "
                              "ofString ofByteArray sendText ";

// A class is known by name, since asking for one might load it.
static const char streams[] = " java.io.OutputStream java.io.Writer java.nio.channels.FileChannel "
                              "java.nio.channels.SocketChannel java.nio.channels.Pipe$SinkChannel "
                              "java.nio.channels.AsynchronousSocketChannel ";

static jclass system_class;
static jfieldID standard_streams[2];

static bool is_listed(const char *list, const char *name)
{
    char *word = format(" %s ", name);
    bool is_found = strstr(list, word);
    free(word);
    return is_found;
}

static bool class_is_listed(const char *list, jclass class)
{
    char *name = class_name(class);
    bool is_found = is_listed(list, name);
    free(name);
    return is_found;
}

static bool is_stream(JNIEnv *jni, jclass class)
{
    if (class_is_listed(streams, class))
        return true;
    jclass parent = JNI(GetSuperclass, class);
    bool is_found = parent && is_stream(jni, parent);
    JNI(DeleteLocalRef, parent);
    return is_found;
}

void jvm_sends_watch_class(JNIEnv *jni, jclass class)
{
    jobject loader = NULL;
    if (!sends_are_sought() || JVMTI(GetClassLoader, class, &loader))
        return;
    char *name = class_name(class);
    bool is_jdks = !loader || !strncmp(name, "java.", strlen("java.")) ||
                   !strncmp(name, "jdk.", strlen("jdk.")) || !strncmp(name, "sun.", strlen("sun."));
    bool takes_data =
        is_jdks && !is_listed(keepers, name) && (is_listed(takers, name) || is_stream(jni, class));
    free(name);
    JNI(DeleteLocalRef, loader);
    jint count = 0;
    OWNED jmethodID *all = NULL;
    if (takes_data)
        JVMTI(GetClassMethods, class, &count, &all);
    for (int i = 0; i < count; i++) {
        const struct method_info *info = method_info_of(all[i]);
        bool takes_one_byte = !strcmp(info->name, "write") && info->signature[1] == 'I';
        if (is_listed(methods, info->name) && !takes_one_byte)
            hooks_set_breakpoint(all[i], 0);
    }
}

static JNIEnv *starting_jni;

static void watch_loaded_class(jclass class)
{
    jvm_sends_watch_class(starting_jni, class);
}

void jvm_sends_start(JNIEnv *jni, const void *data, size_t size)
{
    static struct sought kept;
    memcpy(&kept, data, sizeof kept);
    waypoints_take_files((const char *)data + sizeof kept, size - sizeof kept);
    sends_start(&kept, NULL);
    system_class = JNI(NewGlobalRef, JNI(FindClass, "java/lang/System"));
    standard_streams[0] = JNI(GetStaticFieldID, system_class, "out", "Ljava/io/PrintStream;");
    standard_streams[1] = JNI(GetStaticFieldID, system_class, "err", "Ljava/io/PrintStream;");
    enable_event(JVMTI_EVENT_BREAKPOINT);
    starting_jni = jni;
    for_each_class(jni, watch_loaded_class);
}

// The data

// A part of an array or a string. It is cut to fit.
struct slice {
    jint start, length;
};

static int rank_of_array(JNIEnv *jni, jarray array, struct slice slice)
{
    char type = element_type(jni, array);
    jint size = JNI(GetArrayLength, array);
    if ((type != 'B' && type != 'C') || slice.start < 0 || slice.start > size || slice.length <= 0)
        return NOT_SOUGHT;
    jint length = MIN(MIN(slice.length, size - slice.start), LONGEST_DATA);
    void *data = malloc((size_t)length * sizeof(jchar) + 1);
    if (!data)
        abort();
    if (type == 'B')
        JNI(GetByteArrayRegion, array, slice.start, length, data);
    else
        JNI(GetCharArrayRegion, array, slice.start, length, data);
    // What is not ASCII shows later, once it has been encoded.
    for (jint i = 0; type == 'C' && i < length; i++)
        ((uint8_t *)data)[i] = (uint8_t)MIN(((jchar *)data)[i], UINT8_MAX);
    int rank = sends_rank_of(data, (size_t)length);
    free(data);
    return rank;
}

static int rank_of_buffer(JNIEnv *jni, jobject buffer)
{
    jint position = INT_FIELD(buffer, "position"), length = INT_FIELD(buffer, "limit") - position;
    jarray array = FIELD_OF_TYPE(buffer, "hb", 'L').l;
    if (array)
        return rank_of_array(
            jni, array,
            (struct slice){.start = INT_FIELD(buffer, "offset") + position, .length = length});
    const char *address = (const char *)FIELD_OF_TYPE(buffer, "address", 'J').j;
    return address && length > 0 ? sends_rank_of(address + position, (size_t)length) : NOT_SOUGHT;
}

static int rank_of_text(char *text)
{
    int rank = sends_rank_of(text, strlen(text));
    free(text);
    return rank;
}

static bool is_type(const char *type, const char *wanted)
{
    return !strncmp(type, wanted, strlen(wanted));
}

// An offset and a length may follow an array.
static int rank_of_argument(JNIEnv *jni, jthread thread, const char *type, int slot)
{
    jvalue value, start = {.i = 0}, length = {.i = INT32_MAX};
    if (!read_local(thread, 0, slot, *type, &value) || (is_reference(*type) && !value.l))
        return NOT_SOUGHT;
    if (!is_reference(*type))
        return rank_of_text(preview(jni, *type, value));
    if (is_string(jni, value.l))
        return rank_of_text(string_text(jni, value.l, LONGEST_DATA));
    if (is_type(type, "Ljava/nio/ByteBuffer;"))
        return rank_of_buffer(jni, value.l);
    if (*type != '[')
        return NOT_SOUGHT;
    if (is_type(next_type(type), "II")) {
        read_local(thread, 0, slot + 1, 'I', &start);
        read_local(thread, 0, slot + 2, 'I', &length);
    }
    return rank_of_array(jni, value.l, (struct slice){.start = start.i, .length = length.i});
}

// The data is the first argument, or follows the path of a file.
static int rank_of_call(JNIEnv *jni, jthread thread, jmethodID method)
{
    jint flags = 0;
    JVMTI(GetMethodModifiers, method, &flags);
    const char *type = method_info_of(method)->signature + 1;
    int slot = !(flags & JVM_ACC_STATIC);
    if (is_type(type, "Ljava/nio/file/Path;"))
        return rank_of_argument(jni, thread, next_type(type), slot + 1);
    return *type == ')' ? NOT_SOUGHT : rank_of_argument(jni, thread, type, slot);
}

// The stack

static bool is_standard_stream(JNIEnv *jni, jthread thread, int depth, jmethodID method)
{
    jobject receiver = NULL;
    if (strcmp(method_info_of(method)->class, "java.io.PrintStream") != 0 ||
        JVMTI(GetLocalInstance, thread, depth, &receiver))
        return false;
    for (size_t i = 0; i < COUNT_OF(standard_streams); i++)
        if (JNI(IsSameObject, receiver,
                JNI(GetStaticObjectField, system_class, standard_streams[i])))
            return true;
    return false;
}

void jvm_sends_note_breakpoint(JNIEnv *jni, jthread thread, jmethodID method,
                               struct jvm_point point)
{
    static jvmtiFrameInfo frames[MOST_FRAMES];
    int rank = rank_of_call(jni, thread, method), hidden;
    int count = rank == NOT_SOUGHT ? 0 : frames_of(thread, frames, &hidden);
    enum send_medium medium = SEND_TO_STREAM;
    int depth = 0;
    for (; depth < count && !waypoints_is_users_method(frames[depth].method); depth++)
        if (is_standard_stream(jni, thread, hidden + depth, frames[depth].method))
            medium = SEND_TO_CONSOLE;
    if (depth == count || !sends_take_call(depth == 1))
        return;
    struct jvm_send send = {
        .point = point,
        .caller = {.key = key_at(KEY_BYTECODE, frames[depth].method, frames[depth].location),
                   .tid = tid_of(thread),
                   .depth = internals_count_frames(thread, INT32_MAX) - hidden - depth},
        .rank = rank,
        .medium = medium};
    respond(JVM_RESPONSE_SEND, &send, sizeof send);
}
