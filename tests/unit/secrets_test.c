// What the search takes for a secret, and what it leaves alone. Tokens are made up as the test
// runs, so that no scanner takes this file for a leak.

#include "replayer/redact/finding/finder.h"
#include "replayer/redact/finding/shape_table.h"
#include "replayer/redact/scrubber.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

// It needs those before it.
#include <cmocka.h>

#define ENVIRONMENT "the environment"
#define HEX DIGITS "abcdef"
#define ALNUM SMALLS CAPITALS DIGITS

static char draw(const char *alphabet)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return alphabet[(state >> 33) % strlen(alphabet)];
}

// In a recipe, ^a20 stands for 20 random letters and digits. ^h is hex, ^d digits, ^u capitals and
// digits, and ^l small letters and digits. A semicolon may end the count.
static char *cook(const char *recipe)
{
    static const char kinds[] = "ahdul";
    static const char *const alphabets[] = {ALNUM, HEX, DIGITS, CAPITALS DIGITS, SMALLS DIGITS};
    struct buffer text = {0};
    buffer_append(&text, "", 0);
    for (char *at = (char *)recipe; *at;) {
        if (*at != '^' || !is_among(at[1], kinds)) {
            buffer_append(&text, at++, 1);
            continue;
        }
        const char *alphabet = alphabets[strchr(kinds, at[1]) - kinds];
        for (long count = strtol(at + 2, &at, 10); count--;)
            *buffer_extend(&text, 1) = (uint8_t)draw(alphabet);
        at += *at == ';';
    }
    return (char *)text.data;
}

static secret_list search(const char *place, const char *text, size_t size)
{
    struct secret_options options = {0};
    struct secret_search *search = secret_search_begin(&options, &(text_list){0});
    if (place && !strcmp(place, ENVIRONMENT)) {
        struct process process = {.environment = {.items = (char **)&text, .count = 1}};
        secret_search_process(search, &process);
    } else {
        // An exact copy lets the sanitizer see a read past the end.
        uint8_t *copy = memcpy(allocate(size), text, size);
        secret_search_content(search, place, copy, size);
        free(copy);
    }
    secret_list secrets;
    struct error error;
    assert_true(secret_search_end(search, "test", &secrets, &error));
    return secrets;
}

static void replace(const secret_list *secrets, enum replacement replacement, char *text)
{
    struct scrubber *scrubber = scrubber_create(secrets, replacement);
    scrub(scrubber, text, strlen(text));
    scrubber_free(scrubber);
}

static enum certainty certainty_of_list(const secret_list *secrets)
{
    ARRAY_EACH (secret, secrets)
        if (!secret->is_suspect)
            return SURE;
    return secrets->count ? SUSPECT : NO_SECRET;
}

