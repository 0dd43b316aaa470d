// The layouts are those of RFC 5288 and RFC 7905 for TLS 1.2, and RFC 8446, section 5, for TLS 1.3.
#include "replayer/decoding/tls.h"

#include <endian.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { CHANGE_CIPHER_SPEC = 20, LARGEST_RECORD = (1 << 14) + 2048 };
enum { TAG_SIZE = 16, NONCE_SIZE = 12, SALT_SIZE = 4, COUNT_SIZE = 8, LONG_KEY_SIZE = 32 };

static size_t body_size(const uint8_t *header)
{
    return (size_t)header[3] << 8 | header[4];
}

bool tls_may_begin(const uint8_t *data, size_t size)
{
    return size >= TLS_HEADER_SIZE && data[0] >= CHANGE_CIPHER_SPEC &&
           data[0] <= TLS_APPLICATION_DATA && data[1] == 3 && data[2] >= 1 && data[2] <= 3 &&
           body_size(data) && body_size(data) <= LARGEST_RECORD;
}

// AES-GCM in TLS 1.2 sends most of the nonce before the text.
static size_t text_offset(const struct tls_cipher *cipher)
{
    return TLS_HEADER_SIZE + (cipher->key.iv_size == SALT_SIZE ? COUNT_SIZE : 0);
}

static void make_nonce(const struct tls_cipher *cipher, const uint8_t *record, uint8_t *nonce)
{
    memcpy(nonce, cipher->key.iv, NONCE_SIZE);
    uint64_t count = htobe64(cipher->next);
    for (size_t i = 0; i < COUNT_SIZE; i++)
        nonce[SALT_SIZE + i] = cipher->key.iv_size == SALT_SIZE
                                   ? record[TLS_HEADER_SIZE + i]
                                   : nonce[SALT_SIZE + i] ^ ((uint8_t *)&count)[i];
}

// Returns the size of what it wrote.
static int make_associated_data(const struct tls_cipher *cipher, const uint8_t *record,
                                size_t text_size, uint8_t *out)
{
    if (cipher->is_tls13) {
        memcpy(out, record, TLS_HEADER_SIZE);
        return TLS_HEADER_SIZE;
    }
    uint8_t *length =
        mempcpy(mempcpy(out, &(uint64_t){htobe64(cipher->next)}, COUNT_SIZE), record, 3);
    memcpy(length, &(uint16_t){htobe16((uint16_t)text_size)}, sizeof(uint16_t));
    return COUNT_SIZE + TLS_HEADER_SIZE;
}

struct crypt {
    const uint8_t *record, *in;
    uint8_t *out, *tag;
    size_t size;
    bool seals;
};

static bool run_cipher(const struct tls_cipher *cipher, struct crypt crypt)
{
    const EVP_CIPHER *kind = cipher->is_chacha                       ? EVP_chacha20_poly1305()
                             : cipher->key.key_size == LONG_KEY_SIZE ? EVP_aes_256_gcm()
                                                                     : EVP_aes_128_gcm();
    uint8_t nonce[NONCE_SIZE], associated[COUNT_SIZE + TLS_HEADER_SIZE];
    make_nonce(cipher, crypt.record, nonce);
    int size, associated_size = make_associated_data(cipher, crypt.record, crypt.size, associated);
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    bool done =
        EVP_CipherInit_ex(context, kind, NULL, cipher->key.key, nonce, crypt.seals) &&
        (crypt.seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, crypt.tag)) &&
        EVP_CipherUpdate(context, NULL, &size, associated, associated_size) &&
        EVP_CipherUpdate(context, crypt.out, &size, crypt.in, (int)crypt.size) &&
        EVP_CipherFinal_ex(context, crypt.out + size, &size) &&
        (!crypt.seals || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, crypt.tag));
    EVP_CIPHER_CTX_free(context);
    return done;
}

static bool open_with(struct tls_cipher cipher, struct tls_record *record)
{
    size_t offset = text_offset(&cipher);
    uint8_t *bytes = record->bytes.data;
    if (record->bytes.size < offset + TAG_SIZE)
        return false;
    size_t size = record->bytes.size - offset - TAG_SIZE;
    record->text.size = 0;
    record->cipher = cipher;
    return run_cipher(&cipher, (struct crypt){.record = bytes,
                                              .in = bytes + offset,
                                              .out = buffer_extend(&record->text, size),
                                              .tag = bytes + offset + size,
                                              .size = size});
}

