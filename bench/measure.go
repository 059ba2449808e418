package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// cost is what one run of a program took.
type cost struct {
	wall, cpu time.Duration
	peakMB    float64
}

func (c cost) String() string {
	return fmt.Sprintf("%7.1f ms  %7.1f ms CPU  %4.0f MB", c.wall.Seconds()*1000, c.cpu.Seconds()*1000, c.peakMB)
}

// against says how many times faster c is than a peer.
func (c cost) against(peer cost) (ratio float64, figure string) {
	ratio = peer.wall.Seconds() / c.wall.Seconds()
	return ratio, fmt.Sprintf("%s  %5.1f× (CPU %.1f×)", c, ratio, peer.cpu.Seconds()/c.cpu.Seconds())
}

// program is a command line to measure in a home directory.
type program struct {
	home string
	args []string
	// lines is how many it must print, so that a run that did no work cannot count.
	lines int
	// says, if it is set, is what it must print instead.
	says string
	// cold removes pi-valet's cache before each run.
	cold bool
	// before and after, if they are set, run around each run, and are not timed.
	before, after func() error
	// env is added to the environment.
	env []string
}

// measure runs the programs in turn, so that all meet the same load, and returns the median run of each.
func (b *bench) measure(rounds int, programs ...program) ([]cost, error) {
	runs := make([][]cost, len(programs))
	for range rounds {
		for i, p := range programs {
			c, err := b.once(p)
			if err != nil {
				return nil, fmt.Errorf("%v: %w", p.args, err)
			}
			runs[i] = append(runs[i], c)
		}
	}
	medians := make([]cost, len(programs))
	for i, costs := range runs {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.wall, b.wall) })
		medians[i] = costs[rounds/2]
	}
	return medians, nil
}

func (b *bench) once(p program) (cost, error) {
	if p.cold {
		for _, cache := range []string{".cache", "Library/Caches"} {
			if err := os.RemoveAll(filepath.Join(p.home, cache)); err != nil {
				return cost{}, err
			}
		}
	}
	if p.before != nil {
		if err := p.before(); err != nil {
			return cost{}, err
		}
	}
	var lines lineCounter
	cmd := exec.CommandContext(b.ctx, p.args[0], p.args[1:]...)
	cmd.Dir, cmd.Env = p.home, append([]string{"HOME=" + p.home, "PI_OFFLINE=1"}, p.env...)
	var said strings.Builder
	if cmd.Stdout, cmd.Stderr = &lines, &said; p.says != "" {
		cmd.Stdout = &said
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%w: %s", err, &said)
	}
	wall, state := time.Since(start), cmd.ProcessState
	if int(lines) != p.lines {
		return cost{}, fmt.Errorf("printed %d lines, not %d", lines, p.lines)
	}
	if !strings.Contains(said.String(), p.says) {
		return cost{}, fmt.Errorf("did not print %q: %s", p.says, &said)
	}
	if p.after != nil {
		if err := p.after(); err != nil {
			return cost{}, err
		}
	}
	return cost{wall, state.UserTime() + state.SystemTime(), peakMB(state)}, nil
}

type lineCounter int

func (n *lineCounter) Write(p []byte) (int, error) {
	*n += lineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}