// One for each row of the table, in its order, with ~ for the row's prefix. The rows of keys come
// last, and the end-to-end tests make real keys for them.
static const char *const shape_samples[] = {
    "~^a36",
    "~^d6_eyJ^a30.^a300.^a80",
    "~^a22_^a59",
    "~^a20",
    "~^a60",
    "~^a36",
    "~^a80",
    "~^h48",
    "~^a60",
    "~^l43",
    "~^a27",
    "~^a60",
    "~^a22_^h40",
    "~^h40",
    "~^h40",
    "~^h16_^h40",
    "~^a22.^a24.^a20",
    "~^u26",

    "~^u16",
    "~^a200",
    "~^a120",
    "~^a20",
    "~^a86==",
    "~^a35",
    "~^a120",
    "~^a90",
    "~^a28",
    "~^a48",
    "~^h24-^h146",
    "~^h64",
    "~^a43",
    "~^a60",
    "~^a36",
    "~^a56",
    "~^a48",
    "~^a36",
    "~^a43",
    "~auth-^a12-^a32",
    "~^h40",
    "^a14~^a67",
    "~^a32",

    "~^a90",
    "~dev.^a43",
    "~^a250",
    "~^u6-^u11-^u5-^u5-^u5",
    "~^u58",

    "~^h32",
    "~^a43",
    "~^h40",
    "~^a60",
    "~^a32_^h8",
    "~^a80",
    "~^h64",
    "~^u27",
    "~^u24.^u64",
    "~^a36",
    "~^a60.^a22",

    "~api03-^a95",
    "~^a150",
    "~^a48",
    "~^a34",
    "~^a52",
    "~^a48",
    "~^a37",
    "~^a80",

    "~^a24",
    "~^a22",
    "~^l16$^h32",
    "~^h8-^h4-^h4-^h4-^h12",
    "~^h32",
    "~^h32-X",
    "~^a54",
    "~^h40",
    "~^a43",

    "~^d12-^d12-^a24",
    "~^a80",
    "https://~services/T^u8/B^u8/^a24",
    "https://~^d18/^a68",
    "https://a.~^h36@^h36/IncomingWebhook/^h32",
    "bot^d10~^a33",
    "~^a150",
    "~^a22.^a43",
    "~^h32",
    "~^h64-^a16",
    "~^a40",
    "~^d11^a35",
    "~^a43",
    "~^a40",
    "~^h24-^h34",
    "~^a14.^h64",
    "~^a32",
    "~^a59",
    "~^l70",
    "~^a64",

    "~^a20.^a60.^a43",
    "~^a30",
    "~Y2k6aHVudGVyMmh1bnRlcjI=",
    "redis~:^a12@cache",
    "https~^h40@example.test",
    "~thin:app/^a12@db",
    "db~^h12",
    "~^h64",
    "~12$^a53",
    "~^a8$^a43",
};

static void each_shape_is_found_by_each_prefix(void **state)
{
    size_t row = 0;
    for (; shapes[row].kind != SHAPE_KEY; row++) {
        assert_true(row < COUNT_OF(shape_samples));
        for (struct span rest = span_of(shapes[row].prefixes); rest.size;) {
            struct span prefix = take_piece(&rest, "|");
            char *sample = cook(shape_samples[row]), *mark = strchr(sample, '~');
            char *text = format_text("Please use %.*s%.*s%s for that.", (int)(mark - sample),
                                     sample, (int)prefix.size, prefix.at, mark + 1);
            secret_list secrets = search("notes.md", text, strlen(text));
            if (certainty_of_list(&secrets) != SURE ||
                strcmp(secrets.items->name, shapes[row].name) != 0 ||
                strstr(secrets.items->value, " for"))
                fail_msg("%s is not found in: %s", shapes[row].name, text);
            secret_list_free(&secrets);
            free(text);
            free(sample);
        }
    }
    assert_int_equal(row, COUNT_OF(shape_samples));
}

