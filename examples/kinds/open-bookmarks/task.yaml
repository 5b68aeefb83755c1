kind: open
tags: [node, open]
