#include "replayer/jvm/agent/flow/code.h"

#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/evaluator/signatures.h"
#include "replayer/jvm/agent/first_versions.h"
#include "replayer/jvm/agent/flow/interpreter.h"
#include "replayer/jvm/agent/flow/library.h"
#include "replayer/jvm/agent/flow/objects.h"
#include "replayer/jvm/agent/pools.h"

#include <sys/param.h>

enum { MOST_OPERANDS = 256, CACHED_POOLS = 16 };

// The JVM has to put a pool together each time that it is asked for one.
static struct cached_pool {
    jweak class;
    struct pool pool;
} pools[CACHED_POOLS];

void code_forget_pool(void)
{
    for (struct cached_pool *each = pools; each < pools + CACHED_POOLS; each++) {
        pool_close(&each->pool);
        each->pool = (struct pool){0};
    }
}

static const struct pool *pool_of(JNIEnv *jni, const struct code *code)
{
    struct cached_pool *cached = &pools[code->info->class_id / 2 % CACHED_POOLS];
    jclass class = NULL;
    JVMTI(GetMethodDeclaringClass, code->method, &class);
    if (cached->pool.count && JNI(IsSameObject, cached->class, class))
        return &cached->pool;
    pool_close(&cached->pool);
    if (cached->class)
        JNI(DeleteWeakGlobalRef, cached->class);
    *cached = (struct cached_pool){.class = JNI(NewWeakGlobalRef, class), .pool = pool_open(class)};
    return &cached->pool;
}

static char type_of(const char *signature)
{
    return (char)(*signature == '[' ? 'L' : *signature == 'V' ? 0 : *signature);
}

static const char *operands_of(const char *descriptor, bool has_receiver)
{
    char types[MOST_OPERANDS] = "L";
    size_t count = has_receiver;
    for (const char *at = descriptor + 1; *at != ')' && count < MOST_OPERANDS; at = next_type(at))
        types[count++] = type_of(at);
    return signature_intern(types, count);
}

static void decode_field(struct instruction *access)
{
    access->name = flow_text(access->member);
    if (access->action == ACTION_READ)
        access->result = type_of(access->descriptor);
    else
        access->operands = signature_format("%s%c", access->operands, type_of(access->descriptor));
}

static void decode_call(struct instruction *call)
{
    call->operands = operands_of(call->descriptor, has_receiver(call));
    call->result = type_of(strchr(call->descriptor, ')') + 1);
    library_classify(call);
}

static char type_of_constant(const struct pool *pool, const uint8_t *entry)
{
    switch (entry ? *entry : 0) {
    case JVM_CONSTANT_Integer:
        return 'I';
    case JVM_CONSTANT_Float:
        return 'F';
    case JVM_CONSTANT_Long:
        return 'J';
    case JVM_CONSTANT_Double:
        return 'D';
    case JVM_CONSTANT_Dynamic:
        return type_of(pool_member_type(pool, entry));
    default:
        return 'L';
    }
}

// To load any constant but a number or a string may run Java code.
static void decode_constant(struct instruction *load, const struct pool *pool, const uint8_t *bytes)
{
    uint8_t index[] = {0, bytes[1]};
    const uint8_t *entry = pool_follow(pool, *bytes == JVM_OPC_ldc ? index : bytes + 1, 0);
    load->result = type_of_constant(pool, entry);
    load->has_breakpoint = !entry || *entry == JVM_CONSTANT_Class || *entry > JVM_CONSTANT_String;
    if (entry && *entry == JVM_CONSTANT_Dynamic)
        load->member = pool_member_name(pool, entry);
}

// The target is an index until all instructions are known.
static int furthest_target(const uint8_t *bytes, size_t at, size_t size)
{
    if (bytecode_is_branch(bytes[at]) || bytes[at] == JVM_OPC_jsr)
        return (int)bytecode_branch_target(bytes, at);
    if (bytes[at] == JVM_OPC_goto_w || bytes[at] == JVM_OPC_jsr_w)
        return (int)at + (int32_t)bytecode_number(bytes + at + 1, 4);
    int furthest = -1;
    size_t table = bytecode_switch_table(at);
    for (size_t word = table; bytecode_is_switch(bytes[at]) && word < at + size; word += 4)
        if (bytecode_is_switch_target(bytes[at], (word - table) / 4))
            furthest = MAX(furthest, (int)at + (int32_t)bytecode_number(bytes + word, 4));
    return furthest;
}

