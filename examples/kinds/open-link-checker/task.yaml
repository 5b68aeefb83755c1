kind: open
tags: [go, open]
toolchain: [go-cgo=1.24]
