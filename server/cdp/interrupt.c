#include "server/cdp/interrupt.h"

#include "server/cdp/message.h"

#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>

enum { LONGEST_INTERRUPTION = 256 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int signal_file = -1;
static int waiting;
static bool allowed;
static uint64_t asker;       // whose message is being dealt with, or 0
static ARRAY(uint64_t) gone; // clients whose leaving still waits in the queue

int interrupt_open(struct error *error)
{
    if ((signal_file = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        fail_errno(error, "cannot make an eventfd");
    return signal_file;
}

static bool is_one_of(const char *name, const char *first, const char *second)
{
    return name && (!strcmp(name, first) || !strcmp(name, second));
}

static bool interrupts(const char *text, size_t size)
{
    json_t *message = size < LONGEST_INTERRUPTION ? json_loads(text, 0, NULL) : NULL;
    bool does = is_one_of(string_member(message, "method"), "Debugger.pause",
                          "Runtime.terminateExecution") ||
                is_one_of(string_member(message, "command"), "pause", "disconnect");
    json_decref(message);
    return does;
}

static bool asker_is_gone(void)
{
    ARRAY_EACH (client, &gone)
        if (*client == asker)
            return true;
    return false;
}

static void change(int more_waiting, const bool *allow)
{
    pthread_mutex_lock(&lock);
    waiting += more_waiting;
    if (allow)
        allowed = *allow;
    if (allowed && (waiting || asker_is_gone()))
        eventfd_write(signal_file, 1);
    pthread_mutex_unlock(&lock);
}

void interrupt_message_arrived(void *context, uint64_t client, size_t target, const char *text,
                               size_t size)
{
    (void)context, (void)client, (void)target;
    if (interrupts(text, size))
        change(1, NULL);
}

void interrupt_message_taken(const char *text, size_t size)
{
    if (interrupts(text, size))
        change(-1, NULL);
}

void interrupt_set_asker(uint64_t client)
{
    pthread_mutex_lock(&lock);
    asker = client;
    pthread_mutex_unlock(&lock);
}

void interrupt_leaving_arrived(void *context, uint64_t client, size_t target)
{
    (void)context, (void)target;
    pthread_mutex_lock(&lock);
    ARRAY_PUSH(&gone, client);
    pthread_mutex_unlock(&lock);
    change(0, NULL);
}

// They are taken in the order in which they arrived.
void interrupt_leaving_taken(void)
{
    pthread_mutex_lock(&lock);
    memmove(gone.items, gone.items + 1, --gone.count * sizeof *gone.items);
    pthread_mutex_unlock(&lock);
}

void interrupt_allow(void)
{
    change(0, &(bool){true});
}

bool interrupt_forbid(void)
{
    change(0, &(bool){false});
    eventfd_t count;
    return eventfd_read(signal_file, &count) == 0;
}

void interrupt_raise(void)
{
    eventfd_write(signal_file, 1);
}

void interrupt_lower(void)
{
    eventfd_read(signal_file, &(eventfd_t){0});
    change(0, NULL);
}
