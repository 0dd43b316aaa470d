why_sources = files(
  'chain.c',
)
