package ssh

import (
	"cmp"
	"fmt"
	"strings"
)

// Failure is an ssh that did not do what it was run for.
type Failure struct {
	// Said is the last of its standard error.
	Said   string
	Status int
}

func (f *Failure) Error() string { return cmp.Or(f.Said, "ssh ended, and said nothing") }

// NeedsPerson reports whether a complaint of ssh's is one that trying again will not mend.
func NeedsPerson(said string) bool { return refusesHostKey(said) || refusesLogin(said) }

func refusesHostKey(said string) bool { return strings.Contains(said, "Host key verification failed") }

func refusesLogin(said string) bool {
	return strings.Contains(said, "Permission denied (") || strings.Contains(said, "Too many authentication failures")
}

// Remedy says what to do about a complaint of ssh's, or of the far side's. It is empty if it knows of nothing.
func Remedy(destination, said string) string {
	var remedy string
	switch {
	case refusesHostKey(said):
		remedy = "Usher never accepts a host's key. Run `ssh %[1]s` to check it, and then `usher peer add %[1]s`."
	case refusesLogin(said):
		remedy = "The link cannot ask for a password or a passphrase. Install a key with `ssh-copy-id %[1]s`, " +
			"or unlock yours with `ssh-add`, and then run `usher peer add %[1]s`."
	case strings.Contains(said, "usher: "):
		remedy = "`usher peer add %[1]s` finds or installs Usher there, and starts it."
	case strings.Contains(said, "ssh") || strings.Contains(said, "onnection"):
		remedy = "See whether `ssh %[1]s` works."
	default:
		return ""
	}
	return fmt.Sprintf(remedy, destination)
}
