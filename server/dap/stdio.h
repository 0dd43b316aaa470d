// An editor on standard input and output. Two threads join those to a socket, so that the server
// sees it as it does any other.
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <jansson.h>
#include <pthread.h>

// It starts zeroed.
struct stdio_editor {
    struct buffer early; // what it has sent so far, which the server is given again
    json_t *launch;      // its request to launch or attach
    bool greeted;        // its `initialize` has been answered

    int socket, own_end;
    pthread_t writer;
};

// Talks with the editor until it names a recording. It gives the arguments of that request, or
// NULL.
const json_t *stdio_editor_await_launch(struct stdio_editor *editor, struct error *error);

// Tells the editor why that request has failed, if it made one.
void stdio_editor_refuse(struct stdio_editor *editor, const char *reason);

bool stdio_editor_connect(struct stdio_editor *editor, struct error *error);
void stdio_editor_close(struct stdio_editor *editor); // call it once the server has ended
