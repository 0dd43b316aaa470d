// A backward branch is sent to a detour after the method's last instruction, which ticks and then
// goes on to the branch's target. No instruction moves, so the tables of lines and variables hold.
#include "recorder/jvm/class_file.h"

#include <classfile_constants.h>
#include <stdlib.h>
#include <string.h>

enum { DETOUR_SIZE = 6, HANDLER_SIZE = 8, NEW_CONSTANTS = 6, MOST = 0xffff };

// The first fault sticks, and later reads give zeros.
struct input {
    const uint8_t *at, *end;
    bool failed;
};

struct rewrite {
    struct input input;
    FILE *out;
    unsigned code_name, tick; // constants
    bool changed;
};

static const uint8_t *take(struct input *input, size_t size)
{
    const uint8_t *start = input->at;
    if ((input->failed |= size > (size_t)(input->end - start)))
        return NULL;
    input->at += size;
    return start;
}

static uint32_t number_at(const uint8_t *at, size_t size)
{
    uint32_t number = 0;
    while (at && size--)
        number = number << 8 | *at++;
    return number;
}

static uint32_t take_number(struct input *input, size_t size)
{
    return number_at(take(input, size), size);
}

void put_u2(FILE *out, unsigned value)
{
    fputc((int)(value >> 8 & 0xff), out);
    fputc((int)(value & 0xff), out);
}

void put_u4(FILE *out, uint32_t value)
{
    put_u2(out, value >> 16);
    put_u2(out, value);
}

void put_utf8(FILE *out, const char *text)
{
    fputc(JVM_CONSTANT_Utf8, out);
    put_u2(out, (unsigned)strlen(text));
    fputs(text, out);
}

// Gives the number in its first two bytes.
static unsigned copy(struct rewrite *rewrite, size_t size)
{
    const uint8_t *bytes = take(&rewrite->input, size);
    if (bytes)
        fwrite(bytes, 1, size, rewrite->out);
    return size < 2 ? 0 : number_at(bytes, 2);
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
        uint32_t tag = take_number(input, 1);
        if (tag == JVM_CONSTANT_Utf8) {
            size_t size = take_number(input, 2);
            const uint8_t *text = take(input, size);
            if (text && size == strlen("Code") && memcmp(text, "Code", size) == 0)
                rewrite->code_name = index;
        } else if (!(input->failed |= tag >= sizeof sizes || !sizes[tag])) {
            take(input, sizes[tag]);
            index += sizes[tag] == 8; // it takes two places
        }
    }
}

static void add_constants(struct rewrite *rewrite, unsigned first, const char *ticks_class)
{
    FILE *out = rewrite->out;
    put_utf8(out, ticks_class);
    put_utf8(out, "tick");
    put_utf8(out, "()V");
    fputc(JVM_CONSTANT_Class, out);
    put_u2(out, first);
    fputc(JVM_CONSTANT_NameAndType, out);
    put_u2(out, first + 1);
    put_u2(out, first + 2);
    fputc(JVM_CONSTANT_Methodref, out);
    put_u2(out, first + 3);
    put_u2(out, first + 4);
    rewrite->tick = first + 5;
}

size_t instruction_size(const uint8_t *code, size_t at, size_t size)
{
    static const uint8_t sizes[JVM_OPC_MAX + 1] = JVM_OPCODE_LENGTH_INITIALIZER;
    size_t table = (at + 4) & ~(size_t)3;
    int64_t length = code[at] <= JVM_OPC_MAX ? sizes[code[at]] : 0;
    if (code[at] == JVM_OPC_wide)
        length = at + 1 < size && code[at + 1] == JVM_OPC_iinc ? 6 : 4;
    if (code[at] == JVM_OPC_tableswitch)
        length = table + 12 > size ? 0
                                   : (int64_t)(table - at) + 16 +
                                         4 * ((int64_t)(int32_t)number_at(code + table + 8, 4) -
                                              (int32_t)number_at(code + table + 4, 4));
    if (code[at] == JVM_OPC_lookupswitch)
        length = table + 8 > size
                     ? 0
                     : (int64_t)(table - at) + 8 + 8 * (int64_t)number_at(code + table + 4, 4);
    return length > 0 && (size_t)length <= size - at ? (size_t)length : 0;
}

static bool is_branch(uint8_t opcode)
{
    return (opcode >= JVM_OPC_ifeq && opcode <= JVM_OPC_goto) || opcode == JVM_OPC_ifnull ||
           opcode == JVM_OPC_ifnonnull;
}

