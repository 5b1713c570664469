package web

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"towel/store"
)

const (
	// ShortestToken is the least length of a token that an operator chooses.
	ShortestToken = 16
	cookieLasts   = 30 * 24 * time.Hour
)

// StoredToken returns the installation's own token, which is made on first use.
func StoredToken(ctx context.Context, s store.Store) (string, error) {
	key := store.Key{Scope: scope, Name: "token"}
	token, err := s.Get(ctx, key)
	if token != nil || err != nil {
		return string(token), err
	}
	token = []byte(rand.Text())
	err = s.Write(ctx, store.Batch{Expect: []store.Record{{Key: key}}, Put: []store.Record{{Key: key, Value: token}}})
	if errors.Is(err, store.ErrConflict) { // another replica was first
		token, err = s.Get(ctx, key)
	}
	return string(token), err
}

// securityHeaders let the page load and reach nothing but the console itself,
// and no other page embed any part of it.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types markdown",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
	"Cache-Control":                "no-store",
}

const noToken = "This is Towel's console. Open it with the link that `towel serve` printed, which ends in ?token=…"

// guard admits a request that has the token, and refuses a write from another
// origin even so. A browser trades the token in its link for a cookie.
func guard(token string, next http.Handler) http.Handler {
	digest := digestOf(token)
	matches := func(offered string) bool { return subtle.ConstantTimeCompare([]byte(offered), []byte(digest)) == 1 }
	// Browsers do not keep cookies apart by port, so each installation names its own.
	cookie := &http.Cookie{
		Name: "towel-" + digestOf(digest)[:8], Value: digest, Path: Path,
		MaxAge: int(cookieLasts.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	}
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		kept, _ := r.Cookie(cookie.Name)
		switch bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); {
		case matches(digestOf(r.URL.Query().Get("token"))):
			given := *cookie
			given.Secure = r.Header.Get("X-Forwarded-Proto") == "https"
			http.SetCookie(w, &given)
			http.Redirect(w, r, Path, http.StatusSeeOther)
		case kept != nil && matches(kept.Value), matches(digestOf(bearer)):
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, noToken, http.StatusUnauthorized)
		}
	})
}

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
