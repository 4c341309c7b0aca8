package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// condaPackage is a peer that conda-forge has. Each has a folder of its own in the user's cache,
// which .ci/run shares.
type condaPackage struct {
	name, versions string
	program        string
	flag           string // by which a user gives the program instead
}

var (
	ucxPackage     = condaPackage{"ucx", "=1.22", "ucx_perftest", "-ucx"}
	openMPIPackage = condaPackage{"openmpi", ">=5,<6", "mpirun", "-mpirun"}
)

// find returns the path of the program that the user gave, or else of the cache's, which it installs if need be.
func (p condaPackage) find(ctx context.Context, given string, notes io.Writer) (string, error) {
	if given != "" {
		path, err := findProgram(given)
		if err != nil {
			return "", p.refuse(err)
		}
		return path, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "weft", p.name)
	if _, err := os.Stat(filepath.Join(folder, completeMark)); err != nil {
		if err := p.install(ctx, folder, notes); err != nil {
			return "", err
		}
	}
	return filepath.Join(folder, "bin", p.program), nil
}

func (p condaPackage) refuse(reason error) error {
	return fmt.Errorf("%s: %w\nleave the flag out, and bench installs %s%s", p.flag, reason, p.name, p.versions)
}

// An installation that lacks this file was cut short.
const completeMark = "installed"

func (p condaPackage) install(ctx context.Context, folder string, notes io.Writer) error {
	if _, err := exec.LookPath("micromamba"); err != nil {
		return fmt.Errorf("installing %s%s needs micromamba, which is not in $PATH\nget it from https://mamba.readthedocs.io, or pass %s with the path of your own %s",
			p.name, p.versions, p.flag, p.program)
	}
	fmt.Fprintf(notes, "installing %s%s from conda-forge into %s\n", p.name, p.versions, folder)
	if err := os.RemoveAll(folder); err != nil {
		return err
	}
	// A download may take longer than any run, so it has no time limit.
	create := command(ctx, nil, "micromamba", "create", "-q", "-y", "-p", folder, "--override-channels", "-c", "conda-forge", p.name+p.versions)
	if printed, err := create.CombinedOutput(); err != nil {
		return fmt.Errorf("micromamba could not install %s%s: %w\n%s", p.name, p.versions, err, printed)
	}
	return os.WriteFile(filepath.Join(folder, completeMark), nil, 0o600)
}
