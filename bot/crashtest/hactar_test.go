package crashtest

import (
	"testing"
	"testing/fstest"

	"towel/adapters/script"
	"towel/adapters/script/scripttest"
	"towel/engines/hactar"
)

func TestMain(m *testing.M) { scripttest.Main(m) }

func init() {
	// A closed runner keeps no child, as none outlives a crash.
	runner := script.NewRunner()
	_ = runner.Close()
	moreTools = append(moreTools, runner.Register)
	allEngines[hactar.Engine.Name] = hactar.Engine
	files["scripts/ship.js"] = &fstest.MapFile{Data: []byte(`
vance.tools.call("deploy");
"Shipped. " + vance.process.spawn({ recipe: "ford", goal: "Announce it.", params: { inheritContext: "none" } }).text;
`)}
	scenarios["script"] = scenario{lines: []string{"//run hactar scriptRef=ship"}, ending: "Shipped. An answer to", deploys: 1}
}
