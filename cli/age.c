#include "cli/age.h"

#include "store/nameless.h"
#include "store/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_PIPED_KEY_BYTES = 1 << 20 };

// How a run of age went.
struct age_result {
    bool succeeded;
    char text[2048]; // its first error, or else all that it said
};

static bool spawn_age(char **argv, const int streams[3], pid_t *pid, struct error *error)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int number = 0; number < 3; number++)
        posix_spawn_file_actions_adddup2(&actions, streams[number], number);
    signal(SIGCHLD, SIG_DFL); // If it were ignored, the child's status would be lost.
    int code = posix_spawnp(pid, argv[0], &actions, NULL, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (code == ENOENT)
        return fail(error, "encrypted recordings need the program age, which is not on PATH; "
                           "install it, as with `apt install age`");
    errno = code;
    return !code || fail_errno(error, "the program age cannot be started");
}

static void read_result(int messages, int status, struct age_result *result)
{
    char said[sizeof result->text] = "";
    (void)!pread(messages, said, sizeof said - 1, 0);
    const char *complaint = strstr(said, "error: ");
    const char *text = complaint ? complaint + strlen("error: ") : said;
    result->succeeded = status == 0;
    if (WIFSIGNALED(status))
        snprintf(result->text, sizeof result->text, "age was ended by signal %d (%s)",
                 WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (status && !*text)
        snprintf(result->text, sizeof result->text, "age exited with %d", WEXITSTATUS(status));
    else
        snprintf(result->text, sizeof result->text, "%.*s",
                 (int)(status ? strcspn(text, "\n") : strlen(text)), text);
}

// This fails only if age does not run at all. It reads `input` from the start.
static bool run_age(char *mode, const text_list *arguments, int input, int output,
                    struct age_result *result, struct error *error)
{
    int messages = memfd_create("age", MFD_CLOEXEC);
    if (messages < 0)
        return fail_errno(error, "the program age cannot be started");
    ARRAY(char *) argv = {0};
    ARRAY_PUSH(&argv, "age");
    ARRAY_PUSH(&argv, mode);
    ARRAY_EACH (argument, arguments)
        ARRAY_PUSH(&argv, *argument);
    ARRAY_PUSH(&argv, NULL);
    lseek(input, 0, SEEK_SET);
    pid_t pid;
    int status;
    bool ran = spawn_age(argv.items, (int[]){input, output, messages}, &pid, error) &&
               (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid ||
                fail_errno(error, "cannot wait for the program age"));
    if (ran)
        read_result(messages, status, result);
    free(argv.items);
    close(messages);
    return ran;
}

// A private key is refused as an argument, since messages and the list of processes would show it.
static bool is_private_key(const char *text)
{
    return strcasestr(text, "AGE-SECRET-KEY-") || strstr(text, "PRIVATE KEY-----");
}

bool recipients_add_key(struct recipients *recipients, const char *key, struct error *error)
{
    if (is_private_key(key))
        return fail(error, "--recipient takes a public key, and was given a private one");
    ARRAY_PUSH(&recipients->arguments, format_text("--recipient=%s", key));
    return true;
}

// age reads the keys twice, for the check and to encrypt, but a pipe gives them only once. It
// inherits the copy.
static bool add_piped_file(struct recipients *recipients, const char *path, int source,
                           struct error *error)
{
    int copy = memfd_create("recipients", 0);
    for (size_t total = 0;;) {
        char bytes[4096];
        ssize_t size = copy < 0 ? -1 : read(source, bytes, sizeof bytes);
        if (size == 0)
            break;
        if (size < 0 || write(copy, bytes, (size_t)size) != size)
            return fail_errno(error, "the recipients in %s cannot be read", path);
        total += (size_t)size;
        if (total > MOST_PIPED_KEY_BYTES)
            return fail(error, "%s is too long for a list of public keys", path);
    }
    ARRAY_PUSH(&recipients->arguments, format_text("--recipients-file=/proc/self/fd/%d", copy));
    return true;
}

bool recipients_add_file(struct recipients *recipients, const char *path, struct error *error)
{
    if (is_private_key(path))
        return fail(error, "--recipients-file takes a file's name, and was given a private key");
    if (strcmp(path, "-") == 0)
        return add_piped_file(recipients, "standard input", STDIN_FILENO, error);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_errno(error, "the recipients in %s cannot be read", path);
    struct stat status;
    bool added = true;
    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && strcmp(path, "/dev/stdin") != 0)
        ARRAY_PUSH(&recipients->arguments, format_text("--recipients-file=%s", path));
    else
        added = add_piped_file(recipients, path, file, error);
    close(file);
    return added;
}

