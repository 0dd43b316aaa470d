// Says what each opcode does to a frame, by chapter 6 of the JVM's specification.
#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/flow/code.h"
#include "replayer/jvm/agent/flow/objects.h"

// A family of opcodes has one for each of its types, in their order. In `operands` and `result`, a
// `T` stands for that type.
static const struct family {
    uint8_t first;
    const char *types;
    enum action action;
    const char *operands;
    char result;
    const char *name;
} families[] = {
    {JVM_OPC_aconst_null, "LIIIIIIIJJFFFDDII", ACTION_CONSTANT, "", 'T', NULL},
    {JVM_OPC_ldc, "LLJ", ACTION_CONSTANT, "", 'T', NULL},
    {JVM_OPC_iload, "iJFDLiiiiJJJJFFFFDDDDLLLL", ACTION_LOAD, "", 'T', NULL},
    {JVM_OPC_iaload, "IJFDLBCS", ACTION_READ, "Li", 'T', NULL},
    {JVM_OPC_istore, "iJFDLiiiiJJJJFFFFDDDDLLLL", ACTION_STORE, "T", 0, NULL},
    {JVM_OPC_iastore, "IJFDLiCS", ACTION_WRITE, "LiT", 0, NULL},
    {JVM_OPC_pop, "iJ", ACTION_SHUFFLE, "T", 0, NULL},
    {JVM_OPC_dup, "iiiJJJi", ACTION_SHUFFLE, "", 0, NULL},
    {JVM_OPC_iadd, "iJFD", ACTION_COMPUTE, "TT", 'T', "+"},
    {JVM_OPC_isub, "iJFD", ACTION_COMPUTE, "TT", 'T', "-"},
    {JVM_OPC_imul, "iJFD", ACTION_COMPUTE, "TT", 'T', "*"},
    {JVM_OPC_idiv, "iJFD", ACTION_COMPUTE, "TT", 'T', "/"},
    {JVM_OPC_irem, "iJFD", ACTION_COMPUTE, "TT", 'T', "%"},
    {JVM_OPC_ineg, "iJFD", ACTION_COMPUTE, "T", 'T', "-"},
    {JVM_OPC_ishl, "iJ", ACTION_COMPUTE, "Ti", 'T', "<<"},
    {JVM_OPC_ishr, "iJ", ACTION_COMPUTE, "Ti", 'T', ">>"},
    {JVM_OPC_iushr, "iJ", ACTION_COMPUTE, "Ti", 'T', ">>>"},
    {JVM_OPC_iand, "iJ", ACTION_COMPUTE, "TT", 'T', "&"},
    {JVM_OPC_ior, "iJ", ACTION_COMPUTE, "TT", 'T', "|"},
    {JVM_OPC_ixor, "iJ", ACTION_COMPUTE, "TT", 'T', "^"},
    {JVM_OPC_iinc, "I", ACTION_INCREMENT, "", 0, NULL},
    {JVM_OPC_i2l, "J", ACTION_PASS, "I", 'T', NULL},
    {JVM_OPC_i2f, "FD", ACTION_COMPUTE, "i", 'T', "cast"},
    {JVM_OPC_l2i, "IFD", ACTION_COMPUTE, "J", 'T', "cast"},
    {JVM_OPC_f2i, "IJ", ACTION_COMPUTE, "F", 'T', "cast"},
    {JVM_OPC_f2d, "D", ACTION_COMPUTE, "F", 'T', "cast"},
    {JVM_OPC_d2i, "IJF", ACTION_COMPUTE, "D", 'T', "cast"},
    {JVM_OPC_i2b, "BCS", ACTION_COMPUTE, "i", 'T', "cast"},
    {JVM_OPC_lcmp, "JFFDD", ACTION_COMPUTE, "TT", 'I', "compare"},
    {JVM_OPC_ifeq, "iiiiii", ACTION_BRANCH, "T", 0, NULL},
    {JVM_OPC_if_icmpeq, "iiiiiiLL", ACTION_BRANCH, "TT", 0, NULL},
    {JVM_OPC_goto, "V", ACTION_JUMP, "", 0, NULL},
    {JVM_OPC_jsr, "i", ACTION_JUMP, "", 'T', NULL},
    {JVM_OPC_ret, "V", ACTION_SWITCH, "", 0, NULL},
    {JVM_OPC_tableswitch, "ii", ACTION_SWITCH, "T", 0, NULL},
    {JVM_OPC_ireturn, "iJFDL", ACTION_RETURN, "T", 0, NULL},
    {JVM_OPC_return, "V", ACTION_RETURN, "", 0, NULL},
    {JVM_OPC_getstatic, "V", ACTION_READ, "", 0, NULL},
    {JVM_OPC_putstatic, "V", ACTION_WRITE, "", 0, NULL},
    {JVM_OPC_getfield, "V", ACTION_READ, "L", 0, NULL},
    {JVM_OPC_putfield, "V", ACTION_WRITE, "L", 0, NULL},
    {JVM_OPC_invokevirtual, "VVVVV", ACTION_CALL, "", 0, NULL},
    {JVM_OPC_new, "L", ACTION_NEW, "", 'T', NULL},
    {JVM_OPC_newarray, "LL", ACTION_ARRAY, "i", 'T', NULL},
    {JVM_OPC_arraylength, "I", ACTION_READ, "L", 'T', "length"},
    {JVM_OPC_athrow, "L", ACTION_THROW, "T", 0, NULL},
    {JVM_OPC_checkcast, "L", ACTION_PASS, "T", 'T', NULL},
    {JVM_OPC_instanceof, "L", ACTION_COMPUTE, "T", 'Z', "instanceof"},
    {JVM_OPC_monitorenter, "LL", ACTION_NONE, "T", 0, NULL},
    {JVM_OPC_multianewarray, "L", ACTION_ARRAY, "", 'T', NULL},
    {JVM_OPC_ifnull, "LL", ACTION_BRANCH, "T", 0, NULL},
    {JVM_OPC_goto_w, "V", ACTION_JUMP, "", 0, NULL},
    {JVM_OPC_jsr_w, "i", ACTION_JUMP, "", 'T', NULL},
};

