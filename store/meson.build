event_source = files('event.c')
store_sources = event_source + files('error.c', 'memory.c')
store_dependencies = [dependency('sqlite3'), dependency('liblz4'), dependency('libxxhash')]
