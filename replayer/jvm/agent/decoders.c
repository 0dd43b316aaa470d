// Tells `redact` what a JVM inflates, and tells it and `network` the keys of TLS.
#include "recorder/jvm/agent/tests/hooks.h"
#include "replayer/agent/amending.h"
#include "replayer/agent/network.h"
#include "replayer/jvm/agent/debugger.h"

// Inflater has a native method for each mix of arrays and direct buffers. Each takes the z_stream,
// the input as an array with an offset or as an address, its size, and then the output.
typedef jlong inflater(JNIEnv *, jobject, struct zlib_stream *, long, long, long, long, long, long);

struct inflating {
    struct zlib_stream *stream;
    unsigned long total_before;
    size_t offered;
};

static void note_input(struct inflating call, const void *input)
{
    size_t used = call.stream->total_in - call.total_before;
    amending_note_unpacked(call.stream,
                           CODEC_DEFLATE | (call.total_before ? 0 : UNPACKED_BEGINS) |
                               (used == call.offered ? UNPACKED_ALL_INPUT : 0),
                           input, used);
}

// The array is held only while it is copied out, as the JDK itself does.
static void note_array(JNIEnv *jni, struct inflating call, jbyteArray array, jint offset)
{
    jbyte *bytes = JNI(ExceptionCheck) ? NULL : JNI(GetPrimitiveArrayCritical, array, NULL);
    if (!bytes)
        return;
    note_input(call, bytes + offset);
    JNI(ReleasePrimitiveArrayCritical, array, bytes, JNI_ABORT);
}

#define INFLATER(name, size, note)                                                                 \
    static inflater *real_##name;                                                                  \
    static jlong name(JNIEnv *jni, jobject object, struct zlib_stream *stream, long a, long b,     \
                      long c, long d, long e, long f)                                              \
    {                                                                                              \
        struct inflating call = {stream, stream->total_in, (size_t)(jint)(size)};                  \
        jlong result = real_##name(jni, object, stream, a, b, c, d, e, f);                         \
        note;                                                                                      \
        return result;                                                                             \
    }

INFLATER(inflateBytesBytes, c, note_array(jni, call, (jbyteArray)a, (jint)b))
INFLATER(inflateBytesBuffer, c, note_array(jni, call, (jbyteArray)a, (jint)b))
INFLATER(inflateBufferBytes, b, note_input(call, (void *)a))
INFLATER(inflateBufferBuffer, b, note_input(call, (void *)a))

static jvmtiEventNativeMethodBind next_on_bind;

static void JNICALL on_bind(jvmtiEnv *environment, JNIEnv *jni, jthread thread, jmethodID method,
                            void *function, void **replacement)
{
#define ROW(name)                                                                                  \
    {                                                                                              \
#name, name, &real_##name                                                                  \
    }
    static const struct {
        const char *name;
        inflater *ours, **real;
    } rows[] = {ROW(inflateBytesBytes), ROW(inflateBytesBuffer), ROW(inflateBufferBytes),
                ROW(inflateBufferBuffer)};
    next_on_bind(environment, jni, thread, method, function, replacement);
    OWNED char *name = NULL;
    for (size_t i = 0;
         (name || !JVMTI(GetMethodName, method, &name, NULL, NULL)) && i < COUNT_OF(rows); i++) {
        if (!*rows[i].real && !strcmp(name, rows[i].name)) {
            *rows[i].real = function;
            *replacement = rows[i].ours;
        }
    }
}

// Gives the number of bytes copied, or 0 if this is not a byte array that fits.
static size_t copy_array(JNIEnv *jni, jbyteArray array, void *out, size_t room)
{
    size_t size = array && element_type(jni, array) == 'B' ? (size_t)JNI(GetArrayLength, array) : 0;
    if (!size || size > room)
        return 0;
    JNI(GetByteArrayRegion, array, 0, (jsize)size, out);
    return size;
}

static void note_cipher(JNIEnv *jni, const struct hook_call *call)
{
    struct tls_key found;
    size_t key_size =
        copy_array(jni, OBJECT_FIELD(call->arguments[2], "key"), found.key, sizeof found.key);
    size_t iv_size =
        copy_array(jni, OBJECT_FIELD(call->arguments[3], "iv"), found.iv, sizeof found.iv);
    if (key_size && iv_size)
        amending_note_key(found.key, key_size, found.iv, iv_size);
}

#define CIPHER_HOOK(name)                                                                          \
    {                                                                                              \
        .class = "Lsun/security/ssl/SSLCipher;", .method = (name),                                 \
        .parameters = "(Lsun/security/ssl/Authenticator;Lsun/security/ssl/ProtocolVersion;"        \
                      "Ljavax/crypto/SecretKey;Ljavax/crypto/spec/IvParameterSpec;",               \
        .handle = note_cipher                                                                      \
    }

static const struct hook reading_hooks[] = {CIPHER_HOOK("createReadCipher"), {0}};
static const struct hook writing_hooks[] = {CIPHER_HOOK("createWriteCipher"), {0}};

void decoders_load(jvmtiEventCallbacks *callbacks)
{
    if (!is_amending())
        return;
    next_on_bind = callbacks->NativeMethodBind;
    callbacks->NativeMethodBind = on_bind;
}

void decoders_initialize(JNIEnv *jni)
{
    if (!is_amending() && !is_listing_exchanges())
        return;
    hooks_add(reading_hooks);
    if (is_listing_exchanges())
        hooks_add(writing_hooks);
    hooks_make_marks(jni);
}
