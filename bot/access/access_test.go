package access

import (
	"testing"

	"github.com/stretchr/testify/require"

	"towel/bot/port"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
)

var (
	slack   = port.Place{Platform: "slack", Channel: "ops"}
	discord = port.Place{Platform: "discord", Channel: "ops"}
	member  = port.Person{ID: "member"}
	deploy  = &recipes.Recipe{Name: "deploy-web", Engine: yamldoc.At[string]{Value: "vogon"}}
	council = &recipes.Recipe{Name: "council", Engine: yamldoc.At[string]{Value: "zaphod"}}
)

func policy(t *testing.T, text string) *Policy {
	c, problems := decode(text)
	require.Empty(t, problems)
	return &Policy{Config: c, Public: []string{discord.Platform}}
}

func decode(text string) (c Config, problems diag.List) {
	yamldoc.Parse(&diag.File{Text: text}, &problems).Decode(&c, &problems)
	return c, problems
}

func TestAnEmptyListDoesNotWidenAGrant(t *testing.T) {
	_, problems := decode("access:\n  grants:\n    - who: sre\n      where: #ops\n      verbs: [run]\n      recipes: []")
	require.ErrorContains(t, problems.Err(), "4:13: where is empty")
	require.ErrorContains(t, problems.Err(), "6:16: recipes is empty")
}

func TestMembersOfAPublicPlatformMayOnlyTalkAndConveneByDefault(t *testing.T) {
	p := policy(t, "")
	require.True(t, p.MayStart(member, slack, deploy))
	require.True(t, p.MayUseTool(member, slack, "restart"))
	require.True(t, p.MayStart(member, discord, council))
	require.False(t, p.MayStart(member, discord, deploy))
	require.False(t, p.MayUseTool(member, discord, "restart"))
	require.False(t, p.MayWriteDocuments(member, discord))
	require.True(t, p.MayStart(port.Person{ID: "admin", Admin: true}, discord, deploy))
}

func TestGrantsGoByPersonRoleGroupAndChannel(t *testing.T) {
	p := policy(t, `
groups: { sre: [oncall-role, lead] }
access:
  grants:
    - { who: sre, where: [ops], recipes: [deploy-*], tools: [restart], writeDocuments: true }`)
	for _, person := range []port.Person{{ID: "lead"}, {ID: "other", Roles: []string{"oncall-role"}}} {
		person = p.Recognise(person)
		require.True(t, p.MayStart(person, slack, deploy))
		require.True(t, p.MayUseTool(person, slack, "restart"))
		require.True(t, p.MayWriteDocuments(person, slack))
		require.False(t, p.MayUseTool(person, slack, "shell"))
		require.False(t, p.MayStart(person, port.Place{Platform: "slack", Channel: "random"}, deploy))
	}
	require.False(t, p.MayStart(p.Recognise(member), slack, deploy), "a grant to some is not one to all")
}

func TestListedAdminsReplaceThePlatforms(t *testing.T) {
	require.True(t, policy(t, "").Recognise(port.Person{ID: "owner", Admin: true}).Admin)
	p := policy(t, "admins: [member]")
	require.False(t, p.Recognise(port.Person{ID: "owner", Admin: true}).Admin)
	require.True(t, p.Recognise(member).Admin)
}

func TestWhoIsTurnedAway(t *testing.T) {
	open, closed := policy(t, "access: { sharedChannels: [ops] }"), policy(t, "access: { members: nothing, grants: [{ who: [lead] }] }")
	require.Contains(t, closed.Refusal(member, slack, port.Channel{Shared: true}), "sharedChannels")
	require.Empty(t, open.Refusal(member, slack, port.Channel{Shared: true}))
	require.Contains(t, open.Refusal(port.Person{ID: "guest", Outsider: true}, slack, port.Channel{Shared: true}), "only for members")
	require.Contains(t, closed.Refusal(member, slack, port.Channel{}), "no access")
	require.Empty(t, closed.Refusal(port.Person{ID: "lead"}, slack, port.Channel{}))
}
