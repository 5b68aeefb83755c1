tags: [go, concurrency]
toolchain: [go-cgo=1.24]
# It fetches nothing. It compiles the standard library for the race detector, which each trial would otherwise do.
setup: go test -race -run NONE ./... && go vet ./...
submit: [scheduler.go]
protected: [scheduler_test.go]
checks:
  - name: visible
    visible: true
    run: go test -race -json -timeout 60s ./...
    report: { format: go-json }
  - name: hidden
    run: go test -race -json -timeout 60s -count 3 ./...
    report: { format: go-json }
  - name: formatted
    tier: detail
    visible: true
    run: test -z "$(gofmt -l .)"
