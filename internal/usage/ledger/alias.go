package ledger

import (
	"maps"
	"slices"
)

// maxAliases is enough for the tokens that running sessions may still hold.
const maxAliases = 16

// Find returns the hash under which the account that goes by a name is kept.
func (b Ledger) Find(name string) string {
	for _, hash := range slices.Sorted(maps.Keys(b)) {
		if slices.Contains(b[hash].Aliases, name) {
			return hash
		}
	}
	return name
}

// Link records that a login has a second name, and returns its account. That is how an account keeps
// its place when its token, and so its hash, changes. If both names have an account, the two become one.
func (b Ledger) Link(name, other string) *Account {
	from, to := b.Find(name), b.Find(other)
	if other == "" {
		return b.Account(from)
	}
	if b[to] == nil {
		to = from
	}
	a := b.Account(to)
	if from != to && b[from] != nil {
		a.absorb(b[from])
		delete(b, from)
	}
	for _, alias := range []string{from, name, other} {
		if alias != to && !slices.Contains(a.Aliases, alias) {
			a.Aliases = append(a.Aliases, alias)
		}
	}
	if len(a.Aliases) > maxAliases {
		// The second name is the lasting one, so it must not be among the oldest, which go.
		kept := append(slices.DeleteFunc(a.Aliases, func(alias string) bool { return alias == other }), other)
		a.Aliases = kept[len(kept)-maxAliases:]
	}
	return a
}

// absorb keeps the later check of the two, and everyone who waits on either.
func (a *Account) absorb(other *Account) {
	earlier := *other
	if other.CheckedAt.After(a.CheckedAt) {
		earlier, *a = *a, *other
	}
	a.Aliases = append(a.Aliases, earlier.Aliases...)
	for _, waiter := range earlier.Waiters {
		a.Enqueue(waiter)
	}
	for _, host := range earlier.Hosts {
		a.addHost(host)
	}
	if len(a.Figures) == 0 {
		a.Figures = earlier.Figures
	}
	if earlier.Retrying.Until.After(a.Retrying.Until) {
		a.Retrying = earlier.Retrying
	}
	if earlier.Refusal.At.After(a.Refusal.At) {
		a.Refusal = earlier.Refusal
	}
}