// ~ stands for the value.
static const struct placing {
    const char *place, *text;
} sure_placings[] = {
    {ENVIRONMENT, "DB_PASS_TEST=~"},
    {ENVIRONMENT, "AUTHORIZATION=Token ~"},
    {ENVIRONMENT, "SQL=Server=db;User Id=ci;Password=~;"},
    {ENVIRONMENT, "API=https://example.test/v1?page=2&api_key=~"},
    {ENVIRONMENT, "DATABASE_URL=postgres://app:~@db/shop"},
    {ENVIRONMENT, "NODE_CONFIG={\"db\":{\"password\":\"~\"}}"},
    {ENVIRONMENT, "QUOTED={\\\"password\\\":\\\"~\\\"}"},
    {ENVIRONMENT, "MAVEN_OPTS=-Xmx1g -Djavax.net.ssl.keyStorePassword=~ -ea"},
    {ENVIRONMENT, "FLAGS=--verbose --db-password ~"},
    {"/proc/1/environ", "DB_PASSWORD=~"},
    {".env", "PORT=1\rDB_PASSWORD=~\r"},
    {".env", "#DB_PASSWORD=~\nPORT=1\n"},
    {".env", "DB_PASSWORD=\"~\nsecond line\"\n"},
    {"a.properties", "db.password:~\n"},
    {"a.properties", "db.password=first\\\n  ~\n"},
    {"a.toml", "[db]\npassword = \"\"\"\n~\n\"\"\"\n"},
    {"a.yml", "passwords:\n  - ~\n"},
    {"a.yml", "db: { user: me, password: ~ }\n"},
    {"a.yml", "kind: Secret\nstringData:\n  anything: ~\n"},
    {"a.json", "// Ours.\n{ db: { 'password': '~', }, }"},
    {"a.json", "[{\"name\":\"DB_PASSWORD\",\"value\":\"~\"}]"},
    {"settings.xml", "<settings><server><password>\n ~\n</password></server></settings>"},
    {"a.xml", "<a><property name=\"db.password\" value=\"~\"/></a>"},
    {"a.xml", "<a><entry key=\"password\"><![CDATA[~]]></entry></a>"},
    {".netrc", "machine example.test login ci password ~\n"},
    {".pgpass", "*:5432:app:ci:~\n"},
    {".yarnrc", "\"//example.test/:_password\" \"~\"\n"},
    {"redis.conf", "port 1\nrequirepass ~\n"},
    {"java.args", "# Ours.\n-Xmx1g -Ddb.password=~ -ea\nMain\n"},
    {"java.args", "-ea\n\"-Ddb.password=~\"\n"},
    {"java.args", "-ea\n# -Ddb.password=~\n"},
    {"java.args", "-javaagent:a.jar=host=db,password=~ -ea"},
    {"java.args", "--class-path a.jar\nMain\n--password\n~\n"},
    {"Dockerfile", "FROM node\nENV DB_PASSWORD=~\nRUN npm ci and so on\n"},
};

// These count only with a value that is no word.
static const struct placing message_placings[] = {
    {NULL, "spring.datasource.password=~\n"},
    {NULL, "GET /a?access_token=~ HTTP/1.1\r\nHost: a\r\n\r\n"},
    {NULL, "POST / HTTP/1.1\r\nX-Api-Key: ~\r\n\r\n"},
    {NULL, "POST / HTTP/1.1\r\nCookie: theme=dark; sid=~\r\n\r\n"},
    {NULL, "POST / HTTP/1.1\r\n\r\nuser=me&password=~GET / HTTP/1.1\r\n\r\n"},
    {NULL, "HTTP/1.1 204 OK\r\n\r\nHTTP/1.1 200 OK\r\n\r\n{\"access_token\":\"~\"}"},
    {NULL, ":status: 200\nset-cookie: sid=~; Path=/\n"},
    {NULL, ":method: GET\n:path: /a?token=~\n"},
    {NULL, "\x81\x7e\x01{\"op\":2,\"token\":\"~\"}"},
    {ENVIRONMENT, "STRIPE_KEY=~"},
    {ENVIRONMENT, "CHAT_WEBHOOK_URL=https://example.test/a/~"},
    {"a.json", "{\"secrets\": {\"db\": \"~\"}}"},
};

static const struct placing suspect_placings[] = {
    {ENVIRONMENT, "UPSTREAM=~"},
    {"/run/secrets/db", "~\n"},
    {"a.yml", "upstream: ~\n"},
    {"config.js", "module.exports = { apiKey: '~' };\n"},
    {"wp-config.php", "<?php\ndefine( 'DB_PASSWORD', '~' );\n"},
    {"build.gradle", "credentials {\n  password '~'\n}\n"},
};

