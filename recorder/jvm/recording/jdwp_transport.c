// Logs the packets of a live JDWP session, and stops recording at one that would change the run.
#include "recorder/agent/recording.h"
#include "recorder/jvm/agent/jvm.h"
#include "recorder/jvm/jdwp_log.h"
#include "recorder/syscalls/imports.h"

#include <jdwpTransport.h>
#include <netdb.h>
#include <time.h>

enum { HEADER_SIZE = 11, PEER_SIZE = 96, MAIN_THREAD = 1 };

static struct jdwpTransportNativeInterface_ real;
static jdwpTransport_OnLoad_t real_on_load;
static char peer[PEER_SIZE] = "?";
static bool announces_port, is_connected;

// The last three walk the heap, and give every object that they find an identity hash.
static bool changes_the_run(const char *command)
{
    static const char *const endings[] = {
        "SetValues", "InvokeMethod",   "ClassType.NewInstance", "Stop",
        "Interrupt", "PopFrames",      "ForceEarlyReturn",      "RedefineClasses",
        "Instances", "InstanceCounts", "ReferringObjects"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strstr(command, endings[i]))
            return true;
    return false;
}

static int detail_of(const jdwpPacket *packet, int command, int size)
{
    enum { FIRST_KIND = 5 };
    const uint8_t *data = (const uint8_t *)packet->type.cmd.data;
    if (command == JDWP_EXIT_COMMAND && size >= 4)
        return (int)((uint32_t)data[0] << 24 | data[1] << 16 | data[2] << 8 | data[3]);
    if (command == JDWP_EVENT_COMMAND && size > FIRST_KIND)
        return data[FIRST_KIND];
    return command ? 0 : packet->type.reply.errorCode;
}

static void note_packet(const jdwpPacket *packet, bool from_client)
{
    const jdwpCmdPacket *head = &packet->type.cmd;
    int command = head->flags & JDWPTRANSPORT_FLAGS_REPLY
                      ? 0
                      : (uint8_t)head->cmdSet << 8 | (uint8_t)head->cmd;
    char line[2 * PEER_SIZE + 1], name[JDWP_NAME_SIZE];
    struct timespec now = {0};
    kernel_call(SYS_clock_gettime, CLOCK_REALTIME, &now);
    int length =
        snprintf(line, sizeof line, JDWP_LOG_LINE, now.tv_sec * 1000000 + now.tv_nsec / 1000,
                 (uint64_t)tree->last_sequence, from_client, peer, head->id, command,
                 head->len - HEADER_SIZE, detail_of(packet, command, head->len - HEADER_SIZE));
    uint64_t at = atomic_fetch_add(&ring->debugger_log_written, (uint64_t)length);
    for (int i = 0; i < length; i++)
        ring->debugger_log[at++ % DEBUGGER_LOG_SIZE] = line[i];
    name_jdwp_command(name, command);
    if (from_client && changes_the_run(name))
        tape_abandon("the debugger at %s changed it with %s", peer, name);
}

static jdwpTransportError read_packet(jdwpTransportEnv *transport, jdwpPacket *packet)
{
    jdwpTransportError error = real.ReadPacket(transport, packet);
    bool came = !error && packet->type.cmd.len;
    if (came)
        note_packet(packet, true);
    debugger_holds += came - is_connected;
    is_connected = came;
    return error;
}

static jdwpTransportError write_packet(jdwpTransportEnv *transport, const jdwpPacket *packet)
{
    note_packet(packet, false);
    return real.WritePacket(transport, packet);
}

// Prints the port on the tape, where the JDWP agent would print it off the tape. The agent listens
// again after each client, and that prints nothing.
static jdwpTransportError start_listening(jdwpTransportEnv *transport, const char *wanted,
                                          char **address)
{
    char line[2 * PEER_SIZE];
    jdwpTransportError error = real.StartListening(transport, wanted, address);
    if (error || !announces_port || self.id != MAIN_THREAD)
        return error;
    snprintf(line, sizeof line, "Listening for transport dt_socket at address: %s\n", *address);
    self.in_program = true;
    live_debugger_announce_port(line);
    self.in_program = false;
    return error;
}

static void name_peer(int socket)
{
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[INET6_ADDRSTRLEN], port[sizeof "65535"];
    if (getpeername(socket, (struct sockaddr *)&address, &size) != 0 ||
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return;
    const char *shown = strchr(host, '.') && strrchr(host, ':') ? strrchr(host, ':') + 1 : host;
    snprintf(peer, sizeof peer, strchr(shown, ':') ? "[%s]:%s" : "%s:%s", shown, port);
}

// The transport's first message is the handshake, whether it has accepted or connected.
static ssize_t send_noting_peer(int socket, const void *data, size_t size, int flags)
{
    static const char handshake[] = "JDWP-Handshake";
    if (size == strlen(handshake) && !memcmp(data, handshake, size))
        name_peer(socket);
    return send(socket, data, size, flags);
}

static void *hook_sockets(const char *name)
{
    return strcmp(name, "send") ? NULL : send_noting_peer;
}

static jint load_transport(JavaVM *vm, jdwpTransportCallback *callbacks, jint version,
                           jdwpTransportEnv **transport)
{
    static struct jdwpTransportNativeInterface_ tapped;
    jint error = real_on_load(vm, callbacks, version, transport);
    if (error)
        return error;
    tapped = real = ***transport;
    tapped.ReadPacket = read_packet;
    tapped.WritePacket = write_packet;
    tapped.StartListening = start_listening;
    **transport = &tapped;
    imports_redirect("libdt_socket.so", hook_sockets);
    return JNI_OK;
}

static void *find_for_agent(void *library, const char *name)
{
    void *found = dlsym(library, name);
    if (!found || strcmp(name, "jdwpTransport_OnLoad") != 0)
        return found;
    real_on_load = found;
    return load_transport;
}

static void *hook_agent(const char *name)
{
    return strcmp(name, "dlsym") ? NULL : find_for_agent;
}

void jdwp_transport_tap(bool announces)
{
    announces_port = announces;
    imports_redirect("libjdwp.so", hook_agent);
}
