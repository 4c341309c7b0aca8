package main

import (
	"context"
	"io/fs"
	"os"
	"strings"
)

// list puts a job for each regular file under dir into every queue, and then closes them.
func list(ctx context.Context, dir string, queues ...chan<- job) error {
	for _, queue := range queues {
		defer close(queue)
	}
	info, err := os.Stat(dir) // the only symlink that is followed
	if err != nil {
		return err
	}
	return walk(dir, info.Mode(), func(path string) error {
		next := job{path, make(chan []byte, 1)}
		for _, queue := range queues {
			select {
			case queue <- next:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
}

// walk visits regular files in order of name. Unlike filepath.WalkDir it cleans no path,
// and so spells them as find does.
func walk(path string, mode fs.FileMode, visit func(path string) error) error {
	if mode.IsRegular() {
		return visit(path)
	}
	if !mode.IsDir() {
		return nil
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := walk(strings.TrimSuffix(path, "/")+"/"+entry.Name(), entry.Type(), visit); err != nil {
			return err
		}
	}
	return nil
}
