// Package e2e tests pi-valet in real Pi and OMP, against the fake provider. `make test` sets up what it needs.
package e2e
