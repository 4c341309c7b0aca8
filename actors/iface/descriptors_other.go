//go:build !unix

package iface

func descriptorLimit() string { return "too many open files" }
