submit: [answer.txt]
protected: [check.sh]
checks:
  - { name: visible, visible: true, run: sh check.sh }
  - { name: hidden, run: node answer.test.mjs }
