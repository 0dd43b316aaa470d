// Adds ticks as the tapes before RULES_WITH_INLINE_TICKS have them, so this must not change. There
// are three ways:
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
#include "recorder/jvm/agent/bytecodes.h"
#include "recorder/jvm/agent/class_file.h"
#include "recorder/jvm/agent/tick_sites.h"

#include <classfile_constants.h>
#include <stdlib.h>
#include <string.h>

enum { PROLOGUE_SIZE = 4 }; // which keeps a switch's table aligned
enum { DETOUR_SIZE = 6, LOAD_SIZE = 2 };
enum { HANDLER_SIZE = CLASS_FILE_HANDLER_SIZE, MOST = CLASS_FILE_MOST };

// A method counts as recursive if it calls any method of the same name and type, as on the children
// in a tree. One that starts with a loop gets no prologue.
static bool needs_prologue(const struct method_code *method)
{
    const uint8_t *code = method->code;
    bool recurses = false;
    EACH_INSTRUCTION (at, code, 0, method->size) {
        if (bytecode_is_branch(code[at]) && bytecode_branch_target(code, at) == 0)
            return false;
        if (code[at] < JVM_OPC_invokevirtual || code[at] > JVM_OPC_invokeinterface)
            continue;
        struct method_reference callee =
            class_file_method(method->pool, bytecode_number(code + at + 1, 2));
        recurses |= callee.name == method->name && callee.type == method->type;
    }
    return recurses && method->size + PROLOGUE_SIZE <= MOST &&
           !class_file_text_is(method->pool, method->name, "<init>");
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
static void put_code_attributes(FILE *out, const struct method_code *method, unsigned shift)
{
    struct class_input rest = method->attributes;
    size_t size = (size_t)(rest.end - rest.at);
    uint8_t *copy = malloc(size + 1);
    if (!copy)
        abort();
    rest = (struct class_input){.at = memcpy(copy, rest.at, size), .end = copy + size};
    for (unsigned count = class_input_number(&rest, 2); count && !rest.failed; count--) {
        unsigned name = class_input_number(&rest, 2), length = class_input_number(&rest, 4);
        uint8_t *table = (uint8_t *)class_input_take(&rest, length);
        bool has_lines = class_file_text_is(method->pool, name, "LineNumberTable");
        size_t row = has_lines ? 4 : 10;
        if (!table || !(has_lines || class_file_text_is(method->pool, name, "LocalVariableTable") ||
                        class_file_text_is(method->pool, name, "LocalVariableTypeTable")))
            continue;
        for (size_t at = 2; at + row <= length; at += row) {
            bool is_first = !bytecode_number(table + at, 2);
            uint8_t *moved = table + at + (is_first ? 2 : 0);
            if (!is_first || !has_lines)
                class_file_set_u2(moved, bytecode_number(moved, 2) + shift);
        }
    }
    fwrite(copy, 1, size, out);
    free(copy);
}

// A loop in a method of over 32 KB may be out of a detour's reach, and then has no tick.
static bool write_code(FILE *out, const struct method_code *method, const void *unused)
{
    (void)unused;
    const uint8_t *old = method->code, *handlers = method->handlers;
    size_t size = method->size, count = method->handler_count, grown = size, added_size;
    unsigned shift = needs_prologue(method) ? PROLOGUE_SIZE : 0;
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
        class_file_set_u2(code + at + 1, grown - at);
        class_file_set_u2(code + grown, JVM_OPC_iload << 8 | (uint8_t)plain.slot);
        code[call] = JVM_OPC_invokestatic;
        class_file_set_u2(code + call + 1, is_test ? method->pool->tick_many : method->pool->tick);
        code[call + 3] = JVM_OPC_goto;
        class_file_set_u2(code + call + 4, (size_t)bytecode_branch_target(old, at) - (call + 3));
        cover_detour(added, handlers, count, at, grown, end);
        grown = end;
    }
    fclose(added);
    size_t all_handlers = count + added_size / HANDLER_SIZE;
    bool has_changed = shift + grown > size && all_handlers <= MOST;
    if (has_changed) {
        size_t rest = (size_t)(method->attributes.end - method->attributes.at);
        class_file_put_u4(out, (uint32_t)(10 + shift + grown + all_handlers * HANDLER_SIZE + rest));
        class_file_put_u2(out, method->most_stack);
        class_file_put_u2(out, method->most_locals);
        class_file_put_u4(out, (uint32_t)(shift + grown));
        if (shift)
            class_file_put_u4(out, (uint32_t)JVM_OPC_invokestatic << 24 | method->pool->tick << 8 |
                                       JVM_OPC_nop);
        fwrite(code, 1, grown, out);
        class_file_put_u2(out, (unsigned)all_handlers);
        put_handlers(out, handlers, count, shift);
        put_handlers(out, (uint8_t *)added_handlers, added_size / HANDLER_SIZE, shift);
        put_code_attributes(out, method, shift);
    }
    free(added_handlers);
    free(code);
    return has_changed;
}

uint8_t *detours_add(const uint8_t *bytes, size_t *size, const char *ticks_class)
{
    return class_file_rewrite(bytes, size, ticks_class, write_code, NULL);
}
