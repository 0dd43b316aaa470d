// The input is a report's header and its data. The size in the header is ignored, so that a change
// of the data's length needs no second change. What passes is then read as handlers read it, with
// no check of their own, from memory that ends with the NUL which they get.
#include "replayer/process/responses.h"
#include "recorder/syscalls/marks.h"
#include "replayer/codecs.h"
#include "replayer/jvm/protocol.h"
#include "base/memory.h"

#include <stdlib.h>

#define READ(type, data) (*(type *)memcpy(&(type){0}, data, sizeof(type)))

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void read_texts(struct message report, const char *data, size_t at, uint64_t count)
{
    for (; count; count--)
        require((at += strlen(data + at) + 1) <= report.size);
}

static void read_as_handlers_do(struct message report, const char *data)
{
    switch (report.type) {
    case REPORT_PARKED:
    case REPORT_STOPPED:
    case REPORT_ENDED:
        require(READ(struct place, data).origin.series < TASK_SERIES);
        break;
    case REPORT_TLS_KEY:
        require(READ(struct tls_key, data).key_size <= 32 &&
                READ(struct tls_key, data).iv_size <= 12);
        break;
    case REPORT_UNPACKED:
        require((report.b & UNPACKED_CODEC) < CODEC_COUNT);
        break;
    case REPORT_POSITION:
        require(READ(struct position, data).kind <= POSITION_THROW);
        break;
    case REPORT_SAID:
        require(strlen(READ(struct saying, data).method) < sizeof(struct saying){0}.method);
        read_texts(report, data, sizeof(struct saying),
                   READ(struct saying, data).how == SAID_BY_LOGPOINT);
        break;
    case REPORT_CALLER:
        read_texts(report, data, 0, report.a ? 2 : 1);
        break;
    case REPORT_VARIABLE:
        read_texts(report, data, 0, 2);
        break;
    case REPORT_FUNCTION:
        read_texts(report, data, sizeof(struct introduction), 2);
        break;
    case REPORT_PRINTED:
        read_texts(report, data, sizeof(struct printed), 1);
        break;
    case REPORT_MARK:
        read_texts(report, data, sizeof(struct sent_mark), SENT_TEXTS);
        break;
    case REPORT_ORIGIN:
    case REPORT_PRINTED_ERROR:
        require(READ(struct error_origin, data).how <= ORIGIN_MADE);
        break;
    case JVM_REPORT_THREAD:
        require(READ(struct jvm_thread_status, data).wait < WAIT_KINDS);
        break;
    case JVM_REPORT_SOURCE:
        require(report.a < report.size);
        read_texts(report, data, report.a * sizeof(int32_t), 1);
        break;
    case JVM_REPORT_PRINTED:
        require(report.a < report.size);
        read_texts(report, data, sizeof(struct jvm_point), 1 + report.a);
        break;
    default:
        break;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    if (size < sizeof(struct message))
        return 0;
    struct message report = READ(struct message, input);
    report.size = (uint32_t)(size - sizeof report);
    char *data = memcpy(allocate(report.size + 1), input + sizeof report, report.size);
    if (report_is_sound(report, data))
        read_as_handlers_do(report, data);
    free(data);
    return 0;
}
