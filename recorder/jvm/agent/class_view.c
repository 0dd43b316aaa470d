#include "recorder/jvm/agent/class_view.h"

#include <classfile_constants.h>
#include <stdlib.h>
#include <string.h>

// After the first read past the end, all reads give nothing.
struct reader {
    struct byte_span rest;
    bool failed;
};

static struct byte_span read_bytes(struct reader *reader, size_t size)
{
    reader->failed |= size > reader->rest.size;
    if (reader->failed)
        return (struct byte_span){0};
    struct byte_span bytes = {.at = reader->rest.at, .size = size};
    reader->rest.at += size;
    reader->rest.size -= size;
    return bytes;
}

static unsigned read_u2(struct reader *reader)
{
    const uint8_t *at = read_bytes(reader, 2).at;
    return at ? big_endian_u2(at) : 0;
}

static size_t read_u4(struct reader *reader)
{
    size_t high = read_u2(reader);
    return high << 16 | read_u2(reader);
}

static void read_constants(struct reader *reader, struct class_view *view)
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
    view->constant_count = read_u2(reader);
    view->constants = calloc(view->constant_count + 1, sizeof *view->constants);
    if (!view->constants)
        abort();
    for (unsigned index = 1; index < view->constant_count && !reader->failed; index++) {
        const uint8_t *tag = read_bytes(reader, 1).at;
        view->constants[index] = tag;
        if (tag && *tag == JVM_CONSTANT_Utf8) {
            read_bytes(reader, read_u2(reader));
        } else if (tag && *tag < sizeof sizes && sizes[*tag]) {
            read_bytes(reader, sizes[*tag]);
            index += sizes[*tag] == 8; // a long or a double takes two indexes
        } else {
            reader->failed = true;
        }
    }
    view->constants_end = reader->rest.at;
}

// Gives the bytes after a constant's tag, or NULL if it has a different tag.
static const uint8_t *constant_at(const struct class_view *view, unsigned index, uint8_t tag)
{
    const uint8_t *at = index < view->constant_count ? view->constants[index] : NULL;
    return at && *at == tag ? at + 1 : NULL;
}

static struct byte_span text_at(const struct class_view *view, unsigned index)
{
    const uint8_t *at = constant_at(view, index, JVM_CONSTANT_Utf8);
    return at ? (struct byte_span){.at = at + 2, .size = big_endian_u2(at)} : (struct byte_span){0};
}

bool class_view_has_text(const struct class_view *view, unsigned constant, const char *text)
{
    struct byte_span found = text_at(view, constant);
    return found.at && found.size == strlen(text) && !memcmp(found.at, text, found.size);
}

// Reads a list of attributes, and gives the one with that name.
static struct byte_span read_attributes(struct reader *reader, const struct class_view *view,
                                        const char *name)
{
    struct byte_span found = {0};
    for (unsigned count = read_u2(reader); count && !reader->failed; count--) {
        bool is_wanted = class_view_has_text(view, read_u2(reader), name);
        struct byte_span body = read_bytes(reader, read_u4(reader));
        if (is_wanted)
            found = body;
    }
    return found;
}

static bool read_code(const struct class_view *view, struct code_view *code)
{
    struct reader reader = {.rest = code->whole};
    code->max_stack = read_u2(&reader);
    code->max_locals = read_u2(&reader);
    code->instructions = read_bytes(&reader, read_u4(&reader));
    code->handlers = read_bytes(&reader, read_u2(&reader) * HANDLER_ROW);
    code->attributes = reader.rest;
    struct reader again = reader;
    code->stack_map = read_attributes(&reader, view, "StackMapTable");
    struct reader variables = {.rest = read_attributes(&again, view, "LocalVariableTable")};
    code->variables = read_bytes(&variables, read_u2(&variables) * VARIABLE_ROW);
    return !reader.failed && code->instructions.size <= UINT16_MAX;
}

static void read_methods(struct reader *reader, struct class_view *view)
{
    view->method_count = read_u2(reader);
    view->methods = calloc(view->method_count + 1, sizeof *view->methods);
    if (!view->methods)
        abort();
    for (unsigned i = 0; i < view->method_count && !reader->failed; i++) {
        struct method_view *method = &view->methods[i];
        read_u2(reader); // its flags
        method->name = read_u2(reader);
        method->type = read_u2(reader);
        method->code.whole = read_attributes(reader, view, "Code");
        if (method->code.whole.at && !read_code(view, &method->code))
            reader->failed = true;
    }
}

bool class_view_open(struct class_view *view, const uint8_t *bytes, size_t size)
{
    struct reader reader = {.rest = {.at = bytes, .size = size}};
    *view = (struct class_view){0};
    read_bytes(&reader, 8); // the magic number and the version
    read_constants(&reader, view);
    read_u2(&reader); // the flags
    if (reader.failed)
        return false;
    const uint8_t *class = constant_at(view, read_u2(&reader), JVM_CONSTANT_Class);
    view->name = text_at(view, class ? big_endian_u2(class) : 0);
    read_u2(&reader);                          // the superclass
    read_bytes(&reader, 2 * read_u2(&reader)); // the interfaces
    for (unsigned fields = read_u2(&reader); fields && !reader.failed; fields--) {
        read_bytes(&reader, 6);
        read_attributes(&reader, view, "");
    }
    read_methods(&reader, view);
    return !reader.failed && view->name.at;
}

void class_view_close(struct class_view *view)
{
    free(view->constants);
    free(view->methods);
}