static struct instruction decode(const struct code *code, const struct pool *pool,
                                 const uint8_t *bytes)
{
    struct instruction instruction = opcodes_describe(bytes);
    uint8_t opcode = instruction.opcode;
    instruction.has_breakpoint = instruction.action != ACTION_LOAD &&
                                 instruction.action != ACTION_CONSTANT && opcode != JVM_OPC_dup &&
                                 opcode != JVM_OPC_dup2;
    if (opcode >= JVM_OPC_getstatic && opcode <= JVM_OPC_invokedynamic) {
        const uint8_t *reference = pool_follow(pool, bytes, 1);
        if (opcode != JVM_OPC_invokedynamic)
            instruction.owner = pool_class(pool, pool_follow(pool, reference, 1));
        instruction.member = pool_member_name(pool, reference);
        instruction.descriptor = pool_member_type(pool, reference);
        (instruction.action == ACTION_CALL ? decode_call : decode_field)(&instruction);
    } else if (opcode >= JVM_OPC_ldc && opcode <= JVM_OPC_ldc2_w) {
        decode_constant(&instruction, pool, bytes);
    } else if (opcode == JVM_OPC_multianewarray) {
        char lengths[MOST_OPERANDS];
        instruction.operands = signature_intern(memset(lengths, ANY_INT, bytes[3]), bytes[3]);
    } else if (opcode == JVM_OPC_ireturn) {
        instruction.operands = signature_intern(strchr(code->info->signature, ')') + 1, 1);
    }
    for (const char *type = instruction.operands; *type; type++)
        instruction.operand_slots += slots_of(*type);
    return instruction;
}

struct instruction *code_instruction_at(const struct code *code, jlocation index)
{
    int low = 0, high = code->count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(code->instructions[middle].index <= index ? &low : &high) = middle;
    }
    return code->count && code->instructions[low].index == index ? &code->instructions[low] : NULL;
}

static void break_at(const struct code *code, jlocation index)
{
    struct instruction *instruction = code_instruction_at(code, index);
    if (instruction)
        instruction->has_breakpoint = true;
}

// Wherever the frame may go other than straight on, there is a breakpoint. A handler comes after an
// instruction that does not go straight on.
static void link_jumps(struct code *code, const uint8_t *bytes)
{
    for (struct instruction *at = code->instructions; at < code->instructions + code->count; at++) {
        const struct instruction *target = code_instruction_at(code, at->target);
        break_at(code, at->target);
        at->target = (int)((target ?: at) - code->instructions);
        if (at == code->instructions || at[-1].action == ACTION_JUMP ||
            at[-1].action >= ACTION_SWITCH)
            at->has_breakpoint = true;
        if (!bytecode_is_switch(at->opcode) || at + 1 == code->instructions + code->count)
            continue;
        size_t table = bytecode_switch_table((size_t)at->index);
        for (size_t word = table; word < (size_t)at[1].index; word += 4)
            if (bytecode_is_switch_target(at->opcode, (word - table) / 4))
                break_at(code, at->index + (int32_t)bytecode_number(bytes + word, 4));
    }
}

static const jvmtiLocalVariableEntry *variable_at(struct variable_table table, int slot, int index)
{
    for (int i = 0; i < table.count; i++)
        if (table.entries[i].slot == slot && is_in_scope(&table.entries[i], index))
            return &table.entries[i];
    return NULL;
}

// A variable's scope starts after its first store, and perhaps after what a tool has put there.
static void name_variable(const struct code *code, struct variable_table table,
                          struct instruction *use)
{
    const struct instruction *end = code->instructions + code->count;
    const jvmtiLocalVariableEntry *variable = variable_at(table, use->slot, use->index);
    for (const struct instruction *next = use + 1; !variable && next < end; next++) {
        variable = variable_at(table, use->slot, next->index);
        if (!next->is_hidden)
            break;
    }
    if (!variable)
        return;
    use->name = flow_text(variable->name);
    if (*use->operands == ANY_INT && strchr("ZBCSI", *variable->signature))
        use->operands = signature_intern(variable->signature, 1);
    if (use->result == ANY_INT && strchr("ZBCSI", *variable->signature))
        use->result = *variable->signature;
}

