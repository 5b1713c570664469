package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"towel/bot/port"
)

const (
	apiVersion     = "10"
	requestTimeout = 30 * time.Second
)

// rest makes one attempt at a request. Its errors are *port.Failure.
type rest struct {
	base    string
	session *discordgo.Session
}

func newREST(config Config) (*rest, error) {
	base, err := url.Parse(strings.TrimSuffix(cmp.Or(config.APIURL, discordgo.EndpointDiscord), "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, fmt.Errorf("DISCORD_API_URL is no URL such as %sapi/v%s; unset it to use that one", discordgo.EndpointDiscord, apiVersion)
	}
	base.Path = cmp.Or(base.Path, "/api/v"+apiVersion)
	session, err := discordgo.New("Bot " + bareToken(config.Token))
	if err != nil {
		return nil, err
	}
	session.Client = &http.Client{Transport: newPacer(config.HTTPClient.Transport)}
	return &rest{base.String(), session}, nil
}

func bareToken(token string) string { return strings.TrimPrefix(strings.TrimSpace(token), "Bot ") }

func get[T any](ctx context.Context, r *rest, path string) (answer T, err error) {
	err = r.do(ctx, http.MethodGet, path, nil, &answer)
	return answer, err
}

// upload is a request's body with a file beside it.
type upload struct {
	body any
	file port.File
}

// do sends a body and decodes the answer. Either may be nil.
func (r *rest) do(ctx context.Context, method, path string, body, answer any) error {
	contentType, data, err := encode(body)
	if err != nil {
		return &port.Failure{Kind: port.Permanent, Reason: "the message could not be encoded", Cause: err}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// A shared bucket would be locked for the length of each request, and sleep
	// without regard to ctx. The pacer keeps the limits instead.
	bucket := discordgo.NewRatelimiter().LockBucket("")
	data, err = r.session.RequestWithLockedBucket(method, r.base+path, contentType, data, bucket, 0, discordgo.WithContext(ctx))
	if err == nil && answer != nil {
		err = json.Unmarshal(data, answer)
	}
	return failure(err)
}

func encode(body any) (contentType string, data []byte, err error) {
	switch body := body.(type) {
	case nil:
		return "", nil, nil
	case upload:
		file := &discordgo.File{Name: body.file.Name, ContentType: "text/plain; charset=utf-8", Reader: strings.NewReader(body.file.Text)}
		return discordgo.MultipartBodyWithJSON(body.body, []*discordgo.File{file})
	}
	data, err = json.Marshal(body)
	return "application/json", data, err
}
