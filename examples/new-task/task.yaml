tags: [node]
submit: ['src/**'] # only these paths reach grading
protected: ['test/**'] # editing one taints the trial
checks:
  - name: visible
    visible: true
    run: node --test test/*.test.js
  - name: hidden
    run: node --test --test-reporter=junit --test-reporter-destination=report.xml hidden-test/*.test.js
    report: { format: junit, path: report.xml }
