#include "replayer/jvm/agent/line_starts.h"

#include "recorder/jvm/agent/bytecodes.h"

#include <classfile_constants.h>

struct method_text {
    const uint8_t *code;
    size_t size;
    bool *is_reached; // for each byte of the code
};

static bool falls_through(uint8_t opcode)
{
    return opcode != JVM_OPC_goto && opcode != JVM_OPC_goto_w && opcode != JVM_OPC_athrow &&
           (opcode < JVM_OPC_ret || opcode > JVM_OPC_return);
}

static void reach(struct method_text text, long at)
{
    if ((size_t)at < text.size)
        text.is_reached[at] = true;
}

static void reach_successors(struct method_text text, size_t at, size_t size)
{
    const uint8_t *code = text.code;
    if (falls_through(code[at]))
        reach(text, (long)(at + size));
    if (bytecode_is_branch(code[at]))
        reach(text, bytecode_branch_target(code, at));
    if (code[at] == JVM_OPC_goto_w)
        reach(text, (long)at + (int32_t)bytecode_number(code + at + 1, 4));
    size_t table = bytecode_switch_table(at);
    for (size_t word = table; bytecode_is_switch(code[at]) && word < at + size; word += 4)
        if (bytecode_is_switch_target(code[at], (word - table) / 4))
            reach(text, (long)at + (int32_t)bytecode_number(code + word, 4));
}

// Says whether the code leads from one place to a later one without a jump back or a throw.
static bool leads_to(struct method_text text, size_t from, size_t to)
{
    memset(text.is_reached + from, 0, text.size - from);
    text.is_reached[from] = true;
    EACH_INSTRUCTION (at, text.code, from, text.size) {
        if (at >= to)
            break;
        if (text.is_reached[at])
            reach_successors(text, at, at_size);
    }
    return text.is_reached[to];
}

static bool is_load(uint8_t opcode)
{
    return opcode >= JVM_OPC_iload && opcode <= JVM_OPC_aload_3;
}

// A copy starts as the first does, though perhaps with other slots. A handler that closes the
// line's resource starts in another way.
static bool is_copy(struct method_text text, size_t first, size_t last_start, size_t at)
{
    bool is_alike =
        text.code[first] == text.code[at] || (is_load(text.code[first]) && is_load(text.code[at]));
    return at != last_start && is_alike && !leads_to(text, last_start, at);
}

static int compare_rows(const void *left, const void *right)
{
    const jvmtiLineNumberEntry *a = left, *b = right;
    return a->line_number - b->line_number ?: (int)(a->start_location - b->start_location);
}

void line_starts_visit(const struct method_info *info, line_start_visitor *visit)
{
    jint size = 0;
    OWNED unsigned char *code = NULL;
    if (!info->line_count || JVMTI(GetBytecodes, info->method, &size, &code))
        return;
    size_t count = (size_t)info->line_count;
    jvmtiLineNumberEntry *rows = malloc(count * sizeof *rows);
    bool *is_reached = malloc((size_t)size);
    if (!rows || !is_reached)
        abort();
    memcpy(rows, info->lines, count * sizeof *rows);
    qsort(rows, count, sizeof *rows, compare_rows);
    struct method_text text = {.code = code, .size = (size_t)size, .is_reached = is_reached};
    size_t first = 0, last_start = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = (size_t)rows[i].start_location;
        if (!i || rows[i].line_number != rows[i - 1].line_number)
            first = at;
        else if (!is_copy(text, first, last_start, at))
            continue;
        last_start = at;
        visit(info, rows[i]);
    }
    free(is_reached);
    free(rows);
}
