package endpoint

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"os"
	"strings"

	"github.com/usher-fleet/usher/internal/home"
	"github.com/usher-fleet/usher/internal/text"
)

// MakeToken puts a new token in a file, unless that holds one.
func MakeToken(file string) error {
	if readToken(file) != "" {
		return nil
	}
	return home.WriteDurable(file, []byte(rand.Text()+"\n"))
}

// readToken is empty if there is none that can be read.
func readToken(file string) string {
	data, _ := os.ReadFile(file)
	token, _ := text.Decode(data)
	return strings.TrimSpace(token)
}

// Metrics serves /metrics to whoever bears the token that is in a file now.
func Metrics(tokenFile string, metrics http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if token := readToken(tokenFile); token == "" || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Send the bearer token that is in metrics.token, in Usher's state folder.", http.StatusUnauthorized)
			return
		}
		mux.ServeHTTP(w, r)
	})
}
