#include "replayer/node/agent/flow/bytecodes.h"

#include "replayer/agent/flow_log.h"

#include <stdlib.h>
#include <string.h>

NODE_FUNCTION(const char *, bytecode_name, uint8_t);
NODE_FUNCTION(const struct runtime_function *, runtime_function, int);
NODE_FUNCTION(int, intrinsic_function, int);
NODE_ADDRESS(const int, operand_counts);
NODE_ADDRESS(const uint8_t *const, operand_types);
NODE_ADDRESS(const uint8_t *const, operand_sizes);
NODE_ADDRESS(const uint8_t, accumulator_uses);

#define ROW(start, what, ...)                                                                      \
    {                                                                                              \
        .prefix = (start), .action = (what), __VA_ARGS__                                           \
    }
#define OPERATOR(start, sign)                                                                      \
    ROW(start "Smi", DO_COMPUTE, .traits = HAS_IMMEDIATE, .name = (sign)),                         \
        ROW(start, DO_COMPUTE, .name = (sign))

// The names are from V8's src/interpreter/bytecodes.h. The first row that fits counts.
static const struct bytecode bytecodes[] = {
    ROW("Ldar", DO_LOAD),
    ROW("Star", DO_STORE),
    ROW("Mov", DO_STORE),
    ROW("LdaTheHole", DO_NOTHING),
    ROW("LdaGlobal", DO_GET, .traits = IS_NAMED | IS_GLOBAL),
    ROW("LdaLookupGlobal", DO_GET, .traits = IS_NAMED | IS_GLOBAL),
    ROW("LdaLookup", DO_NOTHING),
    ROW("LdaContext", DO_GET_SLOT),
    ROW("LdaCurrent", DO_GET_SLOT),
    ROW("LdaImmutable", DO_GET_SLOT),
    ROW("LdaScript", DO_GET_SLOT),
    ROW("LdaModuleVariable", DO_GET_CELL),
    ROW("Lda", DO_CONSTANT),
    ROW("StaGlobal", DO_SET, .traits = IS_NAMED | IS_GLOBAL),
    ROW("StaContext", DO_SET_SLOT),
    ROW("StaCurrent", DO_SET_SLOT),
    ROW("StaScript", DO_SET_SLOT),
    ROW("StaModuleVariable", DO_SET_CELL),
    ROW("StaInArrayLiteral", DO_SET),
    ROW("GetNamedProperty", DO_GET, .traits = IS_NAMED),
    ROW("GetKeyedProperty", DO_GET),
    ROW("GetEnumeratedKeyedProperty", DO_GET, .traits = TAKES_ONE),
    ROW("SetNamedProperty", DO_SET, .traits = IS_NAMED),
    ROW("DefineNamed", DO_SET, .traits = IS_NAMED),
    ROW("SetKeyedProperty", DO_SET),
    ROW("DefineKeyed", DO_SET),
    ROW("DeleteProperty", DO_DELETE),

    OPERATOR("Add", "+"),
    OPERATOR("Sub", "-"),
    OPERATOR("Mul", "*"),
    OPERATOR("Div", "/"),
    OPERATOR("Mod", "%"),
    OPERATOR("Exp", "**"),
    OPERATOR("BitwiseOr", "|"),
    OPERATOR("BitwiseXor", "^"),
    OPERATOR("BitwiseAnd", "&"),
    OPERATOR("ShiftLeft", "<<"),
    OPERATOR("ShiftRightLogical", ">>>"),
    OPERATOR("ShiftRight", ">>"),
    ROW("IncBlockCounter", DO_NOTHING),
    ROW("Inc", DO_COMPUTE, .name = "++"),
    ROW("Dec", DO_COMPUTE, .name = "--"),
    ROW("Negate", DO_COMPUTE, .name = "-"),
    ROW("BitwiseNot", DO_COMPUTE, .name = "~"),
    ROW("LogicalNot", DO_COMPUTE, .name = "!"),
    ROW("ToBooleanLogicalNot", DO_COMPUTE, .name = "!"),
    ROW("TypeOf", DO_COMPUTE, .name = "typeof"),
    ROW("TestTypeOf", DO_COMPUTE, .name = "typeof"),
    ROW("TestReferenceEqual", DO_COMPUTE, .name = "==="),
    ROW("TestEqualStrict", DO_COMPUTE, .name = "==="),
    ROW("TestEqual", DO_COMPUTE, .name = "=="),
    ROW("TestLessThanOrEqual", DO_COMPUTE, .name = "<="),
    ROW("TestLessThan", DO_COMPUTE, .name = "<"),
    ROW("TestGreaterThanOrEqual", DO_COMPUTE, .name = ">="),
    ROW("TestGreaterThan", DO_COMPUTE, .name = ">"),
    ROW("TestInstanceOf", DO_COMPUTE, .name = "instanceof"),
    ROW("TestIn", DO_COMPUTE, .name = "in"),
    ROW("TestUndetectable", DO_COMPUTE, .name = "== null"),
    ROW("TestNull", DO_COMPUTE, .name = "=== null"),
    ROW("TestUndefined", DO_COMPUTE, .name = "=== undefined"),
    ROW("ToNum", DO_CONVERT, .name = "Number"),
    ROW("ToBoolean", DO_CONVERT, .name = "Boolean"),
    ROW("ToObject", DO_CONVERT, .name = "Object"),
    ROW("To", DO_CONVERT, .name = "String"),
    ROW("ForInNext", DO_COMPUTE, .traits = TAKES_ONE, .name = "for in"),
    ROW("GetSuperConstructor", DO_CONVERT, .name = "super"),
    ROW("FindNonDefaultConstructor", DO_CONSTANT, .traits = MAKES_RECEIVER),

    ROW("CreateArrayFromIterable", DO_COPY, .name = "spread"),
    ROW("CloneObject", DO_COPY, .name = "spread"),
    ROW("GetIterator", DO_CALL, .traits = HAS_RECEIVER, .name = "iterator"),
    ROW("CreateRestParameter", DO_GATHER, .traits = IS_REST),
    ROW("CreateMappedArguments", DO_GATHER),
    ROW("CreateUnmappedArguments", DO_GATHER),
    ROW("CreateBlockContext", DO_MAKE_SCOPE),
    ROW("CreateCatchContext", DO_MAKE_SCOPE),
    ROW("CreateFunctionContext", DO_MAKE_SCOPE),
    ROW("CreateEvalContext", DO_MAKE_SCOPE),
    ROW("CreateWithContext", DO_MAKE_SCOPE, .traits = TAKES_ONE),
    ROW("Create", DO_MAKE),
    ROW("GetTemplateObject", DO_MAKE),
    ROW("PushContext", DO_PUSH_SCOPE),
    ROW("PopContext", DO_POP_SCOPE),

    ROW("CallUndefinedReceiver", DO_CALL),
    ROW("CallWithSpread", DO_CALL, .traits = HAS_RECEIVER | SPREADS),
    ROW("CallProperty", DO_CALL, .traits = HAS_RECEIVER),
    ROW("CallAnyReceiver", DO_CALL, .traits = HAS_RECEIVER),
    ROW("CallJSRuntime", DO_CALL, .traits = IS_GLOBAL), // of an item of the native context
    ROW("ConstructWithSpread", DO_CALL, .traits = CONSTRUCTS | SPREADS),
    ROW("ConstructForwardAllArgs", DO_CALL, .traits = CONSTRUCTS | IS_REST),
    ROW("Construct", DO_CALL, .traits = CONSTRUCTS),

    ROW("JumpLoop", DO_JUMP, .traits = IS_BACKWARD),
    ROW("JumpIfJSReceiver", DO_JUMP), // The other way only ever throws a TypeError.
    ROW("JumpIf", DO_BRANCH),
    ROW("Jump", DO_JUMP),
    ROW("SwitchOnSmi", DO_SWITCH),
    ROW("SwitchOnGeneratorState", DO_CONTINUE),
    ROW("SuspendGenerator", DO_SUSPEND),
    ROW("ResumeGenerator", DO_RESUME),
    ROW("Return", DO_RETURN),
    ROW("ReThrow", DO_THROW, .traits = IS_RETHROW),
    ROW("ThrowReference", DO_NOTHING),
    ROW("ThrowSuper", DO_NOTHING),
    ROW("ThrowIf", DO_NOTHING),
    ROW("Throw", DO_THROW),
    ROW("", DO_NOTHING),
};

