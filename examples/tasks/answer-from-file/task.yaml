tags: [node, reading]
submit: [answer.txt]
protected: ['config/**']
checks:
  - name: hidden
    run: node --test --test-reporter=tap hidden-test/*.test.js
    report: { format: tap }
