package forgetest

import (
	"errors"
	"fmt"
)

// T is as much of a test as a repository and its proxy need.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	FailNow()
	Cleanup(func())
}

// Program is the T of a program that is no test. Whatever can fail it must run inside [Try].
type Program struct{ cleanups []func() }

type failure struct{ error }

// Helper does nothing.
func (*Program) Helper() {}

// Errorf ends the Try that it is in.
func (*Program) Errorf(format string, args ...any) { panic(failure{fmt.Errorf(format, args...)}) }

// FailNow ends the Try that it is in.
func (*Program) FailNow() { panic(failure{errors.New("the forge refused")}) }

// Cleanup adds to what Close does.
func (p *Program) Cleanup(do func()) { p.cleanups = append(p.cleanups, do) }

// Close runs the clean-ups.
func (p *Program) Close() {
	for _, do := range p.cleanups {
		do()
	}
}

// Try returns as an error what would have failed a test.
func Try(do func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	do()
	return nil
}
