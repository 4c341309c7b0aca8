package main

import (
	"context"
	"fmt"
	"strings"
)

func printSums(ctx context.Context, jobs <-chan job) error {
	for job := range jobs {
		select {
		case sum := <-job.sum:
			if _, err := fmt.Println(line(sum, job.path)); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

var escapes = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`)

// line is in sha256sum's format, where a leading backslash says that the name is escaped.
func line(sum []byte, path string) string {
	if escaped := escapes.Replace(path); escaped != path {
		return fmt.Sprintf(`\%x  %s`, sum, escaped)
	}
	return fmt.Sprintf("%x  %s", sum, path)
}
