// The formats are those of sections 4.7 and 6.5 of the JVM specification.
#include "recorder/jvm/agent/insertions.h"

#include "recorder/jvm/agent/bytecodes.h"

#include <classfile_constants.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

// The kinds of frame in a stack map. The first two have the distance from the last frame added.
enum {
    SAME = 0,
    ONE_ITEM = 64,
    FIRST_RESERVED = 128,
    ONE_ITEM_FAR = 247,
    SAME_FAR = 251, // those above it append variables, and those below it chop them
    FULL = 255
};

// Where a byte of the old code has gone.
struct move {
    uint32_t start, instruction; // the first is that of any insertion
    bool is_boundary;
};

struct relocation {
    const struct method_code *method;
    struct move *moves; // with one more for the end of the code
    uint8_t *at;        // in the output
    bool failed;
};

static void put(struct relocation *relocation, size_t value, size_t size)
{
    while (size--)
        *relocation->at++ = (uint8_t)(value >> 8 * size);
}

static void put_bytes(struct relocation *relocation, const uint8_t *bytes, size_t size)
{
    if (bytes)
        relocation->at = mempcpy(relocation->at, bytes, size);
}

static struct move move_of(struct relocation *relocation, long offset)
{
    if (offset >= 0 && (size_t)offset <= relocation->method->size)
        return relocation->moves[offset];
    relocation->failed = true;
    return (struct move){0};
}

// Tables for debuggers may point into an instruction, and nothing else may.
static struct move move_of_boundary(struct relocation *relocation, long offset)
{
    struct move move = move_of(relocation, offset);
    relocation->failed |= !move.is_boundary;
    return move;
}

static void plan_moves(struct relocation *relocation, const struct insertion *next, size_t count)
{
    const struct method_code *method = relocation->method;
    const struct insertion *end = next + count;
    size_t position = 0, reached = 0;
    EACH_INSTRUCTION (at, method->code, 0, method->size) {
        struct move move = {.start = (uint32_t)position};
        if (next < end && next->before == at)
            position += next++->size;
        move.instruction = (uint32_t)position;
        for (size_t i = 0; i < at_size; i++)
            relocation->moves[at + i] = move;
        relocation->moves[at].is_boundary = true;
        if (bytecode_is_switch(method->code[at]))
            position = bytecode_switch_table(position) + at + at_size - bytecode_switch_table(at);
        else
            position += at_size;
        reached = at + at_size;
    }
    relocation->moves[method->size] =
        (struct move){.start = (uint32_t)position, .is_boundary = true};
    relocation->failed = reached != method->size || position > CLASS_FILE_MOST;
}

// `from` is the new offset of the jump's opcode.
static void put_jump(struct relocation *relocation, size_t from, long old_target, size_t size)
{
    long distance = (long)move_of_boundary(relocation, old_target).start - (long)from;
    relocation->failed |= size == 2 && distance != (int16_t)distance;
    put(relocation, (size_t)distance, size);
}

static void put_switch(struct relocation *relocation, size_t at, size_t size)
{
    const uint8_t *code = relocation->method->code;
    size_t from = relocation->moves[at].instruction, table = bytecode_switch_table(at);
    put(relocation, code[at], 1);
    put(relocation, 0, bytecode_switch_table(from) - from - 1);
    for (size_t word = table; word < at + size; word += 4) {
        if (bytecode_is_switch_target(code[at], (word - table) / 4))
            put_jump(relocation, from, (long)at + (int32_t)bytecode_number(code + word, 4), 4);
        else
            put_bytes(relocation, code + word, 4);
    }
}

static void put_instruction(struct relocation *relocation, size_t at, size_t size)
{
    const uint8_t *code = relocation->method->code;
    size_t from = relocation->moves[at].instruction;
    if (bytecode_is_switch(code[at])) {
        put_switch(relocation, at, size);
    } else if (bytecode_is_branch(code[at]) || code[at] == JVM_OPC_jsr) {
        put(relocation, code[at], 1);
        put_jump(relocation, from, bytecode_branch_target(code, at), 2);
    } else if (code[at] == JVM_OPC_goto_w || code[at] == JVM_OPC_jsr_w) {
        put(relocation, code[at], 1);
        put_jump(relocation, from, (long)at + (int32_t)bytecode_number(code + at + 1, 4), 4);
    } else {
        put_bytes(relocation, code + at, size);
    }
}

static void put_insertion(struct relocation *relocation, const struct insertion *insertion)
{
    size_t done = 0;
    if (insertion->branch) {
        put_bytes(relocation, insertion->code, insertion->branch + 1U);
        put_jump(relocation, relocation->moves[insertion->before].start + insertion->branch,
                 bytecode_number(insertion->code + insertion->branch + 1, 2), 2);
        done = insertion->branch + 3U;
    }
    put_bytes(relocation, insertion->code + done, insertion->size - done);
}

static void put_handlers(struct relocation *relocation)
{
    const struct method_code *method = relocation->method;
    put(relocation, method->handler_count, 2);
    for (size_t word = 0; word < method->handler_count * CLASS_FILE_HANDLER_SIZE / 2; word++) {
        uint32_t value = bytecode_number(method->handlers + 2 * word, 2);
        bool is_class = word % 4 == 3;
        put(relocation, is_class ? value : move_of_boundary(relocation, value).start, 2);
    }
}

// A row starts with an offset, and may go on with a length. It then has `rest` more bytes.
static void put_rows(struct relocation *relocation, struct class_input *table, bool has_length,
                     size_t rest)
{
    unsigned count = class_input_number(table, 2);
    put(relocation, count, 2);
    for (; count && !table->failed; count--) {
        long start = class_input_number(table, 2);
        put(relocation, move_of(relocation, start).start, 2);
        if (has_length) {
            long end = start + class_input_number(table, 2);
            put(relocation, move_of(relocation, end).start - move_of(relocation, start).start, 2);
        }
        put_bytes(relocation, class_input_take(table, rest), rest);
    }
}

