#include "replayer/process/responses.h"

#include "recorder/syscalls/marks.h"
#include "replayer/codecs.h"
#include "replayer/jvm/protocol.h"
#include "base/memory.h"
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
    size_t head;                                            // the size of the fixed start
    size_t least_texts;                                     // in the tail
    uint64_t a_below, b_below;                              // or 0
    bool (*check)(struct message report, const char *data); // of all else; or NULL
};

// The data may lie at any address.
#define HEAD(type, data) (*(type *)memcpy(&(type){0}, data, sizeof(type)))

static size_t count_texts(struct message report, const char *data, size_t from)
{
    size_t count = 0;
    for (size_t at = from; at < report.size; at++)
        count += !data[at];
    return count;
}

static bool is_position(struct position position)
{
    return position.kind <= POSITION_THROW && position.owner <= OWNER_RUNTIME;
}

static bool check_place(struct message report, const char *data)
{
    (void)report;
    struct place place = HEAD(struct place, data);
    return place.task.series < TASK_SERIES && place.origin.series < TASK_SERIES;
}

static bool check_unpacked(struct message report, const char *data)
{
    (void)data;
    return (report.b & UNPACKED_CODEC) < CODEC_COUNT;
}

static bool check_tls_key(struct message report, const char *data)
{
    (void)report;
    struct tls_key key = HEAD(struct tls_key, data);
    return key.key_size <= sizeof key.key && key.iv_size <= sizeof key.iv;
}

static bool check_position(struct message report, const char *data)
{
    (void)report;
    return is_position(HEAD(struct position, data));
}

static bool check_frame(struct message report, const char *data)
{
    (void)report;
    return HEAD(struct frame, data).owner <= OWNER_RUNTIME;
}

// The first has only the task's description.
static bool check_caller(struct message report, const char *data)
{
    return !report.a || count_texts(report, data, 0) == 2;
}

static bool check_biography(struct message report, const char *data)
{
    (void)report;
    for (size_t at = 0; at < sizeof(struct biography); at += sizeof(struct position))
        if (!is_position(HEAD(struct position, data + at)))
            return false;
    return true;
}

static bool check_saying(struct message report, const char *data)
{
    struct saying saying = HEAD(struct saying, data);
    if (saying.how == SAID_BY_LOGPOINT && !count_texts(report, data, sizeof saying))
        return false;
    return saying.how <= SAID_BY_LOGPOINT && memchr(saying.method, 0, sizeof saying.method) &&
           is_position(saying.sighting);
}

static bool check_printed(struct message report, const char *data)
{
    (void)report;
    struct printed printed = HEAD(struct printed, data);
    return printed.kind <= PRINTED_FAULT && is_position(printed.sighting);
}

static bool check_stride(struct message report, const char *data)
{
    (void)report;
    return HEAD(struct stride, data).task.series < TASK_SERIES;
}

static bool check_origin(struct message report, const char *data)
{
    (void)report;
    return HEAD(struct error_origin, data).how <= ORIGIN_MADE;
}

static bool check_printer(struct message report, const char *data)
{
    (void)report;
    return (uint32_t)HEAD(struct write_caller, data).owner <= OWNER_RUNTIME;
}

static bool check_run_end(struct message report, const char *data)
{
    (void)report;
    return HEAD(struct run_end, data).how <= RUN_END_ALLOCATOR;
}

static bool check_jvm_thread(struct message report, const char *data)
{
    (void)report;
    return HEAD(struct jvm_thread_status, data).wait < WAIT_KINDS;
}

// The file comes after `a` line numbers.
static bool check_jvm_source(struct message report, const char *data)
{
    return report.a <= report.size / sizeof(int32_t) &&
           count_texts(report, data, report.a * sizeof(int32_t)) == 1;
}

// The file comes before `a` values.
static bool check_jvm_printed(struct message report, const char *data)
{
    return report.a < count_texts(report, data, sizeof(struct jvm_point));
}

