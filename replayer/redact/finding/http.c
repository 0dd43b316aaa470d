// Finds the secrets in messages of HTTP/1: in a request's address, in headers and in bodies. The
// bytes may start and end in the middle of a message.
#include "replayer/redact/finding/finder.h"

#include <stdlib.h>

enum { LONGEST_FIRST_LINE = 16 << 10 };

// Returns where the first line of the next message starts, or NULL.
static const char *next_message(struct span text)
{
    static const char mark[] = "HTTP/1.";
    const char *end = end_of(text);
    for (const char *at = text.at;; at++) {
        at = memmem(at, (size_t)(end - at), mark, strlen(mark));
        if (!at)
            return NULL;
        struct span after = skipping(span_between(at, end), strlen(mark) + 1);
        bool is_answer = starts_with(after, " ") && leading(skipping(after, 1), DIGITS) == 3 &&
                         contains(first_bytes(after, 80), "\r\n");
        if (is_answer)
            return at;
        if (!starts_with(after, "\r\n") || at == text.at || at[-1] != ' ')
            continue;
        const char *start = at - 1;
        while (start > text.at && at - start < LONGEST_FIRST_LINE && (uint8_t)start[-1] > ' ')
            start--;
        start -= start > text.at;
        while (start > text.at && isupper((uint8_t)start[-1]))
            start--;
        return start;
    }
}

static void find_in_header(struct finder *finder, struct span line)
{
    struct span value = line, name = take_piece(&value, ":");
    value = trimmed(value);
    // A server offers its schemes in the first two, and a WebSocket's key is only a nonce.
    if (is_listed(name, " www-authenticate proxy-authenticate sec-websocket-key "))
        return;
    find_in_setting(
        finder,
        (struct setting){.name = name, .value = value, .before = span_between(name.at, value.at)});
}

// Takes the chunks off `rest`, and searches what they make up.
static void find_in_chunks(struct finder *finder, struct span *rest)
{
    struct buffer body = {0};
    ARRAY(size_t) ends = {0};
    while (begins_in(*rest, DIGITS "abcdefABCDEF")) {
        char *digits = text_of(first_bytes(take_line(rest), 15));
        struct span chunk = first_bytes(*rest, strtoull(digits, NULL, 16));
        free(digits);
        if (!chunk.size)
            break;
        buffer_append(&body, chunk.at, chunk.size);
        ARRAY_PUSH(&ends, body.size);
        *rest = skipping(*rest, chunk.size + strlen("\r\n"));
    }
    ARRAY_EACH (end, &ends)
        ARRAY_PUSH(&finder->breaks, (const char *)body.data + *end);
    find_in_text(finder, span_of_buffer(body));
    finder->breaks.count = 0;
    free(ends.items);
    free(body.data);
}

static void find_in_head(struct finder *finder, struct span *rest, bool *is_chunked)
{
    const char *start = rest->at;
    struct span first = take_line(rest);
    if (!starts_with(first, "HTTP/"))
        find_in_pairs(finder, first);
    for (struct span line = take_line(rest); line.size; line = take_line(rest)) {
        *is_chunked |= starts_in_any_case(line, "transfer-encoding:") && contains(line, "chunked");
        find_in_header(finder, line);
    }
    find_by_shape(finder, span_between(start, rest->at));
}

bool find_in_http(struct finder *finder, struct span content)
{
    const char *message = next_message(content), *end = end_of(content);
    if (!message)
        return false;
    finder->place = finder->place ?: "HTTP";
    find_in_text(finder, span_between(content.at, message));
    while (message) {
        struct span rest = span_between(message, end);
        bool is_chunked = false;
        find_in_head(finder, &rest, &is_chunked);
        if (is_chunked)
            find_in_chunks(finder, &rest);
        message = next_message(rest);
        find_in_text(finder, span_between(rest.at, message ?: end));
    }
    return true;
}
