package reduce

func vectorImplementations() []*implementation { return nil }
