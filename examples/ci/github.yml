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
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: npm ci
      # Only for encrypting.
      - run: sudo apt-get update && sudo apt-get install -y age
      - uses: OWNER/reprise@main
        with:
          mode: setup
          keep: flaky
          timeout: 20m
      - run: npm test
        shell: bash reprise-record {0}
      - uses: OWNER/reprise@main
        if: always()
        with:
          mode: upload
          # The team's age or SSH public keys. Without them, a public repository gets no artifact.
          recipients: ${{ vars.REPRISE_RECIPIENTS }}
          # Leave these out if the team has no library.
          library: ${{ vars.REPRISE_LIBRARY }}
          token: ${{ secrets.REPRISE_TOKEN }}