static void assert_replaced(const struct placing *placings, size_t count, const char *recipe,
                            enum certainty certainty)
{
    for (const struct placing *placing = placings; placing < placings + count; placing++) {
        const char *mark = strrchr(placing->text, '~');
        char *value = cook(recipe);
        char *text =
            format_text("%.*s%s%s", (int)(mark - placing->text), placing->text, value, mark + 1);
        secret_list secrets = search(placing->place, text, strlen(text));
        replace(&secrets, WITH_STAND_INS, text);
        if (certainty_of_list(&secrets) != certainty || strstr(text, value) ||
            strncmp(text, placing->text, 3 * (mark > placing->text)) != 0)
            fail_msg("it is classed %d, and becomes: %s", certainty_of_list(&secrets), text);
        ARRAY_EACH (secret, &secrets)
            assert_null(strstr(secret->name, value));
        secret_list_free(&secrets);
        free(text);
        free(value);
    }
}

static void settings_are_found_in_every_format(void **state)
{
    assert_replaced(sure_placings, COUNT_OF(sure_placings), "^a24", SURE);
    assert_replaced(sure_placings, COUNT_OF(sure_placings), "swordfish", SURE);
    assert_replaced(message_placings, COUNT_OF(message_placings), "^h32", SURE);
    assert_replaced(suspect_placings, COUNT_OF(suspect_placings), "^a32", SUSPECT);
}

static void plain_things_are_left_alone(void **state)
{
    static const struct placing plain[] = {
        {ENVIRONMENT, "GITHUB_SHA=^h40"},
        {ENVIRONMENT, "CI_COMMIT_BEFORE_SHA=^h40"},
        {ENVIRONMENT, "RUNNER_TRACKING_ID=github_^h8-^h4-^h4-^h4-^h12"},
        {ENVIRONMENT, "GITHUB_ENV=/home/runner/work/_temp/set_env_^h8-^h4-^h4-^h4-^h12"},
        {ENVIRONMENT, "PATH=/nix/store/^l32-node/bin:/bin"},
        {ENVIRONMENT, "HOSTNAME=runner-^l8-project-^d8-concurrent-0^l5"},
        {ENVIRONMENT, "CI_JOB_STARTED_AT=2026-01-31T16:47:55Z"},
        {ENVIRONMENT, "IMAGE_USED=node@sha256:^h64"},
        {ENVIRONMENT, "LANG=en_US.UTF-8"},
        {ENVIRONMENT, "LS_COLORS=rs=0:di=01;34:ln=01;36:mh=00:pi=40;33:*.key=01;31"},
        {ENVIRONMENT, "SSH_AUTH_SOCK=/tmp/ssh-^a12/agent.1"},
        {ENVIRONMENT, "GITHUB_SECRET_SOURCE=Actions"},
        {ENVIRONMENT, "CACHE_KEY=linux-^h32"},
        {ENVIRONMENT, "MAX_TOKENS=4096"},
        {ENVIRONMENT, "npm_config_user_agent=npm/10.8.2 node/v20.20.2 linux x64 workspaces/false"},
        {ENVIRONMENT, "npm_lifecycle_script=TOKEN=$TOKEN vitest run"},
        {ENVIRONMENT, "npm_package_dependencies_jsonwebtoken=^9.0.2"},
        {"ci.yml", "env:\n  TOKEN: ${{ secrets.TOKEN }}\npermissions:\n  id-token: write\n"},
        {"package-lock.json", "{\"a\": {\"integrity\": \"sha512-^a86==\"}}"},
        {"node_modules/.modules.yaml", "hoisted:\n  path-key@3.1.1:\n    path-key: private\n"},
        {"node_modules/a/a.js", "// postgres://user:^a12@host, Bearer ^a30\n"},
        {"pom.xml", "<project><password>${env.PASSWORD}</password><key>^h40</key></project>"},
        {"src/a.ts", "const token = '^a30';\nconst password = read();\n"},
        {"a.diff", "-token = currentToken\n+token = lastToken\n"},
        {"fixtures/users.json", "[{\"ref\":\"^a24\",\"slot\":\"^a24\"}]"},
        {"locales/en.json", "{\"password\": \"Kennwort\"}"},
        {".git/HEAD", "^h40\n"},
        {NULL, "/** A parser. */\ncurrentToken = nextToken;\n"},
        {NULL, "{\"type\":\"Keyword\",\"token\":\"function\",\"nextPageToken\":\"^a30\"}"},
        {NULL, "HTTP/1.1 401 No\r\nWWW-Authenticate: Basic realm=\"a\"\r\nETag: \"^h32\"\r\n\r\n"},
        {NULL, "See http://localhost:3000?to=me@example.test and git@example.test:a/b.git"},
    };
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        char *text = cook(plain[i].text);
        secret_list secrets = search(plain[i].place, text, strlen(text));
        if (secrets.count)
            fail_msg("%s is found in: %s", secrets.items->value, text);
        free(text);
    }
}

