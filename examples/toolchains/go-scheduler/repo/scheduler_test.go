package scheduler

import (
	"slices"
	"testing"
)

func TestOrder(t *testing.T) {
	var order []string
	note := func(name string) func() error {
		return func() error { order = append(order, name); return nil }
	}
	jobs := []Job{{"link", []string{"compile"}, note("link")}, {"compile", nil, note("compile")}}
	if _, err := Run(jobs, 2); err != nil || !slices.Equal(order, []string{"compile", "link"}) {
		t.Fatalf("order %v, error %v", order, err)
	}
}
