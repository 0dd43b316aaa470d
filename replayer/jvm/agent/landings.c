#include "replayer/jvm/agent/landings.h"

#include "recorder/jvm/agent/bytecodes.h"

#include <classfile_constants.h>

enum { GOTO_SIZE = 3, MOST_HOPS = 16 };

// JaCoCo's code in front gets the array from a constant or a call, and stores it.
struct landings landings_of(jmethodID method, const uint8_t *code, size_t size, size_t first_line)
{
    struct landings landings = {
        .info = method_info_of(method), .code = code, .size = size, .probes = -1};
    uint8_t previous = JVM_OPC_nop;
    EACH_INSTRUCTION (at, code, 0, size) {
        if (at + at_size == first_line &&
            (previous == JVM_OPC_checkcast || previous == JVM_OPC_invokestatic))
            landings.probes = bytecode_slot_stored(code + at);
        previous = code[at];
    }
    return landings;
}

static uint8_t opcode_at(const struct landings *landings, size_t at)
{
    return at < landings->size ? landings->code[at] : JVM_OPC_nop;
}

static size_t after(const struct landings *landings, size_t at)
{
    return at + bytecode_size(landings->code, at, landings->size);
}

static bool loads_probes(const struct landings *landings, size_t at)
{
    const uint8_t *instruction = landings->code + at;
    if (*instruction >= JVM_OPC_aload_0 && *instruction <= JVM_OPC_aload_3)
        return *instruction - JVM_OPC_aload_0 == landings->probes;
    return *instruction == JVM_OPC_aload && instruction[1] == landings->probes;
}

// A probe is `probes[n] = true`, and may have a tick in it.
static size_t skip_probe(const struct landings *landings, size_t at)
{
    EACH_INSTRUCTION (each, landings->code, at, landings->size)
        if (landings->code[each] == JVM_OPC_bastore)
            return each + each_size;
    return at;
}

// A tick comes before each jump backwards.
static bool is_tick(const struct landings *landings, size_t at)
{
    size_t next = after(landings, at);
    return landings->code[at] == JVM_OPC_invokestatic &&
           opcode_at(landings, next) == JVM_OPC_goto &&
           bytecode_branch_target(landings->code, next) <= (long)next;
}

// Byte Buddy turns each return into a jump to its own code, which follows the last of them.
static bool was_return(const struct landings *landings, size_t at)
{
    long target = bytecode_branch_target(landings->code, at);
    size_t last = (size_t)target - GOTO_SIZE;
    return target > (long)at && opcode_at(landings, last) == JVM_OPC_goto &&
           bytecode_branch_target(landings->code, last) == target;
}

static bool starts_line(const struct method_info *info, size_t at)
{
    for (int i = 0; i < info->line_count; i++)
        if (info->lines[i].start_location == (jlocation)at)
            return true;
    return false;
}

size_t landings_find(const struct landings *landings, size_t at)
{
    for (int hops = 0; hops < MOST_HOPS && at < landings->size; hops++) {
        if (starts_line(landings->info, at))
            break;
        if (loads_probes(landings, at))
            at = skip_probe(landings, at);
        else if (is_tick(landings, at))
            at = after(landings, at);
        else if (landings->code[at] == JVM_OPC_goto && !was_return(landings, at))
            at = (size_t)bytecode_branch_target(landings->code, at);
        else
            break;
    }
    return at;
}