// Mockito's code in front copies the parameters to the slots that the table has for them.
static uint32_t name_of_parameter(const struct code *code, struct variable_table table, int slot)
{
    const jvmtiLocalVariableEntry *variable = variable_at(table, slot, 0);
    const struct first_version *first = first_version_find(code->info->key);
    if (first)
        variable = variable_at(
            (struct variable_table){.entries = first->variables, .count = first->variable_count},
            slot, 0);
    for (const struct instruction *at = code->instructions;
         !variable && at->is_hidden && at + 1 < code->instructions + code->count; at++)
        variable = variable_at(table, slot, at[1].index);
    return variable ? flow_text(variable->name) : 0;
}

static void name_variables(struct code *code)
{
    struct variable_table table = variable_table_of(code->method);
    for (int i = 0; i < code->count; i++)
        if (code->instructions[i].slot >= 0)
            name_variable(code, table, &code->instructions[i]);
    jint flags = 0;
    JVMTI(GetMethodModifiers, code->method, &flags);
    code->parameters = operands_of(code->info->signature, !(flags & JVM_ACC_STATIC));
    code->parameter_names = calloc(strlen(code->parameters) + 1, sizeof *code->parameter_names);
    if (!code->parameter_names)
        abort();
    for (int i = 0, slot = 0; code->parameters[i]; slot += slots_of(code->parameters[i++]))
        code->parameter_names[i] = name_of_parameter(code, table, slot);
    if (!(flags & JVM_ACC_STATIC))
        code->parameter_names[0] = flow_text("this");
    variable_table_free(table);
}

static struct flow_site site_of(const struct code *code, const struct instruction *instruction)
{
    static const enum flow_site_kind kinds[ACTION_THROW + 1] = {
        [ACTION_STORE] = SITE_ASSIGN,  [ACTION_INCREMENT] = SITE_ASSIGN,
        [ACTION_WRITE] = SITE_WRITE,   [ACTION_CALL] = SITE_CALL,
        [ACTION_JUMP] = SITE_JUMP,     [ACTION_BRANCH] = SITE_BRANCH,
        [ACTION_SWITCH] = SITE_BRANCH, [ACTION_RETURN] = SITE_EXIT,
        [ACTION_THROW] = SITE_EXIT};
    struct flow_site site = {.kind =
                                 instruction->is_hidden ? SITE_PLAIN : kinds[instruction->action],
                             .line = MAX(instruction->line - 1, 0),
                             .key = instruction->key};
    if (site.kind == SITE_JUMP || site.kind == SITE_BRANCH)
        site.target = code->first_site + (uint32_t)instruction->target;
    else if (site.kind == SITE_ASSIGN)
        site.target = (uint32_t)instruction->slot;
    else if (site.kind == SITE_WRITE)
        site.target = instruction->name;
    return site;
}

static void log_function(struct code *code)
{
    static uint32_t next_site = 1;
    const char *class = strrchr(code->info->class, '.');
    FREED char *name = format("%s.%s", class ? class + 1 : code->info->class, code->info->name);
    flow_log_function((struct flow_function){.name = flow_text(name),
                                             .script = (int32_t)flow_text(code->info->source),
                                             .is_users = true});
    code->first_site = next_site;
    for (int i = 0; i < code->count; i++)
        next_site += flow_log_site(site_of(code, &code->instructions[i])) != 0;
}

void code_decode(JNIEnv *jni, struct code *code)
{
    jint size = 0;
    OWNED unsigned char *bytes = NULL;
    JVMTI(GetBytecodes, code->method, &size, &bytes);
    JVMTI(GetMaxLocals, code->method, &code->variable_slots);
    const struct pool *pool = pool_of(jni, code);
    size_t count = 0;
    EACH_INSTRUCTION (at, bytes, 0, (size_t)size)
        count++;
    code->instructions = calloc(count + 1, sizeof *code->instructions);
    if (!code->instructions)
        abort();
    EACH_INSTRUCTION (at, bytes, 0, (size_t)size) {
        struct instruction *instruction = &code->instructions[code->count++];
        *instruction = decode(code, pool, bytes + at);
        instruction->index = (int)at;
        instruction->target = furthest_target(bytes, at, at_size);
        instruction->line = line_at(code->method, (jlocation)at, NULL);
        instruction->key = key_at(KEY_BYTECODE, code->method, (jlocation)at);
    }
    insertions_hide(code, bytes);
    link_jumps(code, bytes);
    name_variables(code);
    log_function(code);
}
