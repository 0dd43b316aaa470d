#include "replayer/process/responses.h"

#include "base/memory.h"
#include "recorder/syscalls/marks.h"
#include "replayer/codecs.h"
#include "replayer/jvm/protocol.h"
#include "replayer/node/protocol.h"
#include "store/recording.h"

#include <string.h>

// What follows the fixed start of a report's data.
enum tail {
    UNKNOWN_TYPE,
    NO_TAIL,
    BYTES, // or a text, which ends at the NUL that every handler gets after the data
    TEXTS, // each ends with a NUL of its own
    WORDS, // of 64 bits
};

struct shape {
    enum tail tail;
    size_t head;        // the size of the fixed start
    size_t least_texts; // in the tail

    bool (*check)(struct message response, const char *data); // of all else; or NULL
};

// The data may lie at any address.
#define HEAD(type, data) (*(type *)memcpy(&(type){0}, data, sizeof(type)))

static size_t count_texts(struct message response, const char *data, size_t from)
{
    size_t count = 0;
    for (size_t at = from; at < response.size; at++)
        count += !data[at];
    return count;
}

static bool is_position(struct position position)
{
    return position.kind <= POSITION_THROW && position.owner <= OWNER_RUNTIME;
}

static bool check_place(struct message response, const char *data)
{
    (void)response;
    struct replica_status place = HEAD(struct replica_status, data);
    return node_status_of(place).task.series < TASK_SERIES &&
           node_status_of(place).origin.series < TASK_SERIES;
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
    struct tls_key key = HEAD(struct tls_key, data);
    return key.key_size <= sizeof key.key && key.iv_size <= sizeof key.iv;
}

static bool check_position(struct message response, const char *data)
{
    (void)response;
    return is_position(HEAD(struct position, data));
}

static bool check_frame(struct message response, const char *data)
{
    (void)response;
    return HEAD(struct node_frame, data).owner <= OWNER_RUNTIME;
}

// The first has only the task's description.
static bool check_caller(struct message response, const char *data)
{
    return !response.caller.script || count_texts(response, data, 0) == 2;
}

static bool check_biography(struct message response, const char *data)
{
    (void)response;
    for (size_t at = 0; at < sizeof(struct biography); at += sizeof(struct position))
        if (!is_position(HEAD(struct position, data + at)))
            return false;
    return true;
}

static bool check_saying(struct message response, const char *data)
{
    struct saying saying = HEAD(struct saying, data);
    if (saying.how == SAID_BY_LOGPOINT && !count_texts(response, data, sizeof saying))
        return false;
    return saying.how <= SAID_BY_LOGPOINT && memchr(saying.method, 0, sizeof saying.method) &&
           is_position(saying.sighting);
}

static bool check_printed(struct message response, const char *data)
{
    (void)response;
    struct printed printed = HEAD(struct printed, data);
    return printed.kind <= PRINTED_FAULT && is_position(printed.sighting);
}

static bool check_stride(struct message response, const char *data)
{
    (void)response;
    return HEAD(struct stride, data).task.series < TASK_SERIES;
}

static bool check_origin(struct message response, const char *data)
{
    (void)response;
    return HEAD(struct error_origin, data).how <= ORIGIN_MADE;
}

static bool check_printer(struct message response, const char *data)
{
    (void)response;
    return (uint32_t)HEAD(struct write_caller, data).owner <= OWNER_RUNTIME;
}

static bool check_run_end(struct message response, const char *data)
{
    (void)response;
    return HEAD(struct run_end, data).how <= RUN_END_ALLOCATOR;
}

static bool check_jvm_thread(struct message response, const char *data)
{
    (void)response;
    return HEAD(struct jvm_thread_status, data).wait < WAIT_KINDS;
}

// The file comes after `a` line numbers.
static bool check_jvm_source(struct message response, const char *data)
{
    return response.line_count <= response.size / sizeof(int32_t) &&
           count_texts(response, data, response.line_count * sizeof(int32_t)) == 1;
}

// The file comes before `a` values.
static bool check_jvm_printed(struct message response, const char *data)
{
    return response.printed.values < count_texts(response, data, sizeof(struct jvm_point));
}

static bool check_output(struct message response, const char *data)
{
    (void)data;
    return response.output.sink <= SINK_STDERR;
}

static bool check_jvm_reply(struct message response, const char *data)
{
    (void)data;
    return response.error_code <= UINT16_MAX;
}

static bool check_jvm_origin(struct message response, const char *data)
{
    (void)data;
    return response.kind <= ORIGIN_INTERRUPT;
}

