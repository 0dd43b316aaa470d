#include "replayer/pack.h"
#include "cli/copying.h"
#include "store/input_file.h"

#include <sys/stat.h>
#include <unistd.h>

static bool pack_encrypted(struct reader *reader, const struct recipients *recipients,
                           struct error *error)
{
    const char *path = reader_path(reader);
    if (pack_holds_runtimes(reader_run(reader)))
        return age_encrypt(reader_descriptor(reader), recipients, path, true, error);
    int plain = pack_namelessly(reader, error);
    if (plain < 0)
        return false;
    bool packed = age_encrypt(plain, recipients, path, true, error);
    close(plain);
    return packed;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {RECIPIENT_OPTIONS, READING_OPTIONS, {0}};
    struct recipients recipients = {0};
    const char *letters = ":" RECIPIENT_LETTERS;
    for (int option; (option = next_option(&pack_cli, argc, argv, letters, options)) != -1;)
        take_recipient(&recipients, option);
    check_recipients(&recipients);
    bool encrypts = has_recipients(&recipients);
    struct reader *reader = open_recording(&pack_cli, argc, argv);
    const char *path = reader_path(reader);
    struct error error;
    struct stat file;
    if (!encrypts && pack_holds_runtimes(reader_run(reader)))
        say("%s holds its Node already", path);
    else if (!encrypts && input_file_is_encrypted(path))
        die("%s is encrypted, and does not say for whom; name them again with --recipient or "
            "--recipients-file",
            path);
    else if (encrypts ? !pack_encrypted(reader, &recipients, &error)
                      : !pack_recording(reader, &error))
        die("%s", error.text);
    else if (stat(path, &file) == 0)
        say("%s now holds its Node%s, and takes %.1f MB", path, encrypts ? ", is encrypted" : "",
            (double)file.st_size / 1e6);
    text_list_free(&recipients.arguments);
    reader_close(reader);
    return 0;
}

const struct command pack_cli = {
    .name = "pack",
    .summary = "embed Node in a recording",
    .help = "usage: reprise pack FILE [OPTIONS]\n\n"
            "Adds the Node that the run was recorded with, so that the file replays where that "
            "Node is\n"
            "not installed. An encrypted file needs its recipients again.\n\n" READING_HELP
                RECIPIENT_HELP "\n"
            "Example:\n"
            "  reprise pack flaky.reprise\n",
    .run = run,
};
