// Goes through all that a run took in, and looks inside TLS and the headers of HTTP/2 on the way.
#pragma once

#include "replayer/decoding/tls.h"
#include "replayer/redact/contents.h"
#include "replayer/redact/echoes.h"

// Each function may be NULL. `is_echo` says that the run had written those bytes itself.
struct stream_visitor {
    void *context;

    void (*content)(void *context, struct content content, bool is_echo);
    void (*headers)(void *context, int process, struct buffer block, struct buffer text,
                    bool is_echo);

    // It may take over the record, by leaving it zeroed.
    void (*record)(void *context, struct tls_record *record);

    // It gets the start of an encrypted record whose end never came.
    void (*fragment)(void *context, struct buffer bytes);

    // It is told that no key opens the record that began to arrive at that event.
    void (*unreadable)(void *context, int process, uint64_t sequence);

    bool skips_files;
};

bool streams_read(struct reader *reader, const echo_list *echoes, const tls_key_list *keys,
                  struct stream_visitor visitor, struct error *error);
