# A job for .gitlab-ci.yml, in a project that has reprise's npm tarball among its devDependencies.
# To push to a library too, set the CI/CD variables REPRISE_LIBRARY and REPRISE_TOKEN.
test:
  image: node:22-bookworm
  timeout: 30m
  before_script:
    - npm ci
  script:
    # The tests have no use for the token. GitLab keeps no artifact of a job that it times out.
    - env -u REPRISE_TOKEN node_modules/.bin/reprise record
      -o unredacted.reprise --keep flaky --timeout 20m -- npm test
  # This also runs after a job that failed or was cancelled.
  after_script:
    - |
      if [ -f unredacted.reprise ]; then
        # After status 1 there is a copy without secrets too, which replays only in part.
        node_modules/.bin/reprise redact unredacted.reprise -o run.reprise ||
          [ $? = 1 ] || rm -f run.reprise
        rm -f unredacted.reprise*
      fi
    - |
      if [ -f run.reprise ] && [ -n "$REPRISE_LIBRARY" ]; then
        node_modules/.bin/reprise push run.reprise "$REPRISE_LIBRARY"
      fi
  artifacts:
    when: always
    paths: [run.reprise]
    expire_in: 1 week
