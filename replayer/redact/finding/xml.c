// Finds the settings in XML: the texts of elements, and attributes. Comments are read too, since
// an old password is often left in one.
#include "replayer/redact/finding/finder.h"

static const char spaces[] = " \t\r\n";

// Leaves `rest` after the tag, or at the next one if this one is not closed.
static void read_attributes(struct finder *finder, struct span *rest, struct span *last_name)
{
    for (;;) {
        *rest = skipping(*rest, leading(*rest, " \t\r\n/?"));
        if (!rest->size || begins_in(*rest, "<>"))
            break;
        struct span name = up_to(*rest, "=<> \t\r\n");
        *rest = skipping(*rest, name.size);
        *rest = skipping(*rest, leading(*rest, "= \t"));
        if (!begins_in(*rest, "\"'"))
            continue;
        struct span value = up_to(skipping(*rest, 1), *rest->at == '"' ? "\"<" : "'<");
        *rest = skipping(*rest, value.size + 2);
        find_in_member(finder,
                       (struct setting){
                           .name = name, .value = value, .before = span_between(name.at, value.at)},
                       last_name);
    }
    *rest = skipping(*rest, starts_with(*rest, ">"));
}

static struct span take_element_text(struct span *rest)
{
    static const char opening[] = "<![CDATA[";
    *rest = skipping(*rest, leading(*rest, spaces));
    bool is_raw = starts_with(*rest, opening);
    *rest = skipping(*rest, is_raw ? strlen(opening) : 0);
    const char *stop =
        is_raw ? memmem(rest->at, rest->size, "]]>", 3) : memchr(rest->at, '<', rest->size);
    struct span text = span_between(rest->at, stop ?: end_of(*rest));
    *rest = skipping(*rest, text.size);
    return trimmed(text);
}

void find_in_xml(struct finder *finder, struct span content)
{
    struct span rest = content, last_name = {.at = ""};
    for (;;) {
        const char *tag = memchr(rest.at, '<', rest.size);
        if (!tag)
            return;
        rest = span_between(tag + 1, end_of(content));
        if (!begins_in(rest, SMALLS CAPITALS "_"))
            continue;
        struct span name = up_to(rest, "/<> \t\r\n");
        rest = skipping(rest, name.size);
        read_attributes(finder, &rest, &last_name);
        struct span text = take_element_text(&rest);
        if (!text.size || is_listed(name, " script style "))
            continue;
        // An attribute names the text in <entry key="password">.
        bool is_named = last_name.size && last_name.at > tag;
        find_in_member(finder,
                       (struct setting){.name = is_named ? last_name : name,
                                        .value = text,
                                        .before = span_between(tag, text.at)},
                       &last_name);
    }
}
