#include "server/http/peers.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// One end of a connection. An IPv4 address is kept in its IPv6-mapped form, as a JVM's sockets have
// it.
struct end {
    struct in6_addr address;
    in_port_t port; // in network order
};

struct ends {
    struct end peer, own;
};

enum { IPV4_WORD = 3, WORDS = 4, WORD_DIGITS = 8, END_TEXT_SIZE = 48 };

static struct end end_of(const struct sockaddr_storage *address)
{
    const struct sockaddr_in6 *six = (const struct sockaddr_in6 *)address;
    const struct sockaddr_in *four = (const struct sockaddr_in *)address;
    if (address->ss_family == AF_INET6)
        return (struct end){six->sin6_addr, six->sin6_port};
    return (struct end){{.s6_addr32 = {0, 0, htonl(0xffff), four->sin_addr.s_addr}},
                        four->sin_port};
}

bool address_is_loopback(const struct sockaddr_storage *address)
{
    struct end end = end_of(address);
    if (IN6_IS_ADDR_V4MAPPED(&end.address))
        return ntohl(end.address.s6_addr32[IPV4_WORD]) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&end.address);
}

static bool read_ends(int connection, struct ends *ends)
{
    struct sockaddr_storage peer = {0}, own = {0};
    if (getpeername(connection, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) != 0 ||
        getsockname(connection, (struct sockaddr *)&own, &(socklen_t){sizeof own}) != 0)
        return false;
    *ends = (struct ends){end_of(&peer), end_of(&own)};
    return true;
}

// A socket that has been closed has no inode, and the kernel may list it as root's.
static enum peer_state take_owner(uint64_t inode, uid_t owner, uid_t *user)
{
    *user = owner;
    return inode ? PEER_KNOWN : PEER_GONE;
}

// Given a mapped address, the kernel also searches the IPv4 connections.
static enum peer_state ask_netlink(struct ends ends, uid_t *user)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = AF_INET6,
         .sdiag_protocol = IPPROTO_TCP,
         .idiag_states = ~0U,
         .id = {.idiag_sport = ends.peer.port,
                .idiag_dport = ends.own.port,
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    memcpy(request.body.id.idiag_src, &ends.peer.address, sizeof ends.peer.address);
    memcpy(request.body.id.idiag_dst, &ends.own.address, sizeof ends.own.address);
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply;
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0)
        return PEER_UNKNOWN;
    bool answered = send(kernel, &request, sizeof request, 0) == sizeof request &&
                    recv(kernel, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply &&
                    reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(kernel);
    // If there is no such connection, the answer is about whoever listens on the peer's port.
    if (!answered || reply.body.idiag_state == TCP_LISTEN)
        return PEER_UNKNOWN;
    return take_owner(reply.body.idiag_inode, reply.body.idiag_uid, user);
}

static void write_as_in_proc(char *text, struct end end, int first_word)
{
    for (int i = first_word; i < WORDS; i++)
        text += snprintf(text, WORD_DIGITS + 1, "%08X", end.address.s6_addr32[i]);
    snprintf(text, sizeof ":FFFF", ":%04X", ntohs(end.port));
}

static enum peer_state search_table(const char *path, int first_word, struct ends ends, uid_t *user)
{
    char peer[END_TEXT_SIZE], own[END_TEXT_SIZE], line[512];
    write_as_in_proc(peer, ends.peer, first_word);
    write_as_in_proc(own, ends.own, first_word);
    enum peer_state state = PEER_UNKNOWN;
    FILE *table = fopen(path, "re");
    while (table && state == PEER_UNKNOWN && fgets(line, sizeof line, table)) {
        char local[END_TEXT_SIZE], remote[END_TEXT_SIZE], owner[16], inode[24];
        if (sscanf(line, "%*s %47s %47s %*s %*s %*s %*s %15s %*s %23s", local, remote, owner,
                   inode) == 4 &&
            strcmp(local, peer) == 0 && strcmp(remote, own) == 0)
            state = take_owner(strtoull(inode, NULL, 10), (uid_t)strtoul(owner, NULL, 10), user);
    }
    if (table)
        fclose(table);
    return state;
}

enum peer_state peer_find_user_in_proc(int connection, uid_t *user)
{
    struct ends ends;
    if (!read_ends(connection, &ends))
        return PEER_GONE;
    enum peer_state state = IN6_IS_ADDR_V4MAPPED(&ends.peer.address)
                                ? search_table("/proc/net/tcp", IPV4_WORD, ends, user)
                                : PEER_UNKNOWN;
    return state == PEER_UNKNOWN ? search_table("/proc/net/tcp6", 0, ends, user) : state;
}

enum peer_state peer_find_user(int connection, uid_t *user)
{
    struct ends ends;
    if (!read_ends(connection, &ends))
        return PEER_GONE;
    enum peer_state state = ask_netlink(ends, user);
    return state == PEER_UNKNOWN ? peer_find_user_in_proc(connection, user) : state;
}
