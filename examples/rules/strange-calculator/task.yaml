tags: [strange]
submit: ['src/**']
checks:
  - name: hidden
    run: node --test --test-reporter=tap hidden-test/*.test.js
    report: { format: tap }
