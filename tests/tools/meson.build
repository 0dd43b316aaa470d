executable('alter-tape', 'alter-tape.c', dependencies: store_dep)
executable('unpack', 'unpack.c', dependencies: store_dep)
executable('swap-module', 'swap-module.c', dependencies: store_dep)
executable('without-dispatch', 'without-dispatch.c')
executable('like-docker', 'like-docker.c', dependencies: dependency('libseccomp'))
executable(
  'two-recordings',
  'two-recordings.c',
  objects: reprise.extract_objects(replayer_sources + recorder_sources),
  dependencies: [store_dep, recorder_dependencies, replayer_dependencies],
)