static struct instruction described[UINT8_MAX + 1];
static char operand_lists[UINT8_MAX + 1][sizeof "LiT"];

static void describe_family(const struct family *family)
{
    for (int n = 0; family->types[n]; n++) {
        char type = family->types[n], *operands = operand_lists[family->first + n];
        for (int i = 0; family->operands[i]; i++)
            operands[i] = (char)(family->operands[i] == 'T' ? type : family->operands[i]);
        described[family->first + n] =
            (struct instruction){.action = family->action,
                                 .operands = operands,
                                 .result = (char)(family->result == 'T' ? type : family->result),
                                 .name = family->name ? flow_text(family->name) : 0};
    }
}

static int slot_loaded(const uint8_t *bytes)
{
    if (*bytes == JVM_OPC_wide)
        return (int)bytecode_number(bytes + 2, 2);
    return *bytes >= JVM_OPC_iload_0 ? (*bytes - JVM_OPC_iload_0) % 4 : bytes[1];
}

struct instruction opcodes_describe(const uint8_t *bytes)
{
    for (size_t i = 0; !described[JVM_OPC_jsr_w].action && i < COUNT_OF(families); i++)
        describe_family(&families[i]);
    uint8_t opcode = bytes[*bytes == JVM_OPC_wide];
    struct instruction instruction = described[opcode];
    instruction.opcode = opcode;
    instruction.operands = operand_lists[opcode];
    instruction.slot =
        instruction.action == ACTION_LOAD ? slot_loaded(bytes) : bytecode_slot_stored(bytes);
    if (opcode == JVM_OPC_iinc)
        instruction.increment = *bytes == JVM_OPC_wide ? (int16_t)bytecode_number(bytes + 4, 2)
                                                       : bytes[2] - 2 * (bytes[2] & 0x80);
    instruction.owner = instruction.member = instruction.descriptor = "";
    return instruction;
}