// A key does not name its cipher, so each is tried. Only the right one gives the right tag.
static bool open_with_key(struct tls_key key, struct tls_record *record)
{
    if (key.iv_size == SALT_SIZE)
        return open_with((struct tls_cipher){.key = key}, record);
    return open_with((struct tls_cipher){.key = key, .is_tls13 = true}, record) ||
           (key.key_size == LONG_KEY_SIZE &&
            (open_with((struct tls_cipher){.key = key, .is_chacha = true, .is_tls13 = true},
                       record) ||
             open_with((struct tls_cipher){.key = key, .is_chacha = true}, record)));
}

// The search goes on from the last key, since keys were made in about the order in which they are
// needed.
static bool open_record(struct tls_stream *stream, const tls_key_list *keys,
                        struct tls_record *record)
{
    bool opened = stream->has_cipher && open_with(stream->cipher, record);
    for (size_t tried = 0; !opened && tried < keys->count; tried++) {
        opened = open_with_key(keys->items[stream->next_key % keys->count], record);
        stream->next_key++;
    }
    if (!opened)
        return false;
    stream->has_cipher = true;
    stream->cipher = record->cipher;
    stream->cipher.next++;

    // In TLS 1.3 the type follows the text, and zeros may follow that.
    struct buffer *text = &record->text;
    record->type = record->cipher.is_tls13 ? 0 : *record->bytes.data;
    while (!record->type && text->size)
        record->type = text->data[--text->size];
    return true;
}

static bool fill_up_to(struct buffer *partial, size_t wanted, const uint8_t **data, size_t *size)
{
    size_t part = partial->size < wanted ? MIN(*size, wanted - partial->size) : 0;
    buffer_append(partial, *data, part);
    *data += part;
    *size -= part;
    return partial->size >= wanted;
}

// An alert has a level, and then a description (RFC 8446, section 6).
static bool is_close_notify(const struct tls_record *record)
{
    enum { ALERT = 21, CLOSE_NOTIFY = 0 };
    return record->type == ALERT && record->text.size == 2 && record->text.data[1] == CLOSE_NOTIFY;
}

enum tls_progress tls_take(struct tls_stream *stream, const tls_key_list *keys,
                           const uint8_t **data, size_t *size, struct tls_record *record)
{
    struct buffer *partial = &stream->partial;
    if (!fill_up_to(partial, TLS_HEADER_SIZE, data, size))
        return TLS_NEEDS_MORE;
    if (!tls_may_begin(partial->data, partial->size))
        return TLS_IS_NO_RECORD;
    if (!fill_up_to(partial, TLS_HEADER_SIZE + body_size(partial->data), data, size))
        return TLS_NEEDS_MORE;
    *record = (struct tls_record){.bytes = *partial, .type = *partial->data};
    *partial = (struct buffer){0};

    // In TLS 1.2, the records of the handshake and of alerts have numbers too once it is encrypted.
    int type = record->type;
    bool is_encrypted =
        type == TLS_APPLICATION_DATA || (stream->is_encrypted && type != CHANGE_CIPHER_SPEC);
    stream->is_encrypted |= type == CHANGE_CIPHER_SPEC;
    bool opened = is_encrypted && open_record(stream, keys, record);
    if (record->type == TLS_APPLICATION_DATA)
        return opened ? TLS_OPENED : TLS_UNREADABLE;
    stream->is_closed |= opened && is_close_notify(record);
    tls_record_free(record);
    return TLS_PASSED_OVER;
}

void tls_seal(const struct tls_record *record, const uint8_t *text, uint8_t *out)
{
    size_t offset = text_offset(&record->cipher), size = record->bytes.size - offset - TAG_SIZE;
    memcpy(out, record->bytes.data, offset);
    memset(out + offset, 0, size);
    memcpy(out + offset, text, record->text.size);
    if (record->cipher.is_tls13)
        out[offset + record->text.size] = TLS_APPLICATION_DATA;
    if (!run_cipher(&record->cipher, (struct crypt){.record = out,
                                                    .in = out + offset,
                                                    .out = out + offset,
                                                    .tag = out + offset + size,
                                                    .size = size,
                                                    .seals = true}))
        abort(); // The same cipher has opened this record, so it cannot fail.
}

void tls_record_free(struct tls_record *record)
{
    free(record->bytes.data);
    free(record->text.data);
    *record = (struct tls_record){0};
}
