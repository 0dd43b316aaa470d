#include "base/urls.h"

#include <ctype.h>
#include <limits.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char file_scheme[] = "file://";

static void append_unescaped(struct buffer *out, const char *text, size_t size)
{
    buffer_extend(out, 0);
    for (const char *end = text + size; text < end; text++) {
        char byte = *text;
        if (byte == '%' && end - text > 2 && isxdigit((uint8_t)text[1]) &&
            isxdigit((uint8_t)text[2])) {
            byte = (char)strtol((char[]){text[1], text[2], 0}, NULL, 16);
            text += 2;
        }
        buffer_append(out, &byte, 1);
    }
}

static bool has_scheme(const char *url)
{
    size_t length = strcspn(url, ":/ ");
    return length && url[length] == ':';
}

static void normalize(char *path)
{
    char *out = path;
    for (const char *at = path + strspn(path, "/"); *at; at += strspn(at, "/")) {
        size_t length = strcspn(at, "/");
        if (length == 2 && !strncmp(at, "..", 2)) {
            while (out > path && *--out != '/')
                continue;
        } else if (length != 1 || *at != '.') {
            *out++ = '/';
            out = (char *)memmove(out, at, length) + length;
        }
        at += length;
    }
    path[out == path ? 1 : out - path] = 0;
}

char *url_to_path(const char *url, const char *base)
{
    struct buffer path = {0};
    if (!strncmp(url, file_scheme, strlen(file_scheme)) && url[strlen(file_scheme)] == '/') {
        url += strlen(file_scheme);
        append_unescaped(&path, url, strcspn(url, "?#"));
    } else if (*url == '/') {
        buffer_append(&path, url, strlen(url));
    } else if (base && *url && !has_scheme(url)) {
        buffer_append(&path, base, (size_t)(strrchr(base, '/') + 1 - base));
        append_unescaped(&path, url, strlen(url));
    } else {
        return NULL;
    }
    normalize((char *)path.data);
    return (char *)path.data;
}

// It escapes what Node's inspector does, so that a source has the same URL as its script.
char *path_to_url(const char *path)
{
    struct buffer url = {0};
    buffer_append(&url, file_scheme, strlen(file_scheme));
    for (const uint8_t *at = (const uint8_t *)path; *at; at++) {
        if (*at > ' ' && *at < 0x7f && !strchr("\"#%<>?`{}\\", *at))
            buffer_append(&url, at, 1);
        else
            sprintf((char *)buffer_extend(&url, 3), "%%%02X", *at);
    }
    return (char *)url.data;
}

static bool append_from_base64(struct buffer *out, const char *text)
{
    size_t size = strcspn(text, "=");
    char *padded = format_text("%.*s%.*s", (int)size, text, (int)(-size % 4), "===");
    size_t start = out->size;
    int decoded =
        EVP_DecodeBlock(buffer_extend(out, size + 3), (const uint8_t *)padded, (int)strlen(padded));
    free(padded);
    out->size = start + (decoded < 0 ? 0 : size * 3 / 4);
    out->data[out->size] = 0;
    return decoded >= 0;
}

bool data_url_decode(const char *url, struct buffer *content)
{
    static const char mark[] = ";base64,";
    const char *comma = strchr(url, ',');
    if (strncmp(url, "data:", strlen("data:")) != 0 || !comma || strlen(url) > INT_MAX / 2)
        return false;
    if (memmem(url, (size_t)(comma + 1 - url), mark, strlen(mark)))
        return append_from_base64(content, comma + 1);
    append_unescaped(content, comma + 1, strlen(comma + 1));
    return true;
}

char *data_url_of_json(const char *json)
{
    static const char head[] = "data:application/json;base64,";
    size_t size = strlen(json);
    char *url = allocate(sizeof head + (size + 2) / 3 * 4);
    EVP_EncodeBlock((uint8_t *)stpcpy(url, head), (const uint8_t *)json, (int)size);
    return url;
}
