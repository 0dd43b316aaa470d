#include "recorder/jvm/agent/verification.h"

#include "recorder/jvm/agent/internals.h"
#include "recorder/jvm/agent/originals.h"
#include "recorder/jvm/agent/own_heap.h"

#include <stdlib.h>
#include <string.h>

// The flags of a ConstMethod. An overpass is a method that HotSpot has made itself.
enum { HAS_VARIABLES = 1 << 2, HAS_HANDLERS = 1 << 3, IS_OVERPASS = 1 << 6 };

// HotSpot's Array<T> has an int for its length, and then its items.
enum { BYTES_IN_ARRAY = sizeof(int), POINTERS_IN_ARRAY = sizeof(void *) };

struct method_handle {
    char *method;
    struct hotspot_thread *thread;
};

THREAD_LOCAL struct verification *verification;

static struct {
    size_t class_name, methods, text_length, text, constant_part;
    size_t name, type, flags, words, code_size, max_stack, max_locals, stack_map;
} offsets;
static size_t method_size, part_size;

static bool (*real_verify_class)(char *class, bool is_wanted, struct hotspot_thread *);
static void (*real_verify_method)(void *verifier, struct method_handle *, struct hotspot_thread *);

#define FIELD(type, object, offset) (*(type *)((object) + offsets.offset))

static char *part_of(const struct checked_method *method)
{
    return FIELD(char *, method->method, constant_part);
}

// The code follows its ConstMethod.
static struct byte_span instructions_of(const struct checked_method *method)
{
    const char *part = part_of(method);
    if (FIELD(uint16_t, part, flags) & IS_OVERPASS)
        return (struct byte_span){0};
    return (struct byte_span){.at = (const uint8_t *)part + part_size,
                              .size = FIELD(uint16_t, part, code_size)};
}

static int compare_methods(const void *left, const void *right)
{
    const struct checked_method *one = left, *other = right;
    return (int)(one->name - other->name) ?: (int)(one->type - other->type);
}

static struct verification list_methods(const char *class)
{
    const char *array = FIELD(char *, class, methods);
    struct verification list = {.count = *(const int *)array};
    list.methods = calloc((size_t)list.count + 1, sizeof *list.methods);
    if (!list.methods)
        abort();
    for (int i = 0; i < list.count; i++) {
        struct checked_method *each = &list.methods[i];
        each->method = ((char *const *)(array + POINTERS_IN_ARRAY))[i];
        each->name = FIELD(uint16_t, part_of(each), name);
        each->type = FIELD(uint16_t, part_of(each), type);
        each->index = i;
    }
    qsort(list.methods, (size_t)list.count, sizeof *list.methods, compare_methods);
    return list;
}

static uint64_t key_of(const char *class, const struct verification *list)
{
    const char *name = FIELD(char *, class, class_name);
    uint64_t key = originals_key_of_name((struct byte_span){
        .at = (const uint8_t *)name + offsets.text, .size = FIELD(uint16_t, name, text_length)});
    for (const struct checked_method *each = list->methods; each < list->methods + list->count;
         each++)
        if (instructions_of(each).size)
            key += originals_key_of_method(each->name, each->type, instructions_of(each));
    return key;
}

static void match_originals(struct verification *list, const struct class_view *view)
{
    for (const struct method_view *each = view->methods; each < view->methods + view->method_count;
         each++) {
        struct checked_method wanted = {.name = each->name, .type = each->type};
        struct checked_method *found =
            bsearch(&wanted, list->methods, (size_t)list->count, sizeof wanted, compare_methods);
        if (found && each->code.whole.at)
            found->original = &each->code;
    }
}

// A ConstMethod's tables are at its end, each followed by its count. Puts one before `end`, and
// gives its start. HotSpot's row may be longer than the file's.
static uint16_t *put_table(uint16_t *end, struct byte_span table, size_t file_row, size_t own_row)
{
    size_t rows = table.size / file_row;
    if (!rows)
        return end;
    *--end = (uint16_t)rows;
    uint16_t *start = end - rows * own_row / 2;
    for (size_t row = 0; row < rows; row++)
        for (size_t at = 0; at < file_row; at += 2)
            start[(row * own_row + at) / 2] =
                (uint16_t)big_endian_u2(table.at + row * file_row + at);
    return start;
}

static size_t in_words(size_t size)
{
    return (size + sizeof(void *) - 1) / sizeof(void *);
}

