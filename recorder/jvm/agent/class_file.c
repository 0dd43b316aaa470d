#include "recorder/jvm/agent/class_file.h"

#include "recorder/jvm/agent/bytecodes.h"

#include <classfile_constants.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>

enum { NEW_CONSTANTS = 9 };

struct rewrite {
    struct class_input input;
    const uint8_t *copied; // the input before this is in the output
    FILE *out;
    struct constant_pool pool;
    code_writer *write;
    const void *context;
    bool has_changed;
};

const uint8_t *class_input_take(struct class_input *input, size_t size)
{
    const uint8_t *start = input->at;
    input->failed |= size > (size_t)(input->end - start);
    if (input->failed)
        return NULL;
    input->at += size;
    return start;
}

uint32_t class_input_number(struct class_input *input, size_t size)
{
    return bytecode_number(class_input_take(input, size), size);
}

void class_file_put_u2(FILE *out, unsigned value)
{
    fputc((int)(value >> 8 & 0xff), out);
    fputc((int)(value & 0xff), out);
}

void class_file_put_u4(FILE *out, uint32_t value)
{
    class_file_put_u2(out, value >> 16);
    class_file_put_u2(out, value);
}

void class_file_put_utf8(FILE *out, const char *text)
{
    fputc(JVM_CONSTANT_Utf8, out);
    class_file_put_u2(out, (unsigned)strlen(text));
    fputs(text, out);
}

void class_file_set_u2(uint8_t *at, size_t value)
{
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
}

void class_file_read_constants(struct class_input *input, struct constant_pool *pool)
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
    for (unsigned index = 1; index < pool->count && !input->failed; index++) {
        pool->constants[index] = input->at;
        uint32_t tag = class_input_number(input, 1);
        if (tag == JVM_CONSTANT_Utf8) {
            class_input_take(input, class_input_number(input, 2));
        } else if (tag >= sizeof sizes || !sizes[tag]) {
            input->failed = true;
        } else {
            class_input_take(input, sizes[tag]);
            index += sizes[tag] == 8; // a long or a double takes two indexes
        }
    }
}

// Gives the bytes after a constant's tag, or NULL if it has a different tag.
static const uint8_t *constant(const struct constant_pool *pool, unsigned index, uint8_t tag)
{
    const uint8_t *at = index < pool->count ? pool->constants[index] : NULL;
    return at && *at == tag ? at + 1 : NULL;
}

struct class_text class_file_text(const struct constant_pool *pool, unsigned index)
{
    const uint8_t *text = constant(pool, index, JVM_CONSTANT_Utf8);
    return (struct class_text){.bytes = text ? (const char *)text + 2 : "",
                               .size = bytecode_number(text, 2)};
}

bool class_file_text_is(const struct constant_pool *pool, unsigned index, const char *text)
{
    struct class_text found = class_file_text(pool, index);
    return found.size == strlen(text) && !memcmp(found.bytes, text, found.size);
}

struct method_reference class_file_method(const struct constant_pool *pool, unsigned index)
{
    const uint8_t *method = constant(pool, index, JVM_CONSTANT_Methodref)
                                ?: constant(pool, index, JVM_CONSTANT_InterfaceMethodref);
    const uint8_t *member =
        method ? constant(pool, bytecode_number(method + 2, 2), JVM_CONSTANT_NameAndType) : NULL;
    if (!member)
        return (struct method_reference){0};
    const uint8_t *class = constant(pool, bytecode_number(method, 2), JVM_CONSTANT_Class);
    return (struct method_reference){.class = bytecode_number(class, 2),
                                     .name = bytecode_number(member, 2),
                                     .type = bytecode_number(member + 2, 2)};
}

// The offset is at `column` in each row of `table`.
static bool has_offset(struct class_input table, size_t row_size, size_t column, size_t from,
                       size_t to)
{
    for (const uint8_t *row; (row = class_input_take(&table, row_size));) {
        size_t offset = bytecode_number(row + column, 2);
        if (offset > from && offset <= to)
            return true;
    }
    return false;
}

bool class_file_has_boundary(const struct method_code *method, size_t from, size_t to)
{
    enum { LINE_ROW_SIZE = 4 };
    struct class_input input = method->attributes;
    struct class_input handlers = {.at = method->handlers, .end = input.at};
    bool is_found = has_offset(handlers, CLASS_FILE_HANDLER_SIZE, 0, from, to) ||
                    has_offset(handlers, CLASS_FILE_HANDLER_SIZE, 2, from, to);
    for (unsigned count = class_input_number(&input, 2); count && !input.failed; count--) {
        unsigned name = class_input_number(&input, 2);
        uint32_t size = class_input_number(&input, 4);
        const uint8_t *table = class_input_take(&input, size);
        if (table && size >= 2 && class_file_text_is(method->pool, name, "LineNumberTable"))
            is_found |= has_offset((struct class_input){.at = table + 2, .end = table + size},
                                   LINE_ROW_SIZE, 0, from, to);
    }
    return is_found;
}

