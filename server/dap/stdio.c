#include "server/dap/stdio.h"

#include "base/threads.h"
#include "server/dap/adapter.h"
#include "server/http/framing.h"
#include "server/http/quotas.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PIECE_BYTES = 64 << 10 };

static bool write_all(int file, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, (const char *)data + done, size - done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static void answer(struct stdio_editor *editor, const json_t *request, json_t *body,
                   const char *refusal)
{
    json_t *response = dap_response(request, body, refusal);
    json_object_set_new(response, "seq", json_integer(1 + editor->greeted));
    char *text = json_finish(response), *frame = framing_wrap(text);
    write_all(STDOUT_FILENO, frame, strlen(frame));
    free(frame);
    free(text);
}

static void hear_early(struct stdio_editor *editor, struct buffer message)
{
    json_t *request = json_parse_loosely((const char *)message.data);
    const char *command = string_member(request, "command");
    if (text_is(command, "initialize") && !editor->greeted) {
        answer(editor, request, dap_capabilities(), NULL);
        editor->greeted = true;
    } else if (text_is(command, "launch") || text_is(command, "attach")) {
        editor->launch = json_incref(request);
    }
    json_decref(request);
    free(message.data);
}

const json_t *stdio_editor_await_launch(struct stdio_editor *editor, struct error *error)
{
    struct framing framing = {0};
    enum framing_outcome outcome = FRAMING_NEEDS_MORE;
    char piece[PIECE_BYTES];
    while (!editor->launch && outcome != FRAMING_BROKEN && editor->early.size < MESSAGE_LIMIT) {
        ssize_t got = read(STDIN_FILENO, piece, sizeof piece);
        if (got <= 0)
            break;
        const char *at = piece;
        size_t left = (size_t)got;
        buffer_append(&editor->early, piece, left);
        while (!editor->launch) {
            struct buffer message;
            outcome = framing_feed(&framing, &at, &left, &message);
            if (outcome != FRAMING_WHOLE)
                break;
            hear_early(editor, message);
        }
    }
    free(framing.pending.data);
    const json_t *arguments = json_object_get(editor->launch, "arguments");
    if (!arguments)
        fail_as(error, ERROR_INVALID,
                "the input has no request of the Debug Adapter Protocol that names a recording");
    return arguments;
}

void stdio_editor_refuse(struct stdio_editor *editor, const char *reason)
{
    if (editor->launch)
        answer(editor, editor->launch, NULL, reason);
}

static void copy_all(int from, int to)
{
    char piece[PIECE_BYTES];
    for (;;) {
        ssize_t got = read(from, piece, sizeof piece);
        if (got <= 0 || !write_all(to, piece, (size_t)got))
            return;
    }
}

static void *carry_requests(void *context)
{
    const struct stdio_editor *editor = context;
    if (write_all(editor->own_end, editor->early.data, editor->early.size))
        copy_all(STDIN_FILENO, editor->own_end);
    shutdown(editor->own_end, SHUT_WR);
    return NULL;
}

static void *carry_answers(void *context)
{
    const struct stdio_editor *editor = context;
    copy_all(editor->own_end, STDOUT_FILENO);
    shutdown(editor->own_end, SHUT_RDWR);
    return NULL;
}

bool stdio_editor_connect(struct stdio_editor *editor, struct error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ||
        fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0)
        return fail_errno(error, "cannot make a socket");
    signal(SIGPIPE, SIG_IGN);
    editor->socket = ends[0];
    editor->own_end = ends[1];
    pthread_detach(start_thread(carry_requests, editor)); // nothing can end its read
    editor->writer = start_thread(carry_answers, editor);
    return true;
}

void stdio_editor_close(struct stdio_editor *editor)
{
    pthread_join(editor->writer, NULL);
}
