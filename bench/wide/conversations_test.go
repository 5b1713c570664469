package wide

import (
	"fmt"
	"regexp"
	"strings"

	"towel/internal/fakechat"
	"towel/internal/fakemodel"
)

var plainWorker = files{"recipes/job.yaml": "engine: ford"}

var conversationJobs = []*job{
	{
		name: "thread", unit: "messages", usual: 20, through: talkingWays, posts: 1,
		model: echoTurn,
		do: func(r *rig) int {
			r.talk(turns(r.size/2, "")...)
			return r.size / 2
		},
	},
	{
		name: "runs-in-a-thread", unit: "runs", usual: 10, through: talkingWays, posts: 1,
		library: func(int) files { return plainWorker }, model: echoTurn,
		do: func(r *rig) int {
			exchanges := turns(r.size, "")
			for i := range exchanges {
				exchanges[i].say = "//run job " + exchanges[i].say
			}
			r.talk(exchanges...)
			return r.size
		},
	},
	{
		name: "overheard", unit: "messages", usual: 20, through: services,
		model: echoTurn,
		do: func(r *rig) int {
			colleague, exchanges := r.chat.AddUser(fakechat.User{Name: "colleague"}), turns(2, "")
			th := r.mention(exchanges[0].say)
			th.await(exchanges[0].hear)
			for range r.size {
				r.chat.Say(fakechat.Post{Channel: r.channel, Thread: th.id, User: colleague, Text: sentence})
			}
			r.chat.Say(fakechat.Post{Channel: r.channel, Thread: th.id, User: r.requester, Text: exchanges[1].say, Mention: true})
			th.await(exchanges[1].hear)
			return 2
		},
	},
	{
		name: "reply", unit: "KB", usual: 10,
		library: func(int) files { return plainWorker },
		model:   func(size int, _ fakemodel.Request) fakemodel.Reply { return streamed(prose(size) + finished) },
		do: func(r *rig) int {
			r.run(0, finished)
			return 1
		},
	},
	{
		name: "attachment", unit: "KB", usual: 100, through: chatWays,
		do: func(r *rig) int {
			const signature = "\x89PNG\r\n\x1a\n"
			picture := []byte(signature + prose(r.size))
			r.mention("What is this?", fakechat.File{Name: "picture.png", MIME: "image/png", Data: picture}).await(sentence)
			return 1
		},
	},
	{
		name: "tool-loop", unit: "calls", usual: 2,
		library: func(size int) files {
			return files{"recipes/job.yaml": fmt.Sprintf("engine: ford\nparams: { maxIterations: %d }", size+1)}
		},
		model: func(size int, r fakemodel.Request) fakemodel.Reply {
			made := 0
			if before := len(r.Messages) - 2; before >= 0 {
				_, _ = fmt.Sscanf(r.Messages[before].Calls[0].Args, `{"prefix": "folder%d"}`, &made) // it was written below
			}
			if made < size {
				return calling("doc_list", fmt.Sprintf(`{"prefix": "folder%d"}`, made+1))
			}
			return fakemodel.Reply{Text: finished}
		},
		do: func(r *rig) int {
			r.run(0, finished)
			return r.size + 1
		},
	},
	{
		name: "recipes", unit: "recipes", usual: 5, through: talkingWays, withStartup: true,
		library: manyRecipes,
		do: func(r *rig) int {
			r.talk(exchange{"//recipes", "team-task-0"}, exchange{"//run team-task-1 Look at it.", sentence})
			return 1
		},
	},
	{
		name: "manuals", unit: "manuals", usual: 2, withStartup: true,
		library: func(size int) files {
			library := manyManuals(size)
			library["recipes/job.yaml"] = plainWorker["recipes/job.yaml"]
			return library
		},
		model: func(_ int, r fakemodel.Request) fakemodel.Reply {
			switch r.Last().Answers.Name {
			case "":
				return calling("manual_list", "")
			case "manual_list":
				return calling("manual_read", `{"name": "service-1"}`)
			}
			title, _, _ := strings.Cut(r.Last().Text, "\n")
			return fakemodel.Reply{Text: "I have read " + title}
		},
		do: func(r *rig) int {
			r.run(0, "I have read Running service 1")
			return 3
		},
	},
}

func manyRecipes(count int) files {
	return numberedFiles(count, "recipes/team-task-#.yaml", `description: Does the team's task number #.
engine: ford
params: { model: "default:fast", tone: plain }
promptPrefix: You do task #, in a {{ params.tone }} tone.
`)
}

func manyManuals(count int) files {
	return numberedFiles(count, "manuals/service-#.md", "Running service #\n\n"+strings.Repeat(answer+"\n\n", 4))
}

var turnNumber = regexp.MustCompile(`turn \d+\.`)

// turns returns questions for echoTurn. The first follows a command.
func turns(count int, command string) (exchanges []exchange) {
	for i := range count {
		exchanges = append(exchanges, exchange{fmt.Sprintf("%s%sThis is turn %d.", command, sentence, i), fmt.Sprintf("That was turn %d.", i)})
		command = ""
	}
	return exchanges
}

func echoTurn(_ int, r fakemodel.Request) fakemodel.Reply {
	return fakemodel.Reply{Text: sentence + "That was " + turnNumber.FindString(r.Last().Text)}
}
