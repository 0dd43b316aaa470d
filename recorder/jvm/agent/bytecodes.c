#include "recorder/jvm/agent/bytecodes.h"

#include <classfile_constants.h>

uint32_t bytecode_number(const uint8_t *at, size_t size)
{
    uint32_t number = 0;
    while (at && size--)
        number = number << 8 | *at++;
    return number;
}

size_t bytecode_size(const uint8_t *code, size_t at, size_t size)
{
    static const uint8_t sizes[JVM_OPC_MAX + 1] = JVM_OPCODE_LENGTH_INITIALIZER;
    if (at >= size)
        return 0;
    size_t table = bytecode_switch_table(at);
    int64_t length = code[at] <= JVM_OPC_MAX ? sizes[code[at]] : 0;
    if (code[at] == JVM_OPC_wide)
        length = at + 1 < size && code[at + 1] == JVM_OPC_iinc ? 6 : 4;
    if (code[at] == JVM_OPC_tableswitch)
        length = table + 12 > size
                     ? 0
                     : (int64_t)(table - at) + 16 +
                           4 * ((int64_t)(int32_t)bytecode_number(code + table + 8, 4) -
                                (int32_t)bytecode_number(code + table + 4, 4));
    if (code[at] == JVM_OPC_lookupswitch)
        length = table + 8 > size ? 0
                                  : (int64_t)(table - at) + 8 +
                                        8 * (int64_t)bytecode_number(code + table + 4, 4);
    return length > 0 && (size_t)length <= size - at ? (size_t)length : 0;
}

bool bytecode_is_branch(uint8_t opcode)
{
    return (opcode >= JVM_OPC_ifeq && opcode <= JVM_OPC_goto) || opcode == JVM_OPC_ifnull ||
           opcode == JVM_OPC_ifnonnull;
}

long bytecode_branch_target(const uint8_t *code, size_t at)
{
    return (long)at + (int16_t)bytecode_number(code + at + 1, 2);
}

bool bytecode_is_switch(uint8_t opcode)
{
    return opcode == JVM_OPC_tableswitch || opcode == JVM_OPC_lookupswitch;
}

size_t bytecode_switch_table(size_t at)
{
    return (at + 4) & ~(size_t)3;
}

// The default comes first. Then come two limits and the targets, or else a count and pairs.
bool bytecode_is_switch_target(uint8_t opcode, size_t word)
{
    return !word || (word > 2 && (opcode == JVM_OPC_tableswitch || word % 2));
}

bool bytecode_jumps_back(const uint8_t *code, size_t at, size_t size)
{
    if (bytecode_is_branch(code[at]))
        return bytecode_branch_target(code, at) <= (long)at;
    if (code[at] == JVM_OPC_goto_w)
        return (int32_t)bytecode_number(code + at + 1, 4) <= 0;
    size_t table = bytecode_switch_table(at);
    for (size_t word = table; bytecode_is_switch(code[at]) && word < at + size; word += 4)
        if (bytecode_is_switch_target(code[at], (word - table) / 4) &&
            (int32_t)bytecode_number(code + word, 4) <= 0)
            return true;
    return false;
}

int bytecode_slot_stored(const uint8_t *instruction)
{
    bool is_wide = *instruction == JVM_OPC_wide;
    uint8_t opcode = instruction[is_wide];
    if (opcode >= JVM_OPC_istore_0 && opcode <= JVM_OPC_astore_3)
        return (opcode - JVM_OPC_istore_0) % 4;
    if (opcode != JVM_OPC_iinc && (opcode < JVM_OPC_istore || opcode > JVM_OPC_astore))
        return -1;
    return is_wide ? instruction[2] << 8 | instruction[3] : instruction[1];
}

static bool loads_int(const uint8_t *instruction, int slot)
{
    return *instruction == JVM_OPC_iload ? instruction[1] == slot
                                         : slot < 4 && *instruction == JVM_OPC_iload_0 + slot;
}

