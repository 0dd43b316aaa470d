#include "replayer/process/responses.h"

#include "base/memory.h"
#include "recorder/syscalls/marks.h"
#include "replayer/codecs.h"
#include "replayer/flow/format.h"
#include "replayer/network/format.h"
#include "replayer/process/sought.h"
#include "store/recording.h"

size_t response_count_texts(struct message response, const char *data, size_t from)
{
    size_t count = 0;
    for (size_t at = from; at < response.size; at++)
        count += !data[at];
    return count;
}

static bool check_unpacked(struct message response, const char *data)
{
    (void)data;
    return response.unpacked.flags < UNPACKED_ALL_INPUT << 1 &&
           (response.unpacked.flags & UNPACKED_CODEC) < CODEC_COUNT;
}

static bool check_tls_key(struct message response, const char *data)
{
    (void)response;
    struct tls_key key = RESPONSE_HEAD(struct tls_key, data);
    return key.key_size <= sizeof key.key && key.iv_size <= sizeof key.iv;
}

static bool check_output(struct message response, const char *data)
{
    (void)data;
    return response.output.sink <= SINK_STDERR;
}

static bool check_send(struct message response, const char *data)
{
    (void)response;
    struct send_head head = RESPONSE_HEAD(struct send_head, data);
    return head.thread >= 0 && (uint32_t)head.medium <= SEND_TO_THREAD;
}

static bool check_log_text(struct message response, const char *data)
{
    (void)data;
    return response.log_text.stream <= SINK_STDERR;
}

static bool check_flow(struct message response, const char *data)
{
    (void)data;
    return response.kind < FLOW_TABLES;
}

static bool check_network(struct message response, const char *data)
{
    struct network_report report = RESPONSE_HEAD(struct network_report, data);
    if (report.kind < NETWORK_MAKES)
        return true;
    size_t head =
        sizeof report + (report.kind == NETWORK_CALLER ? sizeof(struct network_caller) : 0);
    return report.kind < NETWORK_REPORT_KINDS &&
           response_count_texts(response, data, head) == NETWORK_CALL_TEXTS;
}

static const struct response_shape shared_shapes[] = {
    [RESPONSE_READY] = {.tail = TAIL_NONE},
    [RESPONSE_PARKED] = {.head = sizeof(struct replica_status), .tail = TAIL_NONE},
    [RESPONSE_STOPPED] = {.head = sizeof(struct replica_status), .tail = TAIL_NONE},
    [RESPONSE_ENDED] = {.head = sizeof(struct replica_status), .tail = TAIL_NONE},
    [RESPONSE_DONE] = {.tail = TAIL_NONE},
    [RESPONSE_DIVERGED] = {.tail = TAIL_BYTES},
    [RESPONSE_STACK] = {.tail = TAIL_BYTES},
    [RESPONSE_REFUSED] = {.tail = TAIL_BYTES},
    [RESPONSE_OUTPUT] = {.tail = TAIL_BYTES, .check = check_output},
    [RESPONSE_REHASHED] = {.head = sizeof(int64_t), .tail = TAIL_NONE},
    [RESPONSE_ECHOED] = {.tail = TAIL_BYTES},
    [RESPONSE_HTTP_REQUEST] = {.tail = TAIL_BYTES},
    [RESPONSE_UNPACKED] = {.tail = TAIL_BYTES, .check = check_unpacked},
    [RESPONSE_TLS_KEY] = {.head = sizeof(struct tls_key),
                          .tail = TAIL_NONE,
                          .check = check_tls_key},
    [RESPONSE_NETWORK] = {.head = sizeof(struct network_report),
                          .tail = TAIL_BYTES,
                          .check = check_network},
    [RESPONSE_PROGRESS] = {.tail = TAIL_NONE},
    [RESPONSE_EVENT] = {.tail = TAIL_NONE},
    [RESPONSE_CLOCK_SAMPLE] = {.head = sizeof(struct clock_sample), .tail = TAIL_NONE},
    [RESPONSE_CONDITION_FAILED] = {.tail = TAIL_BYTES},
    [RESPONSE_FLOW] = {.tail = TAIL_BYTES, .check = check_flow},
    [RESPONSE_MARK] = {.head = sizeof(struct sent_mark),
                       .tail = TAIL_TEXTS,
                       .least_texts = SENT_TEXTS},
    [RESPONSE_SEND] = {.head = sizeof(struct send_head), .tail = TAIL_NONE, .check = check_send},
    [RESPONSE_LOG_CALL] = {.head = sizeof(struct log_call_head), .tail = TAIL_NONE},
    [RESPONSE_LOG_TEXT] = {.tail = TAIL_BYTES, .check = check_log_text},
    [RESPONSE_LOG_OUTPUT] = {.tail = TAIL_NONE},
};

static struct response_shape shape_of(const struct response_shapes *own, uint32_t type)
{
    if (type < COUNT_OF(shared_shapes))
        return shared_shapes[type];
    return type < own->count ? own->by_type[type] : (struct response_shape){.tail = TAIL_UNKNOWN};
}

bool response_header_is_sound(const struct response_shapes *own, struct message response)
{
    struct response_shape shape = shape_of(own, response.type);
    if (shape.tail == TAIL_UNKNOWN || response.size < shape.head ||
        response.size > MAX_MESSAGE_SIZE)
        return false;
    size_t rest = response.size - shape.head;
    if (shape.tail == TAIL_NONE)
        return rest == 0;
    return shape.tail != TAIL_WORDS || rest % sizeof(uint64_t) == 0;
}

bool response_is_sound(const struct response_shapes *own, struct message response, const void *data)
{
    if (!response_header_is_sound(own, response))
        return false;
    struct response_shape shape = shape_of(own, response.type);
    const char *bytes = data;
    if (shape.tail == TAIL_TEXTS && response.size > shape.head && bytes[response.size - 1])
        return false;
    if (shape.least_texts && response_count_texts(response, bytes, shape.head) < shape.least_texts)
        return false;
    if (response.type == RESPONSE_PARKED || response.type == RESPONSE_STOPPED ||
        response.type == RESPONSE_ENDED)
        return own->check_status(RESPONSE_HEAD(struct replica_status, data));
    return !shape.check || shape.check(response, bytes);
}
