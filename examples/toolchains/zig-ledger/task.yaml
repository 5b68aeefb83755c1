tags: [zig, money]
toolchain: [zig=0.15.2]
# It fills the compiler's cache. The test that it runs fails.
setup: zig build test; zig test visible_test.zig || true
submit: [ledger.zig]
protected: [visible_test.zig]
checks:
  - name: balances
    run: zig test balances_test.zig
  - name: statement
    tier: detail
    run: zig test statement_test.zig
