// Reads the package that a source in Java, Kotlin, Scala or Groovy declares.
#pragma once

// Gives it with slashes, as in "shop/till", to be freed. It is empty if the source declares none.
char *package_of_source(const char *text);
