// Section numbers are those of the Java Language Specification. fake_jvm.h lists the variables.
#include "tests/unit/fake_jvm.h"

#include <setjmp.h>
#include <stdarg.h>

// It needs those before it.
#include <cmocka.h>

// `expected` is the type's letter and the value as Java prints it, or else the error.
static void check(const char *text, const char *expected)
{
    char *exact = strdup(text); // so that ASan sees a read past its end
    struct evaluation evaluation = fake_jvm_evaluation(exact);
    struct typed value = evaluate_whole(&evaluation);
    FREED char *shown = *evaluation.error ? NULL : preview(evaluation.jni, value.type, value.value);
    char *got = shown ? format("%c %s", value.type, shown) : strdup(evaluation.error);
    if (strcmp(got, expected) != 0)
        fail_msg("%s gives <%s>, not <%s>", text, got, expected);
    free(got);
    free(exact);
}

// 3.10.1
static void integer_literals(void **state)
{
    check("1_000", "I 1000");
    check("017", "I 15");
    check("0b101", "I 5");
    check("0xE+1", "I 15");
    check("0x1f", "I 31");
    check("0xffffffff", "I -1");
    check("037777777777", "I -1");
    check("0xffffffffL", "J 4294967295");
    check("0x8000000000000000L", "J -9223372036854775808");
    check("2147483647", "I 2147483647");
    check("-2147483648", "I -2147483648");
    check("-9223372036854775808L", "J -9223372036854775808");
    check("9223372036854775808L", "9223372036854775808l is too large for a long");
    check("0x10000000000000000", "0x10000000000000000 is too large for a long");
    check("09", "09 is no number");
    check("0b2", "0b2 is no number");
    check("12ab", "12ab is no number");
}

// javac would refuse these for their missing `L`.
static void a_literal_too_large_for_an_int_is_a_long(void **state)
{
    check("3000000000", "J 3000000000");
    check("2147483648", "J 2147483648");
    check("-2147483649", "J -2147483649");
}

// 3.10.2
static void floating_literals(void **state)
{
    check("1e+2", "D 100.0");
    check("25e-2-1", "D -0.75");
    check(".5", "D 0.5");
    check("2.", "D 2.0");
    check("3f", "F 3.0");
    check("09d", "D 9.0");
    check("0x1.8p+1", "D 3.0");
    check("0.1f == 0.1", "Z false");
    check("1.00000005960464477539062500001f > 1f", "Z true"); // just above a tie between floats
}

// 3.10.4 to 3.10.7
static void characters_and_strings(void **state)
{
    check("'\\n' + 0", "I 10");
    check("'\\s' + '\\'' + '\\\\'", "I 163");
    check("'\\0' + '\\101' + '\\377'", "I 320");
    check("\"\\477\"", "L \"'7\"");
    check("'\\u0041'", "C 'A'");
    check("'é' + 0", "I 233");
    check("\"😀\" == \"\\ud83d\\ude00\"", "Z true");
    check("'ab'", "a string takes double quotes");
    check("\"open\\", "the expression ends too early");
}

// 15.17 and 15.18.2
static void integer_arithmetic(void **state)
{
    check("2147483647 + 1", "I -2147483648");
    check("2147483647 + 1L", "J 2147483648");
    check("big * big", "J 0");
    check("-7 / 2", "I -3");
    check("-5 % 3", "I -2");
    check("5 % -3", "I 2");
    check("-2147483648 / -1", "I -2147483648");
    check("-9223372036854775808L / -1", "J -9223372036854775808");
    check("-9223372036854775808L % -1", "J 0");
    check("b + s + c", "I 404");
    check("-c", "I -97");
    check("~x", "I -6");
    check("x / zero", "that divides by zero");
}

// 15.17, 15.20.1 and 15.21.1
static void floating_arithmetic(void **state)
{
    check("0.1 + 0.2", "D 0.30000000000000004");
    check("16777216f + 1", "F 1.6777216E7");
    check("big + 1 == 1099511627776f", "Z true");
    check("-1.0 / zero", "D -Infinity");
    check("1 / -0.0", "D -Infinity");
    check("-5.5 % 2", "D -1.5");
    check("5.5 % 0", "D NaN");
    check("5.5 % (1.0 / 0)", "D 5.5");
    check("0.0 == -0.0", "Z true");
    check("0.0 / 0 >= 0.0 / 0", "Z false");
    check("0.0 / 0 != 0.0 / 0", "Z true");
    check("d & 1", "& takes whole numbers");
    check("1 << d", "<< takes whole numbers");
}

// 15.19
static void shifts(void **state)
{
    check("1 << 33", "I 2");
    check("1 << 33L", "I 2");
    check("1L << 33", "J 8589934592");
    check("1 << -1", "I -2147483648");
    check("-8 >> 1", "I -4");
    check("-1 >>> 28", "I 15");
    check("-1L >>> 60", "J 15");
}

static void precedence_and_grouping(void **state)
{
    check("2 + 3 * 4", "I 14");
    check("10 - 4 - 3", "I 3");
    check("1 << 2 + 1", "I 8");
    check("1 | 6 ^ 3 & 2", "I 5");
    check("1 < 2 == 3 >= 4", "Z false");
    check("true || false && false", "Z true");
    check("true ^ true | !false", "Z true");
    check("false ? 1 : true ? 2 : 3", "I 2");
}

