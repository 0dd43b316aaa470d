#include "replayer/run/tapes.h"

#include "base/text.h"
#include "recorder/runtime.h"

#include <netdb.h>
#include <sys/un.h>

struct scan {
    event_visitor *visit;
    void *context;
    struct event event;
};

static bool scan_piece(void *context, const uint8_t *data, size_t size, struct error *error)
{
    (void)error;
    struct scan *scan = context;
    struct decoder decoder = {.at = data, .end = data + size};
    while (decoder.at < decoder.end && decode_event(&decoder, &scan->event))
        scan->visit(scan->context, &scan->event);
    return true;
}

bool tapes_scan_thread(struct reader *reader, const struct process *process, int thread,
                       event_visitor *visit, void *context, struct error *error)
{
    return !recorder_knows_rules(process) || thread >= process->threads ||
           reader_read_stream(reader, process->id, thread, scan_piece,
                              &(struct scan){.visit = visit, .context = context}, error);
}

bool tapes_scan_process(struct reader *reader, const struct process *process, event_visitor *visit,
                        void *context, struct error *error)
{
    for (int thread = 0; thread < process->threads; thread++)
        if (!tapes_scan_thread(reader, process, thread, visit, context, error))
            return false;
    return true;
}

struct field event_field(const struct event *event, int number)
{
    struct decoder fields = event_fields(event);
    struct field field = decode_field(&fields);
    while (number-- && field.type != FIELD_END)
        field = decode_field(&fields);
    return field;
}

const char *event_text(const struct event *event, int number)
{
    struct field field = event_field(event, number);
    return field.type == FIELD_BYTES && field.size && !field.data[field.size - 1]
               ? (const char *)field.data
               : "";
}

char *event_address(const struct event *event)
{
    enum { ADDRESS = 3 };
    struct field field = event_field(event, ADDRESS);
    struct sockaddr_storage address = {0};
    const struct sockaddr_un *local = (struct sockaddr_un *)&address;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (field.size && field.size < sizeof address)
        memcpy(&address, field.data, field.size);
    if (address.ss_family == AF_UNIX)
        return format_text("%s%.107s", *local->sun_path ? "" : "@",
                           local->sun_path + !*local->sun_path);
    if (getnameinfo((struct sockaddr *)&address, sizeof address, host, sizeof host, port,
                    sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return copy_text("");
    return format_text(strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}
