event_source = files('event.c')
store_sources = event_source + files(
  'allowance.c',
  'blob.c',
  'catalog.c',
  'compression.c',
  'copy.c',
  'database.c',
  'destination.c',
  'error.c',
  'failures.c',
  'marks.c',
  'memory.c',
  'nameless.c',
  'page_file.c',
  'reader.c',
  'recording.c',
  'schema.c',
  'source.c',
  'undo_log.c',
  'writer.c',
)
store_dependencies = [dependency('sqlite3'), dependency('liblz4'), dependency('libxxhash')]

store_dep = declare_dependency(
  link_with: static_library(
    'store',
    store_sources,
    include_directories: root,
    dependencies: store_dependencies,
  ),
  include_directories: root,
  dependencies: store_dependencies,
)
