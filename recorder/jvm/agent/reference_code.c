#include "recorder/jvm/agent/reference_code.h"

#include "recorder/jvm/agent/references.h"

#include <classfile_constants.h>
#include <stdlib.h>

// Constants are appended to a pool, and each of these gives the new one's index.
struct pool {
    FILE *out;
    char *bytes;
    size_t size;
    unsigned count;
};

static void open_pool(struct pool *pool, unsigned count)
{
    pool->count = count;
    pool->out = open_memstream(&pool->bytes, &pool->size);
    if (!pool->out)
        abort();
}

static void close_pool(struct pool *pool, FILE *out)
{
    fclose(pool->out);
    fwrite(pool->bytes, 1, pool->size, out);
    free(pool->bytes);
}

static unsigned add_text(struct pool *pool, const char *text)
{
    class_file_put_utf8(pool->out, text);
    return pool->count++;
}

static unsigned add_link(struct pool *pool, uint8_t tag, unsigned first, unsigned second)
{
    fputc(tag, pool->out);
    class_file_put_u2(pool->out, first);
    if (second)
        class_file_put_u2(pool->out, second);
    return pool->count++;
}

static unsigned add_class(struct pool *pool, const char *name)
{
    return add_link(pool, JVM_CONSTANT_Class, add_text(pool, name), 0);
}

struct member {
    unsigned name, type, link;
};

static struct member add_member(struct pool *pool, unsigned class, const char *name,
                                const char *type)
{
    struct member member;
    member.name = add_text(pool, name);
    member.type = add_text(pool, type);
    unsigned both = add_link(pool, JVM_CONSTANT_NameAndType, member.name, member.type);
    member.link =
        add_link(pool, *type == '(' ? JVM_CONSTANT_Methodref : JVM_CONSTANT_Fieldref, class, both);
    return member;
}

#define U2(number) (uint8_t)((number) >> 8), (uint8_t)(number)

static void put_member(FILE *out, unsigned flags, struct member member, unsigned attributes)
{
    const uint8_t bytes[] = {U2(JVM_ACC_STATIC | flags), U2(member.name), U2(member.type),
                             U2(attributes)};
    fwrite(bytes, 1, sizeof bytes, out);
}

struct attribute_names {
    unsigned code, annotations, hidden;
};

// @Hidden keeps a method's frame out of stack traces.
static void put_method(FILE *out, struct attribute_names names, struct member method,
                       const uint8_t *code, size_t size)
{
    enum { MAX_STACK = 6, MAX_LOCALS = 1 };
    const uint8_t hidden[] = {U2(names.annotations), U2(0), U2(6), U2(1), U2(names.hidden), U2(0)};
    const uint8_t head[] = {U2(names.code), U2(0), U2(12 + size), U2(MAX_STACK),
                            U2(MAX_LOCALS), U2(0), U2(size)};
    put_member(out, code ? 0 : JVM_ACC_NATIVE, method, code ? 2 : 1);
    fwrite(hidden, 1, sizeof hidden, out);
    if (!code)
        return;
    fwrite(head, 1, sizeof head, out);
    fwrite(code, 1, size, out);
    class_file_put_u4(out, 0); // no handlers, and no attributes of the code
}

// class RepriseLooks {
//     static long seen;
//     static volatile long due; // reading it also keeps a compiler from reusing an old referent
//     static native boolean track(Reference reference);
//     static native boolean settle(long look);
//     static boolean look() { return ++seen >= due && settle(seen); }
//     static void made(Reference reference) {
//         if (track(reference)) reference.next = reference;
//         seen = 0;
//         look();
//     }
// }
void reference_code_write_looks(FILE *out)
{
    enum { JAVA_5 = 49 }; // that version needs no stack maps
    struct pool pool;
    open_pool(&pool, 1);
    unsigned class = add_class(&pool, LOOKS_CLASS), super = add_class(&pool, "java/lang/Object");
    struct member seen = add_member(&pool, class, "seen", "J");
    struct member due = add_member(&pool, class, "due", "J");
    struct member track = add_member(&pool, class, "track", "(L" REFERENCE ";)Z");
    struct member settle = add_member(&pool, class, "settle", "(J)Z");
    struct member look = add_member(&pool, class, "look", "()Z");
    struct member made = add_member(&pool, class, "made", "(L" REFERENCE ";)V");
    struct member next = add_member(&pool, add_class(&pool, REFERENCE), "next", "L" REFERENCE ";");
    struct attribute_names names;
    names.code = add_text(&pool, "Code");
    names.annotations = add_text(&pool, "RuntimeVisibleAnnotations");
    names.hidden = add_text(&pool, "Ljdk/internal/vm/annotation/Hidden;");
    // clang-format off
    const uint8_t head[] = {U2(JVM_ACC_SYNTHETIC), U2(class), U2(super), U2(0), U2(2)};
    const uint8_t look_code[] = {
        JVM_OPC_getstatic, U2(seen.link), JVM_OPC_lconst_1, JVM_OPC_ladd, JVM_OPC_dup2,
        JVM_OPC_putstatic, U2(seen.link),
        JVM_OPC_getstatic, U2(due.link), JVM_OPC_lcmp, JVM_OPC_ifge, U2(5),
        JVM_OPC_iconst_0, JVM_OPC_ireturn,
        JVM_OPC_getstatic, U2(seen.link), JVM_OPC_invokestatic, U2(settle.link), JVM_OPC_ireturn,
    };
    const uint8_t made_code[] = {
        JVM_OPC_aload_0, JVM_OPC_invokestatic, U2(track.link), JVM_OPC_ifeq, U2(8),
        JVM_OPC_aload_0, JVM_OPC_aload_0, JVM_OPC_putfield, U2(next.link),
        JVM_OPC_lconst_0, JVM_OPC_putstatic, U2(seen.link),
        JVM_OPC_invokestatic, U2(look.link), JVM_OPC_pop, JVM_OPC_return,
    };
    // clang-format on
    class_file_put_u4(out, 0xcafebabe);
    class_file_put_u4(out, JAVA_5);
    class_file_put_u2(out, pool.count);
    close_pool(&pool, out);
    fwrite(head, 1, sizeof head, out);
    put_member(out, 0, seen, 0);
    put_member(out, JVM_ACC_VOLATILE, due, 0);
    class_file_put_u2(out, LOOKS_METHODS);
    put_method(out, names, track, NULL, 0);
    put_method(out, names, settle, NULL, 0);
    put_method(out, names, look, look_code, sizeof look_code);
    put_method(out, names, made, made_code, sizeof made_code);
    class_file_put_u2(out, 0); // no attributes of the class
}

