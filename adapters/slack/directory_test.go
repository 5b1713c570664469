package slack_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"towel/adapters/slack/slacktest"
	"towel/bot/port"
	"towel/engines"
	"towel/internal/fakechat"
)

func (w *workspace) person(id string) port.Person {
	w.t.Helper()
	person, err := w.Person(w.t.Context(), port.Place{}, id)
	require.NoError(w.t, err)
	return person
}

func TestPeopleAreMembersOrOutsiders(t *testing.T) {
	w := newWorkspace(t)
	admin := w.fake.AddUser(fakechat.User{Name: "admin", Admin: true, Roles: []string{"S0OPS"}})
	require.Equal(t, port.Person{ID: admin, Name: "admin", TimeZone: "UTC", Admin: true, Roles: []string{"S0OPS"}}, w.person(admin))

	foreign := w.person(w.fake.AddUser(fakechat.User{Name: "stranger", Admin: true, Outsider: true}))
	require.True(t, foreign.Outsider)
	require.False(t, foreign.Admin, "an admin of another workspace is none here")
	require.True(t, w.person(w.fake.AddGuest("guest")).Outsider)
}

func TestUserGroupsAreOptional(t *testing.T) {
	fake := slacktest.New(t, slacktest.HTTP)
	member := fake.AddUser(fakechat.User{Name: "member", Roles: []string{"S0OPS"}})

	fake.Refuse("usergroups.list", "plan_upgrade_required")
	require.Empty(t, connect(t, fake, fake.Config()).person(member).Roles)

	fake.Revoke("usergroups:read")
	require.Empty(t, connect(t, fake, fake.Config()).person(member).Roles)
	require.Equal(t, 1, fake.Calls("usergroups.list"))
}

func TestAChannelSaysWhetherItIsShared(t *testing.T) {
	w := newWorkspace(t)
	for _, shared := range []bool{true, false} {
		c, err := w.Channel(t.Context(), port.Place{Channel: w.fake.AddChannel(fakechat.Channel{Shared: shared})})
		require.NoError(t, err)
		require.Equal(t, shared, c.Shared)
	}
}

func TestHistoryIsTheNewestMessagesOldestFirst(t *testing.T) {
	w := newWorkspace(t)
	for _, place := range []port.Place{w.thread(), {Channel: w.channel}} {
		for i := range 120 {
			w.say(place.Thread, strconv.Itoa(i)+" & more")
		}
		w.post(place, port.Message{Text: "I agree.", As: &engines.Persona{Name: "Optimist"}})
		w.fake.Say(fakechat.Post{Channel: w.channel, Thread: place.Thread, FromBot: true, Text: "Build failed"})
		before := w.say(place.Thread, "the mention")
		w.say(place.Thread, "later")

		history, err := w.History(t.Context(), place, before, 3)
		require.NoError(t, err)
		for i := range history {
			history[i].ID = ""
		}
		require.Equal(t, []port.Said{
			{UserID: w.requester, Text: "119 & more"}, {BotName: "Optimist", Text: "I agree."}, {BotName: "other", Text: "Build failed"},
		}, history)
	}
}

func TestDownload(t *testing.T) {
	w := newWorkspace(t)
	w.fake.Say(fakechat.Post{Channel: w.channel, User: w.requester, Files: []fakechat.File{{Name: "notes.txt", Data: []byte("12345")}}})
	file := w.next().Attachments[0]

	data, err := w.Download(t.Context(), file, 5)
	require.NoError(t, err)
	require.Equal(t, "12345", string(data))
	_, err = w.Download(t.Context(), file, 4)
	requireFailure(t, err, port.Permanent, "larger than")

	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the token left Slack") }))
	defer elsewhere.Close()
	_, err = w.Download(t.Context(), port.Attachment{URL: elsewhere.URL}, 5)
	requireFailure(t, err, port.Permanent, "outside Slack")

	w.fake.Revoke("files:read")
	_, err = w.Download(t.Context(), file, 1000)
	requireFailure(t, err, port.Permanent, "files:read")
}

// busyFiles is a network on which Slack limits downloads.
type busyFiles struct{}

func (busyFiles) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasPrefix(r.URL.Path, "/files/") {
		return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}, Body: http.NoBody}, nil
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestADownloadThatIsRateLimitedCanBeTriedAgain(t *testing.T) {
	fake := slacktest.New(t, slacktest.HTTP)
	c := fake.Config()
	c.HTTPClient = &http.Client{Transport: busyFiles{}}
	w := connect(t, fake, c)
	fake.Say(fakechat.Post{Channel: w.channel, User: w.requester, Files: []fakechat.File{{Name: "notes.txt", Data: []byte("12345")}}})
	_, err := w.Download(t.Context(), w.next().Attachments[0], 5)
	requireFailure(t, err, port.RateLimited, "slow down")
}
