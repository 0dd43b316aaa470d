// Parses what operators work on: names, members, calls, elements and `new` (15.8 to 15.12).
#include "replayer/jvm/agent/evaluator/evaluator.h"

enum { MOST_DIMENSIONS = 255, MOST_QUALIFIERS = 32 };

struct value_list {
    struct typed *items; // to be freed
    int count;
};

static void append(struct value_list *list, struct typed value)
{
    if (!(list->count & (list->count - 1))) // it is full at each power of two
        list->items = realloc(list->items, (2 * (size_t)list->count + 1) * sizeof value);
    if (!list->items)
        abort();
    list->items[list->count++] = value;
}

// The opening parenthesis has been taken.
static struct typed call(struct evaluation *evaluation, struct call_site site,
                         struct typed (*make)(struct evaluation *, struct call_site))
{
    struct value_list arguments = {0};
    if (syntax_peek(evaluation) != ')') {
        do
            append(&arguments, expressions_parse(evaluation));
        while (syntax_accept(evaluation, ','));
    }
    syntax_expect(evaluation, ')');
    if (arguments.count >= MOST_ARGUMENTS)
        evaluation_fail(evaluation, "a call takes fewer than %d arguments", MOST_ARGUMENTS);
    if (syntax_peek(evaluation) == '{')
        evaluation_fail(evaluation, "anonymous classes are not supported");
    site.arguments = arguments.items;
    site.count = arguments.count;
    struct typed result =
        evaluation_is_idle(evaluation) ? (struct typed){0} : make(evaluation, site);
    free(arguments.items);
    return result;
}

// Parses an index or a length, and its closing bracket.
static jint bracketed_int(struct evaluation *evaluation)
{
    struct typed index = expressions_parse(evaluation);
    syntax_expect(evaluation, ']');
    if (evaluation_is_idle(evaluation))
        return 0;
    index = conversions_unbox(evaluation, index);
    if (!conversions_can_widen(index.type, 'I'))
        evaluation_fail(evaluation, "[] takes an array and an int");
    return operators_convert(index, 'I').value.i;
}

static struct typed initializer(struct evaluation *evaluation, const char *type)
{
    if (*type != '[' || !syntax_accept(evaluation, '{'))
        return syntax_unexpected(evaluation);
    if (!syntax_descend(evaluation))
        return (struct typed){0};
    struct value_list elements = {0};
    while (syntax_peek(evaluation) && syntax_peek(evaluation) != '}') {
        append(&elements, syntax_peek(evaluation) == '{' ? initializer(evaluation, type + 1)
                                                         : expressions_parse(evaluation));
        if (!syntax_accept(evaluation, ','))
            break;
    }
    evaluation->nesting--;
    syntax_expect(evaluation, '}');
    struct typed array = evaluation_is_idle(evaluation)
                             ? (struct typed){0}
                             : arrays_of(evaluation, type, elements.items, elements.count);
    free(elements.items);
    return array;
}

static struct typed new_array(struct evaluation *evaluation, const char *type)
{
    jint lengths[MOST_DIMENSIONS];
    int count = 0;
    for (int seen = 0; seen < MOST_DIMENSIONS && syntax_accept(evaluation, '['); seen++) {
        type = signature_format("[%s", type);
        if (seen > count)
            syntax_expect(evaluation, ']');
        else if (!syntax_accept(evaluation, ']'))
            lengths[count++] = bracketed_int(evaluation);
    }
    if (!count)
        return initializer(evaluation, type);
    return evaluation_is_idle(evaluation) ? (struct typed){0}
                                          : arrays_make(evaluation, type, lengths, count);
}

static struct typed creation(struct evaluation *evaluation, struct typed outer)
{
    const char *type = syntax_simple_type(evaluation);
    if (*type != 'L' || !syntax_accept(evaluation, '('))
        return new_array(evaluation, type);
    return call(evaluation, (struct call_site){.owner = outer, .name = type}, calls_constructor);
}

static struct typed class_literal(struct evaluation *evaluation, const char *element)
{
    const char *type = syntax_dimensions(evaluation, element);
    if (!syntax_accept(evaluation, '.') || !syntax_accept_word(evaluation, "class"))
        return syntax_unexpected(evaluation);
    return evaluation_is_idle(evaluation) ? (struct typed){0} : classes_literal(evaluation, type);
}

static struct typed class_as_owner(const char *signature)
{
    return (struct typed){.type = signature ? NAMES_CLASS : 0, .signature = signature};
}

// A name is a variable's, or else a class's, or else the start of a package's (6.5.2).
static struct typed resolve(struct evaluation *evaluation, const char *name)
{
    struct typed found = scopes_find_variable(evaluation, name);
    if (!found.type)
        found = class_as_owner(class_names_find(evaluation, name));
    const char *whole = name;
    for (int i = 0; !found.type && i < MOST_QUALIFIERS && syntax_accept(evaluation, '.'); i++) {
        whole = signature_format("%s.%s", whole, syntax_name(evaluation));
        found = class_as_owner(class_names_find(evaluation, whole));
    }
    if (found.type)
        return found;
    if (whole == name)
        return evaluation_fail(evaluation, "there is no %s here", name);
    return evaluation_fail(evaluation, "%s begins with no variable, and no class that is loaded",
                           whole);
}