static void assert_becomes(const char *place, const char *before, const char *after)
{
    char *text = copy_text(before);
    secret_list secrets = search(place, text, strlen(text));
    replace(&secrets, WITH_STAND_INS, text);
    assert_string_equal(text, after);
    secret_list_free(&secrets);
    free(text);
}

static void stand_ins_keep_the_encoding(void **state)
{
    assert_becomes("a.json", "{\"password\":\"p4\\\"ss\\u00e9w0rd\"}",
                   "{\"password\":\"de\\\"fa\\u0063d1de\"}");
    assert_becomes(ENVIRONMENT, "U=a://me:p%40ssW0rd@b", "U=a://me:d%65faced1@b");
    // These are "ci:swordfish", "ci:defaced1d", and a password in JSON.
    assert_becomes(".npmrc", "_auth=Y2k6c3dvcmRmaXNo", "_auth=Y2k6ZGVmYWNlZDFk");
    assert_becomes(ENVIRONMENT, "CONFIG_NAME=eyJwYXNzd29yZCI6InN3MHJkZmlzaCJ9",
                   "CONFIG_NAME=eyJwYXNzd29yZCI6ImRlZmFjZWQxZCJ9");
}

static void a_value_in_two_chunks_is_replaced(void **state)
{
    const char head[] = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n";
    const char body[] = "{\"password\":\"Q7X9Z8W6K5J4H3G2\"}";
    for (size_t cut = 1; cut < strlen(body); cut++) {
        char *text = format_text("%s%zx\r\n%.*s\r\n%zx\r\n%s\r\n0\r\n\r\n", head, cut, (int)cut,
                                 body, strlen(body) - cut, body + cut);
        secret_list secrets = search(NULL, text, strlen(text));
        replace(&secrets, WITH_STAND_INS, text);
        assert_null(strpbrk(text + strlen(head), CAPITALS));
        assert_memory_equal(text, head, strlen(head));
        secret_list_free(&secrets);
        free(text);
    }
}

// This is the start of a JKS file's entry: the algorithm, and then the encrypted key.
static void a_key_store_loses_its_key(void **state)
{
    char store[] = "\x30\x0e\x06\x0a\x2b\x06\x01\x04\x01\x2a\x02\x11\x01\x01\x05\x00"
                   "\x04\x14QRSTUVWXYZ\0QRS%41XYZ, and a certificate";
    secret_list secrets = search("a.jks", store, sizeof store);
    struct scrubber *scrubber = scrubber_create(&secrets, WITH_STAND_INS);
    scrub(scrubber, store, sizeof store);
    assert_int_equal(certainty_of_list(&secrets), SUSPECT);
    assert_memory_equal(store + 16,
                        "\x04\x14"
                        "defaced2de\0defaced1d, and a certificate",
                        41);
    scrubber_free(scrubber);
    secret_list_free(&secrets);
}

// Only `value` and the NUL after it make up a property's field on the tape.
static void assert_leaves_jvm(const char *content, size_t size, const char *value)
{
    secret_list secrets = search(NULL, content, size);
    struct scrubber *scrubber = scrubber_create(&secrets, WITH_STAND_INS);
    char *copy = memcpy(allocate(size), content, size), *property = copy_text(value);
    scrub(scrubber, copy, size);
    scrub(scrubber, property, strlen(value) + 1);
    assert_null(memmem(copy, size, value, strlen(value)));
    assert_string_not_equal(property, value);
    free(copy);
    free(property);
    scrubber_free(scrubber);
    secret_list_free(&secrets);
}