// Gives how many values an instruction takes to make one, or -1 if it is not known to be harmless.
static int operands_of(uint8_t opcode)
{
    switch (opcode) {
    case JVM_OPC_iconst_m1 ... JVM_OPC_iconst_5:
    case JVM_OPC_bipush ... JVM_OPC_ldc_w:
    case JVM_OPC_iload:
    case JVM_OPC_aload:
    case JVM_OPC_iload_0 ... JVM_OPC_iload_3:
    case JVM_OPC_aload_0 ... JVM_OPC_aload_3:
    case JVM_OPC_getstatic:
        return 0;
    case JVM_OPC_getfield:
    case JVM_OPC_arraylength:
        return 1;
    case JVM_OPC_iaload:
    case JVM_OPC_aaload:
    case JVM_OPC_iadd:
    case JVM_OPC_isub:
    case JVM_OPC_imul:
    case JVM_OPC_idiv:
    case JVM_OPC_ishl:
    case JVM_OPC_ishr:
        return 2;
    default:
        return -1;
    }
}

bool bytecode_only_reads(const uint8_t *code, size_t from, size_t to, int slot)
{
    int values = 0;
    EACH_INSTRUCTION (at, code, from, to) {
        int operands = operands_of(code[at]);
        if (operands < 0 || operands > values || loads_int(code + at, slot))
            return false;
        values += 1 - operands;
    }
    return values == 1;
}

// Another thread could see the effect of these instructions, or they jump in a way that a simple
// branch does not.
static bool breaks_plain_loop(uint8_t opcode)
{
    return (opcode >= JVM_OPC_invokevirtual && opcode <= JVM_OPC_invokedynamic) ||
           (opcode >= JVM_OPC_jsr && opcode <= JVM_OPC_lookupswitch) ||
           opcode == JVM_OPC_putfield || opcode == JVM_OPC_putstatic ||
           opcode == JVM_OPC_monitorenter || opcode >= JVM_OPC_goto_w;
}

static bool is_in_loop(const uint8_t *code, size_t size, size_t head, size_t end)
{
    EACH_INSTRUCTION (at, code, end, size)
        if (bytecode_is_branch(code[at]) && bytecode_branch_target(code, at) < (long)head)
            return true;
    return false;
}

bool bytecode_is_plain_loop(const uint8_t *code, size_t size, size_t before, size_t head,
                            struct plain_loop *loop)
{
    *loop = (struct plain_loop){0};
    if (before + 1 >= head || code[before] < JVM_OPC_iconst_0 || code[before] > JVM_OPC_iconst_5)
        return false;
    loop->slot = bytecode_slot_stored(code + before + 1);
    if (loop->slot < 0 || !loads_int(code + head, loop->slot))
        return false;
    bool is_over_array = false;
    size_t last = head;
    EACH_INSTRUCTION (at, code, head, size) {
        if (breaks_plain_loop(code[at]))
            return false;
        if (bytecode_slot_stored(code + at) == loop->slot) {
            loop->branch = at + at_size;
            return loop->test && code[at] == JVM_OPC_iinc && code[at + 2] == 1 &&
                   loop->branch + 3 <= size && code[loop->branch] == JVM_OPC_goto &&
                   bytecode_branch_target(code, loop->branch) == (long)head &&
                   bytecode_branch_target(code, loop->test) > (long)loop->branch &&
                   (is_over_array || is_in_loop(code, size, head, loop->branch));
        }
        if (bytecode_is_branch(code[at]) && (bytecode_branch_target(code, at) <= (long)at ||
                                             (!loop->test && code[at] != JVM_OPC_if_icmpge)))
            return false;
        if (bytecode_is_branch(code[at]) && !loop->test) {
            loop->test = at;
            is_over_array = code[last] == JVM_OPC_arraylength;
        }
        last = at;
    }
    return false;
}
