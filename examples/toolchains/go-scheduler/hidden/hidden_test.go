package scheduler

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"
)

func succeed() error { return nil }

func TestUsesEveryWorkerAndNoMore(t *testing.T) {
	var active atomic.Int32
	var tooMany, full atomic.Bool
	deadline := time.Now().Add(5 * time.Second)
	var many []Job
	for index := range 24 {
		many = append(many, Job{Name: fmt.Sprint(index), Do: func() error {
			defer active.Add(-1)
			switch count := active.Add(1); {
			case count > 3:
				tooMany.Store(true)
			case count == 3:
				full.Store(true)
			}
			for time.Sleep(2 * time.Millisecond); !full.Load() && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			return nil
		}})
	}
	if outcomes, err := Run(many, 3); err != nil || len(outcomes) != 24 || tooMany.Load() || !full.Load() {
		t.Fatalf("outcomes %d, over the limit %v, at the limit %v", len(outcomes), tooMany.Load(), full.Load())
	}
}

func TestFailureSkipsOnlyWhatNeedsIt(t *testing.T) {
	broken := errors.New("broken")
	outcomes, _ := Run([]Job{
		{"fetch", nil, func() error { return broken }},
		{"build", []string{"fetch", "lint"}, succeed},
		{"ship", []string{"build"}, succeed},
		{"lint", nil, succeed},
	}, 1)
	for name, want := range map[string]error{"fetch": broken, "build": ErrSkipped, "ship": ErrSkipped, "lint": nil} {
		if got, present := outcomes[name]; !present || !errors.Is(got, want) {
			t.Errorf("%s ended with %v, not %v", name, got, want)
		}
	}
}

func TestBadNeedsRunNothing(t *testing.T) {
	forbidden := func() error { t.Error("a job ran"); return nil }
	for _, need := range []string{"missing", "first"} {
		given := []Job{{"free", nil, forbidden}, {"first", []string{"second"}, forbidden}, {"second", []string{need}, forbidden}}
		if _, err := Run(given, 2); err == nil {
			t.Errorf("no error where second needs %s", need)
		}
	}
}
