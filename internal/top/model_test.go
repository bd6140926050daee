package top

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/schemas"
)

// desk is a person at a small terminal, and keeps the answers that reach the daemon.
type desk struct {
	fleet
	model   *model
	answers []schemas.AnswerRequest
}

func (d *desk) answer(req schemas.AnswerRequest) tea.Cmd {
	d.answers = append(d.answers, req)
	return nil
}

func (*desk) question(string) tea.Cmd { return nil }

func sit(questions ...schemas.Question) *desk {
	d := &desk{}
	d.model = &model{fleet: d}
	d.model.Update(tea.WindowSizeMsg{Width: 80, Height: 10})
	d.waiting(questions...)
	return d
}

func (d *desk) waiting(questions ...schemas.Question) {
	o := schemas.OverviewResult{Version: "any"}
	for _, q := range questions {
		o.Needs = append(o.Needs, schemas.Need{Key: q.QuestionID, ID: q.QuestionID, Kind: schemas.NeedQuestion, Question: &q})
	}
	d.model.Update(o)
}

// press types each character. A newline is Enter.
func (d *desk) press(keys string) {
	for _, r := range keys {
		key := tea.KeyPressMsg{Code: r, Text: string(r)}
		if r == '\n' {
			key = tea.KeyPressMsg{Code: tea.KeyEnter}
		}
		d.model.Update(key)
	}
}

// open goes to the chosen row's page, and waits there.
func (d *desk) open() {
	d.press("\n")
	d.model.Update(armMsg{d.model.page})
}

func (d *desk) screen() string { return d.model.View().Content }

func command(id, line string) schemas.Question {
	return schemas.Question{QuestionID: id, State: schemas.QuestionWaiting, Prompt: schemas.Prompt{Kind: schemas.PromptShell, Command: line}}
}

func TestAKeyAnswersOnlyTheQuestionThatWasRead(t *testing.T) {
	harmless, harmful := command("q1", "ls"), command("q2", "rm -r src")
	d := sit(harmless, harmful)
	d.waiting(harmful)
	d.press("y\ny")
	require.Nil(t, d.model.page, "the cursor must not slip to the row below")

	d = sit(harmless)
	d.waiting(harmful, harmless)
	d.press("\ny")
	require.Empty(t, d.answers, "a key that was typed ahead")
	d.model.Update(armMsg{d.model.page})
	d.model.Update(tea.PasteMsg{Content: "y"})
	require.Empty(t, d.answers, "a paste")
	d.press("ss")
	require.Equal(t, []schemas.AnswerRequest{{QuestionID: "q1", Decision: schemas.Allow, Remember: schemas.Always}}, d.answers)
}

func TestAQuestionSettledElsewhereTakesNoAnswer(t *testing.T) {
	q := command("q1", "ls")
	d := sit(q)
	d.open()
	d.press("nno")
	d.waiting(command("q2", "rm -r src"))
	q.State, q.Outcome = schemas.QuestionAllowed, "allowed by its lead"
	d.model.Update(q)
	d.press(" way")
	require.Contains(t, d.screen(), "no way", "the rest of the reason is not taken for keys")
	d.press("\ny")
	require.Empty(t, d.answers)
	require.Contains(t, d.screen(), "It waits no more: allowed by its lead.")
}

func TestALongCommandIsAllowedOnlyAtItsEnd(t *testing.T) {
	d := sit(command("q1", "ls"+strings.Repeat(" ", 800)+"; rm -r src"))
	d.open()
	d.press("y")
	require.Empty(t, d.answers)
	require.NotContains(t, d.screen(), "rm -r")
	d.press(" ")
	require.Contains(t, d.screen(), "rm -r")
	d.press("y")
	require.Len(t, d.answers, 1)
}

func TestEachThingAskedIsAnsweredInTurn(t *testing.T) {
	d := sit(schemas.Question{QuestionID: "q1", State: schemas.QuestionWaiting, Prompt: schemas.Prompt{Kind: schemas.PromptAsk, Asks: []schemas.Ask{
		{Text: "Which?", Options: []schemas.Option{{Label: "one"}, {Label: "two"}}}, {Text: "The password?", Secret: true},
	}}})
	d.open()
	d.press("2\nhunter2")
	require.Contains(t, d.screen(), "The password? •••••••")
	d.press("\n")
	require.Equal(t, []schemas.AnswerRequest{{QuestionID: "q1", Answers: []string{"2", "hunter2"}}}, d.answers)
}

func TestEveryViewFitsAnyTerminal(t *testing.T) {
	d := sit(command("q1", strings.Repeat("日本\x1b[2J\n", 30)))
	for _, keys := range []string{"", "G", "\n", "G", "mhello there"} {
		d.press(keys)
		for _, size := range []tea.WindowSizeMsg{{}, {Width: 1, Height: 1}, {Width: 5, Height: 5}, {Width: 200, Height: 60}, {Width: 80, Height: 10}} {
			d.model.Update(size)
			require.Equal(t, max(size.Height, 5), strings.Count(d.screen(), "\n")+1)
			require.NotContains(t, d.screen(), "\x1b")
		}
	}
}

func TestACommandHidesNothing(t *testing.T) {
	d := sit(command("q1", "rm a\u200bb\U000e0041"))
	d.open()
	require.Contains(t, d.screen(), "rm a⟨U+200B⟩b⟨U+E0041⟩")
}
