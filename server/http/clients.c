#include "server/http/clients.h"

#include "server/http/quotas.h"

// Between bursts the network thread reads, so that a request to pause gets through a flood.
enum { MESSAGES_PER_BURST = 64 };

struct outgoing {
    STAILQ_ENTRY(outgoing) link;
    size_t size;
    unsigned char frame[]; // LWS_PRE bytes for the frame's header, then the text
};

static size_t footprint(size_t text_size)
{
    return sizeof(struct outgoing) + LWS_PRE + text_size;
}

static struct outgoing *next_message(struct clients *clients, struct client *client)
{
    pthread_mutex_lock(&clients->lock);
    struct outgoing *message = STAILQ_FIRST(&client->outbox);
    if (message) {
        STAILQ_REMOVE_HEAD(&client->outbox, link);
        client->outbox_bytes -= footprint(message->size);
    }
    pthread_mutex_unlock(&clients->lock);
    return message;
}

void clients_add(struct clients *clients, struct client *client, struct lws *connection)
{
    *client = (struct client){.id = ++clients->last_id, .connection = connection};
    STAILQ_INIT(&client->outbox);
    clients->count++;
    pthread_mutex_lock(&clients->lock);
    LIST_INSERT_HEAD(&clients->all, client, link);
    pthread_mutex_unlock(&clients->lock);
}

void clients_remove(struct clients *clients, struct client *client)
{
    pthread_mutex_lock(&clients->lock);
    LIST_REMOVE(client, link);
    pthread_mutex_unlock(&clients->lock);
    clients->count--;
    while (!STAILQ_EMPTY(&client->outbox))
        free(next_message(clients, client));
    free(client->incoming.pending.data);
}

static struct client *find(struct clients *clients, uint64_t id)
{
    struct client *client = LIST_FIRST(&clients->all);
    while (client && client->id != id)
        client = LIST_NEXT(client, link);
    return client;
}

bool clients_queue(struct clients *clients, uint64_t id, const char *text, size_t size)
{
    struct outgoing *message = allocate(footprint(size));
    message->size = size;
    memcpy(message->frame + LWS_PRE, text, size);

    bool wake = false;
    pthread_mutex_lock(&clients->lock);
    struct client *client = find(clients, id);
    if (client && !client->overflowed) {
        client->overflowed = client->outbox_bytes + footprint(size) > OUTBOX_LIMIT;
        wake = client->overflowed || STAILQ_EMPTY(&client->outbox);
        if (!client->overflowed) {
            STAILQ_INSERT_TAIL(&client->outbox, message, link);
            client->outbox_bytes += footprint(size);
            message = NULL;
        }
    }
    pthread_mutex_unlock(&clients->lock);
    free(message);
    return wake;
}

void clients_wake(struct clients *clients)
{
    pthread_mutex_lock(&clients->lock);
    for (struct client *each = LIST_FIRST(&clients->all); each; each = LIST_NEXT(each, link)) {
        if (each->overflowed)
            lws_set_timeout(each->connection, PENDING_TIMEOUT_LAGGING, LWS_TO_KILL_ASYNC);
        else if (!STAILQ_EMPTY(&each->outbox))
            lws_callback_on_writable(each->connection);
    }
    pthread_mutex_unlock(&clients->lock);
}

// Each message is one frame, however large, because `node inspect` cannot read fragments.
// libwebsockets keeps what the socket does not take, and counts as choked until that has gone.
bool clients_flush(struct clients *clients, struct client *client)
{
    for (int sent = 0; sent < MESSAGES_PER_BURST; sent++) {
        if (sent > 0 && lws_send_pipe_choked(client->connection))
            break;
        struct outgoing *message = next_message(clients, client);
        if (!message)
            return true;
        int written = !message->size
                          ? -1
                          : lws_write(client->connection, message->frame + LWS_PRE, message->size,
                                      client->is_editor ? LWS_WRITE_RAW : LWS_WRITE_TEXT);
        free(message);
        if (written < 0)
            return false;
    }
    lws_callback_on_writable(client->connection);
    return true;
}
