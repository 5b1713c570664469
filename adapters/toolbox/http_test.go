package toolbox

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"towel/bot/port"
	"towel/internal/property"
)

const awkward = `-x; $(id) "a" 'b' \ ${env.API_TOKEN} ../?c=d&e#f %2F {"g":1}`

type args = map[string]any

// use calls the first tool of a towel.yaml as a plan would.
func use(t *testing.T, config string, given args) (port.ToolResult, error) {
	tool := load(t, config).OperatorTools(t.TempDir())[0]
	if err := tool.Vet(given); err != nil {
		return port.ToolResult{}, err
	}
	encoded, err := json.Marshal(given)
	require.NoError(t, err)
	return tool.Run(t.Context(), port.ToolCall{Args: encoded, Requester: port.Person{ID: "requester"}, ByPlan: true})
}

func serve(t *testing.T, handle http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	t.Setenv("BASE", server.URL)
	t.Setenv("API_TOKEN", "s3cret/to+ken=")
	return server
}

func TestValuesAreEscapedForWhereTheyStand(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		content, _ := io.ReadAll(r.Body)
		quoted, _ := json.Marshal(awkward)
		assert.Equal(t, http.MethodPost, r.Method)
		assert.Equal(t, "/items/"+url.PathEscape(awkward)+"/notes", r.URL.EscapedPath())
		assert.Equal(t, url.Values{"q": {awkward}, "also": {awkward}}, r.URL.Query())
		assert.Equal(t, []string{awkward, "Bearer s3cret/to+ken="}, []string{r.Header.Get("X-Note"), r.Header.Get("Authorization")})
		assert.NotContains(t, r.Header, "X-Tag")
		assert.JSONEq(t, fmt.Sprintf(`{"text":%s,"deep":[{"n":9007199254740993},"n=9007199254740993",true,null]}`, quoted), string(content))
		fmt.Fprintln(w, `{"id":7}`)
	})
	result, err := use(t, `
tools:
  t:
    args: { text: string, n: integer, tag: { required: false } }
    http:
      url: ${env.BASE}/items/${args.text}/notes?q=${args.text}
      query: { also: "${args.text}", tag: "${args.tag}" }
      headers: { X-Note: "${args.text}", X-Tag: "${args.tag}", Authorization: "Bearer ${env.API_TOKEN}" }
      body: { text: "${args.text}", tag: "${args.tag}", deep: [{ n: "${args.n}" }, "n=${args.n}", true, null] }`,
		args{"text": awkward, "n": "9007199254740993"})
	require.NoError(t, err)
	require.Equal(t, port.ToolResult{Text: `{"id":7}`, Data: []byte(`{"id":7}`)}, result)
}

func TestValuesThatCannotBeEscapedAreRefused(t *testing.T) {
	const config = `tools: {t: {args: {id: string}, http: {url: "${env.BASE}/items/${args.id}", headers: {X-Id: "${args.id}"}}}}`
	serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was made") })
	for id, reason := range map[string]string{"..": "part of a path", "": "part of a path", "a\r\nX-Admin: 1": "line break"} {
		_, err := use(t, config, args{"id": id})
		require.ErrorContains(t, err, reason)
	}
}

func TestAnEchoedSecretIsHidden(t *testing.T) {
	const config = `tools: {t: {http: {url: "${env.BASE}/?key=${env.API_TOKEN}"}}}`
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "bad key "+r.URL.Query().Get("key")+" in "+r.URL.String(), http.StatusUnauthorized)
	})
	result, err := use(t, config, nil)
	require.NoError(t, err)
	require.Equal(t, port.ToolResult{Text: "The server answered 401 Unauthorized.\nbad key [env.API_TOKEN] in /?key=[env.API_TOKEN]", Failed: true}, result)

	server.Close()
	_, err = use(t, config, nil)
	require.Error(t, err)
	require.NotContains(t, err.Error(), "s3cret")
}

func TestASecretIsKnownInEverySpelling(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		secret := "key" + rapid.StringMatching(`[ -~é\n]{1,12}`).Draw(t, "middle") + "end"
		quoted, _ := json.Marshal(secret)
		inJSON := string(quoted[1 : len(quoted)-1])
		for _, spelt := range []string{
			secret, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret),
			inJSON, strings.ReplaceAll(inJSON, "/", `\/`), base64.RawStdEncoding.EncodeToString([]byte(secret)),
		} {
			require.Regexp(t, spellings(secret), spelt)
		}
	})
}

func TestARedirectIsFollowedOnlyOnTheSameServer(t *testing.T) {
	other := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other server was reached") })
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if to := map[string]string{"/moved": "/here", "/away": other.URL}[r.URL.Path]; to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		fmt.Fprint(w, "arrived")
	})
	const config = `tools: {t: {args: {to: string}, http: {url: "${env.BASE}/${args.to}", headers: {X-Key: "${env.API_TOKEN}"}}}}`
	for to, want := range map[string]string{"moved": "arrived", "away": "not followed"} {
		result, err := use(t, config, args{"to": to})
		require.NoError(t, err)
		require.Contains(t, result.Text, want)
	}
}

func TestAWriteThatWasOnlyRedirectedIsNoSuccess(t *testing.T) {
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		if status := map[string]int{"/moved": http.StatusMovedPermanently, "/filed": http.StatusSeeOther}[r.URL.Path]; status != 0 {
			http.Redirect(w, r, "/tickets", status)
		}
	})
	const config = `tools: {t: {args: {to: string}, http: {url: "${env.BASE}/${args.to}", body: {title: Broken}}}}`
	for to, failed := range map[string]bool{"moved": true, "filed": false} {
		result, err := use(t, config, args{"to": to})
		require.NoError(t, err)
		require.Equal(t, failed, result.Failed, to)
	}
}
