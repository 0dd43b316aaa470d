#include "replayer/node/target/v8_text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

// It needs those before it.
#include <cmocka.h>

// The program's own text, which looks like each key that is searched for.
#define DECOY                                                                                      \
    "\"description\":\"\\\"objectId\\\":\\\"9\\\",\\\"canBeRestarted\\\":false,"                   \
    "\\\"timestamp\\\":1,\\\"location\\\":7\""

static void assert_takes(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

static void reads_the_first_member_of_a_name(void **state)
{
    const char *event = "{" DECOY ",\"a\":{\"location\":{\"line\":3}},\"location\":4}";
    json_t *location = v8_text_member(event, "location");
    assert_int_equal(json_integer_value(json_object_get(location, "line")), 3);
    json_decref(location);
    assert_null(v8_text_member(event, "line2"));
    assert_null(v8_text_member("{\"location\":{\"cut", "location"));
}

static void allows_every_frame_to_restart(void **state)
{
    assert_takes(
        v8_text_allow_restarts("[{\"canBeRestarted\":false," DECOY "},{\"canBeRestarted\":false}]"),
        "[{\"canBeRestarted\": true," DECOY "},{\"canBeRestarted\": true}]");
}

static void adds_a_parameter(void **state)
{
    json_t *trace = json_pack("{si}", "b", 2);
    assert_takes(v8_text_add_parameter("{\"params\":{\"a\":1}}", "trace", trace),
                 "{\"params\":{\"a\":1,\"trace\":{\"b\":2}}}");
    json_decref(trace);
}

static void compares_only_the_frames_of_pauses(void **state)
{
    const char *pause = "{\"callFrames\":[{\"id\":1}],\"reason\":\"other\"}";
    assert_true(
        v8_text_has_same_frames(pause, "{\"callFrames\":[{\"id\":1}],\"reason\":\"step\"}"));
    assert_false(
        v8_text_has_same_frames(pause, "{\"callFrames\":[{\"id\":2}],\"reason\":\"other\"}"));
    assert_false(
        v8_text_has_same_frames(pause, "{\"callFrames\":[{\"id\":1},{}],\"reason\":\"other\"}"));
    assert_false(v8_text_has_same_frames("{}", "{}"));
}

static void sets_the_timestamp(void **state)
{
    assert_takes(v8_text_set_timestamp("{" DECOY ",\"timestamp\":1.7e+12,\"a\":1}", 2.5),
                 "{" DECOY ",\"timestamp\":2.5000,\"a\":1}");
    assert_takes(v8_text_set_timestamp("{\"a\":1,\"timestamp\":3}", 4),
                 "{\"a\":1,\"timestamp\":4.0000}");
    assert_takes(v8_text_set_timestamp("{\"a\":1}", 4), "{\"a\":1}");
}

static void renames_and_lists_objects(void **state)
{
    const char *objects = "[{\"objectId\":\"5.1.8\"," DECOY "},{\"objectId\":\"5.1.9\"}]";
    assert_takes(v8_text_prefix_objects(objects, "p:"),
                 "[{\"objectId\":\"p:5.1.8\"," DECOY "},{\"objectId\":\"p:5.1.9\"}]");
    assert_takes(v8_text_number_objects(objects, "p:"),
                 "[{\"objectId\":\"p:0\"," DECOY "},{\"objectId\":\"p:1\"}]");
    assert_takes(v8_text_number_objects("{\"objectId\":\"cut", "p:"), "{\"objectId\":\"p:0");

    text_list ids = {0};
    v8_text_list_objects(objects, &ids);
    assert_int_equal(ids.count, 2);
    assert_string_equal(ids.items[0], "5.1.8");
    assert_string_equal(ids.items[1], "5.1.9");
    text_list_free(&ids);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_first_member_of_a_name),
        cmocka_unit_test(allows_every_frame_to_restart),
        cmocka_unit_test(adds_a_parameter),
        cmocka_unit_test(compares_only_the_frames_of_pauses),
        cmocka_unit_test(sets_the_timestamp),
        cmocka_unit_test(renames_and_lists_objects),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
