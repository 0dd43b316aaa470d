#include "recorder/jvm/agent/internals.h"

#include "recorder/syscalls/modules.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

// Values of HotSpot's JavaThreadState.
enum { IN_NATIVE = 4, LEAVING_NATIVE = 5 };

enum { HANDLE_MARK_WORDS = 32 }; // it takes 7

static struct patch_site sites[JVM_INTERNALS];
static bool are_known;
static jfieldID thread_address;

static struct {
    size_t thread_state, thread_jni, blob_name, compiled_method;
    size_t constant_part, name_index, signature_index, code_size;
    size_t symbol_length, symbol_text;
} offsets;

#define FIELD(type, object, offset) (*(type *)((char *)(object) + offsets.offset))

static THREAD_LOCAL struct stack_summary *summary; // while a stack is being walked
static bool (*real_is_ignored)(const struct hotspot_method *);

void *internals_address(enum jvm_internal function)
{
    return (void *)(hotspot_base() + sites[function].offset);
}

bool internals_await_class_at(const void *code)
{
    for (enum jvm_internal each = JVM_AWAIT_LOADED_CLASS; each <= JVM_AWAIT_REDEFINITION; each++)
        if ((uintptr_t)code - (uintptr_t)internals_address(each) < sites[each].size)
            return true;
    return false;
}

void internals_transfer(const struct jvm_map *map)
{
    if (!replaying)
        memcpy(sites, map->internals, sizeof sites);
    size_t count = tape_has_rules(RULES_WITH_VERIFICATION) ? JVM_INTERNALS : JVM_NEEDED_INTERNALS;
    if (tape_has_rules(RULES_WITH_JVM_INTERNALS))
        tape_bytes(sites, count * sizeof *sites);
}

// HotSpot exports a table of its structures for debuggers.
bool internals_find_field(const char *type, const char *field, size_t *offset)
{
    struct row {
        const char *type, *field, *field_type;
        int32_t is_static;
        uint64_t offset;
        void *address;
    } *const *table = hotspot_function("gHotSpotVMStructs");
    const uint64_t *stride = hotspot_function("gHotSpotVMStructEntryArrayStride");
    if (!table || !stride || *stride != sizeof(struct row))
        return false;
    for (const struct row *row = *table; row->type; row++) {
        if (!strcmp(row->type, type) && !strcmp(row->field, field)) {
            *offset = row->is_static ? (size_t)row->address : row->offset;
            return true;
        }
    }
    return false;
}

size_t internals_size_of_type(const char *name)
{
    const struct row {
        const char *name, *superclass;
        int32_t is_reference, is_integer, is_unsigned;
        uint64_t size;
    } *const *table = hotspot_function("gHotSpotVMTypes");
    const uint64_t *stride = hotspot_function("gHotSpotVMTypeEntryArrayStride");
    if (!table || !stride || *stride != sizeof(struct row))
        return 0;
    for (const struct row *row = *table; row->name; row++)
        if (!strcmp(row->name, name))
            return row->size;
    return 0;
}

static bool find_fields(void)
{
    return internals_find_field("JavaThread", "_thread_state", &offsets.thread_state) &&
           internals_find_field("CodeBlob", "_name", &offsets.blob_name) &&
           (internals_find_field("CompiledMethod", "_method", &offsets.compiled_method) ||
            internals_find_field("nmethod", "_method", &offsets.compiled_method)) &&
           internals_find_field("Symbol", "_length", &offsets.symbol_length) &&
           internals_find_field("Symbol", "_body", &offsets.symbol_text) &&
           internals_find_field("Method", "_constMethod", &offsets.constant_part) &&
           internals_find_field("ConstMethod", "_name_index", &offsets.name_index) &&
           internals_find_field("ConstMethod", "_signature_index", &offsets.signature_index) &&
           internals_find_field("ConstMethod", "_code_size", &offsets.code_size);
}

bool internals_symbol_is(const struct hotspot_symbol *symbol, const char *text)
{
    size_t length = FIELD(uint16_t, symbol, symbol_length);
    return length == strlen(text) && !memcmp(&FIELD(char, symbol, symbol_text), text, length);
}

uint64_t internals_method_hash(const struct hotspot_method *method)
{
    const void *part = FIELD(const void *, method, constant_part);
    return (uint64_t)FIELD(uint16_t, part, name_index) << 32 |
           (uint64_t)FIELD(uint16_t, part, signature_index) << 16 |
           FIELD(uint16_t, part, code_size);
}

