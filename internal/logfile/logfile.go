// Package logfile is the daemon's log: one JSON object to a line, in private files of bounded size.
//
// Its callers log ids and errors, and never a body. But an error is another program's words, and may quote
// whatever that was given, so each is cut short and has its credentials masked.
package logfile

import (
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"

	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/secret"
	"github.com/usher-fleet/usher/internal/text"
)

const (
	maxMiB     = 10
	maxBackups = 3
	// maxValueBytes has room for a panic's stack.
	maxValueBytes = 4 << 10
)

// Open returns the home's log.
func Open(h home.Home) *slog.Logger {
	file := &lumberjack.Logger{Filename: h.Log(), MaxSize: maxMiB, MaxBackups: maxBackups}
	return slog.New(slog.NewJSONHandler(file, &slog.HandlerOptions{ReplaceAttr: scrub}))
}

func scrub(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		// Masking comes before the last cut, which could leave a credential too short to be known.
		words := secret.Mask(text.Head(fmt.Sprint(a.Value.Any()), 2*maxValueBytes))
		a.Value = slog.StringValue(text.Head(words, maxValueBytes))
	}
	return a
}

// KeepCrashes sends the trace of a crash to the home's crash.log, which it first moves aside if that is full.
func KeepCrashes(h home.Home) {
	path := h.Path("crash.log")
	if info, err := os.Stat(path); err == nil && info.Size() > maxMiB<<20 {
		_ = os.Rename(path, path+".1") // else it grows until the next start
	}
	if crashes, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err == nil {
		_ = debug.SetCrashOutput(crashes, debug.CrashOptions{})
		_ = crashes.Close()
	}
}