bool recipients_check(const struct recipients *recipients, void (*tell)(const char *text),
                      struct error *error)
{
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing < 0)
        return fail_errno(error, "/dev/null cannot be opened");
    struct age_result result = {0};
    bool ran = run_age("--encrypt", &recipients->arguments, nothing, nothing, &result, error);
    close(nothing);
    if (!ran)
        return false;
    if (!result.succeeded)
        return fail(error,
                    "a recipient cannot be used: %s; each is a public key that starts with age1, "
                    "ssh-ed25519 or ssh-rsa",
                    result.text);
    for (char *rest = result.text; rest;) {
        const char *line = strsep(&rest, "\n");
        if (*line)
            tell(line);
    }
    return true;
}

bool age_encrypt(int plain, const struct recipients *recipients, const char *path, bool overwrite,
                 struct error *error)
{
    struct output_file destination;
    if (!output_file_open(&destination, path, overwrite, error))
        return false;
    struct age_result result = {0};
    bool written = run_age("--encrypt", &recipients->arguments, plain, destination.descriptor,
                           &result, error) &&
                   (result.succeeded ||
                    fail(error, "%s cannot be written in encrypted form: %s", path, result.text)) &&
                   output_file_install(&destination, error);
    output_file_close(&destination, written);
    return written;
}

static bool add_identities(text_list *arguments, const text_list *identities, struct error *error)
{
    ARRAY_EACH (identity, identities) {
        if (is_private_key(*identity))
            return fail(error, "an identity is the name of a file with a private key, and not the "
                               "key itself");
        if (access(*identity, R_OK) != 0)
            return fail_errno(error, "the identity %s cannot be read", *identity);
        ARRAY_PUSH(arguments, format_text("--identity=%s", *identity));
    }
    return true;
}

// age exits with 1 whatever the cause, so that is told by its words, which the message repeats.
static bool fail_to_decrypt(const char *path, const char *complaint, struct error *error)
{
    static const char *const signs_of_damage[] = {"header", "nonce", "chunk",
                                                  "armor",  "EOF",   "trailing data"};
    if (strstr(complaint, "no identity matched"))
        return fail(error,
                    "%s was not encrypted for this identity; give the private key of one of its "
                    "recipients",
                    path);
    if (strncmp(complaint, "reading ", strlen("reading ")) == 0)
        return fail(error, "the identity is not an age or SSH private key that age can use: %s",
                    complaint);
    for (size_t i = 0; i < COUNT_OF(signs_of_damage); i++)
        if (strstr(complaint, signs_of_damage[i]) && !strstr(complaint, "passphrase"))
            return fail(error, "%s is damaged or cut short (%s); copy or download it again", path,
                        complaint);
    return fail(error, "%s cannot be decrypted: %s", path, complaint);
}

static bool decrypt_into(int plain, const char *path, const text_list *arguments,
                         struct error *error)
{
    int encrypted = open(path, O_RDONLY | O_CLOEXEC);
    if (encrypted < 0)
        return fail_errno(error, "%s cannot be read", path);
    struct age_result result = {0};
    bool ran = run_age("--decrypt", arguments, encrypted, plain, &result, error);
    close(encrypted);
    return ran && (result.succeeded || fail_to_decrypt(path, result.text, error));
}

int age_decrypt(const char *path, const text_list *identities, struct error *error)
{
    text_list arguments = {0};
    int plain = add_identities(&arguments, identities, error) ? nameless_open(path, error) : -1;
    if (plain >= 0 && !decrypt_into(plain, path, &arguments, error)) {
        close(plain);
        plain = -1;
    }
    text_list_free(&arguments);
    return plain;
}