static void a_jvm_loses_the_secrets_of_its_options(void **state)
{
    const char counters[] = "\xca\xfe\xc0\xc0\1\2\0java.rt.vmArgs\0-ea -Ddb.password=hunter2";
    const char request[] = "1\0load\0instrument\0false\0a.jar=port=1,token=Q7X9Z8W6K5J4H3G2";
    assert_leaves_jvm(counters, sizeof counters, "hunter2");
    assert_leaves_jvm(request, sizeof request, "Q7X9Z8W6K5J4H3G2");
}

static void stars_spare_words_paths_and_commits(void **state)
{
    char *commit = cook("^h40");
    char *file = format_text("A_PASSWORD=test\nB_PASSWORD=orders\nC_PASSWORD=4821\nLAST=%s\n"
                             "D_PASSWORD=shopping-basket-Xk92mQ\n",
                             commit);
    char *text = format_text("test orders src/orders.js 9f4821c 4821 shopping-basket %s", commit);
    char *shown = format_text("test ****** src/orders.js 9f4821c **** shopping-basket %s", commit);
    secret_list secrets = search(".env", file, strlen(file));
    replace(&secrets, WITH_STARS, text);
    assert_string_equal(text, shown);
    secret_list_free(&secrets);
    free(shown);
    free(text);
    free(file);
    free(commit);
}

static void nearly_all_random_values_look_so(void **state)
{
    static const char *const recipes[] = {"^a24", "^a40", "^h32", "^l24", "^u24", "^a20/^a19"};
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        int missed = 0;
        for (int round = 0; round < 1000; round++) {
            char *value = cook(recipes[i]);
            missed += !looks_random(span_of(value));
            free(value);
        }
        if (missed > 20)
            fail_msg("%d of 1000 like %s do not look random", missed, recipes[i]);
    }
    static const char *const names[] = {"AbstractSingletonProxyFactoryBean",
                                        "x86_64-unknown-linux-gnu", "XMLHttpRequestEventTarget",
                                        "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
                                        "base64ToUtf8StringConverter"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(looks_random(span_of(names[i])));
}

// The sanitizers judge this one.
static void damaged_texts_do_no_harm(void **state)
{
    for (int round = 0; round < 4000; round++) {
        const struct placing *first = &sure_placings[round % COUNT_OF(sure_placings)];
        const struct placing *second = &message_placings[round % COUNT_OF(message_placings)];
        char *text = format_text("%s%s", round % 5 ? first->text : "", second->text);
        size_t size = strlen(text);
        for (int changes = 0; changes < 4; changes++)
            text[(size_t)draw(ALNUM) * (size_t)draw(ALNUM) % size] =
                draw("\"'\\%=:{}[]<>#\r\n -&;a");
        text[size -= (size_t)draw(ALNUM) % size] = 0;
        secret_list secrets = search(round % 3 ? first->place : NULL, text, size);
        replace(&secrets, round % 2 ? WITH_STARS : WITH_STAND_INS, text);
        assert_int_equal(strlen(text), size);
        secret_list_free(&secrets);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_is_found_by_each_prefix),
        cmocka_unit_test(settings_are_found_in_every_format),
        cmocka_unit_test(plain_things_are_left_alone),
        cmocka_unit_test(stand_ins_keep_the_encoding),
        cmocka_unit_test(a_value_in_two_chunks_is_replaced),
        cmocka_unit_test(a_key_store_loses_its_key),
        cmocka_unit_test(a_jvm_loses_the_secrets_of_its_options),
        cmocka_unit_test(stars_spare_words_paths_and_commits),
        cmocka_unit_test(nearly_all_random_values_look_so),
        cmocka_unit_test(damaged_texts_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
