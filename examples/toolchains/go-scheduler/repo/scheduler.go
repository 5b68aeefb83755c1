// Package scheduler runs jobs in the order of their needs.
package scheduler

import "errors"

// ErrSkipped marks a job that did not run, because one that it needs did not succeed.
var ErrSkipped = errors.New("skipped")

// Job is one piece of work. Its name is unique.
type Job struct {
	Name  string
	Needs []string
	Do    func() error
}

// Run runs the jobs, and gives each one's outcome by its name.
func Run(jobs []Job, workers int) (map[string]error, error) {
	return nil, errors.New("not implemented")
}
