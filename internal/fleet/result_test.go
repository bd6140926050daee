package fleet_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/usher-fleet/usher/internal/fleet"
	. "github.com/usher-fleet/usher/internal/testkit/fleettest"
	"github.com/usher-fleet/usher/schemas"
)

func hireWithSchema(r *Rig, name, schema string) {
	Must(r.Recruit(owner, schemas.HireRequest{Name: name, Brief: "Count.", ResultSchema: json.RawMessage(schema)})).Start()
}

func done(message string) schemas.MessageLeadRequest {
	return schemas.MessageLeadRequest{Status: schemas.ReportDone, Message: message}
}

func TestResultIsHeldToItsSchemaThreeTimes(t *testing.T) {
	OnBoth(t, func(t *testing.T, r *Rig) {
		const schema = `{"type":"object","required":["bugs"]}`
		hireWithSchema(r, "careless", schema)
		Do(r, "careless", r.MessageLead, schemas.MessageLeadRequest{Message: "Progress is in words."})
		resent := r.Call("careless", done("Two."))
		for range 3 {
			_, err := r.MessageLead(t.Context(), resent, done("Two."))
			require.ErrorContains(t, err, "not JSON")
			require.Contains(t, schemas.AsError(err).Hint, "Tries left: 2")
		}
		r.Restart()
		require.Contains(t, Refuse(r, schemas.ResultMismatch, "careless", r.MessageLead, done("{}")), "missing property 'bugs'")
		Do(r, "careless", r.MessageLead, done("[2]"))
		mail := r.Mail(owner)
		require.Len(t, mail, 2)
		require.Equal(t, schemas.ReportFailed, mail[1].Status)
		require.Contains(t, mail[1].Body, "[2]")
		require.Equal(t, schemas.HandoffFailed, Do(r, owner, r.ShowHandoff, schemas.HandoffRef{Handoff: "careless"}).State)

		hireWithSchema(r, "careful", schema)
		Do(r, "careful", r.MessageLead, done("\ufeff```json\r\n{\"bugs\": 2}\r\n```\r\n"))
		Do(r, "careful", r.MessageLead, done("What follows its hire is in words."))
		require.Equal(t, `{"bugs": 2}|What follows its hire is in words.`, bodies(r.Mail(owner)))

		hireWithSchema(r, "circular", `{"$ref":"#"}`)
		Refuse(r, schemas.ResultMismatch, "circular", r.MessageLead, done("{}"))
	})
}

func TestSchemaThatCannotBeUsedIsRefused(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "schema.json")
	require.NoError(t, os.WriteFile(outside, []byte("{}"), 0o600))
	for _, schema := range []string{`{`, `[]`, `"text"`, `{"type":"number-ish"}`, `{"pattern":"("}`, `{"$ref":"file://` + outside + `"}`} {
		require.Equal(t, schemas.InvalidArgument, schemas.CodeOf(fleet.CheckSchema(json.RawMessage(schema))), schema)
	}
	require.Equal(t, schemas.TooLarge, schemas.CodeOf(fleet.CheckSchema(json.RawMessage("{}"+strings.Repeat(" ", schemas.MaxSchemaBytes)))))
	require.NoError(t, fleet.CheckSchema(json.RawMessage(`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object"}`)))
}
