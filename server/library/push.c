#include "server/library/push.h"

#include "base/memory.h"
#include "server/library/curl.h"
#include "server/library/labels.h"
#include "server/library/quotas.h"
#include "server/library/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CONNECT_SECONDS = 20,
    SPARE_SECONDS = 60, // beyond the time that the library may take to check an upload
    LONGEST_ANSWER = 1 << 20,
    SEND_SIZE = 512 << 10,
    FIRST_PAUSE_MS = 250,    // it doubles
    ATTEMPTS_IF_BUSY = 9,    // a minute
    ATTEMPTS_IF_REFUSED = 5, // four seconds, since the URL may just be wrong
    ATTEMPTS_IF_BROKEN = 3,
    LONGEST_PAUSE_SECONDS = 32, // whatever Retry-After says

    HTTP_OK = 200,
    HTTP_CREATED = 201,
    HTTP_UNAUTHORIZED = 401,
    HTTP_TOO_LARGE = 413,
    HTTP_TOO_MANY = 429,
    HTTP_BAD_GATEWAY = 502,
    HTTP_UNAVAILABLE = 503,
    HTTP_GATEWAY_TIMEOUT = 504,
};

struct transfer {
    const struct push *push;
    struct curl curl;
    CURL *handle;
    FILE *file;
    char *base; // the library's URL, without a slash at its end
    struct curl_slist *headers;

    CURLcode outcome;
    long status;
    struct buffer answer;
    char detail[CURL_ERROR_SIZE];
};

// The link is made from it, so it must not hold a password.
static char *base_of(const char *url, struct error *error)
{
    const char *slashes = strstr(url, "://");
    const char *host = slashes ? slashes + strlen("://") : url;
    if (strpbrk(host, "?#") || strcspn(host, "@") < strcspn(host, "/")) {
        fail(error,
             "the library's URL takes no user, query or fragment; the token goes in REPRISE_TOKEN");
        return NULL;
    }
    if ((strncasecmp(url, "http://", strlen("http://")) != 0 &&
         strncasecmp(url, "https://", strlen("https://")) != 0) ||
        !*host || *host == '/') {
        fail(error, "\"%s\" is not a library's URL, such as https://reprise.example.com/", url);
        return NULL;
    }
    size_t size = strlen(url);
    while (url[size - 1] == '/')
        size--;
    return format_text("%.*s", (int)size, url);
}

