// Describes values. Each object that the flow names has a weak handle, which tells where it is
// after a collection.
#include "recorder/syscalls/map.h"
#include "replayer/node/agent/flow/state.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECENT_MAPS = 1024, MOST_PROTOTYPES = 4, SYMBOL_NAME_SIZE = 256 };

#define LARGEST_SAFE_INTEGER 9007199254740991.0

NODE_FUNCTION(void, weaken_global, v8_handle *);
NODE_FUNCTION(bool, is_object, v8_handle);
NODE_FUNCTION(bool, is_function, v8_handle);
NODE_FUNCTION(bool, is_array, v8_handle);
NODE_FUNCTION(bool, is_error, v8_handle);
NODE_FUNCTION(bool, is_proxy, v8_handle);
NODE_FUNCTION(int64_t, bigint_value, v8_handle, bool *);

static struct traced_object *objects; // by id
static struct map ids;                // by address
static uint32_t *living, living_count;
static bool may_have_moved;

// This cache is indexed by a few bits of a hidden class's address.
static struct recent {
    v8_object map;
    uint32_t class;
} recent[RECENT_MAPS];

void objects_prepare(void)
{
    objects = flow_allocate(FLOW_MOST_OPERATIONS * sizeof *objects);
    living = flow_allocate(FLOW_MOST_OPERATIONS * sizeof *living);
}

void objects_note_collection(void)
{
    may_have_moved = true;
    memset(recent, 0, sizeof recent);
}

// One may have moved to where another was, so all leave the table before any comes back.
static void follow_moves(void)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < living_count; i++) {
        struct traced_object *object = &objects[living[i]];
        if (!object->handle || *object->handle != object->address) {
            map_take(&ids, object->address);
            object->address = 0;
        }
        if (object->handle)
            living[kept++] = living[i];
    }
    living_count = kept;
    for (uint32_t i = 0; i < living_count; i++) {
        struct traced_object *object = &objects[living[i]];
        if (object->address)
            continue;
        object->address = *object->handle;
        map_put(&ids, object->address, object);
    }
    may_have_moved = false;
}

struct value own_value(v8_object object, v8_object name)
{
    if (is_proxy(&object))
        return (struct value){.kind = VALUE_COMPUTED};
    struct lookup lookup = {
        .kind = WATCH_PROPERTY, .holder = &object, .key = {.kind = VALUE_OBJECT, .content = name}};
    return look_up(&lookup);
}

struct value own_element(v8_object object, uint32_t index)
{
    return look_up(&(struct lookup){.kind = WATCH_ELEMENT, .number = index, .holder = &object});
}

int64_t length_of_list(v8_object object)
{
    if (!is_object(&object))
        return -1;
    struct flow_value length = is_array(&object)
                                   ? describe_value(*field_of(object, OBJECT_FIRST_FIELD))
                                   : describe_found(own_value(object, *common_keys.length));
    return length.type == FLOW_INTEGER ? length.bits.integer : -1;
}

static uint32_t name_of_callable(v8_object function)
{
    while (type_of(function) == layout.bound_function_type)
        function = *field_of(function, BOUND_TARGET);
    return type_of(function) > layout.bound_function_type && is_function(&function)
               ? text_of_function(*field_of(function, layout.function_shared))
               : 0;
}

static uint32_t find_class(v8_object object)
{
    if (is_proxy(&object))
        return flow_log_text("Proxy", SIZE_MAX);
    for (int i = 0; i < MOST_PROTOTYPES; i++) {
        object = *field_of(map_of(object), MAP_PROTOTYPE);
        if (!is_object(&object))
            break;
        struct value class = own_value(object, *common_keys.constructor);
        uint32_t name = class.kind == VALUE_OBJECT ? name_of_callable(class.content) : 0;
        if (name)
            return name;
    }
    return flow_log_text("Object", SIZE_MAX);
}

static uint32_t text_if_string(struct value value)
{
    return value.kind == VALUE_OBJECT && is_string(value.content) ? text_of_string(value.content)
                                                                  : 0;
}

