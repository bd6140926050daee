// Package signature checks that a request to a webhook comes from someone who has its secret.
package signature

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	secretPrefix = "whsec_"
	// tolerance is how far a signed timestamp may be from the clock.
	tolerance = 5 * time.Minute
)

// ErrWrong is the one refusal for every sender who has not shown the secret.
var ErrWrong = errors.New("the signature is missing or wrong")

// NewSecret makes a secret that every form can use.
// It is base 64, as the standard asks, but of letters and digits alone:
// no shell mangles it, and package secret knows where it ends.
func NewSecret() string { return secretPrefix + (rand.Text() + rand.Text())[:48] }

// Check takes GitHub's form and that of Standard Webhooks. It returns the delivery's id, which it
// takes only from what was signed.
func Check(secret string, header func(name string) string, body []byte, now time.Time) (deliveryID string, err error) {
	switch {
	case secret == "":
		return "", ErrWrong
	case header("Webhook-Signature") != "":
		return checkStandard(secret, header, body, now)
	}
	if err := CheckHex(secret, header("X-Hub-Signature-256"), body); err != nil {
		return "", err
	}
	return BodyID(body), nil
}

// CheckHex checks a signature of the body alone, in hexadecimal, with or without "sha256=" before it.
func CheckHex(secret, signature string, body []byte) error {
	given, err := hex.DecodeString(strings.TrimPrefix(signature, "sha256="))
	if secret == "" || err != nil || !hmac.Equal(given, sign([]byte(secret), "", body)) {
		return ErrWrong
	}
	return nil
}

// CheckTime refuses a signed time that is far from now.
func CheckTime(signed, now time.Time) error {
	if now.Sub(signed).Abs() > tolerance {
		return fmt.Errorf("the timestamp is more than %v from this machine's clock", tolerance)
	}
	return nil
}

// BodyID knows a delivery by its body. The id in a header is not signed, so a replay could change it.
func BodyID(body []byte) string { return fmt.Sprintf("body %x", sha256.Sum256(body)) }

func checkStandard(secret string, header func(string) string, body []byte, now time.Time) (string, error) {
	id, timestamp := header("Webhook-Id"), header("Webhook-Timestamp")
	key, keyErr := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, secretPrefix))
	seconds, timeErr := strconv.ParseInt(timestamp, 10, 64)
	// A full stop in the id would let the signed text be divided in another way.
	if keyErr != nil || timeErr != nil || id == "" || strings.Contains(id, ".") {
		return "", ErrWrong
	}
	want := "v1," + base64.StdEncoding.EncodeToString(sign(key, id+"."+timestamp+".", body))
	for given := range strings.FieldsSeq(header("Webhook-Signature")) {
		if !hmac.Equal([]byte(given), []byte(want)) {
			continue
		}
		if err := CheckTime(time.Unix(seconds, 0), now); err != nil {
			return "", err
		}
		return "id " + id, nil
	}
	return "", ErrWrong
}

func sign(key []byte, preamble string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(preamble))
	mac.Write(body)
	return mac.Sum(nil)
}
