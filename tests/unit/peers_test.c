// Both ways of finding a connection's user, on sockets that the test makes on loopback.
#include "server/http/peers.h"

#include <netdb.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include <cmocka.h>

enum { SOMEONE = 4321 };

static struct addrinfo *parse(const char *host, const char *port)
{
    struct addrinfo *found, hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    assert_int_equal(getaddrinfo(host, port, &hints, &found), 0);
    return found;
}

// Only root can make a socket for someone else.
static void check_connection(const char *server_host, const char *client_host)
{
    struct addrinfo *address = parse(server_host, "0");
    int port = socket(address->ai_family, SOCK_STREAM, 0);
    bool is_bound = bind(port, address->ai_addr, address->ai_addrlen) == 0;
    char number[8];
    getsockname(port, address->ai_addr, &address->ai_addrlen);
    getnameinfo(address->ai_addr, address->ai_addrlen, NULL, 0, number, sizeof number,
                NI_NUMERICSERV);
    freeaddrinfo(address);
    if (!is_bound)
        skip(); // this machine has no IPv6
    assert_int_equal(listen(port, 1), 0);

    address = parse(client_host, number);
    uid_t owner = geteuid() ?: SOMEONE;
    setfsuid(owner);
    int client = socket(address->ai_family, SOCK_STREAM, 0);
    setfsuid(geteuid());
    bool is_connected = connect(client, address->ai_addr, address->ai_addrlen) == 0;
    freeaddrinfo(address);
    if (client < 0)
        skip();
    assert_true(is_connected);
    int connection = accept(port, NULL, NULL);

    uid_t by_netlink = 0, by_proc = 0;
    assert_int_equal(peer_find_user(connection, &by_netlink), PEER_KNOWN);
    assert_int_equal(peer_find_user_in_proc(connection, &by_proc), PEER_KNOWN);
    assert_int_equal(by_netlink, owner);
    assert_int_equal(by_proc, owner);

    // What it has sent can still be read, and must not pass for root's.
    close(client);
    assert_int_equal(peer_find_user(connection, &by_netlink), PEER_GONE);
    assert_int_equal(peer_find_user_in_proc(connection, &by_proc), PEER_GONE);
    close(connection);
    close(port);
}

static void over_ipv4(void **state)
{
    check_connection("127.0.0.1", "127.0.0.1");
    check_connection("127.0.0.2", "127.0.0.2");
}

static void over_ipv6(void **state)
{
    check_connection("::1", "::1");
}

static void from_a_socket_of_ipv6_to_one_of_ipv4(void **state)
{
    check_connection("127.0.0.1", "::ffff:127.0.0.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(over_ipv4),
        cmocka_unit_test(over_ipv6),
        cmocka_unit_test(from_a_socket_of_ipv6_to_one_of_ipv4),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