static void set_u2(uint8_t *at, size_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

// A detour lies in the same try blocks as its branch, or the compilers would find monitors
// unpaired.
static void cover_detour(FILE *added, const uint8_t *handlers, size_t count, size_t branch,
                         size_t detour)
{
    for (; count--; handlers += HANDLER_SIZE) {
        if (branch < number_at(handlers, 2) || branch >= number_at(handlers + 2, 2))
            continue;
        put_u2(added, (unsigned)detour);
        put_u2(added, (unsigned)detour + DETOUR_SIZE);
        fwrite(handlers + 4, 1, 4, added);
    }
}

// A loop in a method of over 32 KB may be out of a detour's reach, and then has no tick.
static void rewrite_code(struct rewrite *rewrite, struct input body)
{
    const uint8_t *limits = take(&body, 4);
    size_t size = take_number(&body, 4), grown = size, added_size;
    const uint8_t *old = take(&body, size);
    size_t count = take_number(&body, 2);
    const uint8_t *handlers = take(&body, count * HANDLER_SIZE);
    if ((rewrite->input.failed |= body.failed || size > MOST))
        return;
    char *added_handlers;
    FILE *added = open_memstream(&added_handlers, &added_size);
    uint8_t *code = malloc(size + size / 3 * DETOUR_SIZE + 1);
    if (!added || !code)
        abort();
    memcpy(code, old, size);
    for (size_t at = 0, step; at < size && (step = instruction_size(old, at, size)); at += step) {
        int offset = is_branch(old[at]) ? (int16_t)number_at(old + at + 1, 2) : 1;
        long back = (long)at + offset - (long)(grown + 3);
        if (offset > 0 || back < INT16_MIN || grown + DETOUR_SIZE > MOST)
            continue;
        set_u2(code + at + 1, grown - at);
        code[grown] = JVM_OPC_invokestatic;
        set_u2(code + grown + 1, rewrite->tick);
        code[grown + 3] = JVM_OPC_goto;
        set_u2(code + grown + 4, (size_t)back);
        cover_detour(added, handlers, count, at, grown);
        grown += DETOUR_SIZE;
    }
    fclose(added);
    rewrite->changed |= grown > size;
    rewrite->input.failed |= count + added_size / HANDLER_SIZE > MOST;

    FILE *out = rewrite->out;
    put_u4(out, (uint32_t)((size_t)(body.end - limits) + grown - size + added_size));
    fwrite(limits, 1, 4, out);
    put_u4(out, (uint32_t)grown);
    fwrite(code, 1, grown, out);
    put_u2(out, (unsigned)(count + added_size / HANDLER_SIZE));
    fwrite(handlers, HANDLER_SIZE, count, out);
    fwrite(added_handlers, 1, added_size, out);
    fwrite(body.at, 1, (size_t)(body.end - body.at), out);
    free(added_handlers);
    free(code);
}

static void copy_members(struct rewrite *rewrite, bool are_methods)
{
    struct input *input = &rewrite->input;
    for (unsigned members = copy(rewrite, 2); members && !input->failed; members--) {
        copy(rewrite, 6);
        for (unsigned attributes = copy(rewrite, 2); attributes && !input->failed; attributes--) {
            bool is_code = copy(rewrite, 2) == rewrite->code_name && are_methods;
            uint32_t size = take_number(input, 4);
            if (!is_code) {
                put_u4(rewrite->out, size);
                copy(rewrite, size);
                continue;
            }
            const uint8_t *body = take(input, size);
            if (body)
                rewrite_code(rewrite, (struct input){body, body + size});
        }
    }
}

uint8_t *add_ticks(const uint8_t *bytes, size_t *size, const char *ticks_class)
{
    char *result;
    size_t result_size;
    struct rewrite rewrite = {{bytes, bytes + *size}, open_memstream(&result, &result_size)};
    if (!rewrite.out)
        abort();
    copy(&rewrite, 8); // the magic number and the version
    unsigned constants = take_number(&rewrite.input, 2);
    put_u2(rewrite.out, constants + NEW_CONSTANTS);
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
    if (rewrite.changed && !rewrite.input.failed && constants + NEW_CONSTANTS <= MOST) {
        *size = result_size;
        return (uint8_t *)result;
    }
    free(result);
    return NULL;
}
