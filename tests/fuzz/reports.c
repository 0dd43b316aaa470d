// The input is a report's header and its data. The size in the header is ignored, so that a change
// of the data's length needs no second change. What passes is then read as handlers read it, with
// no check of their own, from memory that ends with the NUL which they get.
#include "base/memory.h"
#include "recorder/syscalls/marks.h"
#include "replayer/codecs.h"
#include "replayer/jvm/protocol.h"
#include "replayer/jvm/runtime.h"
#include "replayer/node/protocol.h"
#include "replayer/node/runtime.h"
#include "replayer/process/responses.h"

#include <stdlib.h>

#define READ(type, data) (*(type *)memcpy(&(type){0}, data, sizeof(type)))

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void read_texts(struct message response, const char *data, size_t at, uint64_t count)
{
    for (; count; count--)
        require((at += strlen(data + at) + 1) <= response.size);
}

static void read_as_handlers_do(struct message response, const char *data)
{
    switch (response.type) {
    case RESPONSE_TLS_KEY:
        require(READ(struct tls_key, data).key_size <= 32 &&
                READ(struct tls_key, data).iv_size <= 12);
        break;
    case RESPONSE_UNPACKED:
        require((response.unpacked.flags & UNPACKED_CODEC) < CODEC_COUNT);
        break;
    case RESPONSE_POSITION:
        require(READ(struct position, data).kind <= POSITION_THROW);
        break;
    case RESPONSE_CONSOLE_ENTRY:
        require(strlen(READ(struct console_header, data).method) <
                sizeof(struct console_header){0}.method);
        read_texts(response, data, sizeof(struct console_header),
                   READ(struct console_header, data).how == ENTRY_OF_LOGPOINT);
        break;
    case RESPONSE_CALLER:
        read_texts(response, data, 0, response.caller.script ? 2 : 1);
        break;
    case RESPONSE_VARIABLE:
        read_texts(response, data, 0, 2);
        break;
    case RESPONSE_FUNCTION:
        read_texts(response, data, sizeof(struct function_info), 2);
        break;
    case RESPONSE_PRINTED:
        read_texts(response, data, sizeof(struct printed), 1);
        break;
    case RESPONSE_MARK:
        read_texts(response, data, sizeof(struct sent_mark), SENT_TEXTS);
        break;
    case RESPONSE_ORIGIN:
    case RESPONSE_PRINTED_ERROR:
        require(READ(struct error_origin, data).how <= ORIGIN_MADE);
        break;
    case JVM_RESPONSE_THREAD:
        require(READ(struct jvm_thread_status, data).wait < WAIT_KINDS);
        break;
    case JVM_RESPONSE_SOURCE:
        require(response.line_count < response.size);
        read_texts(response, data, response.line_count * sizeof(int32_t), 1);
        break;
    case JVM_RESPONSE_PRINTED:
        require(response.printed.values < response.size);
        read_texts(response, data, sizeof(struct jvm_point), 1 + response.printed.values);
        break;
    default:
        break;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    if (size < sizeof(struct message))
        return 0;
    struct message response = READ(struct message, input);
    response.size = (uint32_t)(size - sizeof response);
    char *data = memcpy(allocate(response.size + 1), input + sizeof response, response.size);
    bool is_from_node = response_is_sound(&node_responses, response, data);
    if (is_from_node || response_is_sound(&jvm_responses, response, data))
        read_as_handlers_do(response, data);
    if (is_from_node && (response.type == RESPONSE_PARKED || response.type == RESPONSE_STOPPED ||
                         response.type == RESPONSE_ENDED))
        require(node_status_of(READ(struct replica_status, data)).origin.series < TASK_SERIES);
    free(data);
    return 0;
}
