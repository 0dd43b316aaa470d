#include "server/http/framing.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

// It needs those before it.
#include <cmocka.h>

// The messages, each followed by a bar, and "broken" if it ends so.
static char *read_in_pieces(const char *input, size_t piece)
{
    struct framing framing = {0};
    struct buffer heard = {0}, message;
    enum framing_outcome outcome = FRAMING_NEEDS_MORE;
    buffer_extend(&heard, 0);
    while (*input && outcome != FRAMING_BROKEN) {
        size_t size = strnlen(input, piece);
        while ((outcome = framing_feed(&framing, &input, &size, &message)) == FRAMING_WHOLE) {
            buffer_append(&heard, message.data, message.size);
            buffer_append(&heard, "|", 1);
            free(message.data);
        }
    }
    if (outcome == FRAMING_BROKEN)
        buffer_append(&heard, "broken", strlen("broken"));
    free(framing.pending.data);
    return (char *)heard.data;
}

static void assert_reads(const char *input, const char *expected)
{
    for (size_t piece = 1; piece <= strlen(input); piece++) {
        char *heard = read_in_pieces(input, piece);
        assert_string_equal(heard, expected);
        free(heard);
    }
}

static void messages_come_whole_however_they_are_cut(void **state)
{
    assert_reads("Content-Length: 2\r\n\r\n{}content-length:4\r\nContent-Type: x\r\n\r\n\r\n\r\n"
                 "Content-Length: 9\r\n\r\nhalf",
                 "{}|\r\n\r\n|");
    char *frame = framing_wrap("\"é\"");
    assert_string_equal(frame, "Content-Length: 4\r\n\r\n\"é\"");
    free(frame);
}

static void anything_else_breaks_the_connection(void **state)
{
    assert_reads("P", "broken");
    assert_reads("Content-Length: 1\r\n\r\n1GET / HTTP/1.1", "1|broken");
    static const char *const lengths[] = {
        "", "0", "-1", "+1", "1x", "33554433", "18446744073709551617"};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        char *input = format_text("Content-Length: %s\r\n\r\n{}", lengths[i]);
        assert_reads(input, "broken");
        free(input);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_come_whole_however_they_are_cut),
        cmocka_unit_test(anything_else_breaks_the_connection),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
