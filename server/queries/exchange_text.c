#include "server/queries/exchange_text.h"

#include <openssl/evp.h>
#include <stdlib.h>

enum { URL_SHOWN = 200, BINARY_SHOWN = 256, BYTES_IN_A_ROW = 32 };

static void print_call(const struct query_request *request, const json_t *item, FILE *file)
{
    const json_t *call = json_object_get(item, "call");
    if (json_is_object(call)) {
        fputs(flag_member(item, "guessed") ? "likely " : "", file);
        print_location(file, &request->scope, call);
        fputs("  ", file);
    } else {
        fputs("near ", file);
    }
    print_member(file, item, "point");
    print_test(file, request->arguments, item);
}

static const char *duration_of(const json_t *item, const char *member, char *text, size_t room)
{
    const json_t *ms = json_object_get(item, member);
    snprintf(text, room, json_real_value(ms) < 10 ? "%.1f ms" : "%.0f ms", json_real_value(ms));
    return json_is_real(ms) ? text : "";
}

void exchange_print_line(const struct query_request *request, const json_t *item, FILE *file)
{
    const char *url = string_member(item, "url");
    size_t size = strnlen(url, URL_SHOWN);
    while (size && (url[size] & 0xc0) == 0x80) // The cut must not split a character.
        size--;
    char duration[32], status[16] = "---";
    if (int_member(item, "status"))
        snprintf(status, sizeof status, "%d", int_member(item, "status"));
    char *line = format_text("%4s  %s  %s %9s  %s %.*s%s  ", string_member(item, "id"),
                             string_member(item, "side"), status,
                             duration_of(item, "durationMs", duration, sizeof duration),
                             string_member(item, "method"), (int)size, url, url[size] ? "…" : "");
    print_untrusted(file, line, false);
    free(line);
    print_call(request, item, file);
    if (string_member(item, "failure")) {
        fputs("  failed: ", file);
        print_member(file, item, "failure");
    }
    fputc('\n', file);
}

// The whole exchange

static const json_t *part_of(const json_t *item, const char *message, const char *part)
{
    char *name = format_text("%s%s", message, part);
    const json_t *value = json_object_get(item, name);
    free(name);
    return value;
}

static void print_headers(const json_t *headers, const char *mark, FILE *file)
{
    json_t *header;
    size_t index;
    json_array_foreach (headers, index, header) {
        fputs(mark, file);
        print_member(file, header, "name");
        fputs(": ", file);
        print_member(file, header, "value");
        fputc('\n', file);
    }
}

static void print_binary(const json_t *base64, FILE *file)
{
    const char *text = json_string_value(base64);
    size_t length = json_string_length(base64);
    size_t size = length / 4 * 3 - strlen(strchrnul(text, '='));
    uint8_t bytes[BINARY_SHOWN + 2];
    size_t shown = size < BINARY_SHOWN ? size : BINARY_SHOWN;
    EVP_DecodeBlock(bytes, (const uint8_t *)text, (int)(shown + 2) / 3 * 4);
    for (size_t i = 0; i < shown; i++)
        fprintf(file, "%02x%c", bytes[i], (i + 1) % BYTES_IN_A_ROW && i + 1 < shown ? ' ' : '\n');
    fprintf(file, "(%zu bytes that are not text%s)\n", size,
            shown < size ? "; --json has them all" : "");
}

static void print_body(const json_t *item, const char *message, FILE *file)
{
    const json_t *body = part_of(item, message, "Body");
    size_t size = json_string_length(body);
    if (size)
        fputc('\n', file);
    if (part_of(item, message, "BodyEncoding")) {
        print_binary(body, file);
    } else if (size) {
        print_untrusted(file, json_string_value(body), true);
        fputs(json_string_value(body)[size - 1] == '\n' ? "" : "\n", file);
    }
    if (part_of(item, message, "BodyCut"))
        fprintf(file, "(the body is cut here; %" JSON_INTEGER_FORMAT " bytes were sent)\n",
                json_integer_value(part_of(item, message, "BodySize")));
}

static void print_message(const json_t *item, const char *message, const char *mark, FILE *file)
{
    print_headers(part_of(item, message, "Headers"), mark, file);
    print_body(item, message, file);
    print_headers(part_of(item, message, "Trailers"), mark, file);
}

static void print_timing(const json_t *item, FILE *file)
{
    char text[32];
    fprintf(file, "began at %s", duration_of(item, "startMs", text, sizeof text));
    if (*duration_of(item, "firstByteMs", text, sizeof text))
        fprintf(file, ", was answered after %s", text);
    if (*duration_of(item, "durationMs", text, sizeof text))
        fprintf(file, ", ended after %s", text);
    if (string_member(item, "address")) {
        fputs("; the server's address was ", file);
        print_member(file, item, "address");
    }
    fputc('\n', file);
}

void exchange_print_whole(const struct query_request *request, const json_t *item, FILE *file)
{
    fputs(text_is(string_member(item, "side"), "client") ? "made at " : "taken at ", file);
    print_call(request, item, file);
    fputc('\n', file);
    print_timing(item, file);

    char *line = format_text("> %s %s %s", string_member(item, "method"),
                             string_member(item, "url"), string_member(item, "version"));
    fputc('\n', file);
    print_untrusted(file, line, false);
    fputc('\n', file);
    free(line);
    print_message(item, "request", "> ", file);

    json_t *status;
    size_t index;
    json_array_foreach (json_object_get(item, "interimStatuses"), index, status)
        fprintf(file, "\n< %d\n", (int)json_integer_value(status));
    if (int_member(item, "status")) {
        fprintf(file, "\n< %d ", int_member(item, "status"));
        print_member(file, item, "statusText");
        fputc('\n', file);
        print_message(item, "response", "< ", file);
    }
    if (string_member(item, "failure")) {
        fputs("\nfailed: ", file);
        print_member(file, item, "failure");
        fputc('\n', file);
    }
}
