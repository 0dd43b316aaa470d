// The shape of each response that only a replay of Node sends.
#include "replayer/process/responses.h"

#include "base/memory.h"
#include "replayer/node/listings.h"
#include "replayer/node/protocol.h"
#include "replayer/node/runtime.h"
#include "replayer/process/counting.h"

static bool check_status(struct replica_status status)
{
    struct node_status own = node_status_of(status);
    return own.task.series < TASK_SERIES && own.origin.series < TASK_SERIES;
}

static bool is_position(struct position position)
{
    return position.kind <= POSITION_THROW && position.owner <= OWNER_RUNTIME;
}

static bool check_position(struct message response, const char *data)
{
    (void)response;
    return is_position(RESPONSE_HEAD(struct position, data));
}

static bool check_frame(struct message response, const char *data)
{
    (void)response;
    return RESPONSE_HEAD(struct node_frame, data).owner <= OWNER_RUNTIME;
}

// A caller without a script has one text, which describes the task.
static bool check_caller(struct message response, const char *data)
{
    return !response.caller.script || response_count_texts(response, data, 0) == 2;
}

static bool check_call_history(struct message response, const char *data)
{
    (void)response;
    for (size_t at = 0; at < sizeof(struct call_history); at += sizeof(struct position))
        if (!is_position(RESPONSE_HEAD(struct position, data + at)))
            return false;
    return true;
}

static bool check_console_header(struct message response, const char *data)
{
    struct console_header header = RESPONSE_HEAD(struct console_header, data);
    if (header.how == ENTRY_OF_LOGPOINT && !response_count_texts(response, data, sizeof header))
        return false;
    return header.how <= ENTRY_OF_LOGPOINT && memchr(header.method, 0, sizeof header.method) &&
           is_position(header.hit);
}

static bool check_printed(struct message response, const char *data)
{
    (void)response;
    struct printed printed = RESPONSE_HEAD(struct printed, data);
    return printed.kind <= PRINTED_FAULT && is_position(printed.hit);
}

static bool check_stride(struct message response, const char *data)
{
    (void)response;
    return RESPONSE_HEAD(struct path_block, data).task.series < TASK_SERIES;
}

static bool check_origin(struct message response, const char *data)
{
    (void)response;
    return RESPONSE_HEAD(struct error_origin, data).how <= ORIGIN_MADE;
}

static bool check_printer(struct message response, const char *data)
{
    (void)response;
    return (uint32_t)RESPONSE_HEAD(struct write_caller, data).owner <= OWNER_RUNTIME;
}

static bool check_run_end(struct message response, const char *data)
{
    (void)response;
    return RESPONSE_HEAD(struct run_end, data).how <= RUN_END_ALLOCATOR;
}

static const struct response_shape shapes[] = {
    [RESPONSE_POSITION] = {.head = sizeof(struct position),
                           .tail = TAIL_NONE,
                           .check = check_position},
    [RESPONSE_ACTIVITY] = {.head = sizeof(struct activity), .tail = TAIL_NONE},
    [RESPONSE_FRAME] = {.head = sizeof(struct node_frame), .tail = TAIL_NONE, .check = check_frame},
    [RESPONSE_CALLER] = {.tail = TAIL_TEXTS, .least_texts = 1, .check = check_caller},
    [RESPONSE_AWAITER] = {.tail = TAIL_TEXTS, .least_texts = 2},
    [RESPONSE_BY_RUNNER] = {.tail = TAIL_NONE},
    [RESPONSE_CALL_HISTORY] = {.head = sizeof(struct call_history),
                               .tail = TAIL_NONE,
                               .check = check_call_history},
    [RESPONSE_TRAIL] = {.tail = TAIL_NONE},
    [RESPONSE_EFFORT] = {.tail = TAIL_NONE},
    [RESPONSE_LOCAL] = {.head = sizeof(struct local), .tail = TAIL_NONE},
    [RESPONSE_WATCH_TARGET] = {.head = sizeof(struct watch_target), .tail = TAIL_NONE},
    [RESPONSE_CHANGE] = {.tail = TAIL_NONE},
    [RESPONSE_LISTED_CHANGE] = {.head = sizeof(struct listed_change),
                                .tail = TAIL_TEXTS,
                                .least_texts = 1},
    [RESPONSE_THROW] = {.head = sizeof(struct listed_throw), .tail = TAIL_TEXTS, .least_texts = 1},
    [RESPONSE_THROWS_FATE] = {.tail = TAIL_NONE},
    [RESPONSE_CONSOLE_ENTRY] = {.head = sizeof(struct console_header),
                                .tail = TAIL_BYTES,
                                .check = check_console_header},
    [RESPONSE_INSPECTOR] = {.tail = TAIL_BYTES},
    [RESPONSE_VARIABLE] = {.tail = TAIL_TEXTS, .least_texts = 2},
    [RESPONSE_PRINTED] = {.head = sizeof(struct printed),
                          .tail = TAIL_TEXTS,
                          .least_texts = 1,
                          .check = check_printed},
    [RESPONSE_FUNCTION] = {.head = sizeof(struct function_info),
                           .tail = TAIL_TEXTS,
                           .least_texts = 2},
    [RESPONSE_CALL] = {.head = sizeof(struct traced_call), .tail = TAIL_TEXTS},
    [RESPONSE_RESULT] = {.head = sizeof(struct traced_result), .tail = TAIL_BYTES},
    [RESPONSE_PATH] = {.head = sizeof(struct path_block), .tail = TAIL_NONE, .check = check_stride},
    [RESPONSE_STATEMENT] = {.head = sizeof(struct counted_statement), .tail = TAIL_NONE},
    [RESPONSE_NEW_SCRIPT] = {.tail = TAIL_NONE},
    [RESPONSE_HITS] = {.head = sizeof(struct site_hits), .tail = TAIL_NONE},
    [RESPONSE_PENDING_PROMISE] = {.head = sizeof(struct pending_promise), .tail = TAIL_NONE},
    [RESPONSE_PROMISE_EDGE] = {.head = sizeof(struct promise_edge), .tail = TAIL_NONE},
    [RESPONSE_ORIGIN] = {.head = sizeof(struct error_origin),
                         .tail = TAIL_BYTES,
                         .check = check_origin},
    [RESPONSE_PRINTER] = {.head = sizeof(struct write_caller),
                          .tail = TAIL_NONE,
                          .check = check_printer},
    [RESPONSE_PRINTED_ERROR] = {.head = sizeof(struct error_origin),
                                .tail = TAIL_BYTES,
                                .check = check_origin},
    [RESPONSE_RUN_END] = {.head = sizeof(struct run_end),
                          .tail = TAIL_NONE,
                          .check = check_run_end},
    [RESPONSE_THREAD_END] = {.tail = TAIL_NONE},
};

const struct response_shapes node_responses = {
    .by_type = shapes,
    .count = COUNT_OF(shapes),
    .check_status = check_status,
};
