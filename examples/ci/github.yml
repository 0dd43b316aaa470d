# A workflow for .github/workflows. OWNER/reprise is where you keep reprise's repository.
name: test
on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - uses: OWNER/reprise@main
        with:
          run: npm test
          keep: flaky
          timeout: 20m
          # Leave these out if the team has no library.
          library: ${{ vars.REPRISE_LIBRARY }}
          token: ${{ secrets.REPRISE_TOKEN }}