static void add_constants(FILE *out, struct constant_pool *pool, const char *ticks_class)
{
    unsigned first = pool->count;
    class_file_put_utf8(out, ticks_class);
    class_file_put_utf8(out, "tick");
    class_file_put_utf8(out, "()V");
    fputc(JVM_CONSTANT_Class, out);
    class_file_put_u2(out, first);
    fputc(JVM_CONSTANT_NameAndType, out);
    class_file_put_u2(out, first + 1);
    class_file_put_u2(out, first + 2);
    fputc(JVM_CONSTANT_Methodref, out);
    class_file_put_u2(out, first + 3);
    class_file_put_u2(out, first + 4);
    pool->tick = first + 5;
    class_file_put_utf8(out, "(I)V");
    fputc(JVM_CONSTANT_NameAndType, out);
    class_file_put_u2(out, first + 1);
    class_file_put_u2(out, first + 6);
    fputc(JVM_CONSTANT_Methodref, out);
    class_file_put_u2(out, first + 3);
    class_file_put_u2(out, first + 7);
    pool->tick_many = first + 8;
}

static void copy_up_to(struct rewrite *rewrite, const uint8_t *end)
{
    fwrite(rewrite->copied, 1, (size_t)(end - rewrite->copied), rewrite->out);
    rewrite->copied = end;
}

// `body` follows the attribute's length, and `member` has the method's flags, name and type.
static void rewrite_code(struct rewrite *rewrite, const uint8_t *member, struct class_input body)
{
    copy_up_to(rewrite, body.at - 4);
    struct method_code method = {.pool = &rewrite->pool,
                                 .name = bytecode_number(member + 2, 2),
                                 .type = bytecode_number(member + 4, 2)};
    method.most_stack = class_input_number(&body, 2);
    method.most_locals = class_input_number(&body, 2);
    method.size = class_input_number(&body, 4);
    method.code = class_input_take(&body, method.size);
    method.handler_count = class_input_number(&body, 2);
    method.handlers = class_input_take(&body, method.handler_count * CLASS_FILE_HANDLER_SIZE);
    method.attributes = body;
    rewrite->input.failed |= body.failed || method.size > CLASS_FILE_MOST;
    if (rewrite->input.failed || !rewrite->write(rewrite->out, &method, rewrite->context))
        return;
    rewrite->copied = body.end;
    rewrite->has_changed = true;
}

static void pass_members(struct rewrite *rewrite, bool are_methods)
{
    struct class_input *input = &rewrite->input;
    for (unsigned members = class_input_number(input, 2); members && !input->failed; members--) {
        const uint8_t *member = class_input_take(input, 6);
        for (unsigned count = class_input_number(input, 2); count && !input->failed; count--) {
            unsigned name = class_input_number(input, 2);
            uint32_t size = class_input_number(input, 4);
            const uint8_t *body = class_input_take(input, size);
            if (body && are_methods && class_file_text_is(&rewrite->pool, name, "Code"))
                rewrite_code(rewrite, member, (struct class_input){.at = body, .end = body + size});
        }
    }
}

static void rewrite_class(struct rewrite *rewrite, const char *ticks_class)
{
    struct class_input *input = &rewrite->input;
    struct constant_pool *pool = &rewrite->pool;
    class_input_take(input, 8); // the magic number and the version
    copy_up_to(rewrite, input->at);
    pool->count = class_input_number(input, 2);
    pool->constants = calloc(pool->count + 1, sizeof *pool->constants);
    if (!pool->constants)
        abort();
    input->failed |= pool->count + NEW_CONSTANTS > CLASS_FILE_MOST;
    class_file_put_u2(rewrite->out, pool->count + NEW_CONSTANTS);
    rewrite->copied = input->at;
    class_file_read_constants(input, pool);
    copy_up_to(rewrite, input->at);
    add_constants(rewrite->out, pool, ticks_class);
    class_input_take(input, 6); // its flags, name and superclass
    class_input_take(input, 2 * (size_t)class_input_number(input, 2)); // its interfaces
    pass_members(rewrite, false);
    pass_members(rewrite, true);
    copy_up_to(rewrite, input->end);
    free(pool->constants);
}

uint8_t *class_file_rewrite(const uint8_t *bytes, size_t *size, const char *ticks_class,
                            code_writer *write, const void *context)
{
    char *result;
    size_t result_size;
    struct rewrite rewrite = {.input = {.at = bytes, .end = bytes + *size},
                              .copied = bytes,
                              .out = open_memstream(&result, &result_size),
                              .write = write,
                              .context = context};
    if (!rewrite.out)
        abort();
    __fsetlocking(rewrite.out, FSETLOCKING_BYCALLER);
    rewrite_class(&rewrite, ticks_class);
    fclose(rewrite.out);
    if (rewrite.has_changed && !rewrite.input.failed) {
        *size = result_size;
        return (uint8_t *)result;
    }
    free(result);
    return NULL;
}
