executable('alter-tape', 'alter-tape.c', dependencies: store_dep)
executable('without-dispatch', 'without-dispatch.c')
executable('like-docker', 'like-docker.c', dependencies: dependency('libseccomp'))
