package github

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/usher-fleet/usher/internal/forge"
)

func TestAddresses(t *testing.T) {
	for front, want := range map[string][2]string{
		"https://github.com":      {"https://api.github.com/", "https://api.github.com/graphql"},
		"https://acme.ghe.com":    {"https://api.acme.ghe.com/", "https://api.acme.ghe.com/graphql"},
		"https://git.example.com": {"https://git.example.com/api/v3/", "https://git.example.com/api/graphql"},
	} {
		root, graphQL := addresses(forge.Repo{Kind: forge.GitHub, URL: front})
		assert.Equal(t, want, [2]string{root, graphQL})
	}
}

func TestTheCacheDropsWhatWasUsedLeastLately(t *testing.T) {
	var c cache
	body := make([]byte, maxCachedBytes/4)
	for i := range 10 {
		c.keep(reply{url: "polled", body: body})
		c.keep(reply{url: fmt.Sprint(i), body: body})
	}
	var kept []string
	for _, r := range c.replies {
		kept = append(kept, r.url)
	}
	assert.Equal(t, []string{"7", "8", "polled", "9"}, kept)
	assert.Equal(t, maxCachedBytes, c.bytes)
}