// Writes a Code attribute from its length on, with `ending` in place of the last instruction.
// `attribute` is added to the code's own, unless it is empty.
static void put_changed_code(FILE *out, const struct code_view *code, struct byte_span ending,
                             struct byte_span attribute)
{
    size_t kept = code->instructions.size - 1;
    class_file_put_u4(out, (uint32_t)(code->whole.size - 1 + ending.size + attribute.size));
    class_file_put_u2(out, code->max_stack + 1);
    class_file_put_u2(out, code->max_locals + 1);
    class_file_put_u4(out, (uint32_t)(kept + ending.size));
    fwrite(code->instructions.at, 1, kept, out);
    fwrite(ending.at, 1, ending.size, out);
    class_file_put_u2(out, 0); // no handlers
    class_file_put_u2(out, big_endian_u2(code->attributes.at) + (attribute.size != 0));
    fwrite(code->attributes.at + 2, 1, code->attributes.size - 2, out);
    if (attribute.size)
        fwrite(attribute.at, 1, attribute.size, out);
}

// `return value` becomes `do result = value; while (look()); return result`. The collector may run
// between the read and the look, but then the read is made again.
static void put_look(FILE *out, const struct code_view *code, unsigned look, unsigned stack_map)
{
    uint8_t last = code->instructions.at[code->instructions.size - 1];
    uint8_t store = last == JVM_OPC_areturn ? JVM_OPC_astore_0 : JVM_OPC_istore_0;
    uint8_t load = last == JVM_OPC_areturn ? JVM_OPC_aload_0 : JVM_OPC_iload_0;
    unsigned back = -(unsigned)(code->instructions.size + 3);
    // clang-format off
    const uint8_t ending[] = {
        store + code->max_locals, JVM_OPC_invokestatic, U2(look), JVM_OPC_ifne, U2(back),
        load + code->max_locals, last,
    };
    // clang-format on
    const uint8_t frame_at_start[] = {U2(stack_map), U2(0), U2(3), U2(1), 0};
    put_changed_code(out, code, (struct byte_span){.at = ending, .size = sizeof ending},
                     (struct byte_span){.at = frame_at_start, .size = sizeof frame_at_start});
}

bool reference_code_write_changed(FILE *out, const struct class_view *view, struct byte_span old)
{
    enum { HEAD_SIZE = 8, LENGTH_SIZE = 4, METHODS = 3 };
    struct pool pool;
    open_pool(&pool, view->pool.count);
    unsigned class = add_class(&pool, LOOKS_CLASS), stack_map = add_text(&pool, "StackMapTable");
    unsigned look = add_member(&pool, class, "look", "()Z").link;
    unsigned made = add_member(&pool, class, "made", "(L" REFERENCE ";)V").link;
    const uint8_t tell[] = {JVM_OPC_aload_0, JVM_OPC_invokestatic, U2(made), JVM_OPC_return};
    fwrite(old.at, 1, HEAD_SIZE, out);
    class_file_put_u2(out, pool.count);
    fwrite(view->pool.constants[1], 1, (size_t)(view->constants_end - view->pool.constants[1]),
           out);
    close_pool(&pool, out);

    const uint8_t *copied = view->constants_end;
    int changed = 0;
    for (unsigned i = 0; i < view->method_count; i++) {
        const struct method_view *method = &view->methods[i];
        const struct code_view *code = &method->code;
        bool makes = class_file_text_is(&view->pool, method->type, MAKER);
        bool looks = class_file_text_is(&view->pool, method->name, "get") ||
                     class_file_text_is(&view->pool, method->name, "refersTo");
        if ((!makes && !looks) || !code->whole.at || code->handlers.size ||
            (looks && code->stack_map.at))
            continue;
        fwrite(copied, 1, (size_t)(code->whole.at - LENGTH_SIZE - copied), out);
        if (looks)
            put_look(out, code, look, stack_map);
        else
            put_changed_code(out, code, (struct byte_span){.at = tell, .size = sizeof tell},
                             (struct byte_span){0});
        copied = code->whole.at + code->whole.size;
        changed++;
    }
    fwrite(copied, 1, (size_t)(old.at + old.size - copied), out);
    return changed == METHODS;
}