// The names are from V8's src/runtime/runtime.h.
static const struct bytecode runtime_functions[] = {
    ROW("AsyncFunctionAwait", DO_AWAIT),
    ROW("AsyncGeneratorAwait", DO_AWAIT),
    ROW("AsyncFunctionResolve", DO_RESOLVE),
    ROW("AsyncGeneratorYield", DO_RESOLVE),
    ROW("AsyncGeneratorResolve", DO_RESOLVE),
    ROW("AsyncFunctionReject", DO_REJECT),
    ROW("AsyncGeneratorReject", DO_REJECT),
    ROW("GeneratorGetResumeMode", DO_CONSTANT),
    ROW("CreateIterResultObject", DO_YIELDING),
    ROW("CreateJSGeneratorObject", DO_MAKE),
    ROW("CopyDataPropertiesWithExcluded", DO_COPY, .traits = TAKES_ONE, .name = "rest"),
    ROW("CopyDataProperties", DO_COPY, .traits = CHANGES_FIRST, .name = "spread"),
    ROW("CreateAsyncFromSyncIterator", DO_COPY, .name = "iterator"),
    ROW("DynamicImportCall", DO_COPY, .name = "import"),
    ROW("GetModuleNamespace", DO_MAKE),
    ROW("GetImportMetaObject", DO_MAKE),
    ROW("CreatePrivate", DO_MAKE),
    ROW("ThrowPattern", DO_COMPUTE),
    ROW("ThrowIterator", DO_COMPUTE),
    ROW("", DO_NOTHING),
};

