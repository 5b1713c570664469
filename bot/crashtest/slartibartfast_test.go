package crashtest

import "towel/engines/slartibartfast"

func init() {
	allEngines[slartibartfast.Engine.Name] = slartibartfast.Engine
	scenarios["written plan"] = scenario{lines: []string{"//plan A launch"}, ending: "An answer to"}
}
