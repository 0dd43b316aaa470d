# Turns one command's --help into man macros. Blank lines divide it into blocks: the usage, prose,
# lists of options, and indented text, which is kept as it is.

function escaped(text,    parts, count, i) {
    count = split(text, parts, /\\/)
    text = parts[1]
    for (i = 2; i <= count; i++)
        text = text "\\e" parts[i]
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/`/, "\\(ga", text)
    gsub(/~/, "\\(ti", text)
    return "\\&" text
}

# Prose, in which `this` is bold.
function prose(text) {
    text = escaped(text)
    while (sub(/\\\(ga/, bold ? "\\fR" : "\\fB", text))
        bold = !bold
    return text
}

function enter(kind) {
    if (kind == block)
        return
    if (block == "literal")
        print ".fi"
    if (kind == "prose" || (kind == "literal" && block == ""))
        print ".PP"
    if (kind == "literal")
        print ".nf"
    block = kind
}

function start_option(text) {
    enter("options")
    if (!match(text, /  +/))
        RSTART = length(text) + 1
    print ".TP\n\\fB" escaped(substr(text, 1, RSTART - 1)) "\\fR"
    if (RLENGTH > 0)
        print prose(substr(text, RSTART + RLENGTH))
}

{
    text = $0
    indent = match(text, /^ +/) ? RLENGTH : 0
    text = substr(text, indent + 1)
}

text == "" { enter(""); next }
NR == 1 { enter("literal"); sub(/^usage: /, ""); print escaped($0); margin = length("usage: "); next }
block == "literal" { print escaped(substr($0, indent >= margin ? margin + 1 : 1)); next }
indent == 0 { enter("prose"); print prose(text); next }
# A description that goes on is indented further than any option, and may itself start with one.
indent <= 6 && text ~ /^-/ { start_option(text); next }
block == "options" { print prose(text); next }
{ enter("literal"); margin = 0; print escaped($0) }
END { enter("") }