static const struct shape shapes[] = {
    [RESPONSE_READY] = {NO_TAIL},
    [RESPONSE_PARKED] = {NO_TAIL, sizeof(struct replica_status), .check = check_place},
    [RESPONSE_STOPPED] = {NO_TAIL, sizeof(struct replica_status), .check = check_place},
    [RESPONSE_ENDED] = {NO_TAIL, sizeof(struct replica_status), .check = check_place},
    [RESPONSE_DONE] = {NO_TAIL},
    [RESPONSE_DIVERGED] = {BYTES},
    [RESPONSE_STACK] = {BYTES},
    [RESPONSE_REFUSED] = {BYTES},
    [RESPONSE_OUTPUT] = {BYTES, .check = check_output},
    [RESPONSE_REHASHED] = {NO_TAIL, sizeof(int64_t)},
    [RESPONSE_ECHOED] = {BYTES},
    [RESPONSE_HTTP_REQUEST] = {BYTES},
    [RESPONSE_UNPACKED] = {BYTES, .check = check_unpacked},
    [RESPONSE_TLS_KEY] = {NO_TAIL, sizeof(struct tls_key), .check = check_tls_key},
    [RESPONSE_POSITION] = {NO_TAIL, sizeof(struct position), .check = check_position},
    [RESPONSE_PROGRESS] = {NO_TAIL},
    [RESPONSE_EVENT] = {NO_TAIL},
    [RESPONSE_ACTIVITY] = {NO_TAIL, sizeof(struct activity)},
    [RESPONSE_FRAME] = {NO_TAIL, sizeof(struct node_frame), .check = check_frame},
    [RESPONSE_CALLER] = {TEXTS, .least_texts = 1, .check = check_caller},
    [RESPONSE_BIOGRAPHY] = {NO_TAIL, sizeof(struct biography), .check = check_biography},
    [RESPONSE_LOCAL] = {NO_TAIL, sizeof(struct local)},
    [RESPONSE_SUBJECT] = {NO_TAIL, sizeof(struct subject)},
    [RESPONSE_CHANGE] = {NO_TAIL},
    [RESPONSE_SAID] = {BYTES, sizeof(struct saying), .check = check_saying},
    [RESPONSE_INSPECTOR] = {BYTES},
    [RESPONSE_VARIABLE] = {TEXTS, .least_texts = 2},
    [RESPONSE_PRINTED] = {TEXTS, sizeof(struct printed), 1, .check = check_printed},
    [RESPONSE_FUNCTION] = {TEXTS, sizeof(struct introduction), 2},
    [RESPONSE_CALL] = {TEXTS, sizeof(struct traced_call)},
    [RESPONSE_RESULT] = {BYTES, sizeof(struct traced_result)},
    [RESPONSE_ANCHOR] = {NO_TAIL, sizeof(struct anchor)},
    [RESPONSE_PATH] = {NO_TAIL, sizeof(struct stride), .check = check_stride},
    [RESPONSE_MARK] = {TEXTS, sizeof(struct sent_mark), SENT_TEXTS},
    [RESPONSE_ORIGIN] = {BYTES, sizeof(struct error_origin), .check = check_origin},
    [RESPONSE_PRINTER] = {NO_TAIL, sizeof(struct write_caller), .check = check_printer},
    [RESPONSE_PRINTED_ERROR] = {BYTES, sizeof(struct error_origin), .check = check_origin},
    [RESPONSE_RUN_END] = {NO_TAIL, sizeof(struct run_end), .check = check_run_end},
    [RESPONSE_THREAD_END] = {NO_TAIL},

    [JVM_RESPONSE_SIGHTING] = {TEXTS, sizeof(struct sighting)},
    [JVM_RESPONSE_KEYS] = {WORDS},
    [JVM_RESPONSE_REPLY] = {BYTES, .check = check_jvm_reply},
    [JVM_RESPONSE_ERROR] = {TEXTS, sizeof(struct jvm_error), 1},
    [JVM_RESPONSE_ORIGIN] = {TEXTS, sizeof(struct jvm_origin), 1, .check = check_jvm_origin},
    [JVM_RESPONSE_CALLER] = {TEXTS, sizeof(struct jvm_caller), 1},
    [JVM_RESPONSE_THREAD] = {TEXTS, sizeof(struct jvm_thread_status), 2, .check = check_jvm_thread},
    [JVM_RESPONSE_HOLDER] = {TEXTS, .least_texts = 1},
    [JVM_RESPONSE_LOCK] = {TEXTS, .least_texts = 1},
    [JVM_RESPONSE_FRAME] = {TEXTS, .least_texts = 2},
    [JVM_RESPONSE_VARIABLE] = {TEXTS, .least_texts = 2},
    [JVM_RESPONSE_CLASS] = {TEXTS, .least_texts = 1},
    [JVM_RESPONSE_SOURCE] = {TEXTS, .check = check_jvm_source},
    [JVM_RESPONSE_BOUND] = {NO_TAIL},
    [JVM_RESPONSE_PRINTED] = {TEXTS, sizeof(struct jvm_point), .check = check_jvm_printed},
    [JVM_RESPONSE_CHANGE] = {NO_TAIL, sizeof(struct jvm_point)},
    [JVM_RESPONSE_VALUE] = {TEXTS, .least_texts = 3},
    [JVM_RESPONSE_FAULT] = {TEXTS, .least_texts = 1},
    [JVM_RESPONSE_SAMPLE] = {WORDS},
    [JVM_RESPONSE_CALL] = {TEXTS, sizeof(struct jvm_call), 3},
    [JVM_RESPONSE_RETURN] = {TEXTS, .least_texts = 1},
    [JVM_RESPONSE_WRITE] = {BYTES},
    [JVM_RESPONSE_UNWIND] = {TEXTS, .least_texts = 1},
};

bool report_header_is_sound(struct message response)
{
    if (response.type >= COUNT_OF(shapes))
        return false;
    const struct shape *shape = &shapes[response.type];
    if (shape->tail == UNKNOWN_TYPE || response.size < shape->head ||
        response.size > MAX_MESSAGE_SIZE)
        return false;

    size_t rest = response.size - shape->head;
    return shape->tail == NO_TAIL ? !rest : shape->tail != WORDS || rest % sizeof(uint64_t) == 0;
}

bool report_is_sound(struct message response, const void *data)
{
    if (!report_header_is_sound(response))
        return false;
    const struct shape *shape = &shapes[response.type];
    const char *bytes = data;
    if (shape->tail == TEXTS && response.size > shape->head && bytes[response.size - 1])
        return false;
    if (shape->least_texts && count_texts(response, bytes, shape->head) < shape->least_texts)
        return false;
    return !shape->check || shape->check(response, bytes);
}
