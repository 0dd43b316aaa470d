executable('alter-tape', 'alter-tape.c', dependencies: store_dep)