// An object that is not yet initialised is known by the offset of its `new`.
static void put_types(struct relocation *relocation, struct class_input *table, unsigned count)
{
    for (; count && !table->failed; count--) {
        unsigned tag = class_input_number(table, 1);
        put(relocation, tag, 1);
        if (tag == JVM_ITEM_Object)
            put(relocation, class_input_number(table, 2), 2);
        if (tag == JVM_ITEM_Uninitialized)
            put(relocation, move_of_boundary(relocation, class_input_number(table, 2)).instruction,
                2);
    }
}

static void put_frame_types(struct relocation *relocation, struct class_input *table, unsigned kind)
{
    if (kind == ONE_ITEM_FAR)
        put_types(relocation, table, 1);
    if (kind > SAME_FAR && kind < FULL)
        put_types(relocation, table, kind - SAME_FAR);
    for (int list = 0; kind == FULL && list < 2; list++) {
        unsigned count = class_input_number(table, 2);
        put(relocation, count, 2);
        put_types(relocation, table, count);
    }
}

static void put_stack_maps(struct relocation *relocation, struct class_input *table)
{
    unsigned count = class_input_number(table, 2);
    put(relocation, count, 2);
    for (long old = -1, last = -1; count && !table->failed; count--) {
        unsigned kind = class_input_number(table, 1);
        relocation->failed |= kind >= FIRST_RESERVED && kind < ONE_ITEM_FAR;
        old += 1 + (kind < FIRST_RESERVED ? kind % ONE_ITEM : class_input_number(table, 2));
        if (kind < FIRST_RESERVED)
            kind = kind < ONE_ITEM ? SAME_FAR : ONE_ITEM_FAR;
        long offset = move_of_boundary(relocation, old).start;
        size_t distance = (size_t)(offset - last - 1);
        last = offset;
        if (distance < ONE_ITEM && (kind == SAME_FAR || kind == ONE_ITEM_FAR)) {
            put(relocation, (kind == SAME_FAR ? SAME : ONE_ITEM) + distance, 1);
        } else {
            put(relocation, kind, 1);
            put(relocation, distance, 2);
        }
        put_frame_types(relocation, table, kind);
    }
}

// HotSpot reads no other attribute of the code.
static void put_attribute(struct relocation *relocation, unsigned name, struct class_input table)
{
    const struct constant_pool *pool = relocation->method->pool;
    if (class_file_text_is(pool, name, "LineNumberTable"))
        put_rows(relocation, &table, false, 2);
    else if (class_file_text_is(pool, name, "LocalVariableTable") ||
             class_file_text_is(pool, name, "LocalVariableTypeTable"))
        put_rows(relocation, &table, true, 6);
    else if (class_file_text_is(pool, name, "StackMapTable"))
        put_stack_maps(relocation, &table);
    put_bytes(relocation, table.at, (size_t)(table.end - table.at));
    relocation->failed |= table.failed;
}

static void put_attributes(struct relocation *relocation)
{
    struct class_input input = relocation->method->attributes;
    unsigned count = class_input_number(&input, 2);
    put(relocation, count, 2);
    for (; count && !relocation->failed; count--) {
        unsigned name = class_input_number(&input, 2);
        uint32_t size = class_input_number(&input, 4);
        const uint8_t *table = class_input_take(&input, size);
        if (!table)
            break;
        put(relocation, name, 2);
        uint8_t *start = relocation->at += 4;
        put_attribute(relocation, name, (struct class_input){.at = table, .end = table + size});
        size_t new_size = (size_t)(relocation->at - start);
        class_file_set_u2(start - 4, new_size >> 16);
        class_file_set_u2(start - 2, new_size);
    }
    relocation->failed |= input.failed || input.at != input.end;
}

static bool write_moved(FILE *out, struct relocation *relocation, const struct insertion *next,
                        size_t count, unsigned more_stack)
{
    // A frame of one byte may become three, and a table that is cut short ends with a few zeros.
    enum { MOST_GROWTH = 3, SLACK = 64 };
    const struct method_code *method = relocation->method;
    const struct insertion *end = next + count;
    size_t size = relocation->moves[method->size].start;
    size_t rest = (size_t)(method->attributes.end - method->handlers);
    uint8_t *body = malloc(size + MOST_GROWTH * rest + SLACK);
    if (!body)
        abort();
    relocation->at = body;
    put(relocation, MIN(method->most_stack + more_stack, CLASS_FILE_MOST), 2);
    put(relocation, method->most_locals, 2);
    put(relocation, size, 4);
    EACH_INSTRUCTION (at, method->code, 0, method->size) {
        if (next < end && next->before == at)
            put_insertion(relocation, next++);
        put_instruction(relocation, at, at_size);
    }
    put_handlers(relocation);
    put_attributes(relocation);
    if (!relocation->failed) {
        class_file_put_u4(out, (uint32_t)(relocation->at - body));
        fwrite(body, 1, (size_t)(relocation->at - body), out);
    }
    free(body);
    return !relocation->failed;
}

bool insertions_write(FILE *out, const struct method_code *method,
                      const struct insertion *insertions, size_t count, unsigned more_stack)
{
    struct relocation relocation = {.method = method,
                                    .moves = calloc(method->size + 1, sizeof(struct move))};
    if (!relocation.moves)
        abort();
    plan_moves(&relocation, insertions, count);
    bool is_written =
        !relocation.failed && write_moved(out, &relocation, insertions, count, more_stack);
    free(relocation.moves);
    return is_written;
}
