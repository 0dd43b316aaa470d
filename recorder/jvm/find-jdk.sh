#!/bin/sh
# Prints the folder of a JDK of version 11 or later, whose headers the agents are built with. The one
# on PATH may be older, as in a CI job that tests on Java 8.
javac=$(command -v javac) && javac=$(realpath "$javac")
for jdk in "${javac%/bin/javac}" "${JAVA_HOME-}" /usr/lib/jvm/* /usr/lib64/jvm/*; do
  if [ -n "$jdk" ] && grep -qs JVM_CONSTANT_Dynamic "$jdk/include/classfile_constants.h"; then
    echo "$jdk"
    exit
  fi
done
exit 1
