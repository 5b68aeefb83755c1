tags: [zig, money]
toolchain: [zig=0.15.2]
# It fills the compiler's cache. The tests that it runs fail.
setup: zig build test || true; zig test visible_test.zig || true
submit: [ledger.zig]
protected: [visible_test.zig]
checks:
  - name: balances
    run: zig test balances_test.zig
  - name: statement
    tier: detail
    run: zig test statement_test.zig
