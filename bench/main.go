// Command bench measures pi-valet beside its peers and prints each figure with its target.
//
//	go run ./bench [GROUP...]
//
// It runs from the repository's root, every group by default, and exits with 1 if a target is missed.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"text/tabwriter"
)

type group struct {
	name string
	// tools are what the group needs from scripts/fetch-tool.
	tools []string
	run   func(*bench) error
}

var groups = []group{
	{"store", []string{"node", "pi-1.11.0", "ripgrep", "fast-resume"}, benchStore},
	{"scale", nil, benchScale},
	{"host", []string{"node", "bun", "pi-1.11.0", "omp-18.3.4"}, benchHost},
	{"chunks", []string{"node", "bun", "pi-1.11.0", "omp-18.3.4"}, benchChunks},
}

// bench is what a group works with.
type bench struct {
	ctx context.Context
	// root is the repository, and valet the binary built from it.
	root, valet string
	// dir is the group's scratch directory, removed when it ends.
	dir    string
	table  *tabwriter.Writer
	missed bool
}

// note prints a figure that has no target.
func (b *bench) note(what, figure string) {
	fmt.Fprintf(b.table, "%s\t%s\t\n", what, figure)
}

// check prints a figure beside its target.
func (b *bench) check(what, figure, target string, met bool) {
	verdict := "met"
	if !met {
		verdict, b.missed = "MISSED", true
	}
	fmt.Fprintf(b.table, "%s\t%s\t%s: %s\n", what, figure, verdict, target)
}

func (b *bench) tool(path string) string { return filepath.Join(b.root, ".tools", path) }

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	scratch, err := os.MkdirTemp("", "pi-valet-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b := &bench{ctx: ctx, table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	if b.root, err = os.Getwd(); err != nil {
		return err
	}
	b.valet = filepath.Join(b.root, "bin", "pi-valet")
	if err := b.prepare("make", "--silent", "build"); err != nil {
		return fmt.Errorf("%w (run this from the repository's root)", err)
	}
	for _, g := range chosen {
		b.dir = filepath.Join(scratch, g.name)
		if err := errors.Join(b.prepare("scripts/fetch-tool", g.tools...), os.Mkdir(b.dir, 0o700)); err != nil {
			return err
		}
		fmt.Printf("\n== %s\n", g.name)
		if err := errors.Join(g.run(b), b.table.Flush(), os.RemoveAll(b.dir)); err != nil {
			return err
		}
	}
	if b.missed {
		return errors.New("a target was missed")
	}
	return nil
}

func choose(names []string) ([]group, error) {
	if len(names) == 0 {
		return groups, nil
	}
	var known []string
	for _, g := range groups {
		known = append(known, g.name)
	}
	var chosen []group
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("no group %q; there are %v", name, known)
		}
		chosen = append(chosen, groups[i])
	}
	return chosen, nil
}

func (b *bench) prepare(name string, args ...string) error {
	cmd := exec.CommandContext(b.ctx, name, args...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	return cmd.Run()
}
