event_source = files('event.c')
store_sources = base_sources + event_source + files(
  'allowance.c',
  'blob.c',
  'catalog.c',
  'compression.c',
  'copy.c',
  'database.c',
  'failures.c',
  'input_file.c',
  'marks.c',
  'nameless.c',
  'output_file.c',
  'page_file.c',
  'reader.c',
  'recording.c',
  'schema.c',
  'undo_log.c',
  'writer.c',
)
store_dependencies = base_dependencies + [
  dependency('liblz4'),
  dependency('libxxhash'),
  dependency('sqlite3'),
]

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
