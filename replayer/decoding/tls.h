// Opens the TLS records of a process, with the keys that its replay has shown, and seals
// other text in their place. It knows the ciphers of TLS 1.2 and 1.3 that use AES-GCM or
// ChaCha20-Poly1305.
#pragma once

#include "base/memory.h"
#include "replayer/process/protocol.h"

enum { TLS_HEADER_SIZE = 5, TLS_APPLICATION_DATA = 23 };

typedef ARRAY(struct tls_key) tls_key_list;

// How one direction of a connection is currently encrypted.
struct tls_cipher {
    struct tls_key key;
    bool is_chacha, is_tls13;
    uint64_t next; // the number of the next record
};

struct tls_record {
    struct buffer bytes;      // with the header
    struct tls_cipher cipher; // as it was for this record
    struct buffer text;
    int type; // the content type of its text
};

// One direction of a connection. It starts zeroed.
struct tls_stream {
    struct buffer partial; // the start of the next record
    struct tls_cipher cipher;
    bool has_cipher, is_encrypted;
    bool is_closed;  // by the alert close_notify, so the sender will send no more
    size_t next_key; // where the search for its next key begins
};

// Returns whether those bytes, at the start of a read, can begin a record.
bool tls_may_begin(const uint8_t *data, size_t size);

enum tls_progress {
    TLS_NEEDS_MORE,
    TLS_IS_NO_RECORD, // the stream is not TLS from here on
    TLS_PASSED_OVER,  // the record has no application data
    TLS_OPENED,
    TLS_UNREADABLE, // no key opens the application's record
};

// Consumes bytes up to the end of a record. After the last two results, the caller frees `*record`.
enum tls_progress tls_take(struct tls_stream *stream, const tls_key_list *keys,
                           const uint8_t **data, size_t *size, struct tls_record *record);

// Encrypts `text`, which is as long as the record's own, into as many bytes at `out` as the record
// has.
void tls_seal(const struct tls_record *record, const uint8_t *text, uint8_t *out);

void tls_record_free(struct tls_record *record);
