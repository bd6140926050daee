package ntfy_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/config"
	"github.com/usher-fleet/usher/internal/ntfy"
	"github.com/usher-fleet/usher/internal/testkit/phone"
	"github.com/usher-fleet/usher/schemas"
)

func newServer(t *testing.T) *phone.Server {
	t.Parallel()
	return phone.ForTest(t)
}

func administer(t *testing.T, server *phone.Server, args ...string) {
	t.Helper()
	_, err := server.Run(args...)
	require.NoError(t, err)
}

func only(t *testing.T, server *phone.Server) phone.Message {
	t.Helper()
	all, err := server.Messages()
	require.NoError(t, err)
	require.Len(t, all, 1)
	return all[0]
}

func TestAMessageIsFoundByItsIDAndItsButtonsAreHeard(t *testing.T) {
	server := newServer(t)
	require.NoError(t, server.Protect())
	c := ntfy.New(server.Settings())
	has := func(id string) bool {
		found, err := c.Has(t.Context(), id)
		require.NoError(t, err)
		return found
	}
	require.False(t, has("push_1"))
	require.NoError(t, c.Publish(t.Context(), ntfy.Message{
		ID:      "push_1",
		Title:   "é",
		Text:    "**a** <b>\n> {{.c}}",
		Buttons: []ntfy.Button{{Label: "Allow", Secret: "A"}, {Label: "Deny", Secret: "D"}},
	}))
	require.True(t, has("push_1"))
	require.False(t, has("push_2"))

	m := only(t, server)
	require.Equal(t, "**a** <b>\n> {{.c}}", m.Text)
	require.Empty(t, m.Buttons[0].Headers)
	require.NotContains(t, m.Buttons[0].URL, phone.Topic)

	require.NoError(t, m.Buttons[1].Press())
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var heard []string
	require.NoError(t, c.Listen(ctx, func() {}, func(answer string) error {
		if heard = append(heard, answer); len(heard) == 1 {
			return m.Buttons[0].Press()
		}
		stop()
		return nil
	}))
	require.Equal(t, []string{"D", "A"}, heard, "one was given before it listened, and one while it did")

	administer(t, server, "access", "me", phone.Topic, "write-only")
	require.False(t, has("push_1"), "a token that cannot read must still push")
}

func TestALabelCannotRewriteItsButton(t *testing.T) {
	server := newServer(t)
	const label = `=?utf-8?q?a=22,=22method=22:=22PUT?=`
	require.NoError(t, ntfy.New(server.Settings()).Publish(t.Context(), ntfy.Message{
		ID: "push_1", Text: "Which?", Buttons: []ntfy.Button{{Label: label, Secret: "A"}},
	}))
	require.Equal(t, label, strings.ReplaceAll(only(t, server).Buttons[0].Label, " ", ""))
}

func TestWhatFitsIsMeasuredAsItIsSent(t *testing.T) {
	c := ntfy.New(config.Ntfy{URL: "https://ntfy.example/topic"})
	require.True(t, c.Fits(ntfy.Message{Text: strings.Repeat("a", 1000)}))
	require.False(t, c.Fits(ntfy.Message{Text: strings.Repeat("&", 300)}), "each takes six bytes on its way")
}

func TestTheDoctorNamesEachMissingAccess(t *testing.T) {
	server := newServer(t)
	examine := func(level schemas.Level, says string, change func(*config.Ntfy)) {
		t.Helper()
		settings := server.Settings()
		change(&settings)
		found := ntfy.New(settings).Examine(t.Context(), settings.Answers)
		require.Equal(t, level, found.Level, found.Message)
		require.Contains(t, found.Message+found.Fix, says)
		require.NotContains(t, found.Message+found.Fix, phone.Topic)
	}
	asItIs := func(*config.Ntfy) {}
	examine(schemas.LevelOK, "whoever knows the topic's name can read and answer", asItIs)
	examine(schemas.LevelWarning, "short name", func(s *config.Ntfy) { s.URL = server.URL + "/usher" })

	require.NoError(t, server.Protect())
	examine(schemas.LevelOK, "only those whom the server lets in", asItIs)
	examine(schemas.LevelProblem, "USER TOPIC read-write", func(s *config.Ntfy) { s.Token = "" })
	examine(schemas.LevelProblem, "ntfy token add", func(s *config.Ntfy) { s.Token = "tk_" + strings.Repeat("0", 29) })
	administer(t, server, "access", "everyone", "usher-answers*", "deny")
	examine(schemas.LevelProblem, "everyone 'usher-answers*' write-only", asItIs)
	administer(t, server, "access", "me", "usher-answers*", "deny")
	examine(schemas.LevelProblem, "USER 'usher-answers*' read-only", asItIs)
	examine(schemas.LevelOK, "can read them", func(s *config.Ntfy) { s.Answers = false })

	sent, err := server.Messages()
	require.NoError(t, err)
	require.Empty(t, sent)
	server.Kill()
	// The cause varies, since a connection that was kept open may be tried first.
	examine(schemas.LevelProblem, "that this machine can reach that server", asItIs)
}

func TestAServerThatIsNotNtfyTakesNothingAndNoErrorNamesTheTopic(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"does not answer as ntfy": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte("<p>Sign in"))
		},
		"302 Found": http.RedirectHandler("/in", http.StatusFound).ServeHTTP,
		"404 Not Found": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.URL.Path, http.StatusNotFound)
		},
		"EOF": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		other := httptest.NewServer(handler)
		c := ntfy.New(config.Ntfy{URL: other.URL + "/" + phone.Topic})
		_, looking := c.Has(t.Context(), "push_1")
		for _, err := range []error{looking, c.Publish(t.Context(), ntfy.Message{}), c.Listen(t.Context(), nil, nil)} {
			require.ErrorContains(t, err, want)
			require.NotContains(t, err.Error(), phone.Topic)
		}
		other.Close()
	}
}