static struct known_bytecode {
    const char *name;
    const struct bytecode *row;
    uint32_t text;
    bool calls_runtime, is_intrinsic;
    int32_t short_register; // the slot of one such as Star1, or 0
} known[DISPATCH_COLUMNS];

static unsigned count;
static int register_type;

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static const struct bytecode *find_row(const struct bytecode *row, const char *name)
{
    while (!has_prefix(name, row->prefix))
        row++;
    return row;
}

static uint32_t text_of_row(const struct bytecode *row)
{
    return row->name ? flow_log_text(row->name, SIZE_MAX) : 0;
}

bool bytecodes_prepare(void)
{
    if (!bytecode_name || !runtime_function || !intrinsic_function || !operand_counts ||
        !operand_types || !operand_sizes || !accumulator_uses)
        return false;
    for (const char *name = ""; strcmp(name, LAST_BYTECODE) != 0; count++) {
        name = bytecode_name((uint8_t)count);
        struct known_bytecode *entry = &known[count];
        entry->name = name;
        entry->row = find_row(bytecodes, name);
        entry->text = text_of_row(entry->row);
        entry->is_intrinsic = !strcmp(name, "InvokeIntrinsic");
        entry->calls_runtime = entry->is_intrinsic || has_prefix(name, "CallRuntime");
        if (has_prefix(name, REGISTER_BYTECODE) && !operand_counts[count])
            entry->short_register = layout.first_register_slot -
                                    (int32_t)strtol(name + strlen(REGISTER_BYTECODE), NULL, 10);
        if (entry->row->action == DO_LOAD)
            register_type = *operand_types[count];
    }
    return true;
}

bool bytecodes_is_instruction(unsigned code)
{
    return code >= PREFIX_BYTECODES && code < count && !has_prefix(known[code].name, "DebugBreak");
}

static int32_t read_operand(const uint8_t *bytes, unsigned size, bool is_signed)
{
    uint32_t bits = 0;
    memcpy(&bits, bytes, size);
    unsigned unused = 32 - 8 * size;
    return is_signed ? (int32_t)(bits << unused) >> unused : (int32_t)bits;
}

static void take_register(struct instruction *instruction, int type, int32_t slot)
{
    if (type == OPERAND_LIST) {
        instruction->list = slot;
    } else if (type < OPERAND_OUT && instruction->register_count < MOST_REGISTERS) {
        instruction->registers[instruction->register_count++] = slot;
    } else if (type >= OPERAND_OUT && type != OPERAND_OUT_LIST) {
        instruction->out = slot;
        instruction->out_count = type == OPERAND_OUT_PAIR ? 2 : type == OPERAND_OUT_TRIPLE ? 3 : 1;
    }
}

static void take_runtime_row(struct instruction *instruction, bool is_intrinsic)
{
    int id = is_intrinsic ? intrinsic_function(*instruction->numbers) : *instruction->numbers;
    const char *name = runtime_function(id)->name;
    instruction->bytecode = name + (*name == '_');
    const struct bytecode *row = find_row(runtime_functions, instruction->bytecode);
    instruction->action = (uint8_t)row->action;
    instruction->traits = (uint16_t)row->traits;
    instruction->name = text_of_row(row);
}

size_t bytecodes_decode(const uint8_t *bytes, struct instruction *instruction)
{
    unsigned width = *bytes < PREFIX_BYTECODES ? *bytes + 1 : 0;
    const uint8_t *at = bytes + (width > 0);
    unsigned code = *at++, numbers = 0;
    const struct known_bytecode *entry = &known[code];
    *instruction = (struct instruction){.bytecode = entry->name,
                                        .traits = (uint16_t)entry->row->traits,
                                        .action = (uint8_t)entry->row->action,
                                        .accumulator_use = accumulator_uses[code],
                                        .out = entry->short_register,
                                        .out_count = entry->short_register != 0,
                                        .has_prefix = width > 0,
                                        .name = entry->text};
    for (int i = 0; i < operand_counts[code]; i++) {
        int type = operand_types[code][i] - register_type;
        unsigned size = operand_sizes[width * count + code][i];
        int32_t value = read_operand(at, size, type >= OPERAND_IMMEDIATE);
        at += size;
        if (type >= OPERAND_REGISTER)
            take_register(instruction, type, value);
        else if (i && operand_types[code][i - 1] - register_type == OPERAND_LIST)
            instruction->list_count = (uint16_t)value;
        else if (numbers < MOST_NUMBERS)
            instruction->numbers[numbers++] = value;
    }
    if (entry->calls_runtime)
        take_runtime_row(instruction, entry->is_intrinsic);
    return (size_t)(at - bytes);
}
