sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']

# These make the build quicker: each check is a call, and a report needs only lines.
sanitizers += cc.get_supported_arguments('--param=asan-instrumentation-with-call-threshold=0', '-g1')

# Optimising sanitized code takes five times as long, which the tests would never win back.
quick_to_compile = ['optimization=0']

sanitized_store = static_library(
  'sanitized_store',
  store_sources,
  c_args: sanitizers,
  dependencies: store_dependencies,
  include_directories: root,
  override_options: quick_to_compile,
)

subdir('unit')
subdir('sanitized')
subdir('tools')
subdir('fuzz')
