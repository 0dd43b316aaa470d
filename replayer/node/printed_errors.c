// The general rule, for a runner that reprise does not know: an error from the user's code is
// likely to be a failure if the run goes on to print its message.
#include "recorder/node/tests/probes.h"
#include "replayer/node/debugger.h"

#include <stdlib.h>
#include <string.h>

enum { ERRORS_COMPARED = 512, LONGEST_WRITE = 1 << 20, LONGEST_COMPARED = 200 };

// A shorter message turns up in any output by chance.
enum { SHORTEST_MESSAGE = 4 };

struct written {
    char *text;
    size_t size;
    int left; // errors to compare with it
    bool by_user;
};

// Whoever calls Node's own functions is the one who prints.
static bool find_printer(struct call_frame call, void *by_user)
{
    enum owner owner = owner_of_frame(call);
    *(bool *)by_user = owner == OWNER_USER;
    return owner == OWNER_RUNTIME;
}

static bool report_if_printed(v8_handle error, void *context)
{
    HANDLE_SCOPE(debugged);
    struct written *written = context;
    char message[LONGEST_COMPARED];
    js_copy(js_get(error, "message"), message, sizeof message);
    size_t length = strcspn(message, "\n");
    const char *note = written->by_user ? "reprise printed by user" : "reprise printed";
    if (length >= SHORTEST_MESSAGE && !js_get_hidden(error, note) &&
        memmem(written->text, written->size, message, length)) {
        js_set_hidden(error, note, v8_local(debugged, smi_of(1)));
        origins_report_guess(error, written->by_user);
    }
    return --written->left > 0;
}

void note_printed_errors(const struct iovec *pieces, size_t size)
{
    if (!probes_can_work() || !is_in_leg())
        return;
    HANDLE_SCOPE(debugged);
    outside_enter();
    struct written written = {.size = size < LONGEST_WRITE ? size : LONGEST_WRITE,
                              .left = ERRORS_COMPARED};
    if (!(written.text = malloc(written.size + 1)))
        abort();
    for (size_t done = 0; done < written.size; done += pieces++->iov_len) {
        size_t left = written.size - done;
        memcpy(written.text + done, pieces->iov_base,
               pieces->iov_len < left ? pieces->iov_len : left);
    }
    each_frame(find_printer, &written.by_user);
    origins_each_of_user(report_if_printed, &written);
    free(written.text);
    outside_leave();
}
