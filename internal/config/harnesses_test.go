package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnAddedHarnessIsFoundInAnyCase(t *testing.T) {
	c := Default()
	require.NoError(t, c.parse([]byte("\ufeff[harnesses.Mine]\r\nacp = [' /My Apps/agent ', '--acp']\r\n")))
	require.Equal(t, []string{"/My Apps/agent", "--acp"}, c.Harnesses.Command("mine"))
	_, err := c.Harnesses.All().Named("mine")
	require.NoError(t, err)
	_, err = c.Harnesses.All().Named("yours")
	require.ErrorContains(t, err, `there is no harness "yours"`)
}

func TestABadHarnessIsExplained(t *testing.T) {
	for source, want := range map[string]string{
		"[harnesses.Claude]\nacp = ['x']":                        "has a harness of that name already",
		"[harnesses.command]\nacp = ['x']":                       "has a harness of that name already",
		"[harnesses.'my agent']\nacp = ['x']":                    "a harness's name is a letter",
		"[harnesses.a]\nacp = ['x']\n[harnesses.A]\nacp = ['y']": "two harnesses are named a",
		"[harnesses.a]":                         "needs its program and arguments",
		"[harnesses.a]\nacp = [' ']":            "needs its program and arguments",
		"[harnesses.a]\nacp = 'x --acp'":        "harnesses.a.acp takes a list",
		"[harnesses.a]\nacp = ['x acp']":        "give each word by itself",
		"[harnesses.a]\nacp = ['/bin/x --acp']": "give each word by itself",
		"[harnesses.a]\nacp = ['./x']":          "by its whole path",
		"[harnesses.a]\napc = ['x']":            "did you mean harnesses.a.acp",
	} {
		c := Default()
		require.ErrorContains(t, c.parse([]byte(source)), want, source)
	}
}

func TestAProjectCannotAddAHarness(t *testing.T) {
	for _, source := range []string{"[harnesses.a]\nacp = ['x']", "[Harnesses.a]\nACP = ['x']", "harnesses.a = {}"} {
		_, err := ParseProject(source)
		require.ErrorContains(t, err, "each person's own", source)
	}
}
