// There are three ways to add a tick:
//
// A backward branch is redirected to a *detour* after the method's last instruction. The detour
// ticks, and jumps to the branch's target. No instruction moves, so the tables of lines and
// variables stay valid.
//
// That would slow a plain loop (bytecodes.h) most. It gets one detour at its exit instead, which
// counts all its turns at once.
//
// A recursive method gets a prologue that ticks. That moves all its instructions by the same
// amount.
#include "recorder/jvm/agent/class_file.h"

#include "recorder/jvm/agent/bytecodes.h"

#include <classfile_constants.h>
#include <stdlib.h>
#include <string.h>

enum { PROLOGUE_SIZE = 4 }; // which keeps a switch's table aligned
enum { DETOUR_SIZE = 6, LOAD_SIZE = 2, HANDLER_SIZE = 8, NEW_CONSTANTS = 9, MOST = 0xffff };

// After the first read past the end, all reads give zeros.
struct input {
    const uint8_t *at, *end;
    bool failed;
};

struct rewrite {
    struct input input;
    FILE *out;
    const uint8_t **constants;            // each at its tag, or NULL
    unsigned constant_count, tick, ticks; // the last two are the constants for tick() and tick(int)
    const uint8_t *member;                // its flags, name and type
    bool changed;
};

static const uint8_t *take(struct input *input, size_t size)
{
    const uint8_t *start = input->at;
    input->failed |= size > (size_t)(input->end - start);
    if (input->failed)
        return NULL;
    input->at += size;
    return start;
}

static uint32_t take_number(struct input *input, size_t size)
{
    return bytecode_number(take(input, size), size);
}

void class_file_put_u2(FILE *out, unsigned value)
{
    fputc((int)(value >> 8 & 0xff), out);
    fputc((int)(value & 0xff), out);
}

void class_file_put_u4(FILE *out, uint32_t value)
{
    class_file_put_u2(out, value >> 16);
    class_file_put_u2(out, value);
}

void class_file_put_utf8(FILE *out, const char *text)
{
    fputc(JVM_CONSTANT_Utf8, out);
    class_file_put_u2(out, (unsigned)strlen(text));
    fputs(text, out);
}

// Copies `size` bytes, and gives the number in the first two.
static unsigned copy(struct rewrite *rewrite, size_t size)
{
    const uint8_t *bytes = take(&rewrite->input, size);
    if (bytes)
        fwrite(bytes, 1, size, rewrite->out);
    return size < 2 ? 0 : bytecode_number(bytes, 2);
}

static void skip_constants(struct rewrite *rewrite, unsigned count)
{
    static const uint8_t sizes[] = {
        [JVM_CONSTANT_Integer] = 4,      [JVM_CONSTANT_Float] = 4,
        [JVM_CONSTANT_Long] = 8,         [JVM_CONSTANT_Double] = 8,
        [JVM_CONSTANT_Class] = 2,        [JVM_CONSTANT_String] = 2,
        [JVM_CONSTANT_Fieldref] = 4,     [JVM_CONSTANT_Methodref] = 4,
        [JVM_CONSTANT_NameAndType] = 4,  [JVM_CONSTANT_InterfaceMethodref] = 4,
        [JVM_CONSTANT_MethodHandle] = 3, [JVM_CONSTANT_MethodType] = 2,
        [JVM_CONSTANT_Dynamic] = 4,      [JVM_CONSTANT_InvokeDynamic] = 4,
    };
    struct input *input = &rewrite->input;
    for (unsigned index = 1; index < count && !input->failed; index++) {
        rewrite->constants[index] = input->at;
        uint32_t tag = take_number(input, 1);
        if (tag == JVM_CONSTANT_Utf8) {
            take(input, take_number(input, 2));
        } else if (tag >= sizeof sizes || !sizes[tag]) {
            input->failed = true;
        } else {
            take(input, sizes[tag]);
            index += sizes[tag] == 8; // a long or a double takes two indexes
        }
    }
}

// Gives the bytes after a constant's tag, or NULL if it has a different tag.
static const uint8_t *constant(const struct rewrite *rewrite, unsigned index, uint8_t tag)
{
    const uint8_t *at = index < rewrite->constant_count && !rewrite->input.failed
                            ? rewrite->constants[index]
                            : NULL;
    return at && *at == tag ? at + 1 : NULL;
}

static bool is_named(const struct rewrite *rewrite, unsigned index, const char *name)
{
    const uint8_t *text = constant(rewrite, index, JVM_CONSTANT_Utf8);
    return text && bytecode_number(text, 2) == strlen(name) &&
           !memcmp(text + 2, name, strlen(name));
}

