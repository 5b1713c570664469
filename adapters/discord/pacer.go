package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"towel/bot/port"
	"towel/internal/cache"
)

const (
	// everyRoute is the route of Discord's global limit.
	everyRoute = "*"
	// longestQueue leaves a request most of its time. One that ran out after being
	// sent would have to be looked for, which takes another request.
	longestQueue = requestTimeout / 3
)

// pacer keeps requests within Discord's rate limits. It does not wait for a
// route that is used up, but says for how long its caller should.
type pacer struct {
	next   http.RoundTripper
	global *rate.Limiter
	// usedUp holds until when a route takes no requests.
	usedUp *lru.Cache[string, time.Time]
}

func newPacer(next http.RoundTripper) *pacer {
	// Rate and burst add up to the 50 requests that a bot may make in any second.
	return &pacer{cmp.Or(next, http.DefaultTransport), rate.NewLimiter(40, 10), cache.NewLRU[string, time.Time](remembered)}
}

// minorID matches the ids in a path that have no limit of their own.
var minorID = regexp.MustCompile(`/(messages|members|users)/\d+`)

func (p *pacer) RoundTrip(request *http.Request) (*http.Response, error) {
	route := request.Method + " " + minorID.ReplaceAllString(request.URL.Path, "/$1/")
	// An interaction has three seconds, and is exempt from the global limit.
	if !strings.Contains(route, "/interactions/") {
		if wait := max(p.wait(everyRoute), p.wait(route)); wait > 0 {
			return nil, slowDown(wait)
		}
		queueing, cancel := context.WithTimeout(request.Context(), longestQueue)
		defer cancel()
		if p.global.Wait(queueing) != nil {
			return nil, slowDown(time.Second)
		}
	}
	response, err := p.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusBadGateway {
		// discordgo would send the request again, even a POST, or put the page in its error.
		defer response.Body.Close()
		return nil, refusal{status: response.StatusCode}
	}
	if response.StatusCode != http.StatusTooManyRequests {
		if response.Header.Get("X-RateLimit-Remaining") == "0" {
			p.usedUp.Add(route, time.Now().Add(seconds(response.Header.Get("X-RateLimit-Reset-After"))))
		}
		return response, nil
	}
	defer response.Body.Close()
	var limit struct {
		RetryAfter json.Number `json:"retry_after"`
		Global     bool        `json:"global"`
	}
	// An answer that is not JSON comes from Discord's proxy, and bars the whole address.
	if json.NewDecoder(response.Body).Decode(&limit) != nil || limit.Global {
		route = everyRoute
	}
	wait := cmp.Or(seconds(limit.RetryAfter.String()), seconds(response.Header.Get("Retry-After")), time.Second)
	p.usedUp.Add(route, time.Now().Add(wait))
	return nil, slowDown(wait)
}

func (p *pacer) wait(route string) time.Duration {
	until, _ := p.usedUp.Get(route)
	return time.Until(until)
}

func seconds(number string) time.Duration {
	n, _ := strconv.ParseFloat(number, 64) // zero if it is absent
	return time.Duration(n * float64(time.Second))
}

func slowDown(wait time.Duration) error {
	return &port.Failure{Kind: port.RateLimited, Reason: "Discord asks Towel to slow down", RetryAfter: wait}
}
