// Package scheduler runs jobs in the order of their needs.
package scheduler

import (
	"errors"
	"slices"
	"sync"
)

// ErrSkipped marks a job that did not run, because one that it needs did not succeed.
var ErrSkipped = errors.New("skipped")

// Job is one piece of work. Its name is unique.
type Job struct {
	Name  string
	Needs []string
	Do    func() error
}

type progress struct {
	done chan struct{}
	err  error
}

func canFinish(jobs []Job) bool {
	reached := map[string]bool{}
	for before := -1; before < len(reached); {
		before = len(reached)
		for _, job := range jobs {
			if !slices.ContainsFunc(job.Needs, func(need string) bool { return !reached[need] }) {
				reached[job.Name] = true
			}
		}
	}
	return len(reached) == len(jobs)
}

// Run runs the jobs, and gives each one's outcome by its name.
func Run(jobs []Job, workers int) (map[string]error, error) {
	if !canFinish(jobs) {
		return nil, errors.New("a need is missing, or part of a cycle")
	}
	states := map[string]*progress{}
	for _, job := range jobs {
		states[job.Name] = &progress{done: make(chan struct{})}
	}
	slots := make(chan struct{}, len(jobs))
	attempt := func(job Job) error {
		for _, need := range job.Needs {
			if <-states[need].done; states[need].err != nil {
				return ErrSkipped
			}
		}
		slots <- struct{}{}
		defer func() { <-slots }()
		return job.Do()
	}

	results := map[string]error{}
	var guard sync.Mutex
	for _, job := range jobs {
		go func() {
			state := states[job.Name]
			defer close(state.done)
			state.err = attempt(job)
			guard.Lock()
			defer guard.Unlock()
			results[job.Name] = state.err
		}()
	}
	for _, state := range states {
		<-state.done
	}
	return results, nil
}
