// The native half of Natives.java.
#include <dlfcn.h>
#include <jni.h>
#include <mutex>
#include <random>
#include <string.h>
#include <string>
#include <sys/syscall.h>
#include <thread>
#include <time.h>
#include <unistd.h>

extern "C" int needed();

static JavaVM *vm;
static jclass natives;
static const unsigned drawn_at_load = std::random_device()();

static long raw_process_id()
{
    long id;
    __asm__ volatile("syscall" : "=a"(id) : "0"(SYS_getpid) : "rcx", "r11", "memory");
    return id;
}

// libc's getline() resizes and frees what the library has allocated.
static size_t line_length()
{
    size_t room = 1;
    char *line = (char *)malloc(room), text[] = "a longer line than there is room for at first\n";
    FILE *file = fmemopen(text, sizeof text - 1, "r");
    size_t length = getline(&line, &room, file);
    fclose(file);
    free(line);
    return length;
}

// Allocates, resizes and frees at random. Gives whether every block kept its alignment and bytes.
static bool churn()
{
    struct {
        char *bytes;
        size_t size;
    } blocks[64] = {};
    std::minstd_rand draw(1);
    bool is_intact = true;
    for (int i = 0; i < 4000; i++) {
        size_t slot = draw() % 64, size = 1 + draw() % (2 << draw() % 17), kind = draw() % 3;
        auto &block = blocks[slot];
        size_t kept = block.size < size ? block.size : size, alignment = 16 << draw() % 9;
        if (kind)
            free(block.bytes);
        block.bytes = (char *)(kind == 0   ? realloc(block.bytes, size)
                               : kind == 1 ? calloc(size, 1)
                                           : aligned_alloc(alignment, size));
        std::string expected(kind == 0 ? kept : kind == 1 ? size : 0, kind == 0 ? 'A' + slot : 0);
        is_intact &= !memcmp(block.bytes, expected.data(), expected.size()) &&
                     (size_t)block.bytes % (kind == 2 ? alignment : 16) == 0;
        memset(block.bytes, 'A' + slot, block.size = size);
    }
    return is_intact;
}

static jstring describe(JNIEnv *jni, jclass)
{
    auto plugin = (int (*)())dlsym(dlopen("libplugin.so", RTLD_NOW), "plugin");
    auto read_time = (time_t(*)(time_t *))dlsym(dlopen("libc.so.6", RTLD_NOW), "time");
    timespec now;
    timespec_get(&now, TIME_UTC);
    time_t epoch = 0;
    char text[200];
    snprintf(text, sizeof text, "intact %d needed %d plugin %d line %zu hour %d; %u %ld %ld %ld %p",
             churn(), needed(), plugin(), line_length(), localtime(&epoch)->tm_hour, drawn_at_load,
             raw_process_id(), now.tv_nsec, read_time(nullptr), &drawn_at_load);
    return jni->NewStringUTF(text);
}

static void call_back()
{
    static std::mutex turn;
    JNIEnv *jni;
    vm->AttachCurrentThread((void **)&jni, nullptr);
    for (int i = 0; i < 2; i++) {
        std::lock_guard<std::mutex> held(turn);
        jni->CallStaticVoidMethod(natives, jni->GetStaticMethodID(natives, "hear", "(IIIIIJ)V"), 1,
                                  2, 3, 4, 5, (jlong)std::random_device()());
    }
    vm->DetachCurrentThread();
}

extern "C" {

jint JNI_OnLoad(JavaVM *given, void *)
{
    JNIEnv *jni;
    vm = given;
    vm->GetEnv((void **)&jni, JNI_VERSION_9);
    natives = (jclass)jni->NewGlobalRef(jni->FindClass("Natives"));
    JNINativeMethod method = {(char *)"describe", (char *)"()Ljava/lang/String;", (void *)describe};
    jni->RegisterNatives(natives, &method, 1);
    return JNI_VERSION_9;
}

jdouble Java_Natives_add(JNIEnv *jni, jclass, jint a, jdouble b, jlong c, jint d, jint e, jint f,
                         jint g, jstring h, jint i)
{
    return a + b + c + d + e + f + g + jni->GetStringLength(h) + i;
}

void Java_Natives_callFromThreads(JNIEnv *, jclass, jint count)
{
    std::vector<std::thread> threads;
    while (count--)
        threads.emplace_back(call_back);
    for (auto &thread : threads)
        thread.join();
}

// The other thread comes to the stream's lock while this one sleeps with it. The last line is
// written only at exit.
void Java_Natives_print(JNIEnv *jni, jclass, jstring who)
{
    flockfile(stdout);
    fflush(stdout);
    usleep(20000);
    printf("printed %s\n", jni->GetStringUTFChars(who, nullptr));
    funlockfile(stdout);
}

void Java_Natives_fillSlowly(JNIEnv *jni, jclass, jbyteArray array)
{
    jbyte *bytes = (jbyte *)jni->GetPrimitiveArrayCritical(array, nullptr);
    for (int i = 0; i < 8; i++) {
        usleep(5000);
        bytes[i] = i;
    }
    jni->ReleasePrimitiveArrayCritical(array, bytes, 0);
}

jobject Java_Natives_allocate(JNIEnv *jni, jclass, jint size)
{
    return jni->NewDirectByteBuffer(realloc(malloc(size / 8 * 7), size), size);
}

void Java_Natives_crash()
{
    *(volatile int *)8 = 1;
}
}
