package engines

// Memo holds what an engine has worked out from its Spec and History, so that a
// step need not cost as much as the past. The runtime may empty it before any step.
type Memo struct{ value any }

// Derived returns what derive gave at an earlier step, if the memo still holds
// that. History has then only grown since, perhaps through steps made elsewhere.
func Derived[T any](p *Process, derive func() T) T {
	value, kept := p.Memo.value.(T)
	if !kept {
		value = derive()
		p.Memo.value = value
	}
	return value
}