static struct flow_object describe_object(v8_object object)
{
    if (type_of(object) == SYMBOL_TYPE)
        return (struct flow_object){
            .class = flow_log_text("Symbol", SIZE_MAX),
            .label = text_if_string(value_of(*field_of(object, SYMBOL_DESCRIPTION)))};
    if (!is_object(&object))
        return (struct flow_object){.kind = OBJECT_SCOPE};
    if (is_function(&object))
        return (struct flow_object){.class = name_of_callable(object), .kind = OBJECT_FUNCTION};
    struct recent *entry = &recent[map_of(object) / WORD % RECENT_MAPS];
    if (entry->map != map_of(object))
        *entry = (struct recent){.map = map_of(object), .class = find_class(object)};
    return (struct flow_object){
        .class = entry->class,
        .label = is_error(&object) ? text_if_string(own_value(object, *common_keys.message)) : 0};
}

// A private name is a symbol whose description is as the user wrote it.
static uint32_t name_of_symbol(uint32_t description)
{
    char name[SYMBOL_NAME_SIZE];
    const char *text = flow_log_text_at(description);
    if (*text == '#')
        return description;
    bool fits = (size_t)snprintf(name, sizeof name, "Symbol(%s)", text) < sizeof name;
    return fits ? flow_log_text(name, sizeof name) : description;
}

uint32_t object_id_if_known(v8_object object)
{
    if (may_have_moved)
        follow_moves();
    const struct traced_object *known = map_get(&ids, object);
    return known ? (uint32_t)(known - objects) : 0;
}

uint32_t object_id(v8_object object)
{
    uint32_t id = object_id_if_known(object);
    if (id)
        return id;
    struct flow_object description = describe_object(object);
    id = flow_log_object(description);
    if (!id)
        return 0;
    objects[id] = (struct traced_object){
        .handle = v8_global(debugged, &object),
        .address = object,
        .name = type_of(object) == SYMBOL_TYPE ? name_of_symbol(description.label) : 0};
    weaken_global(&objects[id].handle);
    map_put(&ids, object, &objects[id]);
    living[living_count++] = id;
    return id;
}

struct traced_object *traced_object(uint32_t id)
{
    return &objects[id];
}

v8_object heap_object_in(uint32_t operation)
{
    v8_handle handle = objects[object_in(operation)].handle;
    return handle ? *handle : 0;
}

static struct flow_value describe_number(uint64_t bits)
{
    union flow_bits number = {.bits = bits};
    bool is_integer = number.real >= -LARGEST_SAFE_INTEGER && number.real <= LARGEST_SAFE_INTEGER &&
                      (double)(int64_t)number.real == number.real &&
                      (number.real != 0 || !number.bits);
    if (isnan(number.real))
        number.real = NAN;
    return is_integer ? integer_value((int64_t)number.real)
                      : (struct flow_value){.type = FLOW_FLOAT, .bits = number};
}

static struct flow_value describe_other(v8_object value)
{
    v8_handle roots = v8_undefined(debugged);
    bool is_true = value == roots[TRUE_AFTER_UNDEFINED], is_exact = false;
    if (value == *roots || value == roots[NULL_AFTER_UNDEFINED])
        return (struct flow_value){.type = value == *roots ? FLOW_UNDEFINED : FLOW_NULL};
    if (is_true || value == roots[FALSE_AFTER_UNDEFINED])
        return (struct flow_value){.type = FLOW_BOOLEAN, .bits.integer = is_true};
    int64_t integer =
        type_of(value) == BIGINT_TYPE && bigint_value ? bigint_value(&value, &is_exact) : 0;
    return is_exact ? integer_value(integer) : (struct flow_value){0};
}

struct flow_value describe_value(v8_object value)
{
    int type = type_of(value);
    if (is_smi(value))
        return integer_value(smi_value(value));
    if (type < FIRST_NONSTRING_TYPE)
        return (struct flow_value){.type = FLOW_STRING,
                                   .bits = {.text = text_of_string(value),
                                            .length = *(uint32_t *)field_of(value, STRING_LENGTH)}};
    if (type == HEAP_NUMBER_TYPE)
        return describe_number(*field_of(value, BOX_CONTENT));
    if (type == SYMBOL_TYPE || is_object(&value))
        return (struct flow_value){.type = FLOW_OBJECT, .bits.object = object_id(value)};
    return describe_other(value);
}

struct flow_value describe_found(struct value value)
{
    return value.kind == VALUE_BITS     ? describe_number(value.content)
           : value.kind == VALUE_OBJECT ? describe_value(value.content)
                                        : (struct flow_value){0};
}
