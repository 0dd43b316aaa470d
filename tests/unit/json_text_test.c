#include "base/json_text.h"
#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

// It needs those before it.
#include <cmocka.h>

static void assert_repaired(const char *bytes, const char *expected)
{
    json_t *string = json_text(bytes);
    assert_non_null(string);
    assert_string_equal(json_string_value(string), expected);
    json_decref(string);
}

static void each_bad_byte_is_replaced(void **state)
{
    assert_repaired("é\xff€\x80😀", "é\uFFFD€\uFFFD😀");
    assert_repaired("cut \xe2\x82", "cut \uFFFD\uFFFD");
    assert_repaired("\xc0\xaf", "\uFFFD\uFFFD");           // overlong
    assert_repaired("\xed\xa0\x80", "\uFFFD\uFFFD\uFFFD"); // a surrogate
}

// The 0xff at the end makes each text need repair. What precedes it must survive exactly when
// jansson accepts it.
static void only_what_jansson_refuses_is_replaced(void **state)
{
    const char *const tails[] = {"", "\x80", "\xbf\xbf", "\xc0", "\x80\x7f"};
    for (int pair = 0x8001; pair <= 0xffff; pair++) {
        for (size_t i = 0; i < COUNT_OF(tails) && pair % 256; i++) {
            char text[8] = {(char)(pair >> 8), (char)pair};
            size_t size = (size_t)(stpcpy(text + 2, tails[i]) - text);
            json_t *accepted = json_string(text);
            text[size] = '\xff';
            json_t *repaired = json_text(text);
            assert_non_null(repaired);
            assert_int_equal(json_string_length(repaired) == size + strlen("\uFFFD"),
                             accepted != NULL);
            json_decref(accepted);
            json_decref(repaired);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_bad_byte_is_replaced),
        cmocka_unit_test(only_what_jansson_refuses_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