bool push_check(const struct push *push, struct error *error)
{
    if (!label_check("project", push->project, error) ||
        !label_check("commit", push->commit, error))
        return false;
    char *base = base_of(push->url, error);
    if (!base)
        return false;
    free(base);
    if (flock(push->descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, "%s is still being written; push it when that has ended", push->path);
    return curl_load(&(struct curl){0}, error);
}

static FILE *open_stream(const struct push *push, struct error *error)
{
    int descriptor = fcntl(push->descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    if (file)
        return file;
    fail_errno(error, "%s cannot be read", push->path);
    if (descriptor >= 0)
        close(descriptor);
    return NULL;
}

static size_t collect_response(char *data, size_t unit, size_t count, void *context)
{
    struct buffer *answer = context;
    if (answer->size + unit * count > LONGEST_ANSWER)
        return 0;
    buffer_append(answer, data, unit * count);
    return unit * count;
}

static char *upload_url(const struct transfer *transfer)
{
    const struct curl *curl = &transfer->curl;
    char *project = curl->easy_escape(transfer->handle, transfer->push->project, 0);
    char *commit = curl->easy_escape(transfer->handle, transfer->push->commit, 0);
    char *url =
        format_text("%s/api/recordings?project=%s&commit=%s", transfer->base, project, commit);
    curl->free(project);
    curl->free(commit);
    return url;
}

static bool open_transfer(struct transfer *transfer, struct error *error)
{
    transfer->base = base_of(transfer->push->url, error);
    if (!transfer->base)
        return false;
    transfer->file = open_stream(transfer->push, error);
    return transfer->file && curl_load(&transfer->curl, error);
}

static bool prepare(struct transfer *transfer, struct error *error)
{
    const struct curl *curl = &transfer->curl;
    struct stat status;
    if (fstat(fileno(transfer->file), &status) != 0)
        return fail_errno(error, "%s cannot be read", transfer->push->path);
    transfer->handle = curl->easy_init();
    if (!transfer->handle)
        return fail(error, "libcurl cannot be started");
    char *url = upload_url(transfer);
    char *authorization = format_text("Authorization: Bearer %s", transfer->push->token);
    // With Expect, a refusal comes before the file is sent.
    const char *headers[] = {authorization, "Content-Type: application/octet-stream",
                             "Expect: 100-continue"};
    for (size_t i = 0; i < COUNT_OF(headers); i++)
        transfer->headers = curl->slist_append(transfer->headers, headers[i]);

#define SET(option, value) curl->easy_setopt(transfer->handle, CURLOPT_##option, value)
    SET(URL, url);
    SET(POST, 1L);
    SET(POSTFIELDSIZE_LARGE, (curl_off_t)status.st_size);
    SET(READDATA, transfer->file);
    SET(UPLOAD_BUFFERSIZE, (long)SEND_SIZE);
    SET(HTTPHEADER, transfer->headers);
    SET(USERAGENT, "reprise/" REPRISE_VERSION);
    SET(WRITEFUNCTION, collect_response);
    SET(WRITEDATA, &transfer->answer);
    SET(ERRORBUFFER, transfer->detail);
    SET(NOSIGNAL, 1L); // SIGALRM draws the progress line
    SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    SET(LOW_SPEED_LIMIT, 1L);
    SET(LOW_SPEED_TIME, (long)CHECK_SECONDS + SPARE_SECONDS);
    if (transfer->push->authorities)
        SET(CAINFO, transfer->push->authorities);
#undef SET
    free(url);
    free(authorization);
    return true;
}

// A proxy gives the others while it limits requests, or the library behind it restarts.
static bool is_busy(long status)
{
    return status == HTTP_UNAVAILABLE || status == HTTP_TOO_MANY || status == HTTP_BAD_GATEWAY ||
           status == HTTP_GATEWAY_TIMEOUT;
}

static int attempts_allowed(const struct transfer *transfer)
{
    CURLcode outcome = transfer->outcome;
    if (is_busy(transfer->status))
        return ATTEMPTS_IF_BUSY;
    if (outcome == CURLE_COULDNT_CONNECT)
        return ATTEMPTS_IF_REFUSED;
    bool broke = outcome == CURLE_SEND_ERROR || outcome == CURLE_RECV_ERROR ||
                 outcome == CURLE_GOT_NOTHING || outcome == CURLE_PARTIAL_FILE;
    return broke ? ATTEMPTS_IF_BROKEN : 1;
}

static void send_file(struct transfer *transfer)
{
    for (int attempt = 1;; attempt++) {
        rewind(transfer->file);
        transfer->answer.size = 0;
        transfer->outcome = transfer->curl.easy_perform(transfer->handle);
        transfer->curl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &transfer->status);
        if (attempt >= attempts_allowed(transfer))
            return;
        curl_off_t asked_seconds = 0;
        transfer->curl.easy_getinfo(transfer->handle, CURLINFO_RETRY_AFTER, &asked_seconds);
        long pause_ms = MAX((long)FIRST_PAUSE_MS << (attempt - 1),
                            (long)MIN(asked_seconds, LONGEST_PAUSE_SECONDS) * 1000);
        struct timespec pause = {pause_ms / 1000, pause_ms % 1000 * 1000000};
        while (nanosleep(&pause, &pause) != 0)
            continue;
    }
}

static bool explain(const struct transfer *transfer, const char *reason, struct error *error)
{
    const char *base = transfer->base, *moved_to = NULL;
    transfer->curl.easy_getinfo(transfer->handle, CURLINFO_REDIRECT_URL, &moved_to);
    if (transfer->status == HTTP_UNAUTHORIZED)
        return fail(error, "%s does not accept the token; check REPRISE_TOKEN", base);
    if (reason)
        return fail(error, "%s did not take %s: %s", base, transfer->push->path, reason);
    if (transfer->status == HTTP_TOO_LARGE)
        return fail(error,
                    "%s is too large for the proxy at %s; raise its limit on a request's size",
                    transfer->push->path, base);
    if (is_busy(transfer->status))
        return fail(error, "%s still answers with status %ld after %d attempts; push again later",
                    base, transfer->status, ATTEMPTS_IF_BUSY);
    if (moved_to)
        return fail(error,
                    "%s redirects to %s; push does not follow that with the token, so give it "
                    "the library's own URL",
                    base, moved_to);
    if (transfer->outcome != CURLE_OK)
        return fail(error, "cannot push to %s: %s%s", base,
                    *transfer->detail ? transfer->detail
                                      : transfer->curl.easy_strerror(transfer->outcome),
                    transfer->outcome == CURLE_PEER_FAILED_VERIFICATION
                        ? "; for a private authority, give --ca-file"
                        : "");
    return fail(error, "%s answered with status %ld, and not as a library does; check the URL",
                base, transfer->status);
}

static char *read_link(const struct transfer *transfer, struct error *error)
{
    json_t *answer =
        json_loadb((const char *)transfer->answer.data, transfer->answer.size, 0, NULL);
    const char *id = text_at(answer, "id");
    char *link = NULL;
    if ((transfer->status == HTTP_OK || transfer->status == HTTP_CREATED) && id && *id &&
        !id[strspn(id, "0123456789abcdef")])
        link = format_text("%s/r/%s/", transfer->base, id);
    else
        explain(transfer, text_at(answer, "error"), error);
    json_decref(answer);
    return link;
}

char *push_recording(const struct push *push, struct error *error)
{
    struct transfer transfer = {.push = push};
    char *link = NULL;
    if (push_check(push, error) && open_transfer(&transfer, error) && prepare(&transfer, error)) {
        send_file(&transfer);
        link = read_link(&transfer, error);
        transfer.curl.easy_cleanup(transfer.handle);
        transfer.curl.slist_free_all(transfer.headers);
    }
    if (transfer.file)
        fclose(transfer.file);
    free(transfer.base);
    free(transfer.answer.data);
    return link;
}
