package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-fleet/usher/internal/text"
	"github.com/usher-fleet/usher/schemas"
)

// screen collects output for a person. Nothing written to it can drive the terminal.
type screen struct {
	app *app
	out bytes.Buffer
}

// show prints a result in the form that was asked for.
func show[Res any](a *app, res Res, render func(*screen, Res)) error {
	if a.json {
		return a.printJSON(res)
	}
	s := &screen{app: a}
	render(s, res)
	_, err := io.WriteString(a.stdout, text.Inert(s.out.String()))
	return err
}

func (a *app) printJSON(v any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return err
	}
	_, err := io.WriteString(a.stdout, text.InertJSON(out.String()))
	return err
}

func (s *screen) line(format string, args ...any) { fmt.Fprintf(&s.out, format+"\n", args...) }

func (s *screen) guidance(g schemas.Guidance) {
	s.line("%s", strings.TrimSpace(g.Summary+" "+g.Next))
}

// table prints items in columns under a heading, or says that there are none.
func table[T any](s *screen, items []T, none, heading string, cells func(T) []string) {
	if len(items) == 0 {
		s.line("%s", none)
		return
	}
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, strings.ReplaceAll(heading, " ", "\t"))
	for _, item := range items {
		row := cells(item)
		for i := range row {
			row[i] = text.Line(row[i])
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	for line := range strings.Lines(aligned.String()) {
		s.line("%s", strings.TrimRight(line, " \n"))
	}
}

// more prints the command for a list's next page, if there is one.
func (s *screen) more(cursor string) {
	if cursor == "" {
		return
	}
	args := slices.DeleteFunc(slices.Clone(s.app.args), func(arg string) bool { return strings.HasPrefix(arg, "--cursor=") })
	if i := slices.Index(args, "--cursor"); i >= 0 {
		args = slices.Delete(args, i, min(i+2, len(args)))
	}
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	s.line("More: usher %s", text.ShellWords(slices.Insert(args, end, "--cursor", cursor)...))
}

func pagingFlags(cmd *cobra.Command, p *schemas.Paging) {
	cmd.Flags().StringVar(&p.Cursor, "cursor", "", "go on from the page that gave this `cursor`")
	cmd.Flags().IntVar(&p.Limit, "limit", 0, "most `rows` on a page")
}

func ago(t time.Time) string { return text.Duration(time.Since(t)) }

func clock(t time.Time) string { return t.Local().Format("Jan 02 15:04:05.000") }
