tags: [node, staged]
submit: ['src/**']
checks:
  - name: counts
    run: node --test --test-reporter=tap hidden-test/*.test.js
    report: { format: tap }
stages:
  - name: reserve
    before: compact
    checks:
      - name: reserves
        run: node --test --test-reporter=tap hidden-test/*.test.js
        report: { format: tap }
  - name: alert
    before: restart
    checks:
      - name: alerts
        run: node --test --test-reporter=tap hidden-test/*.test.js
        report: { format: tap }
