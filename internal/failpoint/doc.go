// Package failpoint lets tests kill a program at a named step. Only builds with the tag failpoints have any of it.
package failpoint
