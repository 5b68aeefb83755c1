kind: answer
tags: [node, reading]
checks:
  # The closing text is on standard input.
  - name: total
    run: tail -n 1 | grep -Eq '(^|[^0-9])2[,. ]?300([^0-9]|$)'
