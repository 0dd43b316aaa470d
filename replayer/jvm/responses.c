// The shape of each response that only a replay of a JVM sends.
#include "replayer/process/responses.h"

#include "base/memory.h"
#include "replayer/jvm/listings.h"
#include "replayer/jvm/runtime.h"
#include "replayer/process/counting.h"
#include "replayer/process/sought.h"

static bool check_status(struct replica_status status)
{
    return jvm_end_of(status) <= END_AS_NOTED;
}

static bool check_thread(struct message response, const char *data)
{
    (void)response;
    return RESPONSE_HEAD(struct jvm_thread_status, data).wait < WAIT_KINDS;
}

// The file comes after the line numbers.
static bool check_source(struct message response, const char *data)
{
    return response.line_count <= response.size / sizeof(int32_t) &&
           response_count_texts(response, data, response.line_count * sizeof(int32_t)) == 1;
}

// The file comes before the values.
static bool check_printed(struct message response, const char *data)
{
    return response.printed.values < response_count_texts(response, data, sizeof(struct jvm_point));
}

static bool check_reply(struct message response, const char *data)
{
    (void)data;
    return response.error_code <= UINT16_MAX;
}

static bool check_origin(struct message response, const char *data)
{
    (void)data;
    return response.kind <= ORIGIN_INTERRUPT;
}

static bool check_send(struct message response, const char *data)
{
    (void)response;
    return (uint32_t)RESPONSE_HEAD(struct jvm_send, data).medium <= SEND_TO_THREAD;
}

static bool check_waypoint(struct message response, const char *data)
{
    (void)response;
    return RESPONSE_HEAD(struct jvm_waypoint, data).kind <= WAYPOINT_LEFT;
}

static const struct response_shape shapes[] = {
    [JVM_RESPONSE_HIT] = {.head = sizeof(struct jvm_hit), .tail = TAIL_TEXTS},
    [JVM_RESPONSE_KEYS] = {.tail = TAIL_WORDS},
    [JVM_RESPONSE_REPLY] = {.tail = TAIL_BYTES, .check = check_reply},
    [JVM_RESPONSE_ERROR] = {.head = sizeof(struct jvm_error), .tail = TAIL_TEXTS, .least_texts = 1},
    [JVM_RESPONSE_ORIGIN] = {.head = sizeof(struct jvm_origin),
                             .tail = TAIL_TEXTS,
                             .least_texts = 1,
                             .check = check_origin},
    [JVM_RESPONSE_CALLER] = {.head = sizeof(struct jvm_caller),
                             .tail = TAIL_TEXTS,
                             .least_texts = 1},
    [JVM_RESPONSE_THREAD] = {.head = sizeof(struct jvm_thread_status),
                             .tail = TAIL_TEXTS,
                             .least_texts = 2,
                             .check = check_thread},
    [JVM_RESPONSE_HOLDER] = {.tail = TAIL_TEXTS, .least_texts = 1},
    [JVM_RESPONSE_LOCK] = {.tail = TAIL_TEXTS, .least_texts = 1},
    [JVM_RESPONSE_FRAME] = {.tail = TAIL_TEXTS, .least_texts = 2},
    [JVM_RESPONSE_VARIABLE] = {.tail = TAIL_TEXTS, .least_texts = 2},
    [JVM_RESPONSE_UNLISTED] = {.tail = TAIL_NONE},
    [JVM_RESPONSE_WAYPOINT] = {.head = sizeof(struct jvm_waypoint),
                               .tail = TAIL_TEXTS,
                               .least_texts = 3,
                               .check = check_waypoint},
    [JVM_RESPONSE_PATH_THREAD] = {.tail = TAIL_TEXTS, .least_texts = 1},
    [JVM_RESPONSE_PATH] = {.tail = TAIL_WORDS},
    [JVM_RESPONSE_SITE] = {.head = sizeof(struct jvm_site), .tail = TAIL_TEXTS, .least_texts = 1},
    [JVM_RESPONSE_HITS] = {.head = sizeof(struct site_hits), .tail = TAIL_NONE},
    [JVM_RESPONSE_CLASS] = {.tail = TAIL_TEXTS, .least_texts = 1},
    [JVM_RESPONSE_SOURCE] = {.tail = TAIL_TEXTS, .check = check_source},
    [JVM_RESPONSE_BOUND] = {.tail = TAIL_NONE},
    [JVM_RESPONSE_PRINTED] = {.head = sizeof(struct jvm_point),
                              .tail = TAIL_TEXTS,
                              .check = check_printed},
    [JVM_RESPONSE_SLOT] = {.head = sizeof(struct jvm_slot), .tail = TAIL_NONE},
    [JVM_RESPONSE_CHANGES] = {.head = sizeof(struct jvm_changes), .tail = TAIL_NONE},
    [JVM_RESPONSE_SHOWN] = {.tail = TAIL_TEXTS, .least_texts = 2},
    [JVM_RESPONSE_VALUE] = {.tail = TAIL_TEXTS, .least_texts = 3},
    [JVM_RESPONSE_FAULT] = {.tail = TAIL_TEXTS, .least_texts = 1},
    [JVM_RESPONSE_SEND] = {.head = sizeof(struct jvm_send), .tail = TAIL_NONE, .check = check_send},
    [JVM_RESPONSE_CHANGED] = {.head = sizeof(struct jvm_listed_change), .tail = TAIL_TEXTS},
    [JVM_RESPONSE_THROWN] = {.head = sizeof(struct jvm_listed_throw), .tail = TAIL_TEXTS},
    [JVM_RESPONSE_SAMPLE] = {.tail = TAIL_WORDS},
    [JVM_RESPONSE_CALL] = {.head = sizeof(struct jvm_call), .tail = TAIL_TEXTS, .least_texts = 3},
    [JVM_RESPONSE_RETURN] = {.tail = TAIL_TEXTS, .least_texts = 1},
    [JVM_RESPONSE_WRITE] = {.tail = TAIL_BYTES},
    [JVM_RESPONSE_UNWIND] = {.tail = TAIL_TEXTS, .least_texts = 1},
};

const struct response_shapes jvm_responses = {
    .by_type = shapes,
    .count = COUNT_OF(shapes),
    .check_status = check_status,
};