// HotSpot calls this for each frame as it looks for a caller, so hooking it gives a walk of the
// stack.
static bool is_ignored(const struct hotspot_method *method)
{
    if (!summary)
        return real_is_ignored(method);
    uint64_t hash = internals_method_hash(method);
    summary->all = hash_with(summary->all, hash);
    if (summary->depth++)
        summary->callers = hash_with(summary->callers, hash);
    else
        summary->top = hash;
    return false;
}

static struct stack_summary walk_stack(struct hotspot_thread *thread, int deepest)
{
    void *(*find_caller)(struct hotspot_thread *, int depth) = internals_address(JVM_FIND_CALLER);
    struct stack_summary result = {0};
    summary = &result;
    find_caller(thread, deepest);
    summary = NULL;
    return result;
}

struct stack_summary internals_summarize_stack(struct hotspot_thread *thread)
{
    return walk_stack(thread, INT32_MAX);
}

uint64_t internals_hash_of_top_method(struct hotspot_thread *thread)
{
    return walk_stack(thread, 0).top;
}

void *internals_hook(enum jvm_internal function, void *hook)
{
    uint8_t *address = internals_address(function);
    uintptr_t page = (uintptr_t)address & -(uintptr_t)PAGE_BYTES;
    size_t span = (uintptr_t)address + JUMP_SIZE - page;
    void *original = patch_copy_prologue(address, &sites[function]);
    if (!original || kernel_call(SYS_mprotect, page, span, PROT_READ | PROT_WRITE) < 0) {
        tape_abandon("HotSpot's code could not be patched in memory");
        return address;
    }
    bool is_patched = patch_jump(address, hook);
    kernel_call(SYS_mprotect, page, span, PROT_READ | PROT_EXEC);
    if (!is_patched)
        tape_abandon("HotSpot's code could not be patched in memory");
    return original;
}

void internals_prepare(void)
{
    for (enum jvm_internal function = 0; function < JVM_NEEDED_INTERNALS; function++)
        if (!sites[function].offset)
            return;
    if (!find_fields())
        return;
    are_known = true;
    real_is_ignored = internals_hook(JVM_IS_IGNORED_FRAME, is_ignored);
}

bool internals_are_known(void)
{
    return are_known;
}

bool internals_have(enum jvm_internal function)
{
    return are_known && sites[function].offset;
}

// A thread's JNIEnv is a part of its JavaThread, to which its java.lang.Thread points.
void internals_initialize(JNIEnv *jni)
{
    jthread own;
    if (!are_known || JVMTI(GetCurrentThread, &own))
        return;
    thread_address = JNI(GetFieldID, JNI(GetObjectClass, own), "eetop", "J");
    offsets.thread_jni = (uintptr_t)jni - (uintptr_t)JNI(GetLongField, own, thread_address);
}

struct hotspot_thread *internals_thread_of(JNIEnv *jni)
{
    return (struct hotspot_thread *)((char *)jni - offsets.thread_jni);
}

// Each call of JNI frees HotSpot's handles back to the last HandleMark, so it gets one of its own.
void internals_call_native(struct hotspot_thread *thread, void (*function)(JNIEnv *, void *),
                           void *context)
{
    void (*begin_handles)(void *, struct hotspot_thread *) = internals_address(JVM_BEGIN_HANDLES);
    void (*end_handles)(void *) = internals_address(JVM_END_HANDLES);
    void (*await_safepoint)(struct hotspot_thread *) = internals_address(JVM_LEAVE_NATIVE);
    _Atomic int *state = &FIELD(_Atomic int, thread, thread_state);
    void *handle_mark[HANDLE_MARK_WORDS];
    begin_handles(handle_mark, thread);
    int state_before = atomic_exchange(state, IN_NATIVE);
    function(&FIELD(JNIEnv, thread, thread_jni), context);
    *state = LEAVING_NATIVE;
    await_safepoint(thread);
    *state = state_before;
    end_handles(handle_mark);
}

const struct hotspot_method *internals_method_at(uintptr_t instruction)
{
    const void *(*find_blob)(uintptr_t) = internals_address(JVM_FIND_CODE);
    const void *blob = find_blob(instruction);
    if (!blob || !strstr(FIELD(const char *, blob, blob_name), "nmethod"))
        return NULL;
    return FIELD(const struct hotspot_method *, blob, compiled_method);
}

// A virtual thread has no JavaThread of its own.
int internals_count_frames(jthread thread, int most)
{
    JNIEnv *jni;
    (*java_vm)->GetEnv(java_vm, (void **)&jni, JNI_VERSION_9);
    jint count = 0;
    if (are_known && JNI(GetLongField, thread, thread_address) == (jlong)internals_thread_of(jni))
        return (int)walk_stack(internals_thread_of(jni), most - 1).depth;
    JVMTI(GetFrameCount, thread, &count);
    return count < most ? count : most;
}
