package environ

import (
	"slices"
	"strings"
)

const (
	// Lease has the value that a command's innermost lease on a list was given.
	// With _ and a resource's name after it, it has that resource's.
	Lease = "USHER_LEASE"
	// heldPrefix begins the name of a mark. Each lease has its own, since they nest.
	heldPrefix = "USHER_HELD_"
)

// HeldMark is the NAME=value by which what a lease's command has left running is found. It gives no rights.
func HeldMark(leaseID string) string { return heldPrefix + leaseID + "=1" }

// WithLease returns the environment of a command that holds a lease. value may be empty.
func (e Env) WithLease(id, resource, value string) Env {
	e = e.Merge(Env{HeldMark(id)})
	if value == "" {
		return e
	}
	return e.With(Lease, value).With(Lease+"_"+strings.ToUpper(strings.ReplaceAll(resource, "-", "_")), value)
}

func (e Env) withoutLeases() Env {
	return slices.DeleteFunc(e, func(entry string) bool {
		return strings.HasPrefix(entry, heldPrefix) || strings.HasPrefix(entry, Lease)
	})
}
