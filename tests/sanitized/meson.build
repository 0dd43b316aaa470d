# reprise itself under the sanitizers, for `./dev test` and `./dev stress`, which ask for it by name.
# The agents run inside Node or a JVM, so these programs embed the ordinary ones.

# Only a static UBSan writes its reports to the file that tests/e2e/support/sanitizers.mjs reads.
static_runtimes = cc.get_supported_link_arguments('-static-libasan', '-static-libubsan')
executable(
  'reprise-asan',
  program_sources,
  build_by_default: false,
  c_args: sanitizers,
  dependencies: [store_dependencies, program_dependencies],
  include_directories: root,
  link_args: sanitizers + static_runtimes,
  link_with: sanitized_store,
  override_options: quick_to_compile,
)

executable(
  'reprise-tsan',
  program_sources + store_sources,
  build_by_default: false,
  c_args: '-fsanitize=thread',
  dependencies: [store_dependencies, program_dependencies],
  include_directories: root,
  link_args: '-fsanitize=thread',
  override_options: quick_to_compile,
)
