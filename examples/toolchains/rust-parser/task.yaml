tags: [rust, parsing]
toolchain: [rust=1.94]
submit: ['src/**']
protected: ['tests/**']
checks:
  - name: visible
    visible: true
    run: cargo test --test visible
    report: { format: libtest }
  - name: hidden
    run: cargo test --test hidden
    report: { format: libtest }