static const struct shape shapes[] = {
    [REPORT_READY] = {NO_TAIL},
    [REPORT_PARKED] = {NO_TAIL, sizeof(struct place), .check = check_place},
    [REPORT_STOPPED] = {NO_TAIL, sizeof(struct place), .check = check_place},
    [REPORT_ENDED] = {NO_TAIL, sizeof(struct place), .check = check_place},
    [REPORT_DONE] = {NO_TAIL},
    [REPORT_DIVERGED] = {BYTES},
    [REPORT_STACK] = {BYTES},
    [REPORT_REFUSED] = {BYTES},
    [REPORT_OUTPUT] = {BYTES, .b_below = SINK_STDERR + 1},
    [REPORT_REHASHED] = {NO_TAIL, sizeof(int64_t)},
    [REPORT_ECHOED] = {BYTES},
    [REPORT_REQUEST] = {BYTES},
    [REPORT_UNPACKED] = {BYTES, .b_below = UNPACKED_ALL_INPUT << 1, .check = check_unpacked},
    [REPORT_TLS_KEY] = {NO_TAIL, sizeof(struct tls_key), .check = check_tls_key},
    [REPORT_POSITION] = {NO_TAIL, sizeof(struct position), .check = check_position},
    [REPORT_PROGRESS] = {NO_TAIL},
    [REPORT_EVENT] = {NO_TAIL},
    [REPORT_ACTIVITY] = {NO_TAIL, sizeof(struct activity)},
    [REPORT_FRAME] = {NO_TAIL, sizeof(struct frame), .check = check_frame},
    [REPORT_CALLER] = {TEXTS, .least_texts = 1, .check = check_caller},
    [REPORT_BIOGRAPHY] = {NO_TAIL, sizeof(struct biography), .check = check_biography},
    [REPORT_LOCAL] = {NO_TAIL, sizeof(struct local)},
    [REPORT_SUBJECT] = {NO_TAIL, sizeof(struct subject)},
    [REPORT_CHANGE] = {NO_TAIL},
    [REPORT_SAID] = {BYTES, sizeof(struct saying), .check = check_saying},
    [REPORT_INSPECTOR] = {BYTES},
    [REPORT_VARIABLE] = {TEXTS, .least_texts = 2},
    [REPORT_PRINTED] = {TEXTS, sizeof(struct printed), 1, .check = check_printed},
    [REPORT_FUNCTION] = {TEXTS, sizeof(struct introduction), 2},
    [REPORT_CALL] = {TEXTS, sizeof(struct traced_call)},
    [REPORT_RESULT] = {BYTES, sizeof(struct traced_result)},
    [REPORT_ANCHOR] = {NO_TAIL, sizeof(struct anchor)},
    [REPORT_PATH] = {NO_TAIL, sizeof(struct stride), .check = check_stride},
    [REPORT_MARK] = {TEXTS, sizeof(struct sent_mark), SENT_TEXTS},
    [REPORT_ORIGIN] = {BYTES, sizeof(struct error_origin), .check = check_origin},
    [REPORT_PRINTER] = {NO_TAIL, sizeof(struct write_caller), .check = check_printer},
    [REPORT_PRINTED_ERROR] = {BYTES, sizeof(struct error_origin), .check = check_origin},
    [REPORT_RUN_END] = {NO_TAIL, sizeof(struct run_end), .check = check_run_end},
    [REPORT_THREAD_END] = {NO_TAIL},

    [JVM_REPORT_SIGHTING] = {TEXTS, sizeof(struct sighting)},
    [JVM_REPORT_KEYS] = {WORDS, .a_below = 2},
    [JVM_REPORT_REPLY] = {BYTES, .a_below = UINT16_MAX + 1},
    [JVM_REPORT_ERROR] = {TEXTS, sizeof(struct jvm_error), 1},
    [JVM_REPORT_ORIGIN] = {TEXTS, sizeof(struct jvm_origin), 1, .a_below = ORIGIN_INTERRUPT + 1},
    [JVM_REPORT_CALLER] = {TEXTS, sizeof(struct jvm_caller), 1},
    [JVM_REPORT_THREAD] = {TEXTS, sizeof(struct jvm_thread_status), 2, .check = check_jvm_thread},
    [JVM_REPORT_HOLDER] = {TEXTS, .least_texts = 1},
    [JVM_REPORT_LOCK] = {TEXTS, .least_texts = 1},
    [JVM_REPORT_FRAME] = {TEXTS, .least_texts = 2},
    [JVM_REPORT_VARIABLE] = {TEXTS, .least_texts = 2},
    [JVM_REPORT_CLASS] = {TEXTS, .least_texts = 1},
    [JVM_REPORT_SOURCE] = {TEXTS, .check = check_jvm_source},
    [JVM_REPORT_BOUND] = {NO_TAIL},
    [JVM_REPORT_PRINTED] = {TEXTS, sizeof(struct jvm_point), .check = check_jvm_printed},
    [JVM_REPORT_CHANGE] = {NO_TAIL, sizeof(struct jvm_point)},
    [JVM_REPORT_VALUE] = {TEXTS, .least_texts = 3},
    [JVM_REPORT_FAULT] = {TEXTS, .least_texts = 1},
    [JVM_REPORT_SAMPLE] = {WORDS},
    [JVM_REPORT_CALL] = {TEXTS, sizeof(struct jvm_call), 3},
    [JVM_REPORT_RETURN] = {TEXTS, .least_texts = 1},
    [JVM_REPORT_UNWIND] = {TEXTS, .least_texts = 1},
};

bool report_header_is_sound(struct message report)
{
    if (report.type >= COUNT_OF(shapes))
        return false;
    const struct shape *shape = &shapes[report.type];
    if (shape->tail == UNKNOWN_TYPE || report.size < shape->head || report.size > MAX_MESSAGE_SIZE)
        return false;
    if ((shape->a_below && report.a >= shape->a_below) ||
        (shape->b_below && report.b >= shape->b_below))
        return false;
    size_t rest = report.size - shape->head;
    return shape->tail == NO_TAIL ? !rest : shape->tail != WORDS || rest % sizeof(uint64_t) == 0;
}

bool report_is_sound(struct message report, const void *data)
{
    if (!report_header_is_sound(report))
        return false;
    const struct shape *shape = &shapes[report.type];
    const char *bytes = data;
    if (shape->tail == TEXTS && report.size > shape->head && bytes[report.size - 1])
        return false;
    if (shape->least_texts && count_texts(report, bytes, shape->head) < shape->least_texts)
        return false;
    return !shape->check || shape->check(report, bytes);
}
