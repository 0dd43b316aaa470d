#include "server/page/pages.h"

#include "base/threads.h"
#include "server/page/documents.h"
#include "server/page/test_document.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// embed.sh makes the table, which ends with an empty row.
extern const struct embedded_file {
    const char *path, *start, *end;
} embedded_files[];

// With these policies no page can reach another origin, whatever a recording holds.
static const char own_policy[] = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'";
static const char devtools_policy[] =
    "default-src 'self' data: blob:; script-src 'self' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; frame-ancestors 'self'";

struct pages {
    const struct reader *reader;
    pthread_t maker, test_maker;
    bool begun;
    atomic_bool made;
    struct documents documents;
    char *_Atomic tests; // or NULL until it is made
};

static void *make_tests(void *context)
{
    struct pages *pages = context;
    pages->tests = test_document_make(pages->reader);
    return NULL;
}

// The tests are listed at once. The other documents take a scan of every tape, which can wait.
struct pages *pages_open(const struct reader *reader)
{
    struct pages *pages = allocate(sizeof *pages);
    pages->reader = reader;
    pages->test_maker = start_thread(make_tests, pages);
    return pages;
}

void pages_close(struct pages *pages)
{
    if (pages->begun)
        pthread_join(pages->maker, NULL);
    pthread_join(pages->test_maker, NULL);
    free(pages->tests);
    free(pages->documents.run);
    free(pages->documents.output.data);
    free(pages);
}

static void *make_documents(void *context)
{
    struct pages *pages = context;
    pages->documents = documents_make(pages->reader);
    pages->made = true;
    return NULL;
}

static void begin_making(struct pages *pages)
{
    if (!pages->begun)
        pages->maker = start_thread(make_documents, pages);
    pages->begun = true;
}

static const char *type_of(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=UTF-8"},
        {".js", "text/javascript; charset=UTF-8"},
        {".css", "text/css; charset=UTF-8"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".avif", "image/avif"},
        {".ico", "image/x-icon"},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT_OF(types); i++)
        if (!strcmp(extension, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

static enum page_state find_document(struct pages *pages, const char *path, struct page *page)
{
    bool is_tests = !strcmp(path, "tests.json"), is_output = !strcmp(path, "output");
    if (is_tests ? !pages->tests : !pages->made)
        return PAGE_NOT_YET;
    const struct documents *documents = &pages->documents;
    page->content = is_tests    ? pages->tests
                    : is_output ? (const char *)documents->output.data
                                : documents->run;
    page->size = is_output ? documents->output.size : strlen(page->content);
    return PAGE_READY;
}

bool pages_find_built_in(const char *path, struct page *page)
{
    const struct embedded_file *file = embedded_files;
    while (file->path && strcmp(file->path, path) != 0)
        file++;
    bool is_devtools = strncmp(path, "devtools/", strlen("devtools/")) == 0;
    *page = (struct page){.type = type_of(path),
                          .content = file->start,
                          .size = (size_t)(file->end - file->start),
                          .policy = is_devtools ? devtools_policy : own_policy};
    return file->path != NULL;
}

enum page_state pages_find(void *pages, const char *path, struct page *page)
{
    bool is_document =
        !strcmp(path, "run.json") || !strcmp(path, "tests.json") || !strcmp(path, "output");
    // The documents are made while the browser loads the scripts that will ask for them.
    if (is_document || !*path)
        begin_making(pages);
    if (!is_document)
        return pages_find_built_in(*path ? path : "index.html", page) ? PAGE_READY : PAGE_MISSING;
    *page = (struct page){.type = type_of(path), .policy = own_policy};
    return find_document(pages, path, page);
}
