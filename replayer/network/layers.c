#include "replayer/network/layers.h"

#include "replayer/decoding/http2.h"
#include "replayer/network/http1.h"
#include "replayer/network/http2.h"

#include <stdlib.h>

// That is enough for TLS in a tunnel through a proxy that itself takes TLS.
enum { MOST_LAYERS = 6 };

struct layer {
    struct connection *connection;
    enum { LAYER_UNKNOWN, LAYER_TLS, LAYER_HTTP1, LAYER_HTTP2, LAYER_OPAQUE } protocol;
    int depth;
    bool is_secure;
    struct layer *inner; // what TLS holds, or what has followed HTTP/1; or NULL

    struct tls_stream tls[DIRECTIONS];
    bool is_lost[DIRECTIONS]; // a record could not be opened, so no later one can be
    struct http1_reader *http1;
    struct http2_reader *http2;
};

struct layer *layer_open(struct connection *connection)
{
    struct layer *layer = allocate(sizeof *layer);
    layer->connection = connection;
    return layer;
}

static struct layer *open_inner(struct layer *outer)
{
    outer->inner = layer_open(outer->connection);
    outer->inner->depth = outer->depth + 1;
    outer->inner->is_secure = outer->protocol == LAYER_TLS;
    if (outer->inner->depth == MOST_LAYERS)
        outer->inner->protocol = LAYER_OPAQUE;
    return outer->inner;
}

static void give_up(struct layer *layer)
{
    layer->protocol = LAYER_OPAQUE;
    layer->connection->is_unreadable = true;
}

static void recognise(struct layer *layer, struct passage first)
{
    struct http2_stream *http2 = http2_begin(first.data, first.size);
    bool is_http2 = http2;
    http2_free(http2);
    if (is_http2) {
        layer->protocol = LAYER_HTTP2;
        layer->http2 = http2_reader_open(layer->connection, layer->is_secure, NULL);
    } else if (first.direction == TO_CLIENT) {
        give_up(layer);
    } else if (tls_may_begin(first.data, first.size)) {
        layer->protocol = LAYER_TLS;
        open_inner(layer);
    } else {
        layer->protocol = LAYER_HTTP1;
        layer->http1 = http1_reader_open(layer->connection, layer->is_secure);
    }
}

// The process had the key of all that it sent. It may have read a record and never opened it.
static void lose_tls(struct layer *layer, enum direction direction)
{
    struct connection *connection = layer->connection;
    bool was_sent = (direction == TO_CLIENT) == connection->is_server;
    layer->is_lost[direction] = true;
    connection->set->undecrypted += was_sent && !connection->is_unreadable;
    connection->is_unreadable |= was_sent;
}

static void take_tls(struct layer *layer, struct passage passage)
{
    struct connection *connection = layer->connection;
    tls_key_list keys = {.count = connection->set->keys.count - connection->first_key};
    if (keys.count)
        keys.items = connection->set->keys.items + connection->first_key;
    while (passage.size && !layer->is_lost[passage.direction]) {
        struct tls_record record = {0};
        enum tls_progress progress =
            tls_take(&layer->tls[passage.direction], &keys, &passage.data, &passage.size, &record);
        struct passage inner = passage;
        inner.data = record.text.data;
        inner.size = record.text.size;
        if (progress == TLS_OPENED && inner.size)
            layer_take(layer->inner, inner);
        else if (progress == TLS_UNREADABLE)
            lose_tls(layer, passage.direction);
        layer->is_lost[passage.direction] |= progress == TLS_IS_NO_RECORD;
        tls_record_free(&record);
    }
    if (layer->tls[passage.direction].is_closed)
        connection_end_direction(connection, passage.direction, passage.event);
}

static void take_http1(struct layer *layer, struct passage passage)
{
    struct draft *upgraded = NULL;
    switch (layer->inner ? HTTP1_TUNNELS : http1_reader_take(layer->http1, &passage, &upgraded)) {
    case HTTP1_GOES_ON:
        return;
    case HTTP1_IS_NOT_HTTP:
        give_up(layer);
        return;
    case HTTP1_BECOMES_OTHER:
        layer->protocol = LAYER_OPAQUE;
        return;
    case HTTP1_BECOMES_HTTP2:
        open_inner(layer)->protocol = LAYER_HTTP2;
        layer->inner->http2 = http2_reader_open(layer->connection, layer->is_secure, upgraded);
        break;
    case HTTP1_TUNNELS:
        break;
    }
    layer_take(layer->inner ?: open_inner(layer), passage);
}

void layer_take(struct layer *layer, struct passage passage)
{
    if (!passage.size)
        return;
    if (layer->protocol == LAYER_UNKNOWN)
        recognise(layer, passage);
    if (layer->protocol == LAYER_TLS)
        take_tls(layer, passage);
    else if (layer->protocol == LAYER_HTTP1)
        take_http1(layer, passage);
    else if (layer->protocol == LAYER_HTTP2)
        http2_reader_take(layer->http2, passage);
}

void layer_end_responses(struct layer *layer, uint64_t event)
{
    if (layer->inner)
        layer_end_responses(layer->inner, event);
    else if (layer->protocol == LAYER_HTTP1)
        http1_reader_end_responses(layer->http1, event);
}

void layer_free(struct layer *layer)
{
    if (!layer)
        return;
    layer_free(layer->inner);
    http1_reader_free(layer->http1);
    http2_reader_free(layer->http2);
    for (int i = 0; i < DIRECTIONS; i++)
        free(layer->tls[i].partial.data);
    free(layer);
}
