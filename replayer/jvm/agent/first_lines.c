// Finds where a redefined method's first line really starts. Byte Buddy gives that line to the
// code that it puts in front too. A breakpoint there would stop in each call of a mock, before any
// variable is in scope.
#include "recorder/jvm/agent/bytecodes.h"
#include "replayer/jvm/agent/first_versions.h"

#include <classfile_constants.h>

// Gives -1 unless a variable's scope began with the first line, as a parameter's does.
static jlocation find_by_variable(const struct first_version *first, jmethodID method)
{
    const char *name = NULL;
    for (int i = 0; !name && i < first->variable_count; i++)
        if (first->variables[i].start_location == first->lines->start_location)
            name = first->variables[i].name;
    jlocation start = -1;
    struct variable_table table = variable_table_of(method);
    for (int i = 0; name && start < 0 && i < table.count; i++)
        if (!strcmp(table.entries[i].name, name))
            start = table.entries[i].start_location;
    variable_table_free(table);
    return start;
}

static bool is_return(uint8_t opcode)
{
    return opcode >= JVM_OPC_ireturn && opcode <= JVM_OPC_return;
}

static bool uses_slot(uint8_t opcode)
{
    return (opcode >= JVM_OPC_iload && opcode <= JVM_OPC_aload_3) ||
           (opcode >= JVM_OPC_istore && opcode <= JVM_OPC_astore_3) || opcode == JVM_OPC_iinc;
}

// An agent moves slots and targets, and turns a return into a jump to its own code. A constant
// keeps its index.
static bool is_alike(const uint8_t *old, const uint8_t *new, size_t size)
{
    if (is_return(*old))
        return *new == *old || *new == JVM_OPC_goto;
    if (uses_slot(*old))
        return uses_slot(*new);
    return *new == *old && (bytecode_is_branch(*old) || !memcmp(old, new, size));
}

static bool has_first_line_at(const struct first_version *first, const uint8_t *code, size_t at,
                              size_t size)
{
    size_t end = (size_t)(first->line_count > 1 ? first->lines[1].start_location : first->size);
    EACH_INSTRUCTION (old, first->code, (size_t)first->lines->start_location, end) {
        size_t new_size = bytecode_size(code, at, size);
        if (!new_size || !is_alike(first->code + old, code + at, old_size))
            return false;
        if (is_return(first->code[old]))
            break;
        at += new_size;
    }
    return true;
}

// Gives the last place before `end` that has the first line's code, or -1.
static jlocation find_by_code(const struct first_version *first, jmethodID method, jlocation end)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    jlocation start = -1;
    JVMTI(GetBytecodes, method, &size, &code);
    EACH_INSTRUCTION (at, code, 0, (size_t)size)
        if ((jlocation)at < end && has_first_line_at(first, code, at, (size_t)size))
            start = (jlocation)at;
    return start;
}

void first_line_correct(struct method_info *info)
{
    const struct first_version *first = first_version_find(info->key);
    if (!first || !first->line_count || !info->line_count ||
        info->lines->line_number != first->lines->line_number)
        return;
    jlocation end = info->line_count > 1 ? info->lines[1].start_location : INT32_MAX;
    jlocation start = find_by_variable(first, info->method);
    if (start < 0)
        start = find_by_code(first, info->method, end);
    if (start > info->lines->start_location && start < end)
        info->lines->start_location = start;
}