// 15.25.2
static void a_conditional_takes_its_type_from_both_operands(void **state)
{
    check("(x > 0 ? 1 : 2.0) / 2", "D 0.5");
    check("x < 0 ? d : 1", "D 1.0");
    check("true ? x : big", "J 5");
    check("true ? b : s", "S 7");
    check("true ? c : 0", "C 'a'");
    check("true ? 98 : c", "C 'b'");
    check("true ? c : -1", "I 97");
    check("true ? c : x", "I 97");
    check("true ? b : -128", "B 7");
    check("true ? b : 128", "I 7");
    check("true ? boxed : 1f", "F 1000.0");
    check("false ? count() : 'a'", "I 97");
    check("zero == 0 ? 0 : big / zero", "J 0");
    check("true ? 0 : numbers[9] * d", "D 0.0");
    check("true ? 1 : false ? 2 : 3.0", "D 1.0");
}

// 15.23 to 15.25
static void a_skipped_operand_has_no_effect(void **state)
{
    check("nothing != null && nothing.size > 0", "Z false");
    check("true || 1 / zero == count()", "Z true");
    assert_int_equal(fake_jvm_calls, 0);
    check("false ? count() + count() : count()", "I 1");
    assert_int_equal(fake_jvm_calls, 1);
    check("nothing == null ? 0 : nothing.size", "I 0");
    check("count() - count()", "I -1");
    check("true ? 1 : (2", "the expression ends too early");
}

// 15.18.1, 15.20.2 and 15.21.3
static void strings_and_references(void **state)
{
    check("1 + 2 + name + 1 + 2", "L \"3Ada12\"");
    check("name + c + 1.0f + true + nothing + boxed", "L \"Adaa1.0truenull1000\"");
    check("name == \"Ada\"", "Z true");
    check("boxed == other", "Z false");
    check("boxed == 1000 && boxed <= other", "Z true");
    check("name instanceof java.lang.String", "Z true");
    check("nothing instanceof java.lang.String", "Z false");
    check("name * 2", "* takes numbers");
}

static void arrays_and_names(void **state)
{
    check("numbers[numbers.length - 1]", "I 30");
    check("numbers[3]", "index 3 is out of bounds for length 3");
    check("numbers[-1]", "index -1 is out of bounds for length 3");
    check("numbers[1L]", "[] takes an array and an int");
    check("nothing.size", "null has no size");
    check("y", "there is no y here");
    check("x ? 1 : 2", "a condition must be a boolean");
    check("x # 1", "cannot make sense of \"# 1\"");
}

// 5.1.3 and 15.16
static void casts(void **state)
{
    check("(byte) 200", "B -56");
    check("(char) -1 + 0", "I 65535");
    check("(int) 1e20", "I 2147483647");
    check("(short) 1e20", "S -1");
    check("(long) (0.0 / 0)", "J 0");
    check("(long) -1e30f", "J -9223372036854775808");
    check("(x) - 1", "I 4");
    check("(x) != 5", "Z false");
    check("(x < zero) == (zero > x)", "Z true");
    check("(double) boxed", "D 1000.0");
    check("(int) true", "boolean cannot be converted to int");
    check("(java.lang.String) boxed", "java.lang.Integer cannot be cast to java.lang.String");
}

// 3.3 and 3.10.6
static void unicode_escapes_and_text_blocks(void **state)
{
    check("\\u0078 \\uu002b 1", "I 6");
    check("\"\\\\u0041\" == \"\\\\\" + \"u0041\"", "Z true");
    check("'\\u005c\\u005c' + 0", "I 92");
    check("\"\"\"\n   a \n\n    b\\\n   c\\s\n  \"\"\" == \" a\\n\\n  b c \\n\"", "Z true");
    check("\"\"\"a\"\"\"", "a text block starts with a line break");
    check("'\\q'", "\\q is no escape");
}

static void what_is_left_out_is_named(void **state)
{
    check("x = 1", "assignments are not supported");
    check("x >>>= 1", "assignments are not supported");
    check("--x", "assignments are not supported");
    check("x++ + 1", "assignments are not supported");
    check("count(y -> y)", "lambdas are not supported");
    check("count((y, z) -> y)", "lambdas are not supported");
    check("count(java.lang.String::length)", "method references are not supported");
    check("new java.lang.String() {}", "anonymous classes are not supported");
    check("switch (x) { default -> 1; }", "switch expressions are not supported");
}

static void deep_nesting_is_refused(void **state)
{
    char text[1000] = "";
    memset(text, '(', sizeof text - 1);
    check(text, "the expression is nested more than 64 deep");
    memset(text, '!', sizeof text - 1);
    check(text, "the expression is nested more than 64 deep");
}

static void every_prefix_gives_a_value_or_an_error(void **state)
{
    static const char whole[] =
        "!(x>0x1p1)?name+\"\\u00e9é\\17\":numbers[~-.5e+1<1?(int)b%2:'\\n']";
    for (size_t size = 0; size < sizeof whole; size++) {
        char *text = strndup(whole, size);
        struct evaluation evaluation = fake_jvm_evaluation(text);
        struct typed value = evaluate_whole(&evaluation);
        assert_true(value.type || *evaluation.error);
        assert_string_equal(evaluation.at, "");
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_literals),
        cmocka_unit_test(a_literal_too_large_for_an_int_is_a_long),
        cmocka_unit_test(floating_literals),
        cmocka_unit_test(characters_and_strings),
        cmocka_unit_test(integer_arithmetic),
        cmocka_unit_test(floating_arithmetic),
        cmocka_unit_test(shifts),
        cmocka_unit_test(precedence_and_grouping),
        cmocka_unit_test(a_conditional_takes_its_type_from_both_operands),
        cmocka_unit_test(a_skipped_operand_has_no_effect),
        cmocka_unit_test(strings_and_references),
        cmocka_unit_test(arrays_and_names),
        cmocka_unit_test(casts),
        cmocka_unit_test(unicode_escapes_and_text_blocks),
        cmocka_unit_test(what_is_left_out_is_named),
        cmocka_unit_test(deep_nesting_is_refused),
        cmocka_unit_test(every_prefix_gives_a_value_or_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
