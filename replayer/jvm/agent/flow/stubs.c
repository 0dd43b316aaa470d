// Links what a mock of Mockito's gives to the statement that stubbed it.
//
// Which stub a call has matched is not traced. It is taken to be the latest for that method of that
// mock with the same value. Unless the arguments are the same too, that must not be a value which a
// mock also gives by default.
#include "recorder/jvm/agent/internals.h"
#include "replayer/jvm/agent/evaluator/signatures.h"
#include "replayer/jvm/agent/flow/library.h"

enum { MOST_STUBS = 1 << 12 };

static struct stub {
    uint32_t mock;
    const char *method; // interned
    uint64_t arguments; // a hash
    uint32_t write;
} stubs[MOST_STUBS];
static size_t stub_count;

// Mockito's own state of this kind is for one thread, and tests seldom stub in two at once.
static struct stub last_call, ongoing; // the second is what `when` was given
static struct {
    uint32_t mock, value;
} announced; // by `doReturn(value).when(mock)`

static bool is_one_of(const char *name, const char *first, const char *second)
{
    return strcmp(name, first) == 0 || strcmp(name, second) == 0;
}

static void add_stub(const struct frame *frame, struct stub stub, uint32_t value)
{
    struct flow_operation write = {.kind = FLOW_WRITE,
                                   .object = stub.mock,
                                   .name = flow_text(signature_format("%s()", stub.method))};
    if (!stub.mock)
        return;
    stub.write = frame_log_same(frame, write, value);
    stubs[stub_count++ % MOST_STUBS] = stub;
}

void stubs_note_stubbing(const struct frame *frame)
{
    const struct instruction *call = frame->at;
    uint32_t argument = frame_operand(frame, has_receiver(call));
    if (is_one_of(call->member, "thenReturn", "willReturn") && has_receiver(call))
        add_stub(frame, ongoing, argument);
    else if (is_one_of(call->member, "doReturn", "willReturn"))
        announced.value = argument;
    else if (has_receiver(call))
        announced.mock = object_of(flow_log_at(argument));
    else
        ongoing = last_call;
}

bool stubs_is_mock(uint32_t object)
{
    const struct known_object *known = objects_at(object);
    return known->is_mock || (known->shape && strncmp(known->shape->short_name, "mock(", 5) == 0);
}

uint32_t stubs_note_call(const struct frame *frame, const struct flow_operation *result)
{
    last_call = (struct stub){.mock = object_of(flow_log_at(frame_operand(frame, 0))),
                              .method = frame->at->member};
    for (int i = 1; frame->at->operands[i]; i++)
        last_call.arguments =
            hash_with(last_call.arguments, flow_log_at(frame_operand(frame, i))->value.bits);
    if (announced.mock == last_call.mock && announced.value) {
        add_stub(frame, last_call, announced.value);
        announced.mock = announced.value = 0;
        return 0;
    }
    for (size_t age = 1; age <= stub_count && age <= MOST_STUBS; age++) {
        const struct stub *stub = &stubs[(stub_count - age) % MOST_STUBS];
        if (stub->mock == last_call.mock && stub->method == last_call.method &&
            is_same_value(flow_log_at(stub->write), result) &&
            (result->value.bits || stub->arguments == last_call.arguments))
            return stub->write;
    }
    return 0;
}
