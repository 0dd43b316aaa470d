# It runs at each build, but its output changes only with the files.
embedded_page = custom_target(
  output: 'embedded_files.s',
  command: [files('embed.sh')],
  build_always_stale: true,
  capture: true,
)
page_sources = [embedded_page, files('documents.c', 'pages.c', 'test_document.c')]
