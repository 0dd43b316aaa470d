// The layouts of libuv and the other libraries that Node bundles, in every release that reprise
// supports. Offsets are in bytes.
#pragma once

#include <stddef.h>
#include <stdint.h>

// libuv's uv_loop_t, in include/uv.h and include/uv/unix.h. libuv 1.x keeps its structs stable.
enum {
    LOOP_HANDLES = 16,          // handle_queue
    LOOP_WAKE_DESCRIPTOR = 504, // async_io_watcher.fd
    LOOP_SIGNAL_PIPE = 552,     // signal_pipefd[0]
};

// libuv's uv_signal_t, in the same files, and UV_SIGNAL of its uv_handle_type.
enum {
    HANDLE_TYPE = 16,            // type
    HANDLE_LINK = 32,            // handle_queue
    HANDLE_SIGNALS_CAUGHT = 144, // caught_signals
};

enum { HANDLE_TYPE_SIGNAL = 16 };

// libuv's uv_work_t, in the same files, has work_cb this many words from work_req.
enum { WORK_CALLBACK = -2 };

// The start of libuv's struct uv__queue, in include/uv.h.
struct uv_link {
    struct uv_link *next;
};

// libuv's uv__signal_msg_t, in src/unix/signal.c.
struct signal_message {
    char *handle;
    int number;
};

// OpenSSL's EVP_CTRL_AEAD_SET_IV_FIXED, in include/openssl/evp.h.
enum { SET_FIXED_IV = 0x12 };

// Zstandard's ZSTD_inBuffer, in lib/zstd.h.
struct zstd_input {
    const uint8_t *data;
    size_t size, position;
};

// Abseil's Time, in absl/time/time.h. A function returns it in two registers.
struct absl_time {
    long words[2];
};