static void add_constants(struct rewrite *rewrite, unsigned first, const char *ticks_class)
{
    FILE *out = rewrite->out;
    class_file_put_utf8(out, ticks_class);
    class_file_put_utf8(out, "tick");
    class_file_put_utf8(out, "()V");
    fputc(JVM_CONSTANT_Class, out);
    class_file_put_u2(out, first);
    fputc(JVM_CONSTANT_NameAndType, out);
    class_file_put_u2(out, first + 1);
    class_file_put_u2(out, first + 2);
    fputc(JVM_CONSTANT_Methodref, out);
    class_file_put_u2(out, first + 3);
    class_file_put_u2(out, first + 4);
    rewrite->tick = first + 5;
    class_file_put_utf8(out, "(I)V");
    fputc(JVM_CONSTANT_NameAndType, out);
    class_file_put_u2(out, first + 1);
    class_file_put_u2(out, first + 6);
    fputc(JVM_CONSTANT_Methodref, out);
    class_file_put_u2(out, first + 3);
    class_file_put_u2(out, first + 7);
    rewrite->ticks = first + 8;
}

static void set_u2(uint8_t *at, size_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

// A method counts as recursive if it calls any method of the same name and type, as on the children
// in a tree. One that starts with a loop gets no prologue.
static bool needs_prologue(const struct rewrite *rewrite, const uint8_t *code, size_t size)
{
    bool recurses = false;
    EACH_INSTRUCTION (at, code, 0, size) {
        if (bytecode_is_branch(code[at]) && bytecode_branch_target(code, at) == 0)
            return false;
        if (code[at] < JVM_OPC_invokevirtual || code[at] > JVM_OPC_invokeinterface)
            continue;
        unsigned index = bytecode_number(code + at + 1, 2);
        const uint8_t *callee = constant(rewrite, index, JVM_CONSTANT_Methodref)
                                    ?: constant(rewrite, index, JVM_CONSTANT_InterfaceMethodref);
        const uint8_t *name =
            callee ? constant(rewrite, bytecode_number(callee + 2, 2), JVM_CONSTANT_NameAndType)
                   : NULL;
        recurses |= name && !memcmp(name, rewrite->member + 2, 4);
    }
    return recurses && size + PROLOGUE_SIZE <= MOST &&
           !is_named(rewrite, bytecode_number(rewrite->member + 2, 2), "<init>");
}

// A detour lies in the same try blocks as its branch, or the compilers would find monitors
// unpaired.
static void cover_detour(FILE *added, const uint8_t *handlers, size_t count, size_t branch,
                         size_t detour, size_t end)
{
    for (; count--; handlers += HANDLER_SIZE) {
        if (branch < bytecode_number(handlers, 2) || branch >= bytecode_number(handlers + 2, 2))
            continue;
        class_file_put_u2(added, (unsigned)detour);
        class_file_put_u2(added, (unsigned)end);
        fwrite(handlers + 4, 1, 4, added);
    }
}

static void put_handlers(FILE *out, const uint8_t *handlers, size_t count, unsigned shift)
{
    for (size_t word = 0; word < count * HANDLER_SIZE / 2; word++)
        class_file_put_u2(out,
                          bytecode_number(handlers + 2 * word, 2) + (word % 4 < 3 ? shift : 0));
}

// Shifts the tables of lines and variables. The prologue joins the first line, and the scope of the
// parameters.
static void put_code_attributes(struct rewrite *rewrite, struct input rest, unsigned shift)
{
    size_t size = (size_t)(rest.end - rest.at);
    uint8_t *copy = malloc(size + 1);
    if (!copy)
        abort();
    rest = (struct input){.at = memcpy(copy, rest.at, size), .end = copy + size};
    for (unsigned count = take_number(&rest, 2); count && !rest.failed; count--) {
        unsigned name = take_number(&rest, 2), length = take_number(&rest, 4);
        uint8_t *table = (uint8_t *)take(&rest, length);
        bool has_lines = is_named(rewrite, name, "LineNumberTable");
        size_t row = has_lines ? 4 : 10;
        if (!table || !(has_lines || is_named(rewrite, name, "LocalVariableTable") ||
                        is_named(rewrite, name, "LocalVariableTypeTable")))
            continue;
        for (size_t at = 2; at + row <= length; at += row) {
            bool is_first = !bytecode_number(table + at, 2);
            uint8_t *moved = table + at + (is_first ? 2 : 0);
            if (!is_first || !has_lines)
                set_u2(moved, bytecode_number(moved, 2) + shift);
        }
    }
    fwrite(copy, 1, size, rewrite->out);
    free(copy);
}

// A loop in a method of over 32 KB may be out of a detour's reach, and then has no tick.
static void rewrite_code(struct rewrite *rewrite, struct input body)
{
    const uint8_t *limits = take(&body, 4);
    size_t size = take_number(&body, 4), grown = size, added_size;
    const uint8_t *old = take(&body, size);
    size_t count = take_number(&body, 2);
    const uint8_t *handlers = take(&body, count * HANDLER_SIZE);
    rewrite->input.failed |= body.failed || size > MOST;
    if (rewrite->input.failed)
        return;
    unsigned shift = needs_prologue(rewrite, old, size) ? PROLOGUE_SIZE : 0;
    char *added_handlers;
    FILE *added = open_memstream(&added_handlers, &added_size);
    uint8_t *code = malloc(size + size / 3 * (DETOUR_SIZE + LOAD_SIZE) + 1);
    if (!added || !code)
        abort();
    memcpy(code, old, size);
    struct plain_loop plain = {0}, found;
    size_t last = 0, before = 0;
    EACH_INSTRUCTION (at, old, 0, size) {
        if (bytecode_is_plain_loop(old, size, before, at, &found))
            plain = found;
        before = last;
        last = at;
        bool is_test = at && at == plain.test;
        if (!bytecode_is_branch(old[at]) || (at && at == plain.branch) ||
            (!is_test && bytecode_branch_target(old, at) > (long)at))
            continue;
        size_t call = grown + (is_test ? LOAD_SIZE : 0), end = call + DETOUR_SIZE;
        if (end - at > INT16_MAX || bytecode_branch_target(old, at) - (long)end < INT16_MIN ||
            shift + end > MOST)
            continue;
        set_u2(code + at + 1, grown - at);
        set_u2(code + grown, JVM_OPC_iload << 8 | (uint8_t)plain.slot);
        code[call] = JVM_OPC_invokestatic;
        set_u2(code + call + 1, is_test ? rewrite->ticks : rewrite->tick);
        code[call + 3] = JVM_OPC_goto;
        set_u2(code + call + 4, (size_t)bytecode_branch_target(old, at) - (call + 3));
        cover_detour(added, handlers, count, at, grown, end);
        grown = end;
    }
    fclose(added);
    rewrite->changed |= shift + grown > size;
    rewrite->input.failed |= count + added_size / HANDLER_SIZE > MOST;

    FILE *out = rewrite->out;
    class_file_put_u4(out,
                      (uint32_t)((size_t)(body.end - limits) + shift + grown - size + added_size));
    fwrite(limits, 1, 4, out);
    class_file_put_u4(out, (uint32_t)(shift + grown));
    if (shift)
        class_file_put_u4(out,
                          (uint32_t)JVM_OPC_invokestatic << 24 | rewrite->tick << 8 | JVM_OPC_nop);
    fwrite(code, 1, grown, out);
    class_file_put_u2(out, (unsigned)(count + added_size / HANDLER_SIZE));
    put_handlers(out, handlers, count, shift);
    put_handlers(out, (uint8_t *)added_handlers, added_size / HANDLER_SIZE, shift);
    put_code_attributes(rewrite, body, shift);
    free(added_handlers);
    free(code);
}

static void copy_members(struct rewrite *rewrite, bool are_methods)
{
    struct input *input = &rewrite->input;
    for (unsigned members = copy(rewrite, 2); members && !input->failed; members--) {
        rewrite->member = input->at;
        copy(rewrite, 6);
        for (unsigned attributes = copy(rewrite, 2); attributes && !input->failed; attributes--) {
            bool is_code = is_named(rewrite, copy(rewrite, 2), "Code") && are_methods;
            uint32_t size = take_number(input, 4);
            if (!is_code) {
                class_file_put_u4(rewrite->out, size);
                copy(rewrite, size);
                continue;
            }
            const uint8_t *body = take(input, size);
            if (body)
                rewrite_code(rewrite, (struct input){.at = body, .end = body + size});
        }
    }
}

uint8_t *class_file_add_ticks(const uint8_t *bytes, size_t *size, const char *ticks_class)
{
    char *result;
    size_t result_size;
    struct rewrite rewrite = {.input = {.at = bytes, .end = bytes + *size},
                              .out = open_memstream(&result, &result_size)};
    if (!rewrite.out)
        abort();
    copy(&rewrite, 8); // the magic number and the version
    unsigned constants = take_number(&rewrite.input, 2);
    rewrite.constant_count = constants;
    rewrite.constants = calloc(constants + 1, sizeof *rewrite.constants);
    if (!rewrite.constants)
        abort();
    class_file_put_u2(rewrite.out, constants + NEW_CONSTANTS);
    const uint8_t *pool = rewrite.input.at;
    skip_constants(&rewrite, constants);
    fwrite(pool, 1, (size_t)(rewrite.input.at - pool), rewrite.out);
    add_constants(&rewrite, constants, ticks_class);
    copy(&rewrite, 6);
    copy(&rewrite, 2 * (size_t)copy(&rewrite, 2)); // interfaces
    copy_members(&rewrite, false);
    copy_members(&rewrite, true);
    copy(&rewrite, (size_t)(rewrite.input.end - rewrite.input.at));
    fclose(rewrite.out);
    free(rewrite.constants);
    if (rewrite.changed && !rewrite.input.failed && constants + NEW_CONSTANTS <= MOST) {
        *size = result_size;
        return (uint8_t *)result;
    }
    free(result);
    return NULL;
}
