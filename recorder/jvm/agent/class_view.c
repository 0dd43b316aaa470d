#include "recorder/jvm/agent/class_view.h"

#include <classfile_constants.h>
#include <stdlib.h>

static struct class_input input_of(struct byte_span bytes)
{
    return (struct class_input){.at = bytes.at, .end = bytes.at + bytes.size};
}

// The span is empty after a read past the end.
static struct byte_span read_bytes(struct class_input *input, size_t size)
{
    const uint8_t *at = class_input_take(input, size);
    return (struct byte_span){.at = at, .size = at ? size : 0};
}

static unsigned read_u2(struct class_input *input)
{
    return class_input_number(input, 2);
}

static struct byte_span name_of_class(const struct constant_pool *pool, unsigned index)
{
    const uint8_t *class = index < pool->count ? pool->constants[index] : NULL;
    if (!class || *class != JVM_CONSTANT_Class)
        return (struct byte_span){0};
    struct class_text name = class_file_text(pool, big_endian_u2(class + 1));
    return (struct byte_span){.at = (const uint8_t *)name.bytes, .size = name.size};
}

// Reads a list of attributes, and gives the one with that name.
static struct byte_span read_attributes(struct class_input *input, const struct class_view *view,
                                        const char *name)
{
    struct byte_span found = {0};
    for (unsigned count = read_u2(input); count && !input->failed; count--) {
        bool is_wanted = class_file_text_is(&view->pool, read_u2(input), name);
        struct byte_span body = read_bytes(input, class_input_number(input, 4));
        if (is_wanted)
            found = body;
    }
    return found;
}

static bool read_code(const struct class_view *view, struct code_view *code)
{
    struct class_input input = input_of(code->whole);
    code->max_stack = read_u2(&input);
    code->max_locals = read_u2(&input);
    code->instructions = read_bytes(&input, class_input_number(&input, 4));
    code->handlers = read_bytes(&input, read_u2(&input) * HANDLER_ROW);
    code->attributes = (struct byte_span){.at = input.at, .size = (size_t)(input.end - input.at)};
    struct class_input again = input;
    code->stack_map = read_attributes(&input, view, "StackMapTable");
    struct class_input variables = input_of(read_attributes(&again, view, "LocalVariableTable"));
    code->variables = read_bytes(&variables, read_u2(&variables) * VARIABLE_ROW);
    return !input.failed && code->instructions.size <= UINT16_MAX;
}

static void read_methods(struct class_input *input, struct class_view *view)
{
    view->method_count = read_u2(input);
    view->methods = calloc(view->method_count + 1, sizeof *view->methods);
    if (!view->methods)
        abort();
    for (unsigned i = 0; i < view->method_count && !input->failed; i++) {
        struct method_view *method = &view->methods[i];
        read_u2(input); // its flags
        method->name = read_u2(input);
        method->type = read_u2(input);
        method->code.whole = read_attributes(input, view, "Code");
        if (method->code.whole.at && !read_code(view, &method->code))
            input->failed = true;
    }
}

bool class_view_open(struct class_view *view, const uint8_t *bytes, size_t size)
{
    struct class_input input = {.at = bytes, .end = bytes + size};
    *view = (struct class_view){0};
    read_bytes(&input, 8); // the magic number and the version
    view->pool.count = read_u2(&input);
    view->pool.constants = calloc(view->pool.count + 1, sizeof *view->pool.constants);
    if (!view->pool.constants)
        abort();
    class_file_read_constants(&input, &view->pool);
    view->constants_end = input.at;
    read_u2(&input); // the flags
    if (input.failed)
        return false;
    view->name = name_of_class(&view->pool, read_u2(&input));
    read_u2(&input);                         // the superclass
    read_bytes(&input, 2 * read_u2(&input)); // the interfaces
    for (unsigned fields = read_u2(&input); fields && !input.failed; fields--) {
        read_bytes(&input, 6);
        read_attributes(&input, view, "");
    }
    read_methods(&input, view);
    return !input.failed && view->name.at;
}

void class_view_close(struct class_view *view)
{
    free(view->pool.constants);
    free(view->methods);
}
