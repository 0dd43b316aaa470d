# Each query is the file NAME.c, which defines `const struct query NAME_query` (see query.h).
# `reprise --help` lists them in this order.
queries = [
  'info',
  'tests',
  'why',
  'eval',
  'changes',
  'exceptions',
  'log',
  'source',
  'stack',
  'trace',
  'profile',
  'heap',
  'network',
  'traffic',
  'diff',
]

query_sources = files(
  'cache.c',
  'debugging.c',
  'endings.c',
  'findings.c',
  'frames.c',
  'exchange_json.c',
  'exchange_text.c',
  'har.c',
  'inventory.c',
  'listings.c',
  'output.c',
  'print.c',
  'query.c',
  'selection.c',
  'test_filter.c',
  'test_json.c',
  'test_names.c',
)

query_list = []
foreach name : queries
  query_sources += files(name + '.c')
  query_list += 'VISIT(' + name + '_query)'
endforeach
configure_file(output: 'query_list.h', configuration: {'EACH_QUERY(VISIT)': ' '.join(query_list)})
