tags: [node, bug]
submit: ['src/**']
protected: ['test/**']
checks:
  - name: visible
    visible: true
    run: node --test test/*.test.js
  - name: hidden
    run: node --test --test-reporter=junit --test-reporter-destination=report.xml hidden-test/*.test.js
    report: { format: junit, path: report.xml }
