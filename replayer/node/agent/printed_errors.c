// Guesses at the failures of a test runner that reprise does not know. An error from the user's
// code is likely to be a failure if the run goes on to print its message or its location.
#include "recorder/node/agent/tests/probes.h"
#include "replayer/node/agent/debugger.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { ERRORS_COMPARED = 512, LONGEST_WRITE = 1 << 20, LONGEST_COMPARED = 200 };

// A shorter message turns up in any output by chance.
enum { SHORTEST_MESSAGE = 4 };

struct written {
    char *text;
    size_t size;
    int left;          // how many more errors to compare with it
    v8_handle printer; // a number that stands for the function that wrote it
};

static bool find_caller(struct call_frame call, void *context)
{
    enum owner owner = owner_of_frame(call);
    if (owner != OWNER_RUNTIME)
        *(struct write_caller *)context = (struct write_caller){
            .script = caller_at(call, true).script,
            .function = id_of_function(call.shared_info).start,
            .owner = owner,
        };
    return owner == OWNER_RUNTIME;
}

// A digit must not follow, or "cart.js:1" would be found in "cart.js:12".
static bool has_place(const struct written *written, const char *place)
{
    const char *end = written->text + written->size;
    for (const char *at = written->text; *place;) {
        at = memmem(at, (size_t)(end - at), place, strlen(place));
        if (!at)
            break;
        at += strlen(place);
        if (at == end || !isdigit((unsigned char)*at))
            return true;
    }
    return false;
}

// An error is reported again if another function prints it, as when a test logs it and then fails.
static bool report_if_printed(v8_handle error, const char *place, void *context)
{
    HANDLE_SCOPE(debugged);
    struct written *written = context;
    char message[LONGEST_COMPARED];
    js_copy(js_get(error, "message") ?: error, message, sizeof message);
    size_t length = strcspn(message, "\n");
    v8_handle last_printer = js_get_hidden(error, "reprise printer");
    if ((!last_printer || *last_printer != *written->printer) &&
        ((length >= SHORTEST_MESSAGE && memmem(written->text, written->size, message, length)) ||
         has_place(written, place))) {
        js_set_hidden(error, "reprise printer", written->printer);
        origins_report_printed(error);
    }
    return --written->left > 0;
}

void note_printed_errors(const struct iovec *pieces, size_t size)
{
    if (!probes_can_work() || !is_in_segment() || origins_know_of_tests())
        return;
    HANDLE_SCOPE(debugged);
    outside_enter();
    struct written written = {.size = size < LONGEST_WRITE ? size : LONGEST_WRITE,
                              .left = ERRORS_COMPARED};
    written.text = malloc(written.size + 1);
    if (!written.text)
        abort();
    for (size_t done = 0; done < written.size; done += pieces++->iov_len) {
        size_t left = written.size - done;
        memcpy(written.text + done, pieces->iov_base,
               pieces->iov_len < left ? pieces->iov_len : left);
    }
    struct write_caller caller = {.owner = OWNER_RUNTIME};
    each_frame(find_caller, &caller);
    respond(RESPONSE_PRINTER, &caller, sizeof caller);
    written.printer = v8_local(
        debugged, smi_of((int32_t)((uint32_t)caller.script ^ (uint32_t)caller.function << 12)));
    origins_each_of_user(report_if_printed, &written);
    free(written.text);
    outside_leave();
}
