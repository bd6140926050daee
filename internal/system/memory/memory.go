// Package memory says how much memory this machine has, or this container may use.
package memory

// Usage is in bytes. Total is zero if the system does not say.
type Usage struct {
	Total int64
	// Available could be used without swapping.
	Available int64
}

// Under reports whether less than this share of the memory is available.
func (u Usage) Under(percent int) bool { return u.Available*100 < u.Total*int64(percent) }
