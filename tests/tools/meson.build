executable('alter-tape', 'alter-tape.c', dependencies: store_dep)
executable('without-dispatch', 'without-dispatch.c')