// Takes `this` or `super`, if one comes next. `class` is what qualifies it, or NULL.
static bool take_receiver(struct evaluation *evaluation, const char *class, struct typed *receiver)
{
    bool is_super = syntax_accept_word(evaluation, "super");
    if (!is_super && !syntax_accept_word(evaluation, "this"))
        return false;
    *receiver = (struct typed){0};
    if (evaluation_is_idle(evaluation))
        return true;
    *receiver = (is_super ? scopes_find_super : scopes_find_this)(evaluation, class);
    if (!receiver->type)
        evaluation_fail(evaluation, "there is no %s here", is_super ? "super" : "this");
    return true;
}

static struct typed named(struct evaluation *evaluation)
{
    struct typed receiver;
    if (take_receiver(evaluation, NULL, &receiver))
        return receiver;
    if (syntax_starts_primitive(evaluation))
        return class_literal(evaluation, syntax_simple_type(evaluation));
    const char *name = syntax_name(evaluation);
    if (!strcmp(name, "true") || !strcmp(name, "false"))
        return (struct typed){.type = 'Z', .value.z = *name == 't', .is_constant = true};
    if (!strcmp(name, "null"))
        return typed_as(NULL_TYPE, (jvalue){.l = NULL});
    if (!strcmp(name, "new"))
        return creation(evaluation, (struct typed){0});
    if (!strcmp(name, "switch"))
        return evaluation_fail(evaluation, "switch expressions are not supported");
    if (syntax_accept(evaluation, '('))
        return call(evaluation, (struct call_site){.name = name}, calls_method);
    if (!strncmp(evaluation->at, "->", 2))
        return syntax_unexpected(evaluation);
    return evaluation_is_idle(evaluation) ? (struct typed){0} : resolve(evaluation, name);
}

// Passes over the parameters of a lambda, so that the error is about its arrow.
static void skip_parameters(struct evaluation *evaluation)
{
    const char *end = evaluation->at + strcspn(evaluation->at + 1, "()") + 1;
    if (*end == ')' && !strncmp(end + 1 + strspn(end + 1, " \t"), "->", 2))
        evaluation->at = end + 1;
}

static struct typed primary(struct evaluation *evaluation)
{
    if (syntax_starts_number(evaluation))
        return literals_number(evaluation, false);
    if (syntax_peek(evaluation) == '"' || syntax_peek(evaluation) == '\'')
        return literals_text(evaluation);
    if (syntax_peek(evaluation) == '(')
        skip_parameters(evaluation);
    if (!syntax_accept(evaluation, '('))
        return named(evaluation);
    struct typed value = expressions_parse(evaluation);
    syntax_expect(evaluation, ')');
    return value;
}

static struct typed field_or_class(struct evaluation *evaluation, struct typed owner,
                                   const char *name)
{
    if (!is_reference(owner.type) && owner.type != NAMES_CLASS)
        return evaluation_fail(evaluation, "a primitive has no %s", name);
    struct typed found = members_find(evaluation, owner, name);
    if (!found.type && owner.type == NAMES_CLASS)
        found = class_as_owner(class_names_find_member(evaluation, owner.signature, name));
    return found.type ? found
                      : evaluation_fail(evaluation, "there is no field called %s there", name);
}

static struct typed member(struct evaluation *evaluation, struct typed owner)
{
    bool is_idle = evaluation_is_idle(evaluation);
    struct typed receiver;
    if (is_idle || owner.type == NAMES_CLASS) {
        if (syntax_accept_word(evaluation, "class"))
            return is_idle ? (struct typed){0} : classes_literal(evaluation, owner.signature);
        if (take_receiver(evaluation, owner.signature, &receiver))
            return receiver;
    }
    if (syntax_accept_word(evaluation, "new"))
        return creation(evaluation, owner);
    struct call_site site = {.owner = owner};
    if (syntax_peek(evaluation) == '<')
        site.type_arguments = syntax_type_arguments(evaluation);
    site.name = syntax_name(evaluation);
    if (syntax_accept(evaluation, '('))
        return call(evaluation, site, calls_method);
    return evaluation_is_idle(evaluation) ? (struct typed){0}
                                          : field_or_class(evaluation, owner, site.name);
}

static struct typed element(struct evaluation *evaluation, struct typed array)
{
    JNIEnv *jni = evaluation->jni;
    if ((array.type == NAMES_CLASS || evaluation->skipping) && syntax_accept(evaluation, ']'))
        return class_literal(evaluation, signature_format("[%s", array.signature ?: OBJECT_TYPE));
    jint index = bracketed_int(evaluation);
    if (evaluation_is_idle(evaluation))
        return (struct typed){0};
    if (array.type != '[')
        array.signature = NULL;
    const char *type = conversions_type_of(evaluation, array);
    if (*type != '[')
        return evaluation_fail(evaluation, "[] takes an array and an int");
    struct typed found = typed_as(type + 1, (jvalue){.j = 0});
    jint length = array.value.l ? JNI(GetArrayLength, array.value.l) : 0;
    if (!array.value.l)
        EVALUATION_THROW(evaluation, "null has no elements");
    else if (index < 0 || index >= length)
        EVALUATION_THROW(evaluation, "index %d is out of bounds for length %d", index, length);
    else
        found.value = read_element(jni, array.value.l, index, found.type);
    found.place = (struct place){.kind = PLACE_ELEMENT, .owner = array.value.l, .index = index};
    return found;
}

struct typed primaries_parse(struct evaluation *evaluation)
{
    for (struct typed value = primary(evaluation);;) {
        if (syntax_accept(evaluation, '.'))
            value = member(evaluation, value);
        else if (syntax_accept(evaluation, '['))
            value = element(evaluation, value);
        else
            return value;
    }
}
