name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        command: [.ci/run, 'npm run test:long', 'npm run test:agents']
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Let the sandbox and the tests make user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: ${{ matrix.command }}

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Prove that Seatbelt isolates, and grade a task in it
        run: npm run -s trialfarm -- task check examples/tasks/off-by-one
      - name: Run the quickstart
        run: npm start
      - name: Show the farm's logs
        if: failure()
        run: tail -n 100 "$HOME/Library/Application Support/trialfarm/logs/"*
      - name: Stop the farm
        if: always()
        run: npm run -s trialfarm -- down
