// Package cache tells the processor how memory is about to be used, where Go has no words for that.
// It changes only how long things take, so each portable twin does the plain thing, or nothing.
package cache
