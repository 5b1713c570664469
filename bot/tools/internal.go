package tools

// OnlyComputes reports whether a tool is a part of an engine that changes and
// reveals nothing, so that even a rehearsal can run it.
func (r *Registry) OnlyComputes(name string) bool {
	tool, exists := r.find(name)
	return exists && tool.Internal && tool.ReadOnly
}