// Copies a Method and its ConstMethod, with the original code. Only the verifier ever sees the
// copy.
static char *make_stand_in(const struct checked_method *method)
{
    enum { OWN_VARIABLE_ROW = 12, COUNTS = 4 };
    USE_OWN_HEAP;
    const struct code_view *code = method->original;
    size_t words = in_words(part_size + code->instructions.size + code->handlers.size +
                            code->variables.size / VARIABLE_ROW * OWN_VARIABLE_ROW + COUNTS);
    char *copy =
        calloc(1, method_size + words * sizeof(void *) + BYTES_IN_ARRAY + code->stack_map.size);
    if (!copy)
        abort();
    char *part = copy + method_size, *end = part + words * sizeof(void *);
    memcpy(copy, method->method, method_size);
    memcpy(part, part_of(method), part_size);
    memcpy(part + part_size, code->instructions.at, code->instructions.size);
    FIELD(char *, copy, constant_part) = part;
    FIELD(int, part, words) = (int)words;
    FIELD(uint16_t, part, code_size) = (uint16_t)code->instructions.size;
    FIELD(uint16_t, part, max_stack) = (uint16_t)code->max_stack;
    FIELD(uint16_t, part, max_locals) = (uint16_t)code->max_locals;
    FIELD(uint16_t, part, flags) =
        (code->handlers.size ? HAS_HANDLERS : 0) | (code->variables.size ? HAS_VARIABLES : 0);
    uint16_t *handlers = put_table((uint16_t *)end, code->handlers, HANDLER_ROW, HANDLER_ROW);
    put_table(handlers, code->variables, VARIABLE_ROW, OWN_VARIABLE_ROW);
    FIELD(char *, part, stack_map) = code->stack_map.size ? end : NULL;
    *(int *)end = (int)code->stack_map.size;
    if (code->stack_map.size)
        memcpy(end + BYTES_IN_ARRAY, code->stack_map.at, code->stack_map.size);
    return copy;
}

// HotSpot calls this once for each method that has code, and gets the next of ours.
static void verify_method(void *verifier, struct method_handle *given,
                          struct hotspot_thread *thread)
{
    struct verification *list = verification;
    while (list && list->next < list->count && !instructions_of(&list->methods[list->next]).size)
        list->next++;
    if (!list || list->next == list->count) {
        real_verify_method(verifier, given, thread);
        return;
    }
    struct checked_method *method = &list->methods[list->next++];
    if (method->original)
        method->stand_in = make_stand_in(method);
    struct method_handle handle = {.method = method->stand_in ?: method->method, .thread = thread};
    real_verify_method(verifier, &handle, thread);
}

// A redefinition may verify its class a second time, after it has renumbered the constants. No
// original fits the class then, and the first time has been enough.
static THREAD_LOCAL int redefinitions;
static THREAD_LOCAL const char *last_verified;

void verification_begin_redefinition(void)
{
    redefinitions++;
}

// Another class may get the same address from now on.
void verification_end_redefinition(void)
{
    redefinitions--;
    last_verified = NULL;
}

static bool verify_class(char *class, bool is_wanted, struct hotspot_thread *thread)
{
    if (class == last_verified)
        return true;
    bool is_apart = own_heap_enter();
    struct verification own = list_methods(class), *outer = verification;
    uint64_t key = key_of(class, &own);
    struct original *original = originals_find(key);
    struct class_view view = {0};
    if (original && class_view_open(&view, original->bytes, original->size))
        match_originals(&own, &view);
    own_heap_leave(&is_apart);

    verification = &own;
    bool is_valid = real_verify_class(class, is_wanted, thread);
    verification = outer;

    USE_OWN_HEAP;
    last_verified = redefinitions && is_valid && original ? class : NULL;
    if (is_valid && original)
        originals_drop(key);
    for (int i = 0; i < own.count; i++)
        free(own.methods[i].stand_in);
    free(own.methods);
    class_view_close(&view);
    free(original);
    return is_valid;
}

static bool find_fields(void)
{
    method_size = internals_size_of_type("Method");
    part_size = internals_size_of_type("ConstMethod");
    return method_size && part_size &&
           internals_find_field("Klass", "_name", &offsets.class_name) &&
           internals_find_field("InstanceKlass", "_methods", &offsets.methods) &&
           internals_find_field("Symbol", "_length", &offsets.text_length) &&
           internals_find_field("Symbol", "_body", &offsets.text) &&
           internals_find_field("Method", "_constMethod", &offsets.constant_part) &&
           internals_find_field("ConstMethod", "_name_index", &offsets.name) &&
           internals_find_field("ConstMethod", "_signature_index", &offsets.type) &&
           (internals_find_field("ConstMethod", "_flags", &offsets.flags) ||
            internals_find_field("ConstMethod", "_flags._flags", &offsets.flags)) &&
           internals_find_field("ConstMethod", "_constMethod_size", &offsets.words) &&
           internals_find_field("ConstMethod", "_code_size", &offsets.code_size) &&
           internals_find_field("ConstMethod", "_max_stack", &offsets.max_stack) &&
           internals_find_field("ConstMethod", "_max_locals", &offsets.max_locals) &&
           internals_find_field("ConstMethod", "_stackmap_data", &offsets.stack_map);
}

bool verification_follow(void)
{
    if (!internals_have(JVM_VERIFY_CLASS) || !internals_have(JVM_VERIFY_METHOD) || !find_fields() ||
        !old_verifier_follow())
        return false;
    real_verify_class = internals_hook(JVM_VERIFY_CLASS, verify_class);
    real_verify_method = internals_hook(JVM_VERIFY_METHOD, verify_method);
    originals_are_wanted = true;
    return true;
}
